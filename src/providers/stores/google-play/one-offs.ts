import { hash } from "node:crypto";
import type { Instant } from "../../../platform/time.ts";
import type { ItemSnapshot, KnownPurchase, PurchaseSnapshot, TransactionSnapshot } from "../../contract/purchases.ts";
import type { Api } from "./api.ts";
import type { OneOff } from "./objects.ts";
import { type Charges, readCharges, type TokenQuery } from "./orders.ts";
import { rentalEnd, storedRentalEnd } from "./rentals.ts";
import { ACKNOWLEDGE_MS, ACKNOWLEDGED, purchaseIdentity, wasNotified } from "./tokens.ts";

export async function oneOffSnapshot(api: Api, query: TokenQuery, purchase: OneOff): Promise<PurchaseSnapshot> {
  const { productLineItem: items, orderId, purchaseCompletionTime } = purchase;
  const { purchaseState } = purchase.purchaseStateContext;
  const now = api.io.now();
  const paidAt = purchaseCompletionTime ?? now;
  const wasPaid =
    purchaseState === "PURCHASED" || (purchaseState === "CANCELLED" && purchaseCompletionTime !== undefined);
  const charges = await readCharges(api, query, wasPaid && orderId ? [orderId] : [], paidAt);
  const transactions = wasPaid && !orderId && !query.known ? [freeOfCharge(query, paidAt)] : charges.transactions;
  const { rentedUntil, oddities } = wasPaid
    ? await rentalEnd(api, query, purchase, paidAt)
    : { rentedUntil: null, oddities: [] };

  // A refund that the shop makes without revoking is never announced as voided, and leaves the buyer the goods.
  const voided = charges.latestRefunded && wasNotified(query, "voided");
  const unpaid = purchaseState === "PENDING" ? "pending" : "expired";
  const paid = purchaseState === "CANCELLED" || voided ? "revoked" : unrevoked(rentedUntil, now);
  const state = wasPaid ? paid : unpaid;
  const consumed = items.every((item) => item.productOfferDetails.consumptionState === "CONSUMPTION_STATE_CONSUMED");
  const waits = state === "active" && !consumed && purchase.acknowledgementState !== ACKNOWLEDGED;
  const productIds = items.map((item) => item.productId);
  return {
    ...purchaseIdentity(api, query, productIds),
    kind: "one_off",
    productId: items[0].productId,
    state,
    environment: purchase.testPurchaseContext ? "test" : "live",
    customerId: purchase.obfuscatedExternalAccountId || null,
    accessUntil: rentedUntil,
    renews: false,
    transactions: transactions.map((each) => ({ ...each, items: itemsOf(purchase, each, charges) })),
    acknowledgeBy: waits ? paidAt + ACKNOWLEDGE_MS : null,
    oddities,
    details: { voided, productIds: productIds.join(" "), rentedUntil },
  };
}

/** A token can stop working although nothing was taken back, so what it bought then rests on its order alone. */
export async function oneOffWithoutToken(api: Api, query: TokenQuery, known: KnownPurchase): Promise<PurchaseSnapshot> {
  const { kind, productId, environment, transactionIds, details } = known;
  const { transactions, latestRefunded } = await readCharges(api, query, transactionIds);
  const accessUntil = storedRentalEnd(query);
  const paid = latestRefunded ? "revoked" : unrevoked(accessUntil, api.io.now());
  return {
    ...purchaseIdentity(api, query, String(details.productIds ?? productId).split(" ")),
    kind,
    productId,
    state: transactionIds.length > 0 ? paid : "expired",
    environment,
    customerId: null,
    accessUntil,
    renews: false,
    transactions,
  };
}

function unrevoked(rentedUntil: Instant | null, now: Instant): "active" | "expired" {
  return (rentedUntil ?? Infinity) > now ? "active" : "expired";
}

/** A promo code makes no order at Google, and what it bought must ship all the same. */
function freeOfCharge({ reference }: TokenQuery, at: Instant): TransactionSnapshot {
  return { id: `free.${hash("sha256", reference).slice(0, 32)}`, at, price: { amountMinor: 0, currency: "USD" } };
}

/** Buyers can give back some of a quantity, and then only the rest is theirs. */
function itemsOf(
  { productLineItem }: OneOff,
  { refundedMinor }: TransactionSnapshot,
  { lines }: Charges,
): ItemSnapshot[] {
  const partlyRefunded = typeof refundedMinor === "number" && refundedMinor > 0;
  return productLineItem.map(({ productId, productOfferDetails: { quantity, refundableQuantity } }) => {
    const total = lines.find((line) => line.productId === productId)?.total;
    return {
      productId,
      quantity: (partlyRefunded && refundableQuantity) || quantity,
      unitAmountMinor: total ? Math.round(total.amountMinor / quantity) : undefined,
    };
  });
}
