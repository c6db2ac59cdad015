import { HOUR } from "../../../platform/time.ts";
import type { Query } from "../../contract/adapter.ts";
import type { Details, Snapshot } from "../../contract/snapshot.ts";
import type { Api } from "./api.ts";
import { readOrder } from "./objects.ts";
import { orderSnapshot } from "./orders.ts";
import { readPaymentReference } from "./references.ts";
import { readSession, unpaidSnapshot } from "./sessions.ts";
import { withSettlement } from "./settlements.ts";

/** No capture is settled sooner than this, so an ordinary look-up needn't ask. */
const SETTLES_AFTER_MS = HOUR;

function orderIdIn(details: Details | undefined): string | undefined {
  return typeof details?.orderId === "string" ? details.orderId : undefined;
}

/** Klarna can't search by our id: an order is reached by a payment's reference, its stored id or its session. */
export async function lookUp(api: Api, query: Query): Promise<Snapshot | null> {
  const { attempt, paymentReference } = query;
  const storedId = orderIdIn(attempt?.details);
  const namedId = paymentReference && readPaymentReference(paymentReference).orderId;
  if (namedId && namedId !== storedId) return lookUpOrder(api, query, namedId, null);

  const sessionId = (storedId ? attempt?.checkoutId : (query.checkoutId ?? attempt?.checkoutId)) ?? null;
  const session = storedId || !sessionId ? null : await readSession(api, sessionId, attempt);
  const orderId = storedId ?? orderIdIn(session?.details);
  if (!orderId) return session;
  // An order that was only just placed may not show yet. Its id must be kept all the same.
  const placed = { ...unpaidSnapshot(sessionId, "processing"), details: { orderId } };
  const snapshot = (await lookUpOrder(api, query, orderId, sessionId)) ?? placed;
  return { ...snapshot, details: { ...session?.details, ...snapshot.details } };
}

async function lookUpOrder(
  api: Api,
  query: Query,
  orderId: string,
  sessionId: string | null,
): Promise<Snapshot | null> {
  const order = await readOrder(api, orderId);
  if (!order) return null;
  const snapshot = orderSnapshot(order, sessionId);
  const settledBy = api.io.now() - SETTLES_AFTER_MS;
  const maySettle = snapshot.payments.some(({ paidAt }) => query.thorough || (paidAt ?? 0) <= settledBy);
  return maySettle ? withSettlement(api, orderId, snapshot) : snapshot;
}
