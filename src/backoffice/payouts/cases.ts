import type { Engine } from "../../core/engine/engine.ts";
import { closing, opening } from "../../core/records/cases.ts";
import { type Change, changeRecords } from "../../core/records/change.ts";
import { CASES } from "../../core/records/tables.ts";
import { caseId, type Problem } from "../../core/rules/cases.ts";
import type { CaseRow } from "../../core/rules/record.ts";
import { describeAmount } from "../../platform/money/amounts.ts";
import { isoTime } from "../../platform/time.ts";
import { PAYOUTS, type PayoutRow } from "./rows.ts";

/** One fault can spoil every payout. An account's further cases of a kind open as the first ones are dealt with. */
const OPEN_MAX = 10;

// A payout from before the account was ours, or one that was long past when first read, is history. It shows its
// difference, and calls nobody.
const IS_CURRENT = `o.created_at > o.recorded_at - interval '45 days'
  and o.created_at > (select created_at - interval '1 day' from paidonce.accounts where id = o.account_id)`;

const payoutsWhere = (condition: string): string =>
  `select ${PAYOUTS.fields} from paidonce.payouts o where ${condition} order by o.created_at, o.position`;

const DIFFERING = payoutsWhere(`bank_difference_minor <> 0 or difference_minor <> 0 and ${IS_CURRENT}`);

// Payouts that were known before the failure say nothing of whether the bank's details still work.
const FAILED = payoutsWhere(`status = 'failed' and (arrived_minor <> 0 or ${IS_CURRENT} and not exists (
  select from paidonce.payouts later where later.account_id = o.account_id and later.created_at >= o.created_at
    and later.currency = o.currency and later.status <> 'failed' and later.recorded_at >= o.failed_at
    and (later.created_at >= o.failed_at or later.status = 'arrived')))`);

/** A weekend with a holiday at each end is four days. */
const OVERDUE_DAYS = 5;

// Only statements that span its days can show that a payout is missing. They must be those of the bank that the account's
// last payout reached, or else of every bank in its currency ($1, $2). Statements are matched in one mode only ($3).
const OVERDUE = payoutsWhere(`status = 'in_transit' and mode = $3 and ${IS_CURRENT} and (
  with banks as (select name from unnest($1::text[], $2::text[]) banks(name, currency) where currency = o.currency),
  usual as (
    select a.bank from paidonce.payouts last join paidonce.payout_arrivals a on a.payout_id = last.id
    where last.account_id = o.account_id and a.bank in (select name from banks) order by last.created_at desc limit 1)
  select bool_and((
    select min(from_on) <= due and max(to_on) >= due + ${OVERDUE_DAYS} from paidonce.statements where bank = name) is true)
  from banks, cast(o.expected_at at time zone 'UTC' as date) due where name = all(select bank from usual))`);

const STORED = `
  select ${CASES.fields} from paidonce.cases
  where id = any($1) or status = 'open' and kind in ('payout_unexplained', 'payout_failed', 'payout_overdue')`;

function problem(engine: Engine, payout: PayoutRow, kind: Problem["kind"], what: string, side = ""): Problem {
  const { id, accountId, reference, amountMinor, arrivedMinor, currency } = payout;
  const name = `Payout ${reference} of ${describeAmount(amountMinor, currency)} from "${engine.accounts.nameOf(accountId)}"`;
  const unexplainedMinor = payout.differenceMinor + payout.bankDifferenceMinor;
  const evidence = { payoutId: id, reference, amountMinor, arrivedMinor, unexplainedMinor, currency };
  return { kind, about: id + side, accountId, summary: `${name} ${what}`, evidence };
}

function differences(engine: Engine, payout: PayoutRow): Problem[] {
  const { differenceMinor, bankDifferenceMinor, currency } = payout;
  const by = (sum: number): string => `${describeAmount(Math.abs(sum), currency)} ${sum < 0 ? "less" : "more"}`;
  const sides = [
    [differenceMinor, `is ${by(differenceMinor)} than its lines and our records explain. Ask the provider why.`, ""],
    [bankDifferenceMinor, `reached the bank as ${by(bankDifferenceMinor)}. Ask the bank why.`, " bank"],
  ] as const;
  return sides.flatMap(([sum, what, side]) =>
    sum === 0 ? [] : problem(engine, payout, "payout_unexplained", what, side),
  );
}

function failure(engine: Engine, payout: PayoutRow): Problem {
  const why = payout.failureReason ? ` (${payout.failureReason})` : "";
  const remedy =
    payout.arrivedMinor === 0
      ? "Its money went back to the provider. Check the bank details there."
      : "The bank has shown it already, so match the debit that takes it back.";
  return problem(engine, payout, "payout_failed", `failed${why}. ${remedy}`);
}

function lateness(engine: Engine, payout: PayoutRow): Problem {
  const { arrivedMinor, currency, expectedAt } = payout;
  const shown = arrivedMinor === 0 ? "don't show it" : `show only ${describeAmount(arrivedMinor, currency)} of it`;
  const due = `was due at the bank on ${isoTime(expectedAt).slice(0, 10)}`;
  return problem(
    engine,
    payout,
    "payout_overdue",
    `${due}, and the statements ${shown}. Match its line, or ask the provider to trace it.`,
  );
}

/** Opens a case for each payout that needs a person, and closes those whose cause has gone. It is harmless to repeat. */
export async function reviewPayoutCases(engine: Engine): Promise<void> {
  const banks = Object.entries(engine.settings.banks);
  const whereDue = [banks.map(([name]) => name), banks.map(([, bank]) => bank.currency), engine.accounts.defaultMode];
  const { problems, cases } = await engine.db.snapshot(async (tx) => {
    const found = [
      ...(await tx.query<PayoutRow>(DIFFERING)).flatMap((payout) => differences(engine, payout)),
      ...(await tx.query<PayoutRow>(FAILED)).map((payout) => failure(engine, payout)),
      ...(await tx.query<PayoutRow>(OVERDUE, whereDue)).map((payout) => lateness(engine, payout)),
    ];
    const problems = new Map(found.map((each) => [caseId(engine.ids, each), each]));
    return { problems, cases: await tx.query<CaseRow>(STORED, [[...problems.keys()]]) };
  });
  const stored = new Map(cases.map((row) => [row.id, row]));
  const changes = cases.filter(({ id }) => !problems.has(id)).map(closing);
  const undecided = [...problems].filter(([id]) => !stored.get(id)?.decided);
  const isOpen = (id: string): number => Number(stored.get(id)?.status === "open");
  for (const group of Map.groupBy(undecided, ([, { kind, accountId }]) => `${kind} ${accountId}`).values()) {
    for (const [id, each] of group.toSorted(([one], [other]) => isOpen(other) - isOpen(one)).slice(0, OPEN_MAX))
      if (!isOpen(id) || stored.get(id)?.summary !== each.summary) changes.push(opening({ id }, each));
  }
  for (const outcome of await changeRecords<Change<void>, void>(engine, changes))
    if (outcome instanceof Error) throw outcome;
}
