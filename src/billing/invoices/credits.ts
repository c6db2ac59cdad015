import { sumOf } from "../../platform/money/amounts.ts";
import { clamp } from "../../platform/time.ts";
import type { InvoiceRow } from "./rows.ts";
import type { Sale, SaleRefund } from "./sales.ts";
import { totalOf } from "./tax.ts";

type Note = Pick<InvoiceRow, "refundId" | "totalMinor">;

export interface Credit {
  refund: SaleRefund;
  amountMinor: number;
  lines: SaleRefund["lines"];
}

interface Standing {
  /** What the buyer had to pay for what is invoiced. */
  billedMinor: number;
  /** What is invoiced and not yet credited. */
  standingMinor: number;
  notes: Note[];
  /** Those of invoices that have since been cancelled. */
  oldNotes: Note[];
}

/**
 * How much of each refund still needs a credit note. Money that was never invoiced needs none when it goes back. A note
 * outlives its refund's failure, as the buyer is still owed that sum, so the refund that makes it good needs none either.
 */
export function creditsDue(sale: Sale, { billedMinor, standingMinor, notes, oldNotes }: Standing): Credit[] {
  const refunds = sale.refunds ?? [];
  const notedMinor = ({ id }: SaleRefund): number => totalOf(notes.filter(({ refundId }) => refundId === id));
  const replacedMinor = (original: SaleRefund, { id }: SaleRefund): number =>
    sumOf(original.replacements, ({ refundId, amountMinor }) => (refundId === id ? amountMinor : 0));
  const linesOf = (refund: SaleRefund): Credit["lines"] =>
    refund.lines ?? refunds.find(({ id }) => id === refund.partOf)?.lines ?? null;

  const surplusAt = sale.payments?.find(({ surplusMinor }) => surplusMinor > 0)?.recordedAt;
  /** Whether it is known to be for what was sold, whatever else the buyer has paid. */
  const isForSale = (refund: SaleRefund): boolean => {
    // The price that now stands was covered without this money.
    const predatesSale =
      refund.createdAt < Math.max(sale.paidAt ?? 0, sale.amendedAt ?? 0) ||
      oldNotes.some(({ refundId }) => refundId === refund.id);
    if (predatesSale) return false;
    if (refund.purpose === "other" || linesOf(refund) || refund.createdAt < (surplusAt ?? 0)) return true;
    return refunds.some(
      (other) => other.createdAt < refund.createdAt && replacedMinor(other, refund) > 0 && isForSale(other),
    );
  };

  let unpaidNotesMinor = sumOf(refunds, (refund) => (refund.status === "succeeded" ? 0 : notedMinor(refund)));
  let uninvoicedMinor = Math.max(sale.paidMinor - sale.creditedMinor - billedMinor, 0);
  const credits: Credit[] = [];
  // A case's refund is the one that is meant for a surplus, so it has the first claim on that.
  const succeeded = refunds
    .filter(({ status }) => status === "succeeded")
    .sort((a, b) => Number(b.purpose === "case") - Number(a.purpose === "case"));
  for (const refund of succeeded) {
    let restMinor = Math.max(refund.amountMinor - notedMinor(refund), 0);
    const replacesMinor = sumOf(refunds, (other) => (other.status === "succeeded" ? 0 : replacedMinor(other, refund)));
    const madeGoodMinor = Math.min(restMinor, replacesMinor, unpaidNotesMinor);
    unpaidNotesMinor -= madeGoodMinor;
    restMinor -= madeGoodMinor;

    const disputedMinor = sumOf(sale.disputes ?? [], (each) =>
      each.createdAt < refund.createdAt ? each.amountMinor : 0,
    );
    const surplusMinor = isForSale(refund) ? 0 : clamp(uninvoicedMinor - disputedMinor, 0, restMinor);
    const amountMinor = Math.min(restMinor - surplusMinor, standingMinor);
    uninvoicedMinor -= restMinor - amountMinor;
    standingMinor -= amountMinor;
    if (amountMinor > 0) credits.push({ refund, amountMinor, lines: linesOf(refund) });
  }
  return credits;
}
