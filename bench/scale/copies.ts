// Fills a database in SQL with copies of the model orders. Columns are read from the catalogue, so they follow the schema.
import { required } from "../../src/platform/collections.ts";
import { query } from "../contenders.ts";
import { MARKS, type Model } from "./models.ts";

const OF_PAYMENT = "(select order_id from paidonce.payments where id = t.payment_id)";

// Nothing names the order of an event that was passed over, so it goes with the one before it.
const ofEvent = (id: string): string =>
  `(select order_id from paidonce.events e where e.id <= ${id} and order_id is not null order by e.id desc limit 1)`;

/** The tables that are copied, largest first, with the order that a row `t` belongs to. */
const OWNERS: Record<string, string> = {
  history: "t.order_id",
  events: ofEvent("t.id"),
  notices: "t.stream",
  attempts: "t.order_id",
  orders: "t.id",
  payments: "t.order_id",
  ledger: OF_PAYMENT,
  event_bodies: ofEvent("t.event_id"),
  refunds: OF_PAYMENT,
  disputes: OF_PAYMENT,
  late_facts: OF_PAYMENT,
  operations: "t.order_id",
  cases: "t.order_id",
  declines: "(select order_id from paidonce.attempts where id = t.attempt_id)",
};

const TABLES = Object.keys(OWNERS);

/** More than the models have of any kind of row, so that each copy has its own range of positions and event ids. */
const SPAN = 1000;

/** Names that a provider or a bank gave, and that must be unique. */
const THEIR_NAMES = ["reference", "reference_key", "checkout_id", "key"];

/** As the default `payloadDays` would leave it. */
const PAYLOADS_KEPT = "c.shift > interval '274 days'";

interface Column {
  name: string;
  type: string;
}

/** SQL for a number from 0 to below `size`, which is the same on every run. */
const drawn = (salt: number, size: number): string => `abs(hashint8extended(n, ${salt}) % ${size})`;

/** One row for each copy, oldest first. A customer has about three orders, apart from one who has a fiftieth of all. */
function plan(models: Model[], count: number): string {
  const total = models.reduce((sum, { weight }) => sum + weight, 0);
  const tickets = models.map(({ orderId, weight }) => `array_fill('${orderId}'::text, array[${weight}])`).join(" || ");
  return `
    create unlogged table seed.copies as
    select n, order_id collate "C" as model, left(md5(n::text), 12) as copy,
      (array['visa', 'mastercard', 'amex', 'diners'])[width_bucket(${drawn(4, 10_000)}, array[0, 6000, 9500, 9999]::bigint[])] as brand,
      case when ${drawn(2, 50)} = 0 then 'regular' else 'c' || left(md5('c' || ${drawn(3, Math.ceil(count / 3))}), 12) end as customer,
      date_trunc('second', interval '8736 hours' * (n::float8 / ${count})) as shift
    from generate_series(1::bigint, ${count}) n
    join unnest(${tickets}) with ordinality as tickets(order_id, place) on place = 1 + ${drawn(1, total)}
    order by n;
    analyze seed.copies`;
}

/** Our ids end in 24 hex digits. The first twelve become a mark, wherever such an id stands. */
function marked({ name, type }: Column): string {
  if (!/^(text|jsonb?)$/.test(type)) return `t.${name}`;
  const text = `regexp_replace(t.${name}::text, '(?<=[_-])[0-9a-f]{12}(?=[0-9a-f]{12}\\M)', '${MARKS.copy}', 'g')`;
  if (!THEIR_NAMES.includes(name)) return `${text} as ${name}`;
  return `case when strpos(${text}, '${MARKS.copy}') > 0 then ${text}
    else regexp_replace(t.${name}, '^([a-z]+_)?', '\\1${MARKS.copy}') end as ${name}`;
}

function copied(table: string, { name, type }: Column, models: Record<string, unknown>[]): string {
  // A copy is one order, and real orders are numbered without gaps.
  if (table === "orders" && name === "position") return `c.n + ${SPAN}`;
  if (name === "position" || name === "event_id" || (table === "events" && name === "id"))
    return `m.${name} + c.n * ${SPAN}`;
  // No provider knows the copies, so whatever is still watched must not fall due during the run.
  if (name === "due_at") return "case when m.due_at is not null then now() + interval '1 day' + c.shift / 50 end";
  if (type.startsWith("timestamp")) return `m.${name} + c.shift`;
  if (type === "bytea") return `m.${name}`;
  const has = (mark: string): boolean => models.some((row) => String(row[name]).includes(mark));
  let value = `m.${name}`;
  for (const [own, mark] of Object.entries(MARKS)) if (has(mark)) value = `replace(${value}, '${mark}', c.${own})`;
  return `${value}::${type}`;
}

