import { describeAmount, sumOf } from "../../../platform/money/amounts.ts";
import { ourIdIn } from "../../adapter-kit/snapshots.ts";
import type { PaymentSnapshot, ReservationSnapshot, Snapshot } from "../../contract/snapshot.ts";
import { allocateRefunds, type Share } from "./allocation.ts";
import type { Order } from "./objects.ts";
import { paymentReference } from "./references.ts";

const LIVE_STATUSES = ["AUTHORIZED", "PART_CAPTURED"];
const ENDED_STATUSES = ["CAPTURED", "CANCELLED", "EXPIRED", "CLOSED"];
const FRAUD_STATUSES = ["ACCEPTED", "PENDING", "REJECTED"];

/** The methods by which a buyer pays at once. All the others are credit. */
const METHOD_TYPES = new Map([
  ["CARD", "card"],
  ["PAY_BY_CARD", "card"],
  ["DIRECT_DEBIT", "bank"],
  ["BANK_TRANSFER", "bank"],
  ["SWISH", "wallet"],
  ["MOBILEPAY", "wallet"],
  ["ALTERNATIVE_PAYMENT_METHOD", "other"],
  ["OTHER", "other"],
]);

export const DECLINE_MESSAGE = "Klarna did not approve this purchase. Choose another way to pay.";

/** Whether nothing more can be captured. An unknown status is not taken for an end. */
export function hasEnded({ status, remaining_authorized_amount }: Order): boolean {
  return ENDED_STATUSES.includes(status) || (LIVE_STATUSES.includes(status) && remaining_authorized_amount === 0);
}

export function orderSnapshot(order: Order, checkoutId: string | null): Snapshot {
  const payments = allocateRefunds(order)
    .filter(({ capture }) => capture.captured_amount > 0)
    .map((share) => paymentSnapshot(order, share));
  const rejected = order.fraud_status === "REJECTED";
  const unpaidState = hasEnded(order) ? "closed" : "processing";
  const decline = { reference: order.order_id, code: "REJECTED", message: DECLINE_MESSAGE, at: null };
  return {
    attemptId: ourIdIn(order.merchant_reference2),
    checkoutId,
    mode: null,
    state: payments.length > 0 ? "succeeded" : rejected ? "failed" : unpaidState,
    payable: false,
    payments,
    declines: rejected ? [decline] : [],
    reservation: reservationSnapshot(order),
    oddities: oddities(order, payments),
    details: { orderId: order.order_id, klarnaReference: order.klarna_reference, fraudStatus: order.fraud_status },
  };
}

function paymentSnapshot(order: Order, { capture, refunds }: Share): PaymentSnapshot {
  const klarnaMethod = order.initial_payment_method?.type ?? null;
  return {
    reference: paymentReference(order.order_id, capture.capture_id),
    amountMinor: capture.captured_amount,
    currency: order.purchase_currency,
    fee: null,
    method: klarnaMethod ? { type: METHOD_TYPES.get(klarnaMethod) ?? "pay_later" } : null,
    paidAt: capture.captured_at,
    operationId: ourIdIn(capture.reference),
    refunds,
    details: { orderId: order.order_id, captureId: capture.capture_id, klarnaMethod },
  };
}

/** A reservation ships goods, so there is none until Klarna has taken on the risk. */
function reservationSnapshot(order: Order): ReservationSnapshot | undefined {
  const ended = hasEnded(order);
  if (order.fraud_status !== "ACCEPTED" || !(ended || LIVE_STATUSES.includes(order.status))) return undefined;
  const lapsed = order.status === "EXPIRED" && order.captured_amount < order.order_amount;
  return {
    reference: order.order_id,
    status: lapsed ? "lapsed" : ended ? "ended" : "held",
    amountMinor: order.original_order_amount ?? order.order_amount,
    remainingMinor: ended ? 0 : order.remaining_authorized_amount,
    currency: order.purchase_currency,
    expiresAt: order.expires_at,
  };
}

function oddities(order: Order, payments: PaymentSnapshot[]): string[] {
  const { status, fraud_status, order_amount, original_order_amount } = order;
  const sum = (amountMinor: number): string => describeAmount(amountMinor, order.purchase_currency);
  const total = (items: { amountMinor: number }[]): number => sumOf(items, (item) => item.amountMinor);
  const found: string[] = [];
  if (![...LIVE_STATUSES, ...ENDED_STATUSES].includes(status)) found.push(`has the unknown status "${status}"`);
  if (status === "CLOSED") found.push("is CLOSED, a status that Klarna does not explain");
  if (!FRAUD_STATUSES.includes(fraud_status)) found.push(`has the unknown fraud status "${fraud_status}"`);
  if (fraud_status !== "ACCEPTED" && payments.length > 0) {
    found.push("was captured without Klarna's approval, so the risk of fraud may be yours");
  }
  if (!hasEnded(order) && order_amount !== (original_order_amount ?? order_amount)) {
    found.push(`was changed to ${sum(order_amount)} at Klarna`);
  }
  if (total(payments) !== order.captured_amount) {
    found.push(`has ${sum(order.captured_amount)} captured, which its captures don't add up to`);
  }
  if (total(payments.flatMap(({ refunds = [] }) => refunds)) !== order.refunded_amount) {
    found.push(`has ${sum(order.refunded_amount)} refunded, which its refunds don't add up to`);
  }
  return found.map((what) => `Klarna's order ${order.order_id} ${what}. Look at it in the merchant portal.`);
}
