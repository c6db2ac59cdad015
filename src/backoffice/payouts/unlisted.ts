// Some providers deduct refunds and disputes from a payout without listing them. These are filled in from our records.
import type { Sql } from "../../platform/database/database.ts";
import { timestamp, toJson } from "../../platform/database/table.ts";
import { sumOf } from "../../platform/money/amounts.ts";
import type { PayoutRow } from "./rows.ts";

/** What a refund or dispute has done to the balance, and no payout that adds up has shown. */
interface Owed {
  kind: "refund" | "dispute";
  id: string;
  paymentId: string;
  reference: string | null;
  paymentReference: string;
  amountMinor: number;
  feeMinor: number;
  /** It was taken and given back, and payouts may have shown neither. */
  isUndone: boolean;
  /** It is older than the payout, and no other payout has taken it as its best guess. */
  isLikely: boolean;
}

// The account is $1, the currency $2, and the payout was made at $3 and first read at $4. What we asked for after that
// can't be in it, but what came from the provider's side may come to light a little later.
const OWED = `
  with parts as (
    select 'refund' as kind, id, payment_id, reference, amount_minor, posted_minor as taken, fee_minor, fee_currency, created_at,
      position, origin = 'provider' as is_theirs
    from paidonce.refunds where created_at > ${timestamp("$3")} - interval '90 days' and origin <> 'by_hand'
    union all
    select 'dispute', id, payment_id, reference, amount_minor, withdrawn_minor, fee_minor, fee_currency, created_at, position, true
    from paidonce.disputes)
  select kind, parts.id, p.id as "paymentId", parts.reference, p.reference as "paymentReference",
    (case when is_undone then -parts.amount_minor else amount end)::bigint as "amountMinor", fee::bigint as "feeMinor",
    is_undone as "isUndone", parts.created_at <= ${timestamp("$3")} and not is_undone and listed.guesses = 0 as "isLikely"
  from parts join paidonce.payments p on p.id = parts.payment_id
  cross join lateral (
    select coalesce(sum(l.amount_minor) filter (where not is_guess), 0) as listed_amount, count(*) filter (where is_guess) as guesses,
      coalesce(sum(l.fee_minor) filter (where not is_guess), 0) as listed_fee, count(*) filter (where not is_guess) as count
    from paidonce.payout_lines l join paidonce.payouts o on o.id = l.payout_id,
      lateral (select l.inferred and o.difference_minor <> 0 as is_guess) guess
    where l.payment_id = p.id and l.subject_id = parts.id) listed
  cross join lateral (
    select max(posted_at) as posted_at, min(posted_at) as first_posted_at from paidonce.ledger
    where payment_id = p.id and subject_id = parts.id) posted
  cross join lateral (select -taken - listed_amount as amount,
    case when parts.fee_currency = $2 then parts.fee_minor else 0 end - listed_fee as fee) owed
  cross join lateral (
    select amount = fee and listed.count = 0 and posted_at > ${timestamp("$3")} - interval '7 days' as is_undone) undone
  where p.account_id = $1 and p.currency = $2 and (p.found_by <> 'import' or parts.created_at > p.recorded_at)
    and (amount <> fee or is_undone)
    and parts.created_at < ${timestamp("$4")} + case when is_theirs then interval '2 days' else interval '0' end
  order by case when listed.count = 0 then first_posted_at else posted_at end, parts.created_at, kind, parts.position`;

const ADD = `
  insert into paidonce.payout_lines
    (payout_id, number, kind, amount_minor, fee_minor, reference, payment_reference, payment_id, subject_id, inferred)
  select $1, number, kind, "amountMinor", "feeMinor", reference, "paymentReference", "paymentId", id, true
  from json_to_recordset($2) as x(number integer, kind text, "amountMinor" bigint, "feeMinor" bigint, reference text,
    "paymentReference" text, "paymentId" text, id text)`;

/** With more than this to choose from, some mixture would come to the sum by chance. */
const EXCEPTIONS_AMONG_MAX = 20;

const netOf = ({ amountMinor, feeMinor }: Owed): number => amountMinor - feeMinor;

/** What the first rows come to, from none of them to all. */
function runningSums(rows: Owed[]): number[] {
  let sum = 0;
  return [0, ...rows.map((row) => (sum += netOf(row)))];
}

/** Providers deduct the oldest first, but one or two may be slow, or overtake. The fewest exceptions win. */
function exactChoice(owed: Owed[], gapMinor: number): Owed[] | undefined {
  const standing = owed.filter(({ isUndone }) => !isUndone);
  const sums = runningSums(standing);
  const odd = owed.length > EXCEPTIONS_AMONG_MAX ? [] : owed;
  const pairs = odd.flatMap((one, index) => odd.slice(index + 1).map((other) => [one, other]));
  for (const exceptions of [[], ...odd.map((one) => [one]), ...pairs]) {
    const isAmongFirst = (count: number, row: Owed): boolean => !row.isUndone && standing.indexOf(row) < count;
    const count = sums.findIndex(
      (sum, count) => sum + sumOf(exceptions, (row) => (isAmongFirst(count, row) ? -1 : 1) * netOf(row)) === gapMinor,
    );
    if (count >= 0) return [...new Set(standing.slice(0, count)).symmetricDifference(new Set(exceptions))];
  }
  return undefined;
}

/** The oldest, for as long as that brings the payout nearer to adding up. */
function nearestChoice(owed: Owed[], gapMinor: number): Owed[] {
  const likely = owed.filter(({ isLikely }) => isLikely);
  const misses = runningSums(likely).map((sum) => Math.abs(gapMinor - sum));
  return likely.slice(0, misses.indexOf(misses.reduce((least, miss) => Math.min(least, miss))));
}

/**
 * Works a payout's inferred lines out afresh, given what it differs by with those that it has. While it doesn't add up they
 * are only a guess, so another payout that they explain exactly may take them.
 */
export async function inferLines(tx: Sql, payout: PayoutRow, differenceMinor: number): Promise<void> {
  const { accountId, id, currency, createdAt, recordedAt } = payout;
  const dropped = await tx.query<{ netMinor: number }>(
    `delete from paidonce.payout_lines where payout_id = $1 and inferred returning amount_minor - fee_minor as "netMinor"`,
    [id],
  );
  const gapMinor = differenceMinor + sumOf(dropped, (line) => line.netMinor);
  const owed = await tx.query<Owed>(OWED, [accountId, currency, createdAt, recordedAt]);
  const chosen = exactChoice(owed, gapMinor) ?? nearestChoice(owed, gapMinor);
  const listedCount = payout.lineCount - dropped.length;
  await tx.query(ADD, [id, toJson(chosen.map((line, index) => ({ ...line, number: listedCount + index + 1 })))]);
  payout.lineCount = listedCount + chosen.length;
}
