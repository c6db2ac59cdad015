import { type Money, rescale } from "../../../platform/money/amounts.ts";
import { currencyDigits, isCurrency } from "../../../platform/money/currencies.ts";
import { DAY, type Instant } from "../../../platform/time.ts";
import { entitlementsFor } from "../../adapter-kit/stores.ts";
import type { PurchaseKind, PurchaseSnapshot, PurchaseState, TransactionSnapshot } from "../../contract/purchases.ts";
import type { Renewal, Transaction } from "./objects.ts";
import type { Account } from "./settings.ts";

const PRICE_DIGITS = 3;
const WHOLE_PERCENTAGE = 100_000n;

const STATES: Record<number, PurchaseState> = { 1: "active", 2: "expired", 3: "on_hold", 4: "grace", 5: "revoked" };

/** Where a purchase stands, which a subscription and a one-off each work out in their own way. */
export type PurchaseStatus = Pick<PurchaseSnapshot, "state" | "accessUntil" | "renews" | "oddities">;

export function kindOf({ type }: Transaction): PurchaseKind {
  return type === "Auto-Renewable Subscription" ? "subscription" : "one_off";
}

function priceOf({ price, currency, inAppOwnershipType }: Transaction): Money | null {
  const usable = currency !== undefined && isCurrency(currency);
  // A family member's copy shows a price that somebody else paid.
  if (inAppOwnershipType === "FAMILY_SHARED") return { amountMinor: 0, currency: usable ? currency : "USD" };
  if (!usable || price === undefined || price < 0) return null;
  const amountMinor = rescale(price, PRICE_DIGITS, currencyDigits(currency));
  return amountMinor === null ? null : { amountMinor, currency };
}

export function transactionSnapshot(row: Transaction): TransactionSnapshot {
  const price = priceOf(row);
  const transaction = { id: row.transactionId, at: row.purchaseDate, price };
  if (row.revocationDate === undefined || row.revocationType === "FAMILY_REVOKE")
    return { ...transaction, refundedMinor: 0 };
  if (row.revocationType !== "REFUND_PRORATED") return { ...transaction, refundedMinor: "all" };
  if (!price || row.revocationPercentage === undefined) return transaction;
  // Apple gives a share and no sum, so this is the nearest minor unit.
  const share = BigInt(price.amountMinor) * BigInt(row.revocationPercentage);
  return { ...transaction, refundedMinor: Number((share + WHOLE_PERCENTAGE / 2n) / WHOLE_PERCENTAGE) };
}

export function subscriptionStatus(status: number, latest: Transaction, renewal: Renewal): PurchaseStatus {
  const known = STATES[status];
  // The end of the paid period limits what a status that we don't know can give.
  const state = known ?? (latest.revocationDate === undefined ? "active" : "revoked");
  const paidUntil = latest.expiresDate ?? latest.purchaseDate;
  return {
    state,
    accessUntil: state === "grace" ? (renewal.gracePeriodExpiresDate ?? paidUntil) : paidUntil,
    renews: renewal.autoRenewStatus === 1 && state !== "expired" && state !== "revoked",
    oddities: known ? [] : [`Apple gives the unknown status ${status}. Access follows the paid period.`],
  };
}

export function oneOffStatus({ durationDays }: Account, row: Transaction, now: Instant): PurchaseStatus {
  const timed = row.type === "Non-Renewing Subscription";
  const days = timed && Object.hasOwn(durationDays, row.productId) ? durationDays[row.productId] : undefined;
  const accessUntil = days === undefined ? null : row.purchaseDate + days * DAY;
  const unrevoked = accessUntil !== null && accessUntil <= now ? "expired" : "active";
  return {
    state: row.revocationDate === undefined ? unrevoked : "revoked",
    accessUntil,
    renews: false,
    oddities: timed && !days ? [`Access by ${row.productId} has no end. Add the product to durationDays.`] : [],
  };
}

/** What the latest transaction says of the whole purchase. */
export function purchaseIdentity(
  account: Account,
  latest: Transaction,
): Pick<PurchaseSnapshot, "reference" | "store" | "kind" | "productId" | "customerId" | "entitlements"> {
  return {
    reference: latest.originalTransactionId,
    store: "app_store",
    kind: kindOf(latest),
    productId: latest.productId,
    customerId: latest.appAccountToken || null,
    entitlements: latest.type === "Consumable" ? [] : entitlementsFor(account.entitlements, latest.productId),
  };
}
