import { z } from "zod";
import { validate } from "../../../platform/errors.ts";
import { type AccountSettings, accountSettings, matching, rotatingSecret } from "../../adapter-kit/settings.ts";
import { type ProductEntitlements, productEntitlements } from "../../adapter-kit/stores.ts";
import type { Adapter } from "../../contract/adapter.ts";
import { whyRefused } from "./amounts.ts";
import { Api, type Connect, nullWhen } from "./api.ts";
import { stripeBilling } from "./billing.ts";
import { stripeCards } from "./cards.ts";
import { stripeCheckouts } from "./checkouts.ts";
import { listActivity, listSnapshots } from "./lists.ts";
import { lookUp } from "./look-up.ts";
import { identified } from "./objects.ts";
import { stripePermissions } from "./permissions.ts";
import { stripeRefunds } from "./refunds.ts";
import { stripeReservations } from "./reservations.ts";
import { stripeTestMode } from "./test-mode.ts";
import { verify, WEBHOOK_EVENTS } from "./webhooks.ts";

/** One Stripe account, in test mode or live. */
export interface StripeSettings extends AccountSettings {
  /** A secret key (`sk_…`) or a restricted one (`rk_…`). It decides whether the account is test or live. */
  secretKey: string;
  /** The webhook endpoint's signing secret (`whsec_…`). Give the old and the new one while it is being rolled. */
  webhookSecret: string | string[];
  /** For Stripe Billing: the names that each product (`prod_…`) unlocks. One that is left out unlocks its own id. */
  entitlements?: ProductEntitlements;
}

const SECRET_KEY_REMEDY =
  "must be a secret key from Stripe's API keys page, starting sk_test_, sk_live_, rk_test_ or rk_live_, with no spaces";
const WEBHOOK_SECRET_REMEDY =
  "must be the signing secret of a Stripe webhook endpoint, starting whsec_, with no spaces";

const stripeSettings = z.strictObject({
  ...accountSettings,
  entitlements: productEntitlements,
  provider: z.literal("stripe").optional(),
  secretKey: matching(/^[sr]k_(test|live)_[!-~]+$/, SECRET_KEY_REMEDY),
  webhookSecret: rotatingSecret(matching(/^whsec_[!-~]+$/, WEBHOOK_SECRET_REMEDY)),
});

/** Stripe allows 25 a second in a sandbox, and as many for any one endpoint when live. */
const REQUESTS_PER_SECOND = 20;

/** The key was accepted, but may not read the account: it is restricted, or a mock is answering. */
const nullIfAccountHidden = nullWhen(({ status, body }) => body !== undefined && (status === 403 || status === 404));

/**
 * A Stripe account: hosted Checkout, Elements and the mobile sheet, refunds, disputes, saved cards, holds and Billing.
 * @example accounts: { cards: stripe({ secretKey, webhookSecret }) }
 */
export function stripe(settings: StripeSettings): Adapter {
  const checked = validate(stripeSettings, settings, "invalid_config");
  const { secretKey, webhookSecret, currencies } = checked;
  const credentials = { apiUrl: checked.apiUrl ?? "https://api.stripe.com", secretKey };
  const connect: Connect = (io) => new Api(credentials, io);
  return {
    provider: "stripe",
    label: checked.label ?? "Stripe",
    mode: secretKey.startsWith("live", 3) ? "live" : "test",
    secrets: [secretKey, ...webhookSecret],
    requestsPerSecond: checked.requestsPerSecond ?? REQUESTS_PER_SECOND,
    webhookEvents: [...WEBHOOK_EVENTS],
    reportsFees: true,
    testMode: stripeTestMode(connect),
    permissions: stripePermissions(connect),
    identify: async (io) => (await connect(io).get(identified, "account").catch(nullIfAccountHidden))?.id ?? null,
    refuses: (money) => whyRefused(money, currencies),
    verify: (delivery) => verify(delivery, webhookSecret),
    lookUp: (query, io) => lookUp(connect(io), query),
    listSnapshots: (window, io) => listSnapshots(connect(io), window),
    listActivity: (window, io) => listActivity(connect(io), window),
    checkouts: stripeCheckouts(connect),
    refunds: stripeRefunds(connect),
    cards: stripeCards(connect),
    reservations: stripeReservations(connect),
    purchases: stripeBilling(connect, checked.entitlements),
  };
}
