import { z } from "zod";
import { flag, int, maybeInt, maybeText, money, object, shape, text, time } from "./parts.ts";

const day = text.meta({ format: "date" });

const statementMatch = object({
  kind: z.enum(["payout", "payment", "refund", "ignored"]),
  /** The payout, payment or refund. */
  targetId: maybeText,
  orderId: maybeText,
  /** Its part of the line. Money in is positive. */
  amountMinor: int,
  reason: text,
  /** Null where it was matched automatically, or by the shop's code. */
  actor: maybeText,
  matchedAt: time,
});
/** What a statement line is, or one part of a split line. */
export interface StatementMatch extends z.output<typeof statementMatch> {}
export const StatementMatch = shape<StatementMatch>("StatementMatch", statementMatch);

const statementSuggestion = object({
  /** An `order` is one that the line would pay. A `payment` is a transfer that is recorded already. */
  kind: z.enum(["payout", "order", "payment", "refund"]),
  id: text,
  orderId: maybeText,
  /** What the bank has yet to show of it. Money in is positive. */
  amountMinor: int,
  reason: text,
});
/** What an unmatched line may be. */
export interface StatementSuggestion extends z.output<typeof statementSuggestion> {}
export const StatementSuggestion = shape<StatementSuggestion>("StatementSuggestion", statementSuggestion);

const statementLine = object({
  id: text,
  bank: text,
  bookedOn: day,
  valueOn: day.nullable(),
  ...money,
  text,
  /** `itemised` is the total of a batch whose transfers are lines of their own. */
  status: z.enum(["unmatched", "matched", "ignored", "itemised"]),
  /** Goes up with each match and undo. */
  revision: int,
  matches: z.array(StatementMatch),
  suggestions: z.array(StatementSuggestion),
});
/** One booked movement on one of the shop's bank accounts. Money in is positive. */
export interface StatementLine extends z.output<typeof statementLine> {}
export const StatementLine = shape<StatementLine>("StatementLine", statementLine);

const statementImport = object({
  bank: text,
  dryRun: flag,
  /** Lines that were new, and lines that an earlier file had brought. */
  added: int,
  known: int,
  /** Of the new lines. */
  matched: int,
  unmatched: int,
  /** Lines that were left out because the bank has not booked them. */
  pending: int,
  /** Such as balances that don't add up, or a gap since the last statement. */
  warnings: z.array(text),
  /** The first of the new lines, to show how the file was read. */
  sample: z.array(object({ bookedOn: day, ...money, text })),
});
/** What importing a bank's file did or, in a dry run, would do. */
export interface StatementImport extends z.output<typeof statementImport> {}
export const StatementImport = shape<StatementImport>("StatementImport", statementImport);

const bankBalance = object({
  bank: text,
  currency: text,
  /** The last day that a statement covers. */
  coveredTo: day.nullable(),
  /** The last balance that the bank gave, and its day. */
  balanceMinor: maybeInt,
  balanceOn: day.nullable(),
  /** The first balance that it gave, carried to that day by the lines that we hold. */
  ourBalanceMinor: maybeInt,
  unmatchedLines: int,
  unmatchedMinor: int,
  /** Where lines seem to be missing. `missingMinor` is null if no balances show how much. */
  gaps: z.array(object({ after: day, before: day, missingMinor: maybeInt })),
});
/** A bank account's balance as the bank gives it, beside ours. */
export interface BankBalance extends z.output<typeof bankBalance> {}
export const BankBalance = shape<BankBalance>("BankBalance", bankBalance);

/** How many lines a run of matching decided. */
export const StatementMatching = shape("StatementMatching", object({ matched: int }));
