import { HOUR, type Instant, SECOND } from "../../../platform/time.ts";
import type { PurchaseSnapshot, PurchaseState, TransactionSnapshot } from "../../contract/purchases.ts";
import { type Evidence, listsEveryPeriod, moneyOf, receiptFor } from "./money.ts";
import type { Purchase, Subscription, Transaction } from "./objects.ts";

/** RevenueCat can give access past its own end date. That access lasts this long, and is then looked up again. */
const RECHECK_MS = HOUR;

const WITHOUT_ACCESS = new Map<string, PurchaseState>([
  ["in_billing_retry", "on_hold"],
  ["paused", "on_hold"],
  ["incomplete", "pending"],
]);

/** What a subscription and a one-off each work out in their own way. */
export type PurchaseTerms = Pick<
  PurchaseSnapshot,
  "kind" | "productId" | "state" | "accessUntil" | "renews" | "transactions" | "oddities"
>;

/** `gives_access` decides, whatever the status. */
function stateOf({ gives_access, status }: Subscription, refunded: boolean): PurchaseState {
  if (gives_access) return status === "in_grace_period" ? "grace" : "active";
  return WITHOUT_ACCESS.get(status) ?? (refunded ? "revoked" : "expired");
}

export function ofSubscription(
  row: Subscription,
  periods: Transaction[],
  evidence: Evidence,
  now: Instant,
): PurchaseTerms {
  const latest = periods.at(-1);
  const receipt = receiptFor(evidence, row, latest?.id);
  const transactions = periods.flatMap(({ id, purchased_at }) =>
    listsEveryPeriod(row.store)
      ? { id, at: purchased_at, ...moneyOf(evidence, row, id) }
      : currentPeriod(row, id, evidence, now),
  );
  const state = stateOf(row, transactions.at(-1)?.refundedMinor === "all");
  const graceUntil = state === "grace" ? receipt?.grace_period_expires_date : null;
  const ends = [row.current_period_ends_at, row.ends_at, graceUntil].flatMap((end) => end ?? []);
  const end = ends.length > 0 ? Math.max(...ends) : null;
  const isOver = state === "expired" || state === "revoked";
  return {
    kind: "subscription",
    productId: latest?.product_store_identifier ?? receipt?.productId ?? row.product_id ?? row.store,
    state,
    accessUntil: row.gives_access && end !== null && end <= now ? now + RECHECK_MS : end,
    renews: !isOver && row.auto_renewal_status !== "will_not_renew",
    transactions,
  };
}

/** How long before its period a store may date a charge. */
const EARLY_CHARGE_MS = HOUR;

/** Stripe gives every period the same id, and moves on to the next period whether or not its invoice is paid. */
function currentPeriod(row: Subscription, id: string, evidence: Evidence, now: Instant): TransactionSnapshot[] {
  const { current_period_starts_at: at, current_period_ends_at: end } = row;
  const failedAt = receiptFor(evidence, row, id)?.billing_issues_detected_at ?? (row.pending_payment ? now : Infinity);
  if (failedAt < (end ?? 0)) return [];
  const within = (paidAt = at): boolean =>
    paidAt >= at - EARLY_CHARGE_MS && (paidAt <= at || paidAt < (end ?? Infinity));
  const events = evidence.events.filter(({ purchased_at_ms }) => within(purchased_at_ms));
  const receipts = evidence.receipts.filter(({ purchase_date }) => within(purchase_date));
  return [{ id, at, sharesId: true, ...moneyOf({ events, receipts }, row, id) }];
}

export function ofOneOff(row: Purchase, { events, receipts }: Evidence): PurchaseTerms {
  const id = row.store_purchase_identifier;
  // API v1 promises no transaction id for a one-off, so without one it is known by its time, given in whole seconds.
  const unnamed = receipts.filter(
    ({ store_transaction_id, purchase_date = 0 }) =>
      !store_transaction_id && Math.abs(purchase_date - row.purchased_at) < SECOND,
  );
  const matched = unnamed.length === 1 ? unnamed.map((each) => ({ ...each, store_transaction_id: id })) : [];
  const evidence = { events, receipts: [...receipts, ...matched] };
  const { price } = moneyOf(evidence, row, id);
  const refunded = row.status === "refunded";
  const understood = refunded || row.status === "owned";
  const unrefunded = understood ? "active" : "pending";
  const productId = receiptFor(evidence, row, id)?.productId ?? row.product_id ?? row.store;
  const items = [{ productId, quantity: row.quantity }];
  return {
    kind: "one_off",
    productId,
    state: refunded ? "revoked" : unrefunded,
    accessUntil: null,
    renews: false,
    transactions: understood ? [{ id, at: row.purchased_at, price, items, refundedMinor: refunded ? "all" : 0 }] : [],
    oddities: understood ? [] : [`RevenueCat gives the unknown status "${row.status}". Check it in the dashboard.`],
  };
}
