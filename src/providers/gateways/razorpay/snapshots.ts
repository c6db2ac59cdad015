import type { DeclineSnapshot, PaymentMethod, PaymentSnapshot, Snapshot } from "../../contract/snapshot.ts";
import type { Order, Payment } from "./objects.ts";
import { isFor } from "./orders.ts";

const NEVER_RETRY = /card_expired|instrument_blocked|stolen|lost_card|card_number_invalid|mandate_(cancelled|expired)/;
const NEEDS_BUYER = /authentication|otp/;

export function isCaptured({ status, captured }: Pick<Payment, "status" | "captured">): boolean {
  return status === "captured" || (status === "refunded" && captured === true);
}

export function showsRefunds({ status, amount_refunded, refund_status }: Payment): boolean {
  return status === "refunded" || amount_refunded > 0 || refund_status !== null;
}

/** A try that took nothing. That includes a returned authorisation, which was never captured and so is no refund. */
function isDeclined({ status, captured }: Payment): boolean {
  return status === "failed" || (status === "refunded" && captured === false);
}

function isKnown(payment: Payment): boolean {
  return isCaptured(payment) || isDeclined(payment) || ["created", "authorized"].includes(payment.status);
}

export function unknownStatus({ id, status }: { id: string; status: string }): string {
  return `Razorpay gives ${id} the status ${JSON.stringify(status)}, which we can't place. Check it in Razorpay's dashboard.`;
}

/** What a payment is compared with. */
export type OrderedSum = Pick<Order, "amount" | "currency"> & Partial<Pick<Order, "status" | "offer_id" | "offers">>;

/** The snapshot of an order and its payments, without refunds and disputes. `order` is null if it can't be read. */
export function snapshotOf(order: Order | null, payments: Payment[], ordered: OrderedSum | null = order): Snapshot {
  const tries = payments.toSorted((one, other) => one.created_at - other.created_at);
  const unattended = isFor(order, "charge");
  const state = stateOf(order, tries, unattended);
  const oddOrder = order && !["created", "attempted", "paid"].includes(order.status) ? [order] : [];
  const snapshot: Snapshot = {
    attemptId: order?.receipt ?? null,
    checkoutId: order?.id ?? tries[0]?.order_id ?? null,
    mode: null,
    state,
    payable: order !== null && (state === "open" || (state === "failed" && !unattended)),
    payments: tries.filter(isCaptured).map((payment) => paymentSnapshot(payment, ordered)),
    declines: tries.filter(isDeclined).map((payment) => declineSnapshot(payment, unattended)),
    oddities: [...oddOrder, ...tries.filter((payment) => !isKnown(payment))].map(unknownStatus),
  };
  const last = tries.at(-1);
  // Razorpay names who is at fault, and "business" is the shop's request or set-up.
  if (!unattended || state !== "failed" || last?.error_source !== "business") return snapshot;
  const refusal = `Razorpay failed the debit with ${last.error_reason}: ${last.error_description}`;
  return { ...snapshot, state: "closed", declines: [], refusal };
}

function stateOf(order: Order | null, tries: Payment[], unattended: boolean): Snapshot["state"] {
  if (tries.some(isCaptured)) return "succeeded";
  if (order?.status === "paid" || tries.some((each) => each.status === "authorized" || !isKnown(each))) {
    return "processing";
  }
  // A buyer who has begun a try may begin another: one order takes one success.
  if (tries.some(({ status }) => status === "created")) return unattended ? "processing" : "open";
  return tries.length > 0 ? "failed" : "open";
}

export function paymentSnapshot(payment: Payment, order: OrderedSum | null): PaymentSnapshot {
  const { id, amount, currency, fee } = payment;
  const excess = order?.currency === currency ? amount - order.amount : 0;
  // Only an excess that the fee explains is the fee passed on. Any other is an overpayment.
  const surchargeMinor = excess > 0 && currency === "INR" && excess <= (fee ?? 0) ? excess : 0;
  // Offers that are on in the dashboard apply unasked. The buyer pays less, and the order is paid in full.
  const offered =
    payment.offer_id !== null || (order?.status === "paid" && Boolean(order.offer_id ?? order.offers?.length));
  const rrn = payment.acquirer_data?.rrn;
  return {
    reference: id,
    amountMinor: amount - surchargeMinor,
    currency,
    ...(surchargeMinor > 0 && { surchargeMinor }),
    ...(offered && excess < 0 && { discountMinor: -excess }),
    // The fee includes its tax, and is in rupees whatever was paid.
    fee: fee === null ? null : { amountMinor: fee, currency: payment.base_currency ?? "INR" },
    method: methodOf(payment),
    // Razorpay tells when a try began, and never when it was captured.
    paidAt: payment.created_at,
    details: { method: payment.method, ...(payment.bank && { bank: payment.bank }), ...(rrn && { rrn }) },
  };
}

function declineSnapshot(payment: Payment, unattended: boolean): DeclineSnapshot {
  const sentBack = payment.status === "refunded";
  const code = sentBack ? "authorization_returned" : (payment.error_reason ?? payment.error_code);
  const needsBuyer = unattended && NEEDS_BUYER.test(code ?? "");
  return {
    reference: payment.id,
    code,
    message: sentBack
      ? "The payment was not completed, and the money is on its way back."
      : (payment.error_description ?? "The payment was declined."),
    retry: NEVER_RETRY.test(code ?? "") ? "never" : needsBuyer ? "with_buyer" : "later",
    method: methodOf(payment),
    at: payment.created_at,
  };
}

function methodOf({ method, card, wallet }: Payment): PaymentMethod | null {
  switch (method) {
    case null:
      return null;
    case "card":
    case "emi":
      return {
        type: method,
        brand: card?.network?.replace("american express", "amex") ?? null,
        last4: card?.last4 ?? null,
      };
    case "wallet":
      return { type: "wallet", brand: wallet?.toLowerCase() ?? null };
    case "netbanking":
    case "bank_transfer":
      return { type: "bank" };
    case "paylater":
      return { type: "pay_later" };
    default:
      return { type: method.toLowerCase() };
  }
}
