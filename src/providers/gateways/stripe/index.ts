import type { Adapter } from "../../contract/adapter.ts";
import { whyRefused } from "./amounts.ts";
import { Api, type Connect, nullWhen } from "./api.ts";
import { stripeBilling } from "./billing.ts";
import { stripeCards } from "./cards.ts";
import { stripeCheckouts } from "./checkouts.ts";
import { listActivity, listSnapshots } from "./lists.ts";
import { lookUp } from "./look-up.ts";
import { identified } from "./objects.ts";
import { stripePayouts } from "./payouts.ts";
import { stripePermissions } from "./permissions.ts";
import { stripeRefunds } from "./refunds.ts";
import { stripeReservations } from "./reservations.ts";
import { readSettings, type StripeSettings } from "./settings.ts";
import { stripeTestMode } from "./test-mode.ts";
import { verify, WEBHOOK_EVENTS } from "./webhooks.ts";

export type { StripeSettings };

/** Stripe allows 25 a second in a sandbox, and as many for any one endpoint when live. */
const REQUESTS_PER_SECOND = 20;

/** The key was accepted, but may not read the account: it is restricted, or a mock is answering. */
const nullIfAccountHidden = nullWhen(({ status, body }) => body !== undefined && (status === 403 || status === 404));

/**
 * A Stripe account: hosted Checkout, Elements and the mobile sheet, refunds, disputes, saved cards, holds and Billing.
 * @example accounts: { cards: stripe({ secretKey, webhookSecret }) }
 */
export function stripe(settings: StripeSettings): Adapter {
  const account = readSettings(settings);
  const { secretKey, webhookSecret, currencies } = account;
  const connect: Connect = (io) => new Api(account, io);
  return {
    provider: "stripe",
    fees: account.fees,
    label: account.label ?? "Stripe",
    mode: secretKey.startsWith("live", 3) ? "live" : "test",
    secrets: [secretKey, ...webhookSecret],
    requestsPerSecond: account.requestsPerSecond ?? REQUESTS_PER_SECOND,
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
    payouts: stripePayouts(connect),
    purchases: stripeBilling(connect, account.entitlements),
  };
}
