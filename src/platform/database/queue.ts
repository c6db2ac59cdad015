import { required } from "../collections.ts";
import { type Clock, type Instant, isoTime, SECOND } from "../time.ts";
import type { Sql } from "./database.ts";
import { timestamp } from "./table.ts";

/** Work left by a dead process waits this long. A live one renews its lease, however slow the work. */
export const LEASE_MS = 20 * SECOND;

export interface Leased {
  id: string | number;
  /** A fencing token: a write that names an older one is ignored. It is drawn before any look-up, so it is also that look-up's stamp. */
  lease: number;
  tries: number;
}

/** A number that is higher than any drawn before, by any process. It tells which of two look-ups began later. */
export async function nextStamp(sql: Sql): Promise<number> {
  const [row] = await sql.query<{ stamp: number }>("select nextval('paidonce.stamps') as stamp");
  return Number(row?.stamp);
}

/** The part of a claim that finds the due rows. */
const DUE_ROWS = /from (paidonce\.\w+) t\s+where t\.due_at <= \$1 .*? order by t\.due_at/s;

/**
 * The rows are the queue. Each kind of work writes its claim as one whole statement, in which `$1` is the time, `$2` is
 * the most rows to take, and its own parameters follow. Renewing and releasing are the same for every table.
 */
export class Queue<Row extends Leased> {
  /** SQL that tells whether any row is due. It is cut from the claim, so the two can't disagree. */
  readonly anyDueSql: string;
  readonly #claimSql: string;
  readonly #renewSql: string;
  readonly #releaseSql: string;

  constructor(claimSql: string, idType: "text" | "bigint" = "text") {
    const [dueRows, table] = required(DUE_ROWS.exec(claimSql), "the claim's search for due rows");
    this.anyDueSql = `(select true ${dueRows} limit 1)`;
    this.#claimSql = claimSql;
    this.#renewSql = `
      update ${table} t set leased_until = $1::timestamptz + interval '${LEASE_MS} ms'
      where t.id = any(array(select id from ${table} where id = any($2) and lease = $3 for no key update skip locked))`;
    this.#releaseSql = `
      update ${table} t set lease = null, leased_until = null,
        tries = case when x."retryAt" is null then 0 else t.tries end,
        due_at = case when t.due_at is not null then coalesce(${timestamp('x."retryAt"')}, t.due_at) end
      from json_to_recordset($1) as x(id ${idType}, lease bigint, "retryAt" float8)
      where t.id = x.id and t.lease = x.lease`;
  }

  claim(sql: Sql, now: Instant, limit: number, ...values: unknown[]): Promise<Row[]> {
    return sql.query<Row>(this.#claimSql, [isoTime(now), limit, ...values]);
  }

  /** Keeps the lease on rows of one claim for as long as `work` runs. */
  async holding<Result>(
    { db, clock }: { db: Sql; clock: Clock },
    rows: Leased[],
    work: () => Promise<Result>,
  ): Promise<Result> {
    const finished = new AbortController();
    const renewing = (async (): Promise<void> => {
      for (;;) {
        await clock.sleep(LEASE_MS / 3, finished.signal);
        if (finished.signal.aborted) return;
        // If this fails the lease lapses, and fencing makes that safe.
        await db
          .query(this.#renewSql, [isoTime(clock.now()), rows.map(({ id }) => id), rows[0]?.lease])
          .catch(() => {});
      }
    })();
    try {
      return await work();
    } finally {
      finished.abort(null);
      await renewing;
    }
  }

  /** Hands rows back: to be tried again at `retryAt`, or else at whatever time the work itself set. */
  async release(sql: Sql, rows: (Pick<Leased, "id" | "lease"> & { retryAt?: Instant })[]): Promise<void> {
    if (rows.length === 0) return;
    await sql.query(this.#releaseSql, [JSON.stringify(rows.map(({ id, lease, retryAt }) => ({ id, lease, retryAt })))]);
  }
}
