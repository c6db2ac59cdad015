import { z } from "zod";
import { PaidonceError } from "../../platform/errors.ts";
import { text } from "../../platform/input.ts";
import { describeAmount, sumOf } from "../../platform/money/amounts.ts";
import { isCurrency } from "../../platform/money/currencies.ts";

/** One booked movement on a bank account. */
export interface FileLine {
  /** YYYY-MM-DD, as the bank wrote it, whatever its time zone. */
  bookedOn: string;
  valueOn: string | null;
  /** Money in is positive. */
  amountMinor: number;
  currency: string;
  /** All that the bank says of it, on one line. */
  text: string;
  /** The bank's own id, which banks reuse and change. */
  bankReference: string | null;
  /** The account's number, where the file gives one. */
  account: string | null;
}

/** What one statement says of its account. A file can hold several. */
export interface FileBalances {
  account: string | null;
  currency: string;
  /** The first and last day that it covers. */
  from: string;
  to: string;
  openingMinor: number | null;
  closingMinor: number | null;
  /** How many of the file's lines are its own. They follow those of the statement before it. */
  lineCount: number;
}

/** What a bank's file holds. */
export interface StatementFile {
  format: "camt" | "mt940" | "ofx" | "csv" | "excel";
  /** A table's headings. Exports with other columns word the same line differently. */
  headings?: string;
  lines: FileLine[];
  statements: FileBalances[];
  /** How many lines were left out because the bank has not booked them. */
  pending: number;
  /** What a person should know, such as balances that don't add up. None of it stops an import. */
  warnings: string[];
}

export const COLUMN_ROLES = ["date", "valueDate", "amount", "debit", "credit", "fee", "balance", "currency"] as const;
export type ColumnRole = (typeof COLUMN_ROLES)[number];

/** A person's answers to what a file can't settle by itself. */
export const layoutInput = z.strictObject({
  /** Serves where the file names none. */
  currency: z.string().toUpperCase().refine(isCurrency, "must be an ISO 4217 code such as EUR").optional(),
  dateOrder: z.enum(["dmy", "mdy", "ymd"]).optional(),
  decimalMark: z.enum([".", ","]).optional(),
  /** Which way a sum with no sign went. */
  unsigned: z.enum(["in", "out"]).optional(),
  /** Whether a fee column is taken on top of the amount, or is part of it. */
  fees: z.enum(["separate", "included"]).optional(),
  /** Each by its heading, or by its place counting from 1. */
  columns: z.partialRecord(z.enum(COLUMN_ROLES), z.union([z.int().min(1), text(200)])).optional(),
  /** For a file that is not UTF-8 or UTF-16, such as `windows-1252`. */
  encoding: text(40).optional(),
});

export type Layout = z.output<typeof layoutInput>;

/** Some 300,000 lines of CSV. It also bounds what a zip or an Excel file may unpack to. */
export const STATEMENT_BYTES_MAX = 32 * 1024 * 1024;

export function assertWithinLimit(bytes: number): void {
  if (bytes > STATEMENT_BYTES_MAX)
    throw new PaidonceError(
      "too_large",
      "A statement may be at most 32 MB, also once unpacked. Export a shorter period.",
    );
}

/** The file is not one that we can read. */
export function unreadable(why: string): PaidonceError {
  return new PaidonceError("statement_unreadable", why);
}

/** The file can be read in more than one way. `field` names the answer that settles it. */
export function question(field: keyof Layout, message: string): PaidonceError {
  return new PaidonceError("statement_unclear", message, [{ field, message }]);
}

/** The currency that the file names or, where it names none, the one that was given. */
export function currencyOf(named: string | null | undefined, layout: Layout): string {
  const currency = named?.trim().toUpperCase() || layout.currency;
  if (!currency) throw question("currency", "The file names no currency. Say which it is in.");
  if (!isCurrency(currency)) throw unreadable(`${quoted(currency)} is not an ISO 4217 currency code.`);
  return currency;
}

export function quoted(value: string): string {
  return JSON.stringify(value.slice(0, 40));
}

/** More than any bank's remittance text, which leaves room for a batch that was not split. */
const TEXT_MAX = 2000;

export function oneLine(parts: (string | null | undefined)[]): string {
  const words = new Set(parts.map((part) => part?.replace(/[\s\p{Cc}]+/gu, " ").trim()).filter(Boolean));
  return [...words].join(" ").slice(0, TEXT_MAX).toWellFormed();
}

/** Adds one statement to the file, with a warning if its lines don't lead from its opening to its closing balance. */
export function addStatement(
  file: StatementFile,
  lines: FileLine[],
  said: Pick<FileBalances, "account" | "currency" | "openingMinor" | "closingMinor"> & { days?: (string | null)[] },
): void {
  const { account, currency, openingMinor, closingMinor, days = [] } = said;
  for (const line of lines) file.lines.push(line);
  const dates = [...lines.map(({ bookedOn }) => bookedOn), ...days.filter((day) => day !== null)].sort();
  const [from, to] = [dates[0], dates.at(-1)];
  if (!from || !to) return;
  file.statements.push({ account, currency, from, to, openingMinor, closingMinor, lineCount: lines.length });
  if (openingMinor === null || closingMinor === null) return;
  const reachedMinor = openingMinor + sumOf(lines, (line) => (line.currency === currency ? line.amountMinor : 0));
  if (reachedMinor === closingMinor) return;
  const [reached, closing] = [reachedMinor, closingMinor].map((sum) => describeAmount(sum, currency));
  file.warnings.push(`The lines from ${from} to ${to} lead to a balance of ${reached}, but the bank gives ${closing}.`);
}

export function emptyFile(format: StatementFile["format"]): StatementFile {
  return { format, lines: [], statements: [], pending: 0, warnings: [] };
}
