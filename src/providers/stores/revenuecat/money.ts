import type { Money } from "../../../platform/money/amounts.ts";
import { parseAmountOrNull } from "../../adapter-kit/amounts.ts";
import type { TransactionSnapshot } from "../../contract/purchases.ts";
import type { Event, Receipt, Sale } from "./objects.ts";

/** Where prices and refunds come from, since API v2 gives neither. */
export interface Evidence {
  /** Oldest first. */
  events: Event[];
  receipts: Receipt[];
}

/** For other stores RevenueCat shows only the current period. */
export function listsEveryPeriod(store: string | undefined): boolean {
  return store === "app_store" || store === "play_store";
}

/** Other events carry a price too, of zero or of a refund. */
export function isCharge({ type }: Event): boolean {
  return type === "INITIAL_PURCHASE" || type === "RENEWAL" || type === "NON_RENEWING_PURCHASE";
}

/** RevenueCat has no event type for a refund: it sends a cancellation with this reason. */
export function isRefund({ type, cancel_reason }: Event): boolean {
  return type === "CANCELLATION" && cancel_reason === "CUSTOMER_SUPPORT";
}

/** Null unless the number's shortest decimal form is a whole count of minor units. */
export function exactMoney(amount: number | undefined, currency: string | undefined): Money | null {
  if (amount === undefined || amount < 0 || currency === undefined) return null;
  const amountMinor = parseAmountOrNull(String(amount), currency);
  return amountMinor === null ? null : { amountMinor, currency };
}

export function receiptFor(
  { receipts }: Evidence,
  { store }: Sale,
  id: string | null | undefined,
): Receipt | undefined {
  return id ? receipts.find((receipt) => receipt.store === store && receipt.store_transaction_id === id) : undefined;
}

/** The price and the refund of one transaction, as far as they are known. */
export function moneyOf(
  evidence: Evidence,
  sale: Sale,
  id: string,
): Pick<TransactionSnapshot, "price" | "refundedMinor"> {
  const events = evidence.events.filter((event) => event.store === sale.store && event.transaction_id === id);
  const receipt = receiptFor(evidence, sale, id);
  const charge = events.findLast(isCharge);
  const price =
    exactMoney(charge?.price_in_purchased_currency, charge?.currency) ??
    exactMoney(receipt?.price?.amount, receipt?.price?.currency);
  if (sale.ownership === "family_shared" || receipt?.period_type === "trial") {
    return { price: { amountMinor: 0, currency: price?.currency ?? "USD" } };
  }
  // What was fetched just now outranks any event.
  if (receipt) return { price, refundedMinor: receipt.refunded_at ? "all" : 0 };
  const latest = events.findLast((event) => isRefund(event) || event.type === "REFUND_REVERSED");
  return latest ? { price, refundedMinor: isRefund(latest) ? "all" : 0 } : { price };
}
