import { createHmac } from "node:crypto";
import { HOUR, isoTime, MINUTE, SECOND } from "../../../../platform/time.ts";
import { unixSeconds, type WebhookPolicy } from "../../../simulator-kit/index.ts";
import type { Charge, Consent, Refund, Request, State } from "./state.ts";
import { moneyView, refundView, requestView } from "./views.ts";

/** Svix's defaults. */
export const WEBHOOK_POLICY: WebhookPolicy = {
  retryDelaysMs: [5 * SECOND, 5 * MINUTE, 30 * MINUTE, 2 * HOUR, 5 * HOUR, 10 * HOUR, 10 * HOUR],
  timeoutMs: 15 * SECOND,
};

const STATUSES = { pending: "PENDING", succeeded: "SUCCESS", failed: "FAILURE" };

function raise({ world, signingKey }: State, type: string, attemptId: string | null, event: object): void {
  const id = `msg_${world.random(24)}`;
  const body = JSON.stringify(event);
  world.raise({
    type,
    attemptId,
    sign(now) {
      const timestamp = String(unixSeconds(now));
      const signature = createHmac("sha256", signingKey).update(`${id}.${timestamp}.${body}`).digest("base64");
      return { body, headers: { "svix-id": id, "svix-timestamp": timestamp, "svix-signature": `v1,${signature}` } };
    },
  });
}

function raiseNamed(
  state: State,
  type: string,
  attemptId: string | null,
  row: Charge | Refund | Consent,
  more: object,
): void {
  const { id, externalReference } = row;
  const datetime = isoTime(state.world.now());
  raise(state, type, attemptId, {
    id: `${type}:status:${row.status}:${id}`,
    type,
    datetime,
    data: { id, externalReference, ...more },
  });
}

export function announceRequest(state: State, type: "payment" | "payment.confirmation", request: Request): void {
  const event = { data: { client: { paymentInitiationRequests: { node: requestView(state, request) } } } };
  raise(state, type, request.externalReference, event);
}

export function announceConsent(state: State, consent: Consent): void {
  const status = consent.status.toUpperCase();
  raiseNamed(state, "payment-consent-request", consent.externalReference, consent, { status });
}

function announceTransaction(state: State, attemptId: string | null, row: Charge | Refund, type: string): void {
  raiseNamed(state, "transaction", attemptId, row, {
    type,
    status: STATUSES[row.status],
    amount: moneyView(state, row.amount),
  });
}

export function announceCharge(state: State, charge: Charge): void {
  announceTransaction(state, charge.externalReference, charge, "CARD");
}

export function announceRefund(state: State, refund: Refund): void {
  const { paymentId } = refund;
  const attemptId = (state.requests.get(paymentId) ?? state.charges.require(paymentId)).externalReference;
  if (refund.chargeId) {
    announceTransaction(state, attemptId, refund, "CARD_REFUND");
    return;
  }
  const link = state.quirks.linksRefundEvents ? { paymentInitiationRequest: { id: paymentId } } : {};
  raise(state, "refund", attemptId, {
    data: { client: { refunds: { node: { ...refundView(state, refund), ...link } } } },
  });
}
