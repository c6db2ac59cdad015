import type { Engine } from "../../core/engine/engine.ts";
import type { Sql } from "../../platform/database/database.ts";
import { timestamp, toJson } from "../../platform/database/table.ts";
import { DAY } from "../../platform/time.ts";
import type { PayoutLineSnapshot } from "../../providers/contract/payouts.ts";
import type { PayoutRow } from "./rows.ts";

/** Pages are set aside in parts of this size at most, however an adapter pages. */
const PART_SIZE = 1000;

const SET_ASIDE = `insert into paidonce.payout_lines_read values ($1, $2, $3, ${timestamp("$4")})`;

// Whatever is a day old was left by a process that died.
const FORGET = `delete from paidonce.payout_lines_read where reading = $1 or read_at < ${timestamp("$2")}`;

const STORE = `
  with stored as (
    insert into paidonce.payout_lines
      (payout_id, number, kind, amount_minor, fee_minor, reference, payment_reference, checkout_id, description)
    select $1, part.first_number + x.place - 1, x.kind, x."amountMinor", x."feeMinor", x.reference, x."paymentReference",
      x."checkoutId", left(x.description, 200)
    from paidonce.payout_lines_read part, rows from (json_to_recordset(part.lines) as (kind text, "amountMinor" bigint,
      "feeMinor" bigint, reference text, "paymentReference" text, "checkoutId" text, description text))
      with ordinality as x(kind, "amountMinor", "feeMinor", reference, "paymentReference", "checkoutId", description, place)
    where part.reading = $2 returning 1)
  select count(*) as count from stored`;

// Some providers name a refund or a dispute only by its payment, and a person may have recorded one under no name of theirs.
const partOf = (table: string): string => `
  select part.id from paidonce.${table} part where part.payment_id = paid.id
    and (part.reference = l.reference or part.amount_minor = abs(l.amount_minor))
  order by (part.reference = l.reference) is true desc, part.position limit 1`;

const paymentOfPart = (table: string): string => `
  select p.id from paidonce.${table} part join paidonce.payments p on p.id = part.payment_id
  where part.reference = l.reference and p.account_id = $1 limit 1`;

/** The lines that our records can tell more about than is stored. The account is $1. */
const TIES = `
  select l.payout_id, l.number, paid.id as payment_id, part.id as subject_id from paidonce.payout_lines l
  cross join lateral (select coalesce(
    l.payment_id,
    (select id from paidonce.payments where reference = l.payment_reference and account_id = $1 and reversed_at is null limit 1),
    case l.kind when 'refund' then (${paymentOfPart("refunds")}) when 'dispute' then (${paymentOfPart("disputes")}) end,
    case when l.checkout_id is not null and (l.payment_reference is null or l.kind <> 'payment') then (
      select p.id from paidonce.attempts a join paidonce.payments p on p.order_id = a.order_id and p.attempt_id = a.id
      where a.checkout_id = l.checkout_id and a.account_id = $1 order by p.position limit 1) end) as id offset 0) paid
  cross join lateral (select case when paid.id is null then null
    when l.kind = 'refund' then (${partOf("refunds")}) when l.kind = 'dispute' then (${partOf("disputes")}) end as id offset 0) part
  where l.payout_id = $2 and l.kind in ('payment', 'refund', 'dispute', 'fee', 'tax')
    and (l.payment_id is null or l.kind in ('refund', 'dispute') and l.subject_id is null)
    and (paid.id, part.id) is distinct from (l.payment_id, l.subject_id)`;

const TIE = `
  update paidonce.payout_lines t set payment_id = ties.payment_id, subject_id = ties.subject_id
  from (${TIES} offset 0) ties where (t.payout_id, t.number) = (ties.payout_id, ties.number)`;

/** All the lines of one reading, waiting in the database. */
export interface Reading {
  id: string;
  count: number;
}

/** Sets every page aside in the database, so that memory holds only one, and then runs `store`. */
export async function withReading<Result>(
  { db, clock, random }: Engine,
  pages: AsyncIterable<PayoutLineSnapshot[]>,
  store: (reading: Reading) => Promise<Result>,
): Promise<Result> {
  const reading = { id: random(24), count: 0 };
  try {
    for await (const page of pages) {
      for (let start = 0; start < page.length; start += PART_SIZE) {
        const part = page.slice(start, start + PART_SIZE);
        await db.query(SET_ASIDE, [reading.id, reading.count + 1, toJson(part), clock.now()]);
        reading.count += part.length;
      }
    }
    return await store(reading);
  } finally {
    await db.query(FORGET, [reading.id, clock.now() - DAY]);
  }
}

export async function removeLines(tx: Sql, payout: PayoutRow): Promise<void> {
  await tx.query("delete from paidonce.payout_lines where payout_id = $1", [payout.id]);
  payout.lineCount = 0;
}

export async function replaceLines(tx: Sql, payout: PayoutRow, reading: Reading): Promise<void> {
  await removeLines(tx, payout);
  const [stored] = await tx.query<{ count: number }>(STORE, [payout.id, reading.id]);
  // The table that they wait in is not logged, so a crash of the database empties it.
  if (stored?.count !== reading.count)
    throw new Error(`Some lines of payout ${payout.reference} were lost on the way.`);
  payout.lineCount = reading.count;
}

/** Ties each line to our payment, refund or dispute, where we have it. */
export async function tieLines(tx: Sql, { accountId, id }: PayoutRow): Promise<void> {
  await tx.query(TIE, [accountId, id]);
}
