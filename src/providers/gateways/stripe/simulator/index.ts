import { MINUTE } from "../../../../platform/time.ts";
import {
  actionsWith,
  buildSimulator,
  type Simulator,
  type SimulatorDefinition,
  type SimulatorOptions,
} from "../../../simulator-kit/index.ts";
import { type Account, openAccount, type StripeQuirks } from "./account.ts";
import { billing, type StripeBilling } from "./billing.ts";
import { books } from "./books.ts";
import { clear, pay, payElsewhere, payPage } from "./buyer.ts";
import { deleteCustomer } from "./cards.ts";
import { checkoutRoutes } from "./checkout-routes.ts";
import { escalateDispute, openDispute, openInquiry, settleDispute } from "./disputes.ts";
import { failure, KEY_POLICY } from "./errors.ts";
import { webhookPolicy } from "./events.ts";
import { bookedHold, captureFromDashboard, releaseFromDashboard } from "./holds.ts";
import { intentRoutes } from "./intent-routes.ts";
import { balanceRoutes, payoutPolicy } from "./payouts.ts";
import { guarded, keyOf, newRestrictedKey, type StripePermissions } from "./permissions.ts";
import { readRoutes } from "./read-routes.ts";
import { refundFromDashboard, settleRefund } from "./refunds.ts";
import { setupRoutes } from "./setups.ts";
import { API_VERSION } from "./shapes.ts";
import { writeRoutes } from "./write-routes.ts";

/** A simulator with Stripe's own switches beside the common ones. */
export interface StripeSimulator extends Simulator {
  readonly settings: { provider: "stripe"; secretKey: string; webhookSecret: string; apiUrl: string };
  readonly quirks: StripeQuirks;
  readonly billing: StripeBilling;
  /** Makes a restricted key, to use in place of `settings.secretKey`. */
  restrictedKey(permissions: StripePermissions): string;
  /** Opens an inquiry, which takes no money. Gives its reference, or null if there can be none. */
  inquire(paymentReference: string): string | null;
  /** Turns an inquiry into a chargeback. */
  escalateDispute(disputeReference: string): void;
  /** Deletes every customer with this email from the dashboard, and their cards with them. */
  deleteCustomer(email: string): void;
}

/**
 * Stripe's Checkout, payments, refunds, disputes, Billing, payouts and webhooks, in memory. It has no
 * stored prices. A payment's reference is the id of its PaymentIntent.
 * @example
 * const simulator = stripeSimulator();
 * await simulator.listen();
 * const { hostname: host, port } = new URL(simulator.url);
 * const sdk = new Stripe(simulator.settings.secretKey, { host, port, protocol: "http" });
 */
export function stripeSimulator(options: SimulatorOptions = {}): StripeSimulator {
  const quirks: StripeQuirks = {
    twinEvents: "none",
    searchLagMs: MINUTE,
    previousWebhookSecret: null,
    managedPayments: true,
    cardNumber: null,
    slowMethod: "bank_debit",
    finalDecline: "stolen_card",
    releasesAsRefunds: false,
    convertsDisputes: false,
  };
  const own: Partial<StripeSimulator> = { quirks };
  const simulator = buildSimulator(options, (world) => {
    const account = openAccount(world, quirks);
    Object.assign(own, {
      billing: billing(account),
      restrictedKey: (permissions) => newRestrictedKey(account, permissions),
      inquire: (intentId) => world.act(() => openInquiry(account, intentId)),
      escalateDispute: (id) => world.act(() => escalateDispute(account, id)),
      deleteCustomer: (email) => world.act(() => deleteCustomer(account, email)),
    } satisfies Partial<StripeSimulator>);
    return define(account);
  });
  return Object.assign(simulator, own) as StripeSimulator;
}

function define(account: Account): SimulatorDefinition {
  const { world, secretKey, webhookSecret } = account;
  return {
    provider: "stripe",
    label: "Stripe",
    currency: "USD",
    settings: () => ({ secretKey, webhookSecret }),
    routes: [checkoutRoutes, intentRoutes, setupRoutes, writeRoutes, readRoutes, balanceRoutes]
      .flatMap((routes) => routes(account))
      .map((route) => guarded(account, route)),
    authorized: (call) => keyOf(account, call) !== undefined,
    failure,
    responseHeaders: () => ({ "request-id": `req_${world.random(14)}`, "stripe-version": API_VERSION }),
    payouts: payoutPolicy(account),
    keys: KEY_POLICY,
    webhooks: webhookPolicy(world.mode),
    ...actionsWith(account, { payPage, pay, clear, payElsewhere, books }),
    ...actionsWith(account, { refund: refundFromDashboard, settleRefund, dispute: openDispute, settleDispute }),
    ...actionsWith(account, { reservation: bookedHold, capture: captureFromDashboard, release: releaseFromDashboard }),
  };
}
