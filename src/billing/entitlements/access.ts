import { ATTENDED_ACCOUNTS } from "../../core/engine/duties.ts";
import type { Engine } from "../../core/engine/engine.ts";
import { type QueueWorker, queueWorker } from "../../core/engine/worker.ts";
import { type NoticeRow, SHOP, shopNotice, writeNotices } from "../../core/records/notices.ts";
import type { Entitlement } from "../../core/shapes/entitlements.ts";
import { integer, json, nullable, type RowOf, text, time } from "../../platform/columns.ts";
import type { Sql } from "../../platform/database/database.ts";
import { type Leased, Queue } from "../../platform/database/queue.ts";
import { Table, toJson } from "../../platform/database/table.ts";
import { entitlementsOf, GRANT_COLUMNS, type GrantRow, review, type Told } from "./rules.ts";

export const GRANTS = new Table<GrantRow>("grants", GRANT_COLUMNS);

const ACCESS_COLUMNS = {
  fixed: { id: text },
  changing: { told: json<Told[]>(), noticeCount: integer, dueAt: nullable(time) },
};
interface AccessRow extends RowOf<typeof ACCESS_COLUMNS> {}

const ACCESS = new Table<AccessRow>("access", ACCESS_COLUMNS);

// Test money grants nothing once any account is live.
const READ = `
  select ${GRANTS.fields} from paidonce.grants where customer_id = any($1) and (mode = 'live' or $2 = 'test')
  order by name, source, source_id`;

// Makes or locks each row, always in the same order.
const LOCK = `
  insert into paidonce.access as t (id) select distinct id from unnest($1::text[]) id order by id
  on conflict (id) do update set tries = t.tries returning ${ACCESS.fields}`;

const WRITE = ACCESS.update("$1");

export async function readEntitlements({ db, accounts, clock }: Engine, customerId: string): Promise<Entitlement[]> {
  return entitlementsOf(await db.query<GrantRow>(READ, [[customerId], accounts.defaultMode]), clock.now());
}

/** Writes the notices that these customers' grants call for, and sets when to look again. */
export async function reviewAccess(
  engine: Engine,
  tx: Sql,
  customerIds: string[],
  { mayEnd }: { mayEnd: boolean },
): Promise<void> {
  const { ids, accounts, clock } = engine;
  const rows = await tx.query<AccessRow>(LOCK, [customerIds]);
  const all = await tx.query<GrantRow>(READ, [customerIds, accounts.defaultMode]);
  const grants = Map.groupBy(all, ({ customerId }) => customerId);
  const now = clock.now();
  const notices: NoticeRow[] = [];
  const reviewed = rows.map(({ id: customerId, told: before, noticeCount }): AccessRow => {
    const { news, told, dueAt } = review(grants.get(customerId) ?? [], before, now, mayEnd);
    news.forEach(({ starts, ...entitlement }, index) => {
      const type = entitlement.active ? "access.started" : "access.ended";
      const id = ids.derive("ntc", type, customerId, entitlement.name, starts);
      const place = { id, type, stream: ids.derive("cus", customerId), sequence: noticeCount + index + 1 } as const;
      notices.push(shopNotice(place, { order: null, customerId, entitlement }, now));
    });
    return { id: customerId, told, noticeCount: noticeCount + news.length, dueAt };
  });
  await tx.query(WRITE, [toJson(reviewed)]);
  await writeNotices(tx, notices);
}

// After downtime a store has most likely renewed, so it is asked once before the shop hears of an end.
const QUEUE = new Queue<Leased & { id: string }>(`
  update paidonce.access t
  set lease = (select nextval('paidonce.stamps')), leased_until = $1::timestamptz + interval '20 s', tries = t.tries + 1
  where t.id = any(array(
    select t.id from paidonce.access t
    where t.due_at <= $1 and (t.leased_until is null or t.leased_until <= $1)
      and not exists (select from paidonce.purchases p
        where p.customer_id = t.id and p.account_id = any(${ATTENDED_ACCOUNTS}) and p.state in ('active', 'grace')
          and p.access_until <= $1 and p.due_at <= $1)
    order by t.due_at limit $2 for no key update skip locked))
  returning t.id, t.lease, t.tries`);

/** Tells the shop of access that has ended, whether it was withdrawn or just ran out. */
export function accessWorker(engine: Engine): QueueWorker {
  return queueWorker(engine, {
    name: "access",
    queue: QUEUE,
    sizeMax: 200,
    batchesMax: 1,
    async work(rows) {
      const customerIds = rows.map(({ id }) => id);
      await engine.db.transaction(async (tx) => {
        await reviewAccess(engine, tx, customerIds, { mayEnd: true });
        await QUEUE.release(tx, rows);
      });
      engine.wake(`notices:${SHOP}`);
    },
  });
}
