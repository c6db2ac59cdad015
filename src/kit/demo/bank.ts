import type { PaymentsOptions } from "../../core/settings/options.ts";
import type { StatementImport } from "../../core/shapes/statements.ts";
import { formatAmount } from "../../platform/money/amounts.ts";
import { isoTime } from "../../platform/time.ts";
import type { Sandbox } from "../testing/sandbox.ts";

/** One for each of the simulators' currencies, and named after it. */
export const BANKS: PaymentsOptions["banks"] = Object.fromEntries(
  ["USD", "EUR", "INR", "KWD", "NGN", "ZAR"].map((currency) => [
    currency.toLowerCase(),
    { currency, details: { "Account holder": "Corner Shop", "Account number": `DEMO-${currency}` } },
  ]),
);

interface BankLine {
  text: string;
  amountMinor: number;
}

/** Imports a statement on which the bank has booked these lines today. */
export function importStatement(
  { payments, clock }: Sandbox,
  currency: string,
  lines: BankLine[],
): Promise<StatementImport> {
  const today = isoTime(clock.now()).slice(0, 10);
  const rows = lines.map(({ text, amountMinor }) => {
    const sum = formatAmount(Math.abs(amountMinor), currency);
    return [today, text, ...(amountMinor < 0 ? [sum, ""] : ["", sum])];
  });
  const file = ["Date,Description,Debit,Credit", ...rows].join("\n");
  return payments.statements.import({ bank: currency.toLowerCase(), file, decimalMark: "." });
}
