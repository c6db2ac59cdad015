import { PaidonceError, wrongField } from "../../platform/errors.ts";
import { sumOf } from "../../platform/money/amounts.ts";
import type { OrderLine } from "../../providers/contract/adapter.ts";
import { predatesAmendment } from "./amended.ts";
import { debtOf, isDismissed } from "./debts.ts";
import { byId, orderOf } from "./draft.ts";
import type { OrderRecord, RefundLine, RefundRow } from "./record.ts";

// Each unit that was bought is held by at most one refund. One that fails keeps its units, because the buyer is still
// owed for them, and hands them to the refund that replaces it.

/** Some of a line, named by its `sku` or by its place. */
export interface LineAsked {
  sku?: string | undefined;
  line?: number | undefined;
  quantity: number;
}

function quantityOf(lines: RefundLine[] | null, place: number): number {
  return sumOf(lines ?? [], ({ line, quantity }) => (line === place ? quantity : 0));
}

/** The units that a refund stands for now. */
export function linesHeld(record: OrderRecord, refund: RefundRow): RefundLine[] {
  if (!refund.lines || predatesAmendment(record.order, refund.id)) return [];
  const isDropped = refund.withdrawn || (isDismissed(record, refund) && refund.replacements.length === 0);
  if (refund.status === "failed" && isDropped) return [];
  const handedOn = refund.replacements.flatMap(({ named, refundId }) =>
    named ? (byId(record.refunds, refundId).lines ?? []) : [],
  );
  return refund.lines
    .map((each) => ({ ...each, quantity: each.quantity - quantityOf(handedOn, each.line) }))
    .filter(({ quantity }) => quantity > 0);
}

function allHeld(record: OrderRecord): RefundLine[] {
  return record.refunds.flatMap((refund) => linesHeld(record, refund));
}

/** How many of each of the order's lines no refund holds. */
function quantitiesLeft(record: OrderRecord): number[] {
  const left = (record.order?.lines ?? []).map(({ quantity }) => quantity);
  for (const { line, quantity } of allHeld(record)) left[line] = (left[line] ?? 0) - quantity;
  return left;
}

/** Finds the lines on the order, and copies them. */
export function findLines({ order }: OrderRecord, asked: LineAsked[]): RefundLine[] {
  const lines = (order?.lines ?? []).map((each, line) => ({ ...each, line }));
  const seen = new Set<number>();
  return asked.map(({ sku, line, quantity }, index) => {
    const refusal = (message: string): PaidonceError => wrongField(`lines.${index}`, message);
    const [found, other] = lines.filter((each) => (sku === undefined ? each.line === line : each.sku === sku));
    if (!found) throw refusal("is not a line of this order");
    if (other) throw refusal("has a `sku` that several lines share, so name its `line`");
    if (found.unitAmountMinor < 0) throw refusal("is a discount, which can't be refunded");
    if (seen.has(found.line)) throw refusal("names the same line as an earlier one");
    seen.add(found.line);
    return { ...found, quantity };
  });
}

export function areSameLines(asked: LineAsked[], kept: RefundLine[]): boolean {
  const isAsked = (each: RefundLine): boolean =>
    asked.some(
      ({ sku, line, quantity }) =>
        quantity === each.quantity && (sku === undefined ? line === each.line : sku === each.sku),
    );
  return asked.length === kept.length && kept.every(isAsked);
}

function firstTooMany(record: OrderRecord, lines: RefundLine[], handedOver: RefundLine[]): RefundLine | undefined {
  const left = quantitiesLeft(record);
  return lines.find(({ line, quantity }) => quantity > (left[line] ?? 0) + quantityOf(handedOver, line));
}

/** Throws if more of a line would go back than was bought. */
export function assertLinesLeft(record: OrderRecord, lines: RefundLine[], replaced: RefundRow | undefined): void {
  const handedOver = replaced ? linesHeld(record, replaced) : [];
  const over = firstTooMany(record, lines, handedOver);
  if (!over) return;
  const left = Math.max(quantitiesLeft(record)[over.line] ?? 0, 0) + quantityOf(handedOver, over.line);
  const failed = failedHolders(record, [over]).find((each) => each !== replaced && debtOf(record, each).owedMinor > 0);
  const remedy = failed ? `To make good refund ${failed.id}, which failed, name it in \`replaces\`.` : "Ask for fewer.";
  throw new PaidonceError(
    "refund_exceeds_balance",
    `Only ${left} of line ${over.line}${over.sku ? ` (${over.sku})` : ""} is left to refund. ${remedy}`,
  );
}

function failedHolders(record: OrderRecord, lines: RefundLine[]): RefundRow[] {
  return record.refunds.filter(
    (refund) => refund.status === "failed" && linesHeld(record, refund).some(({ line }) => quantityOf(lines, line) > 0),
  );
}

/**
 * What a refund of these lines replaces, if it doesn't say: the failed refund whose units it needs, or nothing (null)
 * where none has failed for them. Otherwise nobody can tell (undefined).
 */
export function replacedByLines(record: OrderRecord, lines: RefundLine[]): string | null | undefined {
  const failed = failedHolders(record, lines);
  if (failed.length === 0) return null;
  if (!firstTooMany(record, lines, [])) return undefined;
  return failed.find((refund) => {
    const held = linesHeld(record, refund);
    const { owedMinor, certainMinor } = debtOf(record, refund);
    const isWithin = lines.every(({ line, quantity }) => quantity <= quantityOf(held, line));
    return isWithin && owedMinor > 0 && certainMinor === owedMinor;
  })?.id;
}

function price(lines: OrderLine[]): bigint {
  return lines.reduce((sum, each) => sum + BigInt(each.quantity) * BigInt(Math.max(each.unitAmountMinor, 0)), 0n);
}

/**
 * What the buyer paid for these lines: their price, less their share of any discount. The share is rounded on all that
 * has gone back so far, so refunding every line, in any steps, comes to exactly what was due.
 */
export function linesMinor(record: OrderRecord, lines: RefundLine[], replaced: RefundRow | undefined): number {
  const order = orderOf(record);
  const whole = price(order.lines ?? []);
  const due = BigInt(order.dueMinor);
  if (whole <= due) return Number(price(lines));
  const before = price(allHeld(record)) - price(replaced ? linesHeld(record, replaced) : []);
  return Number(((before + price(lines)) * due) / whole - (before * due) / whole);
}
