import { parse } from "csv-parse/sync";
import { z } from "zod";
import { messageOf } from "../../../platform/errors.ts";
import type { Money } from "../../../platform/money/amounts.ts";
import type { Instant } from "../../../platform/time.ts";
import { ProviderError } from "../../contract/provider-error.ts";
import { CURRENCY, fee, localTime, paymentId, rand } from "./values.ts";

/** A line of the wallet's history that concerns a buyer: money received, or money that went back. */
export interface Movement {
  kind: "receipt" | "reversal";
  /** A reversal's may be its payment's, its own or blank. */
  reference: string;
  attemptId: string | null;
  at: Instant;
  /** Never negative. */
  amountMinor: number;
  fee: Money | null;
  fundingType: string;
}

/** One line, whatever it is about. `text` holds the running balance, so it tells equal movements apart. */
export interface HistoryLine {
  text: string;
  /** By column name, in lower case. */
  cells: Record<string, string>;
  movement: Movement | null;
}

const reversal = z.object({
  date: localTime,
  type: z.string(),
  sign: z.string(),
  currency: z.literal(CURRENCY),
  "funding type": z.string(),
  gross: rand,
  fee,
  "m payment id": z.string().default(""),
  "pf payment id": z.string().default(""),
});
const receipt = reversal.extend({
  sign: z.string().toUpperCase().pipe(z.literal("CREDIT")),
  gross: rand.pipe(z.number().nonnegative()),
  "pf payment id": paymentId,
});

function unreadable(why: string): ProviderError {
  return new ProviderError("unavailable", `PayFast's history can't be read: ${why}`);
}

function columnsOf(header: string[]): string[] {
  const names = header.map((name) => name.toLowerCase());
  const wrong = Object.keys(reversal.shape).find((name) => names.filter((given) => given === name).length !== 1);
  if (wrong) throw unreadable(`its first line must name the column "${wrong}" once, with commas between the names`);
  return names;
}

function movementOf(record: Record<string, string>, index: number): Movement | null {
  const type = record.type?.toUpperCase();
  if (type === undefined) throw unreadable(`row ${index + 1} stops before its type`);
  if (type !== "FUNDS_RECEIVED" && type !== "FUNDS_RECEIVED_REVERSAL") return null;
  const kind = type === "FUNDS_RECEIVED" ? "receipt" : "reversal";
  const { data, error } = { receipt, reversal }[kind].safeParse(record);
  if (error) {
    const column = String(error.issues[0]?.path[0]);
    const value = JSON.stringify(record[column]?.slice(0, 40));
    throw unreadable(`row ${index + 1} has ${value} for "${column}": ${error.issues[0]?.message}`);
  }
  // Saving a card moves nothing.
  if (data.gross === 0) return null;
  return {
    kind,
    reference: data["pf payment id"],
    attemptId: data["m payment id"] || null,
    at: data.date,
    amountMinor: Math.abs(data.gross),
    fee: data.fee,
    fundingType: data["funding type"],
  };
}

/** Reads by column name. A line that can't be read fails the page, since skipping it could lose a payment. */
export function parseHistory(csv: string): HistoryLine[] {
  let records: Record<string, string>[];
  try {
    // Buyers type the names in it, so a stray quote must not stop every look-up.
    records = parse(csv, {
      columns: columnsOf,
      bom: true,
      trim: true,
      skip_empty_lines: true,
      relax_quotes: true,
      // A line may stop at its last cell that isn't blank. One that lacks a column that we need still fails.
      relax_column_count_less: true,
      record_delimiter: ["\r\n", "\n", "\r"],
    });
  } catch (error) {
    throw error instanceof ProviderError ? error : unreadable(messageOf(error));
  }
  return records.map((record, index) => ({
    text: JSON.stringify(Object.values(record)),
    cells: record,
    movement: movementOf(record, index),
  }));
}
