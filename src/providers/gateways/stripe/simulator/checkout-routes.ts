import { z } from "zod";
import { sumOf } from "../../../../platform/money/amounts.ts";
import { BadInput, type Route, unixSeconds } from "../../../simulator-kit/index.ts";
import { type Account, stamp } from "./account.ts";
import { requireChargeable } from "./amounts.ts";
import { requireCustomer } from "./cards.ts";
import { currency, email, endpoint, flag, ignored, integer, metadata, positive, text, url } from "./endpoint.ts";
import { found, invalid } from "./errors.ts";
import { announce } from "./events.ts";
import { intentTerms } from "./intent-routes.ts";
import { cancel, PLAIN_TERMS } from "./intents.ts";
import type { Session } from "./records.ts";
import { newSetupIntent } from "./setups.ts";

const LIFE_SECONDS_MIN = 30 * 60;
const LIFE_SECONDS_MAX = 24 * 60 * 60;

const product = z.strictObject({ name: text, ...ignored("description images metadata tax_code unit_label") });
const price = z.strictObject({ currency, unit_amount: integer, product_data: product, ...ignored("tax_behavior") });

const sessionFields = {
  mode: z.enum(["payment", "setup"]),
  ui_mode: z.enum(["hosted_page", "embedded_page", "elements", "form"]).default("hosted_page"),
  line_items: z
    .array(z.strictObject({ quantity: positive, price_data: price }))
    .max(100)
    .default([]),
  currency: currency.optional(),
  success_url: url.optional(),
  cancel_url: url.optional(),
  return_url: url.optional(),
  redirect_on_completion: z.enum(["always", "if_required", "never"]).optional(),
  client_reference_id: text.max(200).optional(),
  customer: text.optional(),
  customer_creation: z.enum(["always", "if_required"]).optional(),
  customer_email: email.optional(),
  expires_at: integer.optional(),
  managed_payments: z.strictObject({ enabled: flag }).optional(),
  metadata: metadata.default({}),
  payment_intent_data: z
    .strictObject({
      ...intentTerms,
      ...ignored("receipt_email shipping statement_descriptor statement_descriptor_suffix"),
    })
    .optional(),
  setup_intent_data: z.strictObject({ metadata: metadata.optional(), ...ignored("description") }).optional(),
  ...ignored(`adaptive_pricing allowed_payment_method_types billing_address_collection branding_settings
    consent_collection custom_text excluded_payment_method_types integration_identifier locale origin_context
    payment_method_configuration payment_method_data payment_method_options phone_number_collection
    saved_payment_method_options submit_type`),
};

type Given = z.output<z.ZodObject<typeof sessionFields>>;

export function checkoutRoutes(account: Account): Route[] {
  return [
    endpoint(account, {
      kind: "write",
      path: "/v1/checkout/sessions",
      gives: "checkout.session",
      takes: sessionFields,
      run: (given) => newSession(account, given),
    }),
    endpoint(account, {
      kind: "write",
      path: "/v1/checkout/sessions/:id/expire",
      gives: "checkout.session",
      takes: {},
      run(_given, id) {
        const { status } = found(account.sessions, id, "checkout.session");
        if (status !== "open") throw invalid(`Only an open Checkout Session can be expired. This one is ${status}.`);
        return expire(account, id);
      },
    }),
  ];
}

