import { SECOND } from "../../../platform/time.ts";
import { flatMapPages } from "../../adapter-kit/paging.ts";
import type { Window } from "../../contract/adapter.ts";
import type { Activity } from "../../contract/messages.ts";
import type { Snapshot } from "../../contract/snapshot.ts";
import { type Api, path } from "./api.ts";
import { disputeStatus, disputesSince } from "./disputes.ts";
import * as objects from "./objects.ts";
import { hasAllPayments, isFor, LATE_CAPTURE_MS, readOrder, WITH_PAYMENTS } from "./orders.ts";
import { refundStatus } from "./refunds.ts";
import { isCaptured, paymentSnapshot, showsRefunds, snapshotOf } from "./snapshots.ts";

/** Razorpay refuses earlier times. */
const EARLIEST = Date.UTC(2000, 0, 2);

/** A second wider on each side, since Razorpay doesn't say whether its bounds are included. */
export function between({ from, to }: Window): Record<string, string> {
  return { from: String(Math.floor(Math.max(from, EARLIEST) / SECOND) - 1), to: String(Math.ceil(to / SECOND) + 1) };
}

export async function* listSnapshots(api: Api, window: Window): AsyncGenerator<Snapshot[]> {
  const needsMore = (payment: objects.Payment): boolean => showsRefunds(payment) || payment.invoice_id !== null;
  for await (const page of api.pages("/orders", { ...between(window), ...WITH_PAYMENTS }, objects.order)) {
    yield page
      .filter((order) => hasAllPayments(order) && !isFor(order, "mandate") && !order.payments.some(needsMore))
      .map((order) => snapshotOf(order, order.payments));
  }
}

export async function* listActivity(api: Api, window: Window): AsyncGenerator<Activity[]> {
  yield* paymentActivity(api, window);
  // A payment that was never captured was never recorded, so its refunds and disputes are skipped.
  const wasCaptured = async (id: string): Promise<boolean> =>
    isCaptured(await api.get(path`/payments/${id}`, objects.payment));
  yield* flatMapPages(api.pages("/refunds", between(window), objects.refund), async (row) => {
    if (!(await wasCaptured(row.payment_id))) return [];
    const claim = { kind: "refund" as const, reference: row.id, status: refundStatus(row) };
    return [{ subject: { paymentReference: row.payment_id }, claim, amountMinor: row.amount }];
  });
  yield* flatMapPages(disputesSince(api, window.from - SECOND), async (row) => {
    const inWindow = row.created_at > window.from - SECOND && row.created_at < window.to;
    if (!inWindow || !(await wasCaptured(row.payment_id))) return [];
    const claim = { kind: "dispute" as const, reference: row.id, status: disputeStatus(row) };
    return [{ subject: { paymentReference: row.payment_id }, claim }];
  });
}

/** The list goes by when a try began, so one that was captured in the window may be days older. */
async function* paymentActivity(api: Api, window: Window): AsyncGenerator<Activity[]> {
  const filter = between({ ...window, from: window.from - LATE_CAPTURE_MS });
  // Only orders carry the attempt id, and listing them takes one call for a hundred.
  const orders = new Map<string, Pick<objects.Order, "receipt" | "amount" | "currency">>();
  for await (const page of api.pages("/orders", filter, objects.order)) {
    for (const { id, receipt, amount, currency, attempts } of page)
      if (attempts > 0) orders.set(id, { receipt, amount, currency });
  }
  yield* flatMapPages(api.pages("/payments", filter, objects.payment), async (payment): Promise<Activity[]> => {
    if (!isCaptured(payment)) return [];
    const { id: reference, order_id: orderId } = payment;
    const found = orderId ? (orders.get(orderId) ?? (await readOrder(api, orderId))) : null;
    const order = found === "too old" ? null : found;
    const subject = {
      attemptId: order?.receipt ?? undefined,
      checkoutId: orderId ?? undefined,
      paymentReference: reference,
    };
    // Without its order, a payment's sum may include a fee that was passed on.
    const amount = found !== "too old" && { amountMinor: paymentSnapshot(payment, order).amountMinor };
    return [{ subject, claim: { kind: "payment", reference }, ...amount }];
  });
}
