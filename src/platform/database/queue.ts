import { type Clock, type Instant, SECOND } from "../time.ts";
import { isDatabaseDown, type Sql } from "./database.ts";
import { timestamp } from "./table.ts";

/** Work left by a dead process waits this long. A live one renews its lease, however slow the work. */
export const LEASE_MS = 20 * SECOND;

export interface Leased {
  id: string | number;
  /** Fences the claim. It is drawn from the database before any look-up, so it is also that look-up's stamp. */
  lease: number;
  tries: number;
}

/** SQL for rows of `t` that need work at the time `$1` and that nobody is working on. */
const IS_DUE = `t.due_at <= ${timestamp("$1")} and (t.leased_until is null or t.leased_until <= ${timestamp("$1")})`;

/** SQL that takes the lease on rows of `t`. */
export const TAKE_LEASE = `leased_until = ${timestamp("$1")} + interval '${LEASE_MS} ms'`;

/** SQL for work that must not leave while the installation is paused. */
export const NOT_PAUSED = "(select paused_at is null from paidonce.installation where one_row)";

export const NEXT_STAMP = "(select nextval('paidonce.stamps'))";

export async function nextStamp(sql: Sql): Promise<number> {
  const [row] = await sql.query<{ stamp: number }>(`select ${NEXT_STAMP} as stamp`);
  return Number(row?.stamp);
}

export function backOffMs(tries: number, firstMs: number, longestMs: number): number {
  return Math.min(firstMs * 2 ** Math.max(tries - 1, 0), longestMs);
}

/** The wait after work has thrown. A database that was away says nothing about the row, so that wait doesn't grow. */
export function waitAfterMs(error: unknown, tries: number, firstMs: number, longestMs: number): number {
  return isDatabaseDown(error) ? firstMs : backOffMs(tries, firstMs, longestMs);
}

/** A claim takes no more rows once they come to this. */
const CLAIM_BYTES_MAX = 4 * 1024 * 1024;

export interface QueueShape {
  table: string;
  idType?: "text" | "bigint";
  /** Narrows the rows of `t`. Its own parameters start at `$3`. */
  where: string;
  /** What to read from each claimed row of `t`, besides its id, lease and tries. */
  fields?: string;
  /** SQL for about how much the work on a row of `t` holds in memory, where that can be a lot. */
  bytes?: string;
  /** Builds on the claiming statement, where rows must bring others along. */
  around?(claimSql: string): string;
}

/** The rows are the queue. This is the one mechanism that claims them, for every kind of work. */
export class Queue<Row extends Leased> {
  readonly #claimSql: string;
  /** SQL that tells whether any row is due. */
  readonly anyDueSql: string;
  readonly #renewSql: string;
  readonly #releaseSql: string;

  constructor({ table, idType = "text", where, fields, bytes, around = (claimSql) => claimSql }: QueueShape) {
    const name = `paidonce.${table}`;
    const due = `from ${name} t where ${IS_DUE} and ${where} order by t.due_at limit $2 for no key update skip locked`;
    const ids = bytes
      ? `select id from (
          select id, sum(bytes) over (rows unbounded preceding) - bytes as earlier from (select t.id, ${bytes} as bytes ${due}) due
        ) summed where earlier < ${CLAIM_BYTES_MAX}`
      : `select t.id ${due}`;
    this.#claimSql = around(`
      update ${name} t set lease = ${NEXT_STAMP}, ${TAKE_LEASE}, tries = t.tries + 1
      where t.id = any(array(${ids}))
      returning t.id, t.lease, t.tries${fields ? `, ${fields}` : ""}`);
    this.anyDueSql = `(select true from ${name} t where ${IS_DUE} and ${where} order by t.due_at limit 1)`;
    this.#renewSql = `
      update ${name} t set ${TAKE_LEASE} where t.id = any(array(
        select id from ${name} where id = any($2::${idType}[]) and lease = $3 for no key update skip locked))`;
    this.#releaseSql = `
      update ${name} t set lease = null, leased_until = null,
        tries = case when x."retryAt" is null then 0 else t.tries end,
        due_at = case when t.due_at is not null then coalesce(${timestamp('x."retryAt"')}, t.due_at) end
      from json_to_recordset($1) as x(id ${idType}, lease bigint, "retryAt" float8)
      where t.id = x.id and t.lease = x.lease`;
  }

  claim(sql: Sql, now: Instant, limit: number, ...values: unknown[]): Promise<Row[]> {
    return sql.query<Row>(this.#claimSql, [now, limit, ...values]);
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
        await db.query(this.#renewSql, [clock.now(), rows.map(({ id }) => id), rows[0]?.lease]).catch(() => {});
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
