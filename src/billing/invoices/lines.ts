import { ADDED_LINE_WORDS, INVOICE_WORDING } from "../../core/settings/invoice-wording.ts";
import { clamp } from "../../platform/time.ts";
import type { StoredLine } from "./rows.ts";
import type { Sale } from "./sales.ts";
import { share, shareByRate, totalOf } from "./tax.ts";

type Line = Omit<StoredLine, "item">;

type Naming = Pick<Line, "name" | "added">;

function own(added: NonNullable<Line["added"]>): Naming {
  return { name: INVOICE_WORDING[ADDED_LINE_WORDS[added]], added };
}

function single(naming: Naming, totalMinor: number, taxPercent: string | null = null): Line {
  return { ...naming, sku: null, quantity: 1, unitAmountMinor: totalMinor, totalMinor, taxPercent, partial: false };
}

/** A discount lowers the tax too, so it has a line for each rate that it comes off. */
function discount(naming: Naming, amountMinor: number, from: Line[]): Line[] {
  return shareByRate(-amountMinor, from).map(({ totalMinor, taxPercent }) => single(naming, totalMinor, taxPercent));
}

/** The order's lines, made to add up to `priceMinor`, which is above zero. Each keeps its place in the order as `item`. */
export function itemsOf({ lines, description, amountMinor }: Sale, priceMinor: number): StoredLine[] {
  let items: StoredLine[] = (lines ?? []).map(
    ({ name, sku = null, quantity, unitAmountMinor, taxPercent = null }, item) => {
      const totalMinor = quantity * unitAmountMinor;
      return { name, added: null, sku, quantity, unitAmountMinor, totalMinor, taxPercent, partial: false, item };
    },
  );
  let next = items.length;
  const add = (more: Line[]): void => void items.push(...more.map((line) => ({ ...line, item: next++ })));

  const unlistedMinor = amountMinor - totalOf(items);
  const whole = description ? { name: description, added: null } : own("order");
  if (unlistedMinor > 0) add([single(items.length > 0 ? own("other") : whole, unlistedMinor)]);
  const unrated = items.filter(({ taxPercent }) => taxPercent === null);
  if (totalOf(unrated) < 0) {
    const discounts = unrated.filter(({ totalMinor }) => totalMinor < 0);
    const goods = items.filter((line) => !discounts.includes(line));
    items = [...goods];
    for (const { name, added, totalMinor } of discounts) add(discount({ name, added }, -totalMinor, goods));
  }
  if (totalOf(items) > priceMinor) add(discount(own("discount"), totalOf(items) - priceMinor, items));
  return items;
}

/** As much of a line as comes to this sum: some of its units, if that can be. */
function portion(line: StoredLine, totalMinor: number): StoredLine {
  if (totalMinor === line.totalMinor) return line;
  const quantity = totalMinor / line.unitAmountMinor;
  if (Number.isInteger(quantity) && quantity > 0) return { ...line, quantity, totalMinor };
  return { ...line, quantity: 1, unitAmountMinor: totalMinor, totalMinor, partial: true };
}

/**
 * Takes a sum from what is left of `lines` once `taken` has gone. It comes first from the `named` quantities, and then
 * from all the rest in proportion. The last of it takes exactly what is left of every line.
 */
export function takeFrom(
  lines: StoredLine[],
  taken: StoredLine[],
  amountMinor: number,
  named: { line: number; quantity: number }[] = [],
): StoredLine[] {
  if (taken.length === 0 && amountMinor === totalOf(lines)) return lines;
  const takenOf = Map.groupBy(taken, ({ item }) => item);
  const parts = lines.map((line) => {
    const leftMinor = line.totalMinor - totalOf(takenOf.get(line.item) ?? []);
    const askedMinor = (named.find((each) => each.line === line.item)?.quantity ?? 0) * line.unitAmountMinor;
    const namedMinor =
      line.partial && askedMinor !== 0 ? leftMinor : clamp(askedMinor, Math.min(leftMinor, 0), Math.max(leftMinor, 0));
    const { taxPercent } = line;
    return {
      line,
      first: { taxPercent, totalMinor: namedMinor },
      rest: { taxPercent, totalMinor: leftMinor - namedMinor },
    };
  });
  const [first, rest] = [parts.map((part) => part.first), parts.map((part) => part.rest)];
  const isLast = amountMinor === totalOf(first) + totalOf(rest);
  const shares = amountMinor <= totalOf(first) ? share(amountMinor, first) : share(amountMinor - totalOf(first), rest);
  return parts.flatMap(({ line, first, rest }) => {
    const totalMinor = isLast
      ? first.totalMinor + rest.totalMinor
      : (shares.get(first) ?? first.totalMinor + (shares.get(rest) ?? 0));
    return totalMinor === 0 ? [] : portion(line, totalMinor);
  });
}
