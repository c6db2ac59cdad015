import type { Engine } from "../../core/engine/engine.ts";
import type { Cause } from "../../core/rules/record.ts";
import type { Sql } from "../../platform/database/database.ts";
import { sumOf } from "../../platform/money/amounts.ts";
import type { Instant } from "../../platform/time.ts";
import { tieLines } from "./lines.ts";
import { ENTRY_KINDS, type EntryKind, ownTotals, postTotals, type Total } from "./postings.ts";
import { type PayoutRow, updatePayouts } from "./rows.ts";
import { inferLines } from "./unlisted.ts";

export const RECONCILING: Cause = { cause: "reconciliation" };

/** SQL for what the lines of every payout say of the payment `p`, since a fee or a correction can come in a later one. */
export const PAYMENT_LINES = `
  select sum(l.amount_minor) filter (where l.kind = 'payment') as amount,
    case when bool_and(l.fee_minor is not null or l.kind <> 'payment')
      then sum(coalesce(l.fee_minor, 0) - case l.kind when 'payment' then 0 else l.amount_minor end) end as fee,
    max(o.position) filter (where l.kind = 'payment' and l.amount_minor > 0) as paid_in,
    max(o.position) as last_in
  from paidonce.payout_lines l join paidonce.payouts o on o.id = l.payout_id
  where l.payment_id = p.id and l.kind in ('payment', 'fee', 'tax')`;

// Each row is a sum that the lines add to the payout. `listed` is the whole of it. The other kinds are the parts that our
// payments, refunds and disputes have not put in the ledger already.
const SUMS = `
  with lines as (select *, amount_minor - coalesce(fee_minor, 0) as net from paidonce.payout_lines where payout_id = $1),
  untied as (
    select *, kind in ('payment', 'refund', 'dispute')
      or kind in ('fee', 'tax') and coalesce(payment_reference, checkout_id) is not null as is_foreign
    from lines where payment_id is null),
  payments as (
    select p.currency, p.amount_minor + p.surcharge_minor as amount, p.fee_currency, p.fee_minor as fee,
      said.amount as said_amount, said.fee as said_fee
    from (select distinct payment_id from lines where kind = 'payment') tied
    join paidonce.payments p on p.id = tied.payment_id cross join lateral (${PAYMENT_LINES}) said
    where said.paid_in = (select position from paidonce.payouts where id = $1)),
  parts as (
    select tied.kind, p.currency, tied.amount as said_amount, sign(tied.amount) * coalesce(
      (select amount_minor from paidonce.refunds where id = tied.subject_id),
      (select amount_minor from paidonce.disputes where id = tied.subject_id)) as amount, tied.count
    from (select kind, payment_id, subject_id, sum(amount_minor) as amount, count(*) from lines
      where subject_id is not null group by 1, 2, 3) tied
    join paidonce.payments p on p.id = tied.payment_id),
  converted as (
    select currency, amount, said_amount from payments where currency <> $2
    union all select fee_currency, -fee, -coalesce(said_fee, 0) from payments where fee_currency <> $2
    union all select currency, amount, said_amount from parts where currency <> $2)
  select kind, currency, sum(amount)::bigint as "amountMinor" from (
    select 'listed', $2::text, net from lines
    union all select 'listed', $2, -fee from payments where said_fee is null and fee_currency = $2
    union all select 'other_system', $2, net from untied where is_foreign
    union all select kind, $2, amount_minor from untied where not is_foreign and kind <> 'carried'
    union all select 'fee', $2, -fee_minor from untied where not is_foreign
    union all select 'conversion', $2, said_amount from converted
    union all select 'conversion', currency, -amount from converted
    union all select 'difference', $2, said_amount - amount from payments where currency = $2
    union all select 'difference', $2, fee - said_fee from payments where fee_currency = $2
    union all select 'difference', $2, said_amount - amount from parts where currency = $2 and kind = 'refund' and count = 1
    union all select 'difference', $2, net from lines where kind in ('refund', 'dispute') and payment_id is not null and subject_id is null
  ) sums(kind, currency, amount) where amount <> 0 group by 1, 2`;

/** What the payout's lines call for in the ledger, and what it differs by from all that they and our records explain. */
async function addUp(tx: Sql, payout: PayoutRow): Promise<{ totals: Total[]; differenceMinor: number }> {
  if (payout.linesReadAt === null) return { totals: [], differenceMinor: 0 };
  const sums = await tx.query<Omit<Total, "kind"> & { kind: EntryKind | "listed" }>(SUMS, [payout.id, payout.currency]);
  const sumFor = (wanted: string): number =>
    sumOf(sums, ({ kind, amountMinor }) => (kind === wanted ? amountMinor : 0));
  return {
    // What a line adds to the payout came into the provider's balance, which is the credit side of these kinds.
    totals: sums.flatMap(({ kind, currency, amountMinor }) =>
      kind === "listed" || kind === "difference" ? [] : { kind, currency, amountMinor: -amountMinor },
    ),
    differenceMinor: payout.amountMinor + payout.feeMinor - sumFor("listed") + sumFor("difference"),
  };
}

/** Ties a locked payout's lines to our records, stores it, and brings the ledger into line. It is harmless to repeat. */
export async function bookPayout(engine: Engine, tx: Sql, payout: PayoutRow, at?: Instant): Promise<void> {
  if (payout.lineCount > 0) await tieLines(tx, payout);
  let sums = await addUp(tx, payout);
  if (payout.lines === "payments" && sums.differenceMinor !== 0) {
    await inferLines(tx, payout, sums.differenceMinor);
    sums = await addUp(tx, payout);
  }
  const { currency, feeMinor } = payout;
  payout.differenceMinor = sums.differenceMinor;
  await updatePayouts(tx, [payout]);
  const totals: Total[] = [
    ...ownTotals(payout),
    ...sums.totals,
    { kind: "fee", currency, amountMinor: feeMinor },
    { kind: "difference", currency, amountMinor: -sums.differenceMinor },
  ];
  await postTotals(engine, tx, [{ payout, totals, at }], ENTRY_KINDS, RECONCILING);
}
