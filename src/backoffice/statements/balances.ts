import type { Engine } from "../../core/engine/engine.ts";
import type { BankBalance } from "../../core/shapes/statements.ts";
import type { Sql } from "../../platform/database/database.ts";
import { describeAmount, sumOf } from "../../platform/money/amounts.ts";
import { DAY } from "../../platform/time.ts";
import { dayText } from "./lines.ts";

/** What one statement says of its account. */
export interface Period {
  from: string;
  to: string;
  openingMinor: number | null;
  closingMinor: number | null;
  /** The sum of its lines, and of those on its last day. */
  linesMinor: number;
  lastDayMinor: number;
}

interface Movement {
  bookedOn: string;
  amountMinor: number;
}

type Standing = Omit<BankBalance, "bank" | "currency" | "unmatchedLines" | "unmatchedMinor">;

const PERIODS = `
  select ${dayText("from_on")} as "from", ${dayText("to_on")} as "to", opening_minor as "openingMinor",
    closing_minor as "closingMinor", lines_minor as "linesMinor", last_day_minor as "lastDayMinor"
  from paidonce.statements where bank = $1 order by position`;

const DAYS = `
  select ${dayText("booked_on")} as "bookedOn", sum(amount_minor)::bigint as "amountMinor"
  from paidonce.statement_lines where bank = $1 and status <> 'itemised' group by booked_on`;

/** Without balances only dates can show a gap, and a week with no line is usual for a small shop. */
const QUIET_MS = 7 * DAY;

/** `unstored` is what a dry run would add. */
export async function standingOf(
  sql: Sql,
  bank: string,
  unstored: { periods: Period[]; lines: Movement[] } = { periods: [], lines: [] },
): Promise<Standing> {
  const periods = [...(await sql.query<Period>(PERIODS, [bank])), ...unstored.periods];
  const movements = [...(await sql.query<Movement>(DAYS, [bank])), ...unstored.lines];
  const byDay = Map.groupBy(movements, ({ bookedOn }) => bookedOn);
  const closings = Map.groupBy(
    periods.filter(({ closingMinor }) => closingMinor !== null),
    ({ to }) => to,
  );

  // Each closing balance, less the lines up to it, gives the balance before our first line. Where two disagree, lines
  // are missing between them. A statement may end before its last day does, so it gives one figure for each case.
  const gaps: Standing["gaps"] = [];
  let reachedMinor = 0;
  let last: { day: string; starts: number[]; balanceMinor: number } | undefined;
  for (const day of [...new Set([...byDay.keys(), ...closings.keys()])].sort()) {
    const dayMinor = sumOf(byDay.get(day) ?? [], ({ amountMinor }) => amountMinor);
    const ending = (closings.get(day) ?? []).toReversed();
    const startOf = ({ closingMinor }: Period, ofDay: number): number => Number(closingMinor) - reachedMinor - ofDay;
    const starts = ending.flatMap((each) => [startOf(each, each.lastDayMinor), startOf(each, dayMinor)]);
    const shown = ending.find(({ lastDayMinor }) => lastDayMinor === dayMinor) ?? ending[0];
    if (shown) {
      const agreed = starts.filter((start) => last?.starts.includes(start));
      if (last && agreed.length === 0) {
        const missingMinor = startOf(shown, shown.lastDayMinor) - Number(last.starts[0]);
        const addsUp = shown.openingMinor === Number(shown.closingMinor) - shown.linesMinor;
        gaps.push({ after: last.day, before: addsUp && shown.from > last.day ? shown.from : day, missingMinor });
      }
      last = { day, starts: agreed.length > 0 ? agreed : starts, balanceMinor: Number(shown.closingMinor) };
    }
    reachedMinor += dayMinor;
  }
  const missingMinor = sumOf(gaps, (gap) => gap.missingMinor ?? 0);

  const [firstBalanceOn = "9999"] = [...closings.keys()].sort();
  let coveredTo: string | null = null;
  for (const { from, to } of periods.toSorted((a, b) => a.from.localeCompare(b.from))) {
    const balancesTell = coveredTo !== null && firstBalanceOn <= coveredTo && last !== undefined && last.day >= from;
    if (coveredTo !== null && !balancesTell && Date.parse(from) - Date.parse(coveredTo) > QUIET_MS)
      gaps.push({ after: coveredTo, before: from, missingMinor: null });
    if (coveredTo === null || to > coveredTo) coveredTo = to;
  }
  return {
    coveredTo,
    balanceMinor: last?.balanceMinor ?? null,
    balanceOn: last?.day ?? null,
    ourBalanceMinor: last ? last.balanceMinor - missingMinor : null,
    gaps: gaps.sort((a, b) => a.after.localeCompare(b.after)),
  };
}

export function describeGap({ after, before, missingMinor }: Standing["gaps"][number], currency: string): string {
  return missingMinor === null
    ? `No statement has a line between ${after} and ${before}. If there were any, import them.`
    : `The bank's balance moved by ${describeAmount(Math.abs(missingMinor), currency)} ${missingMinor < 0 ? "less" : "more"} than its lines between ${after} and ${before}. Import the statement for those days.`;
}

const UNMATCHED = `
  select count(*) as "unmatchedLines", coalesce(sum(amount_minor), 0)::bigint as "unmatchedMinor"
  from paidonce.statement_lines where bank = $1 and status = 'unmatched'`;

export function listBanks({ db, settings }: Engine): Promise<BankBalance[]> {
  return db.snapshot(async (tx) => {
    const balances: BankBalance[] = [];
    for (const [bank, { currency }] of Object.entries(settings.banks)) {
      const [unmatched = { unmatchedLines: 0, unmatchedMinor: 0 }] = await tx.query<
        Pick<BankBalance, "unmatchedLines" | "unmatchedMinor">
      >(UNMATCHED, [bank]);
      balances.push({ bank, currency, ...(await standingOf(tx, bank)), ...unmatched });
    }
    return balances;
  });
}
