import { z } from "zod";
import { clamp, DAY, MINUTE, SECOND } from "../../../platform/time.ts";
import { httpUrl } from "../../adapter-kit/settings.ts";
import type { Checkout, CheckoutRequest, Checkouts } from "../../contract/adapter.ts";
import { UnknownCustomer } from "../../contract/provider-error.ts";
import { exactAmount, toStripeAmount } from "./amounts.ts";
import { type Api, type Connect, namesMissing, nullIfMissing, nullIfRejected, type Params, pathOf } from "./api.ts";
import { createCustomer, DESCRIPTION_LENGTH_MAX } from "./cards.ts";
import { identified, paymentIntent, setupIntent } from "./objects.ts";
import { intentState } from "./snapshots.ts";

// Stripe allows 30 minutes to 24 hours by its own clock. The margins cover drift and a wait under the rate limit.
const SESSION_LIFE_MIN_MS = 35 * MINUTE;
const SESSION_LIFE_MAX_MS = DAY - 5 * MINUTE;
const LINES_MAX = 100;

/** Outlasts the slowest bank debit, which takes 14 working days. */
const PROCESSING_MS = 21 * DAY;

const createdSession = identified.extend({ url: httpUrl });
const createdIntent = identified.extend({ client_secret: z.string().min(1) });

function savesOnly({ saveCard, amountMinor }: CheckoutRequest): boolean {
  return saveCard && amountMinor === 0;
}

/** An attempt whose customer had been deleted is sent again with a new one, and Stripe would refuse the same key. */
function keyFor({ attemptId, customer }: CheckoutRequest): string {
  return customer.providerId ? `${attemptId}:${customer.providerId}` : attemptId;
}

/** Only cards can be saved or held here. Otherwise the dashboard's choice of methods applies. */
function allowedMethods({ saveCard, reserve }: CheckoutRequest): Params {
  return { allowed_payment_method_types: saveCard || reserve ? ["card"] : null };
}

function paymentTerms({ description, saveCard, reserve }: CheckoutRequest): Params {
  return {
    description: description.slice(0, DESCRIPTION_LENGTH_MAX) || null,
    setup_future_usage: saveCard ? "off_session" : null,
    capture_method: reserve ? "manual" : null,
  };
}

/** The order's own lines where Stripe can show each exactly, or else one line for the whole sum. */
function lineItems(request: CheckoutRequest): Params[] {
  const { lines, currency, description, amountMinor } = request;
  const fit =
    lines.length > 0 &&
    lines.length <= LINES_MAX &&
    lines.every((line) => line.quantity > 0 && exactAmount({ amountMinor: line.unitAmountMinor, currency }) !== null);
  return (fit ? lines : [{ name: description, quantity: 1, unitAmountMinor: amountMinor }]).map((line) => ({
    quantity: line.quantity,
    price_data: {
      currency: currency.toLowerCase(),
      unit_amount: toStripeAmount({ amountMinor: line.unitAmountMinor, currency }),
      product_data: { name: line.name.trim().slice(0, DESCRIPTION_LENGTH_MAX) || "Order" },
    },
  }));
}

async function createSession(api: Api, request: CheckoutRequest): Promise<Checkout> {
  const { attemptId, customer } = request;
  const metadata = { attempt_id: attemptId };
  const now = api.io.now();
  const purpose = savesOnly(request)
    ? { mode: "setup", currency: request.currency.toLowerCase(), setup_intent_data: { metadata } }
    : {
        mode: "payment",
        line_items: lineItems(request),
        payment_intent_data: { ...paymentTerms(request), metadata },
        // A dashboard setting could otherwise charge the buyer in another currency.
        adaptive_pricing: { enabled: false },
      };
  const buyer = customer.providerId
    ? { customer: customer.providerId }
    : { customer_email: customer.email, customer_creation: request.saveCard ? "always" : null };
  const params = {
    ...purpose,
    ...buyer,
    ...allowedMethods(request),
    metadata,
    // On by default on new accounts, where it refuses our prices or makes Link the seller and adds tax.
    managed_payments: { enabled: false },
    client_reference_id: attemptId,
    success_url: request.returnUrl,
    cancel_url: request.cancelUrl,
    expires_at: Math.ceil(clamp(request.expiresAt, now + SESSION_LIFE_MIN_MS, now + SESSION_LIFE_MAX_MS) / SECOND),
  };
  const { id, url } = await api.post(createdSession, "checkout/sessions", params, keyFor(request));
  return { checkoutId: id, action: { kind: "redirect", url } };
}

async function createIntent(api: Api, request: CheckoutRequest): Promise<Checkout> {
  const { attemptId, customer, saveCard } = request;
  const setup = savesOnly(request);
  const purpose = setup
    ? { usage: "off_session" }
    : { ...paymentTerms(request), amount: toStripeAmount(request), currency: request.currency.toLowerCase() };
  const params = {
    ...purpose,
    ...allowedMethods(request),
    customer: customer.providerId ?? (saveCard ? await createCustomer(api, { ...customer, key: attemptId }) : null),
    metadata: { attempt_id: attemptId, attempt_kind: "widget" },
  };
  const intent = await api.post(createdIntent, setup ? "setup_intents" : "payment_intents", params, keyFor(request));
  const options = { intent: setup ? "setup" : "payment", returnUrl: request.returnUrl };
  return { checkoutId: intent.id, action: { kind: "widget", token: intent.client_secret, options } };
}

/** Sent with no idempotency key: closing twice is harmless, and a key would replay a 500 for a day. */
async function close(api: Api, checkoutId: string): Promise<void> {
  const collection = checkoutId.startsWith("pi_")
    ? "payment_intents"
    : checkoutId.startsWith("seti_") && "setup_intents";
  if (!collection) {
    await api.post(z.unknown(), pathOf("checkout/sessions", checkoutId, "expire"), {}).catch(nullIfRejected);
    return;
  }
  // Cancelling also voids a hold, a voucher and some bank debits, so only an intent that is still open is cancelled.
  const intent = await api
    .get(collection === "setup_intents" ? setupIntent : paymentIntent, pathOf(collection, checkoutId))
    .catch(nullIfMissing);
  if (!intent || intentState(intent) !== "open") return;
  const params = { cancellation_reason: "abandoned" };
  await api.post(z.unknown(), pathOf(collection, checkoutId, "cancel"), params).catch(nullIfRejected);
}

export function stripeCheckouts(connect: Connect): Checkouts {
  return {
    widget: true,
    needsEmail: false,
    watchAfterCloseMs: 0,
    processingMs: PROCESSING_MS,
    create: (request, io) =>
      (request.kind === "widget" ? createIntent : createSession)(connect(io), request).catch((error) => {
        throw namesMissing(error, "customer") ? new UnknownCustomer(error.message) : error;
      }),
    async close({ checkoutId }, io) {
      if (checkoutId) await close(connect(io), checkoutId);
    },
  };
}