function requireCoherent(given: Given, lifeSeconds: number): void {
  const hosted = given.ui_mode === "hosted_page";
  const setup = given.mode === "setup";
  const needsReturn = given.ui_mode === "embedded_page" && given.redirect_on_completion !== "never";
  const currencies = new Set(given.line_items.map((line) => line.price_data.currency));
  const rules: [broken: unknown, field: keyof Given, message: string][] = [
    [!hosted && given.success_url, "success_url", `is not supported with ui_mode ${given.ui_mode}`],
    [!hosted && given.cancel_url, "cancel_url", `is not supported with ui_mode ${given.ui_mode}`],
    [hosted && given.return_url, "return_url", "is not supported with ui_mode hosted_page"],
    [hosted && given.redirect_on_completion, "redirect_on_completion", "is not supported with ui_mode hosted_page"],
    [needsReturn && !given.return_url, "return_url", "is required unless redirect_on_completion is never"],
    [given.redirect_on_completion === "never" && given.return_url, "return_url", "is of no use with no redirect"],
    [!setup && currencies.size !== 1, "line_items", "are required in payment mode, all in one currency"],
    [!setup && given.setup_intent_data, "setup_intent_data", "can't be used in payment mode"],
    [setup && currencies.size > 0, "line_items", "can't be used in setup mode"],
    [setup && given.payment_intent_data, "payment_intent_data", "can't be used in setup mode"],
    [setup && !given.currency && !("allowed_payment_method_types" in given), "currency", "is required in setup mode"],
    [given.customer && given.customer_email, "customer_email", "can't be given together with customer"],
    [given.customer && given.customer_creation, "customer_creation", "can't be given together with customer"],
    [lifeSeconds < LIFE_SECONDS_MIN, "expires_at", "must be at least 30 minutes from now"],
    [lifeSeconds > LIFE_SECONDS_MAX, "expires_at", "must be at most 24 hours from now"],
  ];
  for (const [broken, field, message] of rules) if (broken) throw new BadInput(`${field} ${message}.`, field);
}

/** With a tax code on every product Stripe would go on, with Link as the seller. That is not simulated. */
function refuseManagedPayments({ mode }: Given): never {
  const why = mode === "setup" ? "has no setup mode" : "needs a tax code on every product, and is not simulated";
  throw new BadInput(`Managed Payments ${why}. Pass managed_payments[enabled]=false to turn it off for this session.`);
}

function newSession(account: Account, given: Given): Session {
  const { world } = account;
  const { mode, ui_mode, line_items, expires_at = unixSeconds(world.now()) + LIFE_SECONDS_MAX } = given;
  requireCoherent(given, expires_at - unixSeconds(world.now()));
  if (given.managed_payments?.enabled ?? account.quirks.managedPayments) refuseManagedPayments(given);
  const customer = given.customer ? requireCustomer(account, given.customer) : null;
  const currency = line_items[0]?.price_data.currency ?? given.currency ?? null;
  const amount = sumOf(line_items, (line) => line.quantity * line.price_data.unit_amount);
  if (amount > 0 && currency) requireChargeable(amount, currency, "line_items");

  const start = stamp(account, "checkout.session", `cs_${world.mode}`);
  const hosted = ui_mode === "hosted_page";
  const total = mode === "setup" ? null : amount;
  const setupTerms = { customer, metadata: given.setup_intent_data?.metadata ?? {}, unseen: { session: start.id } };
  const names = line_items.map((line) => line.price_data.product_data.name);
  return account.sessions.put({
    ...start,
    ...{ currency, customer, expires_at, mode, ui_mode },
    amount_subtotal: total,
    amount_total: total,
    cancel_url: given.cancel_url ?? null,
    client_reference_id: given.client_reference_id ?? null,
    client_secret: hosted ? null : `${start.id}_secret_${world.random(32)}`,
    customer_creation: customer ? null : (given.customer_creation ?? "if_required"),
    customer_email: given.customer_email ?? null,
    metadata: given.metadata,
    payment_intent: null,
    payment_status: amount === 0 ? "no_payment_required" : "unpaid",
    managed_payments: { enabled: false },
    return_url: given.return_url,
    setup_intent: mode === "setup" ? newSetupIntent(account, setupTerms).id : null,
    status: "open",
    success_url: given.success_url ?? null,
    url: hosted ? world.payPageUrl(start.id) : null,
    unseen: {
      title: names.join(", ") || "Save a card",
      terms: { ...PLAIN_TERMS, ...given.payment_intent_data, amount, currency: currency ?? "usd" },
      cancelExpiry: world.schedule(expires_at * 1000, () => expire(account, start.id)),
    },
  });
}

function expire(account: Account, id: string): Session {
  const session = account.sessions.update(id, { status: "expired", url: null });
  session.unseen.cancelExpiry();
  if (session.payment_intent) cancel(account, account.intents.require(session.payment_intent), "automatic");
  if (session.setup_intent) account.setupIntents.update(session.setup_intent, { status: "canceled" });
  announce(account, "checkout.session.expired", session);
  return session;
}
