import { timestamp } from "../../platform/database/table.ts";
import { MINUTE } from "../../platform/time.ts";
import type { Figures } from "../shapes/reports.ts";

function signed(when: string, positive: string): string {
  return `case when not (${when}) then 0 when ${positive} then l.amount_minor else -l.amount_minor end`;
}

const ON_BALANCE = "'customer_balance' in (l.debit, l.credit)";

/** What one ledger line `l` adds to each sum, by what was known before `l.known_by`. It reads `LINE_JOINS`. */
export const LINE_SUMS = {
  payments: "case l.kind when 'payment' then 1 when 'payment_reversal' then -1 else 0 end",
  gross_minor: signed(`l.kind in ('payment', 'payment_reversal') and not ${ON_BALANCE}`, "l.kind = 'payment'"),
  surcharges_minor: signed("l.kind = 'surcharge'", "l.credit = 'surcharges'"),
  refunds_minor: signed(`l.kind = 'refund' and not ${ON_BALANCE}`, "l.debit in ('refunds', 'suspense')"),
  disputes_minor: signed("l.kind = 'dispute'", "l.debit = 'disputes'"),
  known_fees_minor: signed("l.kind = 'fee'", "l.debit = 'fees'"),
  foreign_fees_minor: signed("l.kind = 'fee' and l.currency <> p.currency", "l.debit = 'fees'"),
  fees_unknown: "case when l.kind = 'payment' and (p.fee_minor is null or late.fee_at >= l.known_by) then 1 else 0 end",
  // By the fee as it was first given, since only that never changes.
  fees_in_other_currency: `case when l.kind <> 'payment' or late.fee_at >= l.known_by then 0 else (
    select least(count(*), 1) from paidonce.ledger f where f.payment_id = l.payment_id and f.kind = 'fee'
      and f.subject_id is null and f.currency <> l.currency and f.posted_at <= coalesce(late.fee_at, l.posted_at)) end`,
  suspense_minor: signed("'suspense' in (l.debit, l.credit)", "l.credit = 'suspense'"),
  written_off_minor: signed("l.kind = 'write_off'", "l.debit = 'write_offs'"),
  to_balance_minor: signed("l.kind in ('top_up', 'credit')", "l.credit = 'customer_balance'"),
  from_balance_minor: signed(`l.kind in ('payment', 'refund') and ${ON_BALANCE}`, "l.debit = 'customer_balance'"),
};

export type Sums = Record<keyof typeof LINE_SUMS | "failed_attempts", number>;

export const SUM_NAMES = [...Object.keys(LINE_SUMS), "failed_attempts"];

// The first join drops entries that have no payment, which are no part of the payments report.
// `offset 0` keeps the look-up by index, however many lines the planner expects.
export const LINE_JOINS = `
  cross join lateral (select * from paidonce.payments where id = l.payment_id offset 0) p
  cross join lateral (
    select min(learnt_at) filter (where fact = 'fee') as fee_at,
      min(method) filter (where fact = 'method' and learnt_at < l.known_by) as method
    from paidonce.late_facts where payment_id = l.payment_id) late`;

export const LINE_METHOD = "coalesce(late.method, l.method)";

/** The provider's name for money that no provider carried: bank, cash and balances. */
export function providerOf(accountId: string): string {
  return `coalesce((select provider from paidonce.accounts where id = ${accountId}), 'direct')`;
}

export function within(time: string, from: string, to: string): string {
  return `${time} >= ${timestamp(from)} and ${time} < ${timestamp(to)}`;
}

/** Figures are added up ahead of time in slots of half an hour, so that midnight falls between two slots even in India (UTC+5:30). */
export const SLOT_MS = 30 * MINUTE;

export function slotOf(time: string): string {
  return `date_bin('${SLOT_MS} ms', ${time}, 'epoch')`;
}

/** A range of time whose figures are read from the ledger. */
export interface TimeRange {
  period: number;
  from: number;
  to: number;
  /** Its own lines count as they were known before this. */
  knownBy: number;
  /** A fee or method that was learnt in this range corrects earlier lines, as far back as this. */
  correctsFrom: number;
}

export const DIMENSIONS = "account_id, method, currency, mode, indicative";

/**
 * One row for each thing that happened in the ranges in `$1`. A late fact takes its payment's earlier lines out as
 * they were known and puts them back as they now are, so consecutive ranges add up to what one long one would give.
 */
export const ACTIVITY = `
  with ranges as (
    select * from json_to_recordset($1) as s(period integer, "from" float8, "to" float8, "knownBy" float8, "correctsFrom" float8)
  ), lines as (
    select s.period, 1 as sign, ${timestamp('s."knownBy"')} as known_by, l.* from ranges s
    cross join lateral (select * from paidonce.ledger where ${within("posted_at", 's."from"', 's."to"')} offset 0) l
    union all
    select s.period, side.sign, ${timestamp("side.known_by")}, l.* from ranges s
    cross join lateral (
      select distinct payment_id from paidonce.late_facts where ${within("learnt_at", 's."from"', 's."to"')}) f
    cross join lateral (select * from paidonce.ledger where payment_id = f.payment_id offset 0) l
    cross join lateral (values (1, s."to"), (-1, s."from")) as side(sign, known_by)
    where ${within("l.posted_at", 's."correctsFrom"', 's."from"')}
  )
  select l.period, l.posted_at as at, l.account_id, ${LINE_METHOD} collate "C" as method,
    l.currency collate "C" as currency, l.mode collate "C" as mode, p.indicative,
    ${Object.entries(LINE_SUMS).map(([name, sum]) => `l.sign * (${sum}) as ${name}`)}, 0 as failed_attempts
  from lines l ${LINE_JOINS}
  union all
  select s.period, d.recorded_at, d.account_id, d.method, d.currency, d.mode, false, ${Object.keys(LINE_SUMS).map(() => "0")}, 1
  from ranges s
  cross join lateral (select * from paidonce.declines where ${within("recorded_at", 's."from"', 's."to"')} offset 0) d`;

export const TOTALS = SUM_NAMES.map((name) => `sum(${name}) as ${name}`).join(", ");

export const ANY_TOTAL = SUM_NAMES.map((name) => `sum(${name}) <> 0`).join(" or ");

export function figuresOf(sums: Omit<Sums, "failed_attempts">): Figures {
  const { gross_minor: grossMinor, known_fees_minor: knownFeesMinor, fees_unknown: feesUnknown } = sums;
  const knownNetMinor = grossMinor + sums.surcharges_minor - sums.refunds_minor - sums.disputes_minor - knownFeesMinor;
  const hasRate = feesUnknown === 0 && sums.fees_in_other_currency === 0 && grossMinor > 0;
  return {
    payments: sums.payments,
    grossMinor,
    surchargesMinor: sums.surcharges_minor,
    refundsMinor: sums.refunds_minor,
    disputesMinor: sums.disputes_minor,
    feesMinor: feesUnknown === 0 ? knownFeesMinor : null,
    netMinor: feesUnknown === 0 ? knownNetMinor : null,
    knownFeesMinor,
    knownNetMinor,
    feesUnknown,
    feesInOtherCurrency: sums.fees_in_other_currency,
    feeRate: hasRate ? Number(((knownFeesMinor - sums.foreign_fees_minor) / grossMinor).toFixed(6)) : null,
    suspenseMinor: sums.suspense_minor,
    writtenOffMinor: sums.written_off_minor,
    toBalanceMinor: sums.to_balance_minor,
    fromBalanceMinor: sums.from_balance_minor,
  };
}
