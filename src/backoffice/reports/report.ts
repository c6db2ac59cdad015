import { z } from "zod";
import type { Engine } from "../../core/engine/engine.ts";
import type { Report, ReportRow, RowKey } from "../../core/shapes/reports.ts";
import {
  ACTIVITY,
  ANY_TOTAL,
  DIMENSIONS,
  figuresOf,
  providerOf,
  SLOT_MS,
  SUM_NAMES,
  type Sums,
  type TimeRange,
  TOTALS,
  within,
} from "../../core/totals/figures.ts";
import { readSealedTo } from "../../core/totals/ledger-days.ts";
import { required } from "../../platform/collections.ts";
import type { Sql } from "../../platform/database/database.ts";
import { timestamp } from "../../platform/database/table.ts";
import { validate } from "../../platform/errors.ts";
import { type Instant, isoTime } from "../../platform/time.ts";
import { agreedByRow } from "./agreed-fees.ts";
import { type Interval, intervalOf, intervalQuery, periodsOf } from "./periods.ts";
import { taxRows } from "./tax.ts";

export const reportQuery = z.strictObject({ ...intervalQuery, by: z.enum(["day", "month"]).optional() });

const COLUMNS = `${DIMENSIONS}, ${SUM_NAMES.join(", ")}`;

const PARTS = `(
    select period, ${DIMENSIONS}, ${TOTALS} from (${ACTIVITY}) live group by period, ${DIMENSIONS}
    union all
    select s.period, h.* from json_to_recordset($2) as s(period integer, "from" float8, "to" float8)
    cross join lateral (
      select ${DIMENSIONS}, ${TOTALS} from (
        select ${COLUMNS} from paidonce.report_slots
        where ${within("slot", 's."from"', 's."to"')} and about_slot >= ${timestamp('s."from"')}) sealed
      group by ${DIMENSIONS}) h
  ) parts`;

const REPORT = `
  select period, ${providerOf("account_id")} as provider, method, currency, mode, indicative, ${TOTALS} from ${PARTS}
  group by 1, 2, 3, 4, 5, 6 having ${ANY_TOTAL} order by period, mode, currency, provider, method, indicative`;

const UNKNOWN_FEES = `
  select account_id as "accountId", currency, mode, indicative, sum(fees_unknown) as count from ${PARTS}
  where account_id is not null group by 1, 2, 3, 4 having sum(fees_unknown) > 0`;

/** Reads from one snapshot. Compiling these wide statements would take longer than running them. */
export function reading<Result>({ db }: Engine, work: (tx: Sql) => Promise<Result>): Promise<Result> {
  return db.snapshot(async (tx) => {
    await tx.query("set local jit = off");
    return work(tx);
  });
}

export async function paymentsReport(engine: Engine, query: z.input<typeof reportQuery>): Promise<Report> {
  const { by, ...bounds } = validate(reportQuery, query);
  const interval = intervalOf(bounds);
  const periods = periodsOf(interval, bounds.timeZone, by);
  const { rows, agreedOf, tax } = await reading(engine, async (tx) => ({
    rows: await sumPeriods<RowKey & Sums & { period: number }>(tx, REPORT, periods),
    agreedOf: await agreedByRow(engine, tx, periods),
    tax: await taxRows(tx, periods),
  }));
  const data = rows.map((row): ReportRow => {
    const { period, provider, method, currency, mode, indicative, ...sums } = row;
    const agreedFeesMinor = agreedOf(row);
    const hasRate = agreedFeesMinor !== null && sums.gross_minor > 0;
    const { name, from, to } = required(periods[period], "the period");
    return {
      period: name,
      from: isoTime(from),
      to: isoTime(to),
      ...{ provider, method, currency, mode, indicative },
      ...figuresOf(sums),
      failedAttempts: sums.failed_attempts,
      agreedFeesMinor,
      agreedFeeRate: hasRate ? Number((agreedFeesMinor / sums.gross_minor).toFixed(6)) : null,
    };
  });
  return { from: isoTime(interval.from), to: isoTime(interval.to), timeZone: bounds.timeZone, data, tax };
}

/** How many payments in each account had no known fee when the interval ended. */
export function unknownFees(
  tx: Sql,
  interval: Interval,
): Promise<(Pick<RowKey, "currency" | "mode" | "indicative"> & { accountId: number; count: number })[]> {
  return sumPeriods(tx, UNKNOWN_FEES, [interval]);
}

async function sumPeriods<Row>(tx: Sql, statement: string, periods: Interval[]): Promise<Row[]> {
  const sealedTo = await readSealedTo(tx);
  const plans = periods.map((period, index) => plan(period, index, sealedTo));
  return tx.query<Row>(statement, [
    JSON.stringify(plans.flatMap(({ live }) => live)),
    JSON.stringify(plans.flatMap(({ sealed }) => sealed)),
  ]);
}

/** A period's whole slots are read from their sealed figures, and whatever is left at either end from the ledger. */
function plan(
  { from, to }: Interval,
  period: number,
  sealedTo: Instant,
): { live: TimeRange[]; sealed: (Interval & { period: number })[] } {
  const slots = {
    period,
    from: Math.ceil(from / SLOT_MS) * SLOT_MS,
    to: Math.min(Math.floor(to / SLOT_MS) * SLOT_MS, sealedTo),
  };
  const whole = { period, from, to, knownBy: to, correctsFrom: from };
  if (slots.from >= slots.to) return { live: [whole], sealed: [] };
  const ends = [
    { ...whole, to: slots.from },
    { ...whole, from: slots.to, correctsFrom: slots.from },
  ];
  return { live: ends.filter((end) => end.from < end.to), sealed: [slots] };
}