async function copyStatement(url: string, table: string): Promise<string> {
  const columns = await query<Column>(
    url,
    `select attname as name, format_type(atttypid, null) as type from pg_attribute
     where attrelid = 'paidonce.${table}'::regclass and attnum > 0 and not attisdropped order by attnum`,
  );
  await query(
    url,
    `create table seed.${table} as select ${OWNERS[table]} as model, ${columns.map(marked)} from paidonce.${table} t;
     analyze seed.${table}`,
  );
  const models = await query(url, `select * from seed.${table}`);
  return `
    set session_replication_role = replica; set enable_mergejoin = off; set enable_nestloop = off;
    insert into paidonce.${table} overriding system value
    select ${columns.map((column) => copied(table, column, models))}
    from seed.copies c join seed.${table} m using (model) where ${table === "event_bodies" ? PAYLOADS_KEPT : "true"}`;
}

const COPIED = `any(array[${TABLES.map((table) => `'paidonce.${table}'`)}]::regclass[])`;

/** Foreign keys come first, as they must be dropped first and made last. */
const INDEXES = `
  select contype = 'f' as "isForeign", format('alter table %s drop constraint %I', conrelid::regclass, conname) as drop,
    format('alter table %s add constraint %I %s', conrelid::regclass, conname, pg_get_constraintdef(oid)) as make
  from pg_constraint where contype in ('p', 'u') and conrelid = ${COPIED} or contype = 'f' and confrelid = ${COPIED}
  union all
  select false, format('drop index %s', indexrelid::regclass), pg_get_indexdef(indexrelid) from pg_index
  where indrelid = ${COPIED} and not exists (select from pg_constraint where conindid = indexrelid)
  order by 1 desc`;

async function inPairs(url: string, statements: string[]): Promise<void> {
  const remaining = statements.values();
  const lane = async (): Promise<void> => {
    for (const sql of remaining)
      await query(url, `set synchronous_commit = off; set jit = off; set maintenance_work_mem = '256MB'; ${sql}`);
  };
  await Promise.all([lane(), lane()]);
}

/** Adds about this many payments, over the 364 days after the models. The report's slots are left to be sealed again. */
export async function copyModels(url: string, models: Model[], payments: number): Promise<void> {
  const paying = (await query(url, "select order_id from paidonce.payments")).map((row) => row.order_id);
  const weightOf = (some: Model[]): number => some.reduce((sum, { weight }) => sum + weight, 0);
  const count = Math.round((payments * weightOf(models)) / weightOf(models.filter((m) => paying.includes(m.orderId))));
  await query(url, `create schema seed; ${plan(models, count)}`);
  const copies = await Promise.all(TABLES.map((table) => copyStatement(url, table)));

  const indexes = await query<{ isForeign: boolean; drop: string; make: string }>(url, INDEXES);
  const making = (foreign: boolean): string[] =>
    indexes.filter(({ isForeign }) => isForeign === foreign).map(({ make }) => make);
  await query(url, indexes.map(({ drop }) => drop).join(";"));
  await inPairs(url, copies);
  await inPairs(url, making(false));
  await query(url, making(true).join(";"));

  const [sequences] = await query<{ names: string[] }>(
    url,
    `select array_agg(pg_get_serial_sequence(attrelid::regclass::text, 'position')) || 'paidonce.event_ids'::text as names
     from pg_attribute where attrelid = ${COPIED} and attname = 'position'`,
  );
  await query(
    url,
    `select ${required(sequences, "the sequences").names.map((name) => `setval('${name}', ${(count + 1) * SPAN})`)};
     select setval(pg_get_serial_sequence('paidonce.orders', 'position'), ${count + SPAN});
     drop schema seed cascade;
     truncate paidonce.report_slots;
     update paidonce.report_progress set sealed_to = null, due_at = 'epoch'`,
  );
  await inPairs(
    url,
    TABLES.map((table) => `analyze paidonce.${table}`),
  );
  await Promise.all([0, 1].map(() => query(url, "vacuum (skip_locked)")));
}
