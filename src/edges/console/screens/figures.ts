import { html } from "hono/html";
import { wallClock } from "../../../backoffice/reports/periods.ts";
import type { Figures, ReportRow, RowKey } from "../../../core/shapes/reports.ts";
import { sumOf } from "../../../platform/money/amounts.ts";
import { DAY } from "../../../platform/time.ts";
import { amountText, counted, words } from "../format.ts";
import { small } from "../parts.ts";
import type { Content, Markup, Visit } from "../visit.ts";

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
export function currencyGroupOf(
  { engine }: Visit,
  { currency, mode, indicative }: Pick<RowKey, "currency" | "mode" | "indicative">,
): string {
  return `${currency}${mode === engine.accounts.defaultMode ? "" : ` (${mode})`}${indicative ? " (store prices)" : ""}`;
}

/** A sum in a table whose heading names the currency. */
export function amount(amountMinor: number, currency: string): Markup {
  return html`<span class="sum ${amountMinor === 0 && "soft"}">${amountText(amountMinor, currency)}</span>`;
}

/** Goes under a sum of fees, or a net, that is not yet whole. */
export function missingFees({ feesUnknown }: Pick<Figures, "feesUnknown">): Content {
  return feesUnknown > 0 && small(`${counted(feesUnknown, "fee")} missing`);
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
  | "payments"
  | "grossMinor"
  | "surchargesMinor"
  | "refundsMinor"
  | "disputesMinor"
  | "knownFeesMinor"
  | "knownNetMinor"
  | "feesUnknown"
> &
  Pick<ReportRow, "failedAttempts">;

/** Adds rows of one group. */
export function totalsOf(rows: ReportRow[]): Totals {
  const sum = (name: keyof Totals): number => sumOf(rows, (row) => row[name]);
  return {
    payments: sum("payments"),
    grossMinor: sum("grossMinor"),
    surchargesMinor: sum("surchargesMinor"),
    refundsMinor: sum("refundsMinor"),
    disputesMinor: sum("disputesMinor"),
    knownFeesMinor: sum("knownFeesMinor"),
    knownNetMinor: sum("knownNetMinor"),
    feesUnknown: sum("feesUnknown"),
    failedAttempts: sum("failedAttempts"),
  };
}
