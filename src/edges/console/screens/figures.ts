import { wallClock } from "../../../backoffice/reports/periods.ts";
import type { Figures, ReportRow, RowKey } from "../../../core/shapes/reports.ts";
import { sumOf } from "../../../platform/money/amounts.ts";
import { DAY } from "../../../platform/time.ts";
import { words } from "../format.ts";
import type { Visit } from "../visit.ts";

/** The date in the console's time zone, such as `2027-01-31`. */
export function today({ timeZone, now }: Visit): string {
  return wallClock(timeZone)(new Date(now).toISOString()).slice(0, 10);
}

export function addDays(date: string, days: number): string {
  return new Date(Date.parse(date) + days * DAY).toISOString().slice(0, 10);
}

const DAY_FORMAT = new Intl.DateTimeFormat("en-GB", { timeZone: "UTC", day: "numeric", month: "short" });

export function dayText(date: string): string {
  return DAY_FORMAT.format(new Date(date));
}

/** Names a group of rows that may be added up: one currency, test or live, real sums or a store's prices. */
export function currencyGroupOf({ engine }: Visit, { currency, mode, indicative }: RowKey): string {
  return `${currency}${mode === engine.accounts.defaultMode ? "" : ` (${mode})`}${indicative ? " (store prices)" : ""}`;
}

const METHOD_WORDS: Record<string, string> = { upi: "UPI", knet: "KNET", pay_later: "Buy now, pay later" };

export function methodWords(method: string): string {
  const [type = "", brand] = method.split(":");
  return brand
    ? `${words(brand)} ${type}`
    : Object.hasOwn(METHOD_WORDS, type)
      ? String(METHOD_WORDS[type])
      : words(type);
}

export type Totals = Pick<
  Figures,
  "payments" | "grossMinor" | "surchargesMinor" | "refundsMinor" | "disputesMinor" | "feesMinor" | "netMinor"
> &
  Pick<ReportRow, "failedAttempts">;

/** Adds rows of one group. One unknown fee makes the total fee and the net unknown. */
export function totalsOf(rows: ReportRow[]): Totals {
  const sum = (name: keyof Totals): number => sumOf(rows, (row) => row[name] ?? 0);
  const feesKnown = rows.every(({ feesMinor }) => feesMinor !== null);
  return {
    payments: sum("payments"),
    grossMinor: sum("grossMinor"),
    surchargesMinor: sum("surchargesMinor"),
    refundsMinor: sum("refundsMinor"),
    disputesMinor: sum("disputesMinor"),
    feesMinor: feesKnown ? sum("feesMinor") : null,
    netMinor: feesKnown ? sum("netMinor") : null,
    failedAttempts: sum("failedAttempts"),
  };
}
