import type { InvoiceLine, TaxSum } from "../../core/shapes/invoices.ts";
import { sumOf } from "../../platform/money/amounts.ts";

type Rated = Pick<InvoiceLine, "taxPercent" | "totalMinor">;

/** Exact however large the product. A half goes away from zero. */
function scale(amount: number, numerator: number, denominator: number): number {
  const [product, divisor] = [BigInt(amount) * BigInt(numerator), BigInt(denominator)];
  const half = product < 0n ? -divisor : divisor;
  return Number((2n * product + half) / (2n * divisor));
}

/** A rate has at most four decimals, so it is a whole number of millionths. */
const MILLION = 1_000_000;

/** The tax that a price includes. */
function taxIn(totalMinor: number, taxPercent: string | null): number {
  const rate = Math.round(Number(taxPercent) * (MILLION / 100));
  return scale(totalMinor, rate, MILLION + rate);
}

/** Highest rate first, and lines with none last. */
function byRate<Line extends Pick<Rated, "taxPercent">>(lines: Line[]): [string | null, Line[]][] {
  const groups = Map.groupBy(lines, ({ taxPercent }) => taxPercent);
  return [...groups].sort(([a], [b]) => Number(b ?? -1) - Number(a ?? -1));
}

export function totalOf(lines: Pick<Rated, "totalMinor">[]): number {
  return sumOf(lines, ({ totalMinor }) => totalMinor);
}

/**
 * Tax is rounded once for each rate. A credit note is given the lines of its invoice's `earlier` credit notes, and takes
 * the tax on all of them less what those took. So the parts come to exactly the invoice's tax.
 */
export function taxesOf(lines: Rated[], earlier: Rated[] = []): TaxSum[] {
  return byRate(lines).map(([taxPercent, alike]) => {
    const totalMinor = totalOf(alike);
    const beforeMinor = totalOf(earlier.filter((line) => line.taxPercent === taxPercent));
    const taxMinor = taxIn(beforeMinor + totalMinor, taxPercent) - taxIn(beforeMinor, taxPercent);
    return { taxPercent, netMinor: totalMinor - taxMinor, taxMinor, totalMinor };
  });
}

/**
 * Shares a sum among lines in proportion to their totals, which must come to more than zero. Running totals are rounded,
 * rate by rate, so the shares add up and no rate is out by as much as one minor unit.
 */
export function share<Line extends Rated>(amountMinor: number, lines: Line[]): Map<Line, number> {
  const wholeMinor = totalOf(lines);
  const shares = new Map<Line, number>();
  let [passedMinor, sharedMinor] = [0, 0];
  for (const line of byRate(lines).flatMap(([, alike]) => alike)) {
    passedMinor += line.totalMinor;
    const shareMinor = scale(passedMinor, amountMinor, wholeMinor) - sharedMinor;
    shares.set(line, shareMinor);
    sharedMinor += shareMinor;
  }
  return shares;
}

/** The same, with one share for each rate. */
export function shareByRate(amountMinor: number, lines: Rated[]): Rated[] {
  const rates = byRate(lines).map(([taxPercent, alike]) => ({ taxPercent, totalMinor: totalOf(alike) }));
  return [...share(amountMinor, rates)]
    .map(([{ taxPercent }, totalMinor]) => ({ taxPercent, totalMinor }))
    .filter(({ totalMinor }) => totalMinor !== 0);
}
