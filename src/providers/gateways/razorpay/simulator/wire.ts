import { createHmac } from "node:crypto";
import type { NetworkResponse } from "../../../../platform/network.ts";
import { DAY, MINUTE, SECOND } from "../../../../platform/time.ts";
import {
  BadInput,
  type Failure,
  json,
  type KeyPolicy,
  unixSeconds,
  type WebhookPolicy,
} from "../../../simulator-kit/index.ts";
import type { Payment, State } from "./state.ts";
import { paymentView } from "./views.ts";

/** Doubling waits that add up to a little under a day. */
export const WEBHOOKS: WebhookPolicy = {
  retryDelaysMs: Array.from({ length: 12 }, (_, step) => (MINUTE / 3) * 2 ** step),
  timeoutMs: 5 * SECOND,
};

export const REFUND_KEYS: KeyPolicy = {
  keyOf: ({ path, headers }) => (path.endsWith("/refund") ? headers["x-refund-idempotency"] : undefined),
  lifetimeMs: DAY,
  mismatch: () => error(400, "Different request with the same idempotency key has already been processed."),
  inUse: () => error(409, "Another request with the same idempotency key is in progress."),
};

function error(status: number, description: string, field?: string): NetworkResponse {
  const code = status < 500 ? "BAD_REQUEST_ERROR" : "SERVER_ERROR";
  return json({ error: { code, description, source: "NA", step: "NA", reason: "NA", metadata: {}, field } }, status);
}

export function failure({ quirks }: State, { status, message, field }: Failure): NetworkResponse {
  if (status === 401) return error(quirks.badKeyStatus, "The api key provided is invalid");
  if (status === 404) return error(400, "The requested URL was not found on the server.");
  return error(status, message, field);
}

export function existing<Row>(row: Row | undefined): Row {
  if (!row) throw new BadInput("The id provided does not exist");
  return row;
}

export function hmac(secret: string, message: string): string {
  return createHmac("sha256", secret).update(message).digest("hex");
}

/** Raises an event, with the payment and the other entities as they are at this moment. */
export function announce(state: State, event: string, payment: Payment, others: Record<string, object> = {}): void {
  const { world } = state;
  const entities = Object.entries({ payment: paymentView(state, payment, true), ...others });
  const body = JSON.stringify({
    entity: "event",
    account_id: "acc_Simulator00000",
    event,
    contains: entities.map(([name]) => name),
    payload: Object.fromEntries(entities.map(([name, entity]) => [name, { entity }])),
    created_at: unixSeconds(world.now()),
  });
  const eventId = world.random(14);
  world.raise({
    type: event,
    attemptId: state.orders.require(payment.orderId).receipt,
    sign: () => ({
      body,
      headers: { "x-razorpay-event-id": eventId, "x-razorpay-signature": hmac(state.webhookSecret, body) },
    }),
  });
}
