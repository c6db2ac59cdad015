import { z } from "zod";
import { HOUR } from "../../../platform/time.ts";
import { optionalText, text } from "../../adapter-kit/fields.ts";
import { httpUrl } from "../../adapter-kit/settings.ts";
import { clip } from "../../adapter-kit/text.ts";
import type { Checkout, CheckoutRequest, KnownAttempt } from "../../contract/adapter.ts";
import { ProviderError, parseJson } from "../../contract/provider-error.ts";
import type { Snapshot } from "../../contract/snapshot.ts";
import type { Api } from "./api.ts";
import { TEXT_CHARACTERS_MAX, wireLine } from "./lines.ts";
import { optionalTime } from "./objects.ts";
import { DECLINE_MESSAGE } from "./orders.ts";

const LINES_MAX = 1000;

/** How long a hosted session lasts where Klarna doesn't say. */
const SESSION_MS = 47 * HOUR;

/** Klarna's clock may be ahead of ours. */
const EXPIRY_MARGIN_MS = HOUR;

const OPEN_STATUSES = ["WAITING", "IN_PROGRESS", "MANUAL_ID_CHECK", "BACK"];
const CLOSED_STATUSES = ["CANCELLED", "DISABLED", "TIMEOUT"];
const DECLINE_MESSAGES = new Map([
  ["FAILED", DECLINE_MESSAGE],
  ["ERROR", "Klarna could not complete this purchase. Try again."],
]);

const paymentSession = z.object({ session_id: text });
const newSession = z.object({ session_id: text, redirect_url: httpUrl, expires_at: optionalTime });
const session = z.object({ session_id: text, status: text, order_id: optionalText, updated_at: optionalTime });

type Session = z.output<typeof session>;

function sessionPath(sessionId: string): string {
  return `/hpp/v1/sessions/${encodeURIComponent(sessionId)}`;
}

export async function createSession(api: Api, request: CheckoutRequest): Promise<Checkout> {
  const { apiUrl, purchaseCountry, locale } = api.account;
  const { amountMinor, description, reference, lines, returnUrl } = request;
  if (request.saveCard || request.kind === "widget") {
    throw new ProviderError("rejected", "Klarna is offered only as a hosted page, and saves no card.");
  }
  const whole = { name: description, quantity: 1, unitAmountMinor: amountMinor };
  const purchase = {
    intent: "buy",
    purchase_country: purchaseCountry,
    purchase_currency: request.currency,
    locale,
    order_amount: amountMinor,
    order_lines: (lines.length > 0 && lines.length <= LINES_MAX ? lines : [whole]).map((line) => wireLine(line)),
    merchant_reference1: reference ? clip(reference, TEXT_CHARACTERS_MAX) : undefined,
    merchant_reference2: request.attemptId,
  };
  const payment = api.dataOf(await api.call("POST", "/payments/v1/sessions", purchase), paymentSession);
  const page = {
    payment_session_url: `${apiUrl}/payments/v1/sessions/${payment.session_id}`,
    merchant_urls: { success: returnUrl, cancel: returnUrl, failure: returnUrl, back: request.cancelUrl },
    // Klarna then places the order even if the browser never comes back. By default it places none.
    options: { place_order_mode: "PLACE_ORDER" },
  };
  const hosted = api.dataOf(await api.call("POST", "/hpp/v1/sessions", page), newSession);
  return {
    checkoutId: hosted.session_id,
    action: { kind: "redirect", url: hosted.redirect_url },
    details: {
      paymentSessionId: payment.session_id,
      sessionExpiresAt: hosted.expires_at ?? api.io.now() + SESSION_MS,
      lineName: clip(description, TEXT_CHARACTERS_MAX),
    },
  };
}

/** A 400 means that it was completed, and a 404 that it has expired. */
export async function disableSession(api: Api, { checkoutId }: KnownAttempt): Promise<void> {
  if (!checkoutId) return;
  const response = await api.call("DELETE", sessionPath(checkoutId));
  if (response.status !== 400 && response.status !== 404) api.check(response);
}

/** What the hosted session says. Once it is complete, `details.orderId` names its order. */
export async function readSession(api: Api, sessionId: string, attempt: KnownAttempt | null): Promise<Snapshot | null> {
  const response = await api.call("GET", sessionPath(sessionId));
  if (response.status === 404) {
    const expiresAt = attempt?.details.sessionExpiresAt;
    const expired = attempt && typeof expiresAt === "number" && api.io.now() >= expiresAt - EXPIRY_MARGIN_MS;
    if (expired) return expiredSession(sessionId, attempt);
    // Klarna promises no body here, but a page of HTML comes from a proxy.
    if (response.body === "" || parseJson(response.body) !== undefined) return null;
  }
  return sessionSnapshot(api.dataOf(response, session));
}

export function unpaidSnapshot(checkoutId: string | null, state: Snapshot["state"]): Snapshot {
  return {
    attemptId: null,
    checkoutId,
    mode: null,
    state,
    payable: state === "open" || state === "failed",
    payments: [],
  };
}

function sessionSnapshot({ session_id, status, order_id, updated_at }: Session): Snapshot {
  const details = { sessionStatus: status };
  const inState = (state: Snapshot["state"]): Snapshot => ({ ...unpaidSnapshot(session_id, state), details });
  if (order_id) return { ...inState("processing"), details: { ...details, orderId: order_id } };
  if (OPEN_STATUSES.includes(status)) return inState("open");
  if (CLOSED_STATUSES.includes(status)) return inState("closed");
  const message = DECLINE_MESSAGES.get(status);
  if (message) {
    const reference = `${session_id}:${updated_at ?? status}`;
    return { ...inState("failed"), declines: [{ reference, code: status, message, at: updated_at }] };
  }
  if (status === "COMPLETED") {
    return { ...inState("processing"), oddities: [`Klarna completed session ${session_id} but names no order.`] };
  }
  return { ...inState("open"), oddities: [`Klarna gives session ${session_id} the unknown status "${status}".`] };
}

/** The session was the only way to its order. Unless we saw it closed, the buyer may have finished since our last read. */
function expiredSession(sessionId: string, { id: attemptId, details }: KnownAttempt): Snapshot {
  const closed = unpaidSnapshot(sessionId, "closed");
  if (CLOSED_STATUSES.includes(String(details.sessionStatus))) return closed;
  const remedy = `Search Klarna's merchant portal for ${attemptId}, and capture or cancel any order there.`;
  return { ...closed, oddities: [`Klarna's session ${sessionId} expired before we saw how it ended. ${remedy}`] };
}
