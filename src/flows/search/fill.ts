import type { Database, Sql } from "../../platform/database/database.ts";
import { toJson } from "../../platform/database/table.ts";
import { formatAmount } from "../../platform/money/amounts.ts";
import type { PaymentMethod } from "../../providers/contract/snapshot.ts";
import { BLOCK_SIZE, bandsOf, folded, hashOf, keysIn, TAGS, trigramsOf } from "./terms.ts";

/** Two at once could store an order's older state last. Any number would do, so long as every process uses the same one. */
const FILLING_LOCK = 7_061_696_428;

const TAKE = `
  delete from paidonce.search_queue where ctid = any(array(select ctid from paidonce.search_queue limit $1))
    and (select pg_try_advisory_xact_lock(${FILLING_LOCK}))
  returning position`;

/** Shops often keep the buyer's name in the order's metadata, under a key such as `name` or `firstName`. */
const NAME_KEY = "^(customer|buyer|billing|shipping)?.?(first|last|full|sur|given|family)?.?name$";

const FACTS = `
  select o.position, o.status, o.currency, o.amount_minor as "amountMinor", s.text as "storedText", s.tags as "storedTags",
    array[o.customer_email, o.buyer_email, o.customer_id, c.name, c.email, case when o.kind <> 'membership' then o.reference end]
      || array(select left(value, 255) from json_each_text(o.metadata) where key ~* '${NAME_KEY}') as texts,
    (select json_agg(json_build_object('accountId', account_id, 'method', method, 'amountMinor', amount_minor, 'currency', currency)
      order by position) from paidonce.payments where order_id = o.id) as payments,
    (select json_agg(json_build_object('accountId', account_id, 'declines', declines) order by position)
      from paidonce.attempts where order_id = o.id) as attempts
  from paidonce.orders o left join paidonce.search_orders s using (position)
  left join paidonce.customers c on c.id = o.customer_id and not exists (select from paidonce.erased_orders where order_id = o.id)
  where o.position = any($1)`;

interface Facts {
  position: number;
  status: string;
  currency: string;
  amountMinor: number;
  storedText: string | null;
  storedTags: string[] | null;
  texts: (string | null)[];
  payments: { accountId: number | null; method: PaymentMethod | null; amountMinor: number; currency: string }[] | null;
  attempts: { accountId: number; declines: { method?: PaymentMethod | null }[] }[] | null;
}

const STORE = `
  insert into paidonce.search_orders (position, block, created_at, amount_minor, text, tags, keys)
  select position, block, o.created_at, o.amount_minor, x.text, x.tags, ${keysIn("block", "x.hashes")}
  from json_to_recordset($1) as x(position bigint, block integer, text text, tags text[], hashes integer[])
  join paidonce.orders o using (position)
  on conflict (position) do update
    set amount_minor = excluded.amount_minor, text = excluded.text, tags = excluded.tags, keys = excluded.keys`;

/** None if what is stored still holds. */
function rowsOf(order: Facts): object[] {
  const { position, status, currency, payments, attempts } = order;
  // A buyer who rings about a card may mean the one that was declined.
  const tries = [...(payments ?? []), ...(attempts ?? []).flatMap(({ declines }) => declines)];
  const texts = [...order.texts, ...tries.map(({ method }) => method?.brand)];
  const words = [...new Set(folded(texts.join(" ")).split(/\s+/))].filter(Boolean);
  const tags = [
    ...new Set([
      TAGS.any,
      TAGS.status(status),
      TAGS.currency(currency),
      ...[order, ...(payments ?? [])].map((sum) => TAGS.amount(formatAmount(sum.amountMinor, sum.currency))),
      ...(payments ?? attempts ?? []).flatMap(({ accountId }) => (accountId === null ? [] : TAGS.account(accountId))),
      ...tries.flatMap(({ method }) => (method?.last4 ? TAGS.card(method.last4) : [])),
    ]),
  ];
  const text = words.join(" ");
  if (text === order.storedText && tags.join() === order.storedTags?.join()) return [];
  const hashes = [...new Set([...tags, ...bandsOf(order.amountMinor), ...words.flatMap(trigramsOf)].map(hashOf))];
  return [{ position, block: Math.floor(position / BLOCK_SIZE), text, tags, hashes }];
}

/** Brings up to `sizeMax` changes into the search table, and gives their number. It leaves them to another process that is at it. */
export function fillSearch(db: Database, sizeMax: number): Promise<number> {
  return db.transaction(async (tx) => {
    const taken = await tx.query<{ position: number }>(TAKE, [sizeMax]);
    if (taken.length === 0) return 0;
    const rows = (await tx.query<Facts>(FACTS, [taken.map(({ position }) => position)])).flatMap(rowsOf);
    if (rows.length > 0) await tx.query(STORE, [toJson(rows)]);
    return taken.length;
  });
}

/** For an erasure, which can't wait for the worker. Its change to the orders brings back what is left of them. */
export async function dropFromSearch(tx: Sql, orderIds: string[]): Promise<void> {
  await tx.query(
    "delete from paidonce.search_orders where position = any(array(select position from paidonce.orders where id = any($1)))",
    [orderIds],
  );
}

/** For a change to their payments that doesn't touch the orders' own rows, which a trigger watches. */
export async function queueForSearch(tx: Sql, orderIds: string[]): Promise<void> {
  await tx.query("insert into paidonce.search_queue select position from paidonce.orders where id = any($1)", [
    orderIds,
  ]);
}
