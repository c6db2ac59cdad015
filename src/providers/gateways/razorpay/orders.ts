import type { Money } from "../../../platform/money/amounts.ts";
import { DAY, MINUTE } from "../../../platform/time.ts";
import { rejectIf } from "../../adapter-kit/calls.ts";
import { allRows, distinctById } from "../../adapter-kit/paging.ts";
import { ProviderError } from "../../contract/provider-error.ts";
import { refusal } from "./amounts.ts";
import { type Api, dataOf, path, says, saysMissing } from "./api.ts";
import * as objects from "./objects.ts";

/** The longest that Razorpay keeps asking a bank about a failed payment. Its pages give 3 days and 5. */
export const LATE_CAPTURE_MS = 5 * DAY;

/** Overrides the dashboard, where manual capture would leave every payment to be sent back. */
export const AUTOMATIC_CAPTURE = {
  capture: "automatic",
  capture_options: {
    automatic_expiry_period: LATE_CAPTURE_MS / MINUTE,
    manual_expiry_period: LATE_CAPTURE_MS / MINUTE,
    refund_speed: "normal",
  },
};

export const WITH_PAYMENTS = { "expand[]": "payments.card" };

/** `mandate`: a checkout that also saves the card. `charge`: a debit of a saved card, which no buyer can pay. */
type Purpose = "checkout" | "mandate" | "charge";

export function isFor(order: objects.Order | null, purpose: Purpose): boolean {
  return order?.notes.paidonce_purpose === purpose;
}

/** Makes the attempt's order and gives its id. Where receipts may repeat, a spare order is never shown or charged. */
export async function createOrder(
  api: Api,
  request: Money & { attemptId: string },
  purpose: Purpose,
  fields: object,
): Promise<string> {
  const { attemptId, amountMinor: amount, currency } = request;
  rejectIf(refusal(request));
  const notes = { paidonce_attempt: attemptId, paidonce_purpose: purpose };
  const answer = await api.call("POST", "/orders", { amount, currency, receipt: attemptId, notes, ...fields });
  if (!says(answer, /receipt.* (unique|already)|duplicate/i)) return dataOf(answer, objects.created).id;
  const earlier = (await ordersOf(api, attemptId)).find((row) => row.amount === amount && row.currency === currency);
  if (earlier) return earlier.id;
  throw new ProviderError("unavailable", `Razorpay has an order for ${attemptId} but does not list it yet`);
}

/** The orders whose receipt is this attempt id, with their payments. Razorpay's own filter also matches parts. */
export async function ordersOf(api: Api, attemptId: string): Promise<objects.Order[]> {
  const orders = distinctById(
    await allRows(api.pages("/orders", { receipt: attemptId, ...WITH_PAYMENTS }, objects.order)),
  );
  return orders.filter(({ receipt }) => receipt === attemptId);
}

/** Null if there is none. Razorpay stops showing an order after 180 days, but still shows its payments. */
export async function readOrder(api: Api, orderId: string): Promise<objects.Order | "too old" | null> {
  const answer = await api.call("GET", path`/orders/${orderId}`);
  if (says(answer, /older than|\b180 days/i)) return "too old";
  return saysMissing(answer) ? null : dataOf(answer, objects.order);
}

/** Whether a listed order came with all its tries. */
export function hasAllPayments({ payments, attempts }: objects.Order): boolean {
  return payments.length >= attempts;
}
