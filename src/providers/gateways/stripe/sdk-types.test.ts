import qs from "qs";
import { expect, test } from "vitest";
import { typeErrors } from "../../../../test/support/types.ts";
import { prepareCharge, saveCard } from "../../../kit/conformance/cards.ts";
import { reserve } from "../../../kit/conformance/reservations.ts";
import { allPages, PART_MINOR, Rig } from "../../../kit/conformance/rig.ts";
import { HOUR } from "../../../platform/time.ts";
import { stripe } from "./index.ts";
import { type StripeSimulator, stripeSimulator } from "./simulator/index.ts";

const TYPES = {
  account: "Account",
  sessions: "Checkout.Session",
  payment_intents: "PaymentIntent",
  setup_intents: "SetupIntent",
  charges: "Charge",
  refunds: "Refund",
  disputes: "Dispute",
  balance_transactions: "BalanceTransaction",
  balance: "Balance",
  payouts: "Payout",
  customers: "Customer",
  payment_methods: "PaymentMethod",
  subscriptions: "Subscription",
  invoices: "Invoice",
  invoice_payments: "InvoicePayment",
};

/** The SDK's types for a call's parameters and its reply. */
function typesOf(method: string, path: string): [params: string, reply: string] {
  const [collection, id, action] = path.replace(/^\/v1\/(checkout\/)?/, "").split("/");
  const type = `Stripe.${TYPES[collection]}`;
  if (id === "search") return [`${type}SearchParams`, `Stripe.ApiSearchResult<${type}>`];
  if (action) return [`${type}${action[0].toUpperCase()}${action.slice(1)}Params`, type];
  if (method === "POST") return [`${type}CreateParams`, type];
  if (id || collection === "account" || collection === "balance") return [`${type}RetrieveParams`, type];
  return [`${type}ListParams`, `Stripe.ApiList<${type}>`];
}

/** A form carries only text, where the SDK takes numbers and booleans. */
const typed = (_name: string, value: unknown) =>
  typeof value === "string" && /^(\d+|true|false)$/.test(value) ? JSON.parse(value) : value;

async function useEverything(rig: Rig, simulator: StripeSimulator) {
  const { adapter, io } = rig;
  const anyone = { attempt: null, thorough: true, deliveries: async () => [] };
  await adapter.identify(io);
  for (const kind of ["hosted", "widget"] as const) {
    for (const choices of [{}, { saveCard: true }, { saveCard: true, amountMinor: 0 }, { reserve: true }]) {
      for (const outcome of ["succeeded", "declined", "slow"] as const) {
        simulator.quirks.slowMethod = kind === "widget" ? "voucher" : "bank_debit";
        const { attempt } = await rig.open({ kind, ...choices });
        simulator.pay(attempt.id, { outcome });
        await rig.snapshotOf(attempt);
        await adapter.checkouts.close(attempt, io);
        simulator.clear(attempt.id, "succeeded");
        await rig.snapshotOf(attempt, true);
      }
    }
  }
  const { attempt, payment } = await rig.paid();
  const asked = { operationId: "r1", amountMinor: PART_MINOR, currency: "USD", reason: "Torn", paymentDetails: {} };
  const refund = await adapter.refunds.send({ ...asked, paymentReference: payment.reference }, io);
  simulator.settleRefund(refund.reference, "failed");
  const dispute = simulator.inquire(payment.reference);
  simulator.settleDispute(dispute, "lost");
  simulator.settleDispute(dispute, "won");

  simulator.quirks.releasesAsRefunds = true;
  await (await reserve(rig)).capture(PART_MINOR)();
  await (await reserve(rig)).release(0)();
  const card = await saveCard(rig);
  simulator.quirks.finalDecline = "mandate_canceled";
  for (const outcome of ["succeeded", "declined", "declined_for_good", "needs_buyer"] as const) {
    simulator.cardOutcome = outcome;
    await (await prepareCharge(rig, card)).send();
  }
  await adapter.cards.remove(card, io);

  const reference = simulator.billing.buy({ product: "monthly", customerId: "ada" });
  await adapter.purchases.lookUp({ reference, known: null }, io);
  for (const kind of ["fee", "tax", "reserve", "conversion", "adjustment"] as const)
    simulator.adjustBalance({ kind, amountMinor: -100 });
  simulator.failPayout(simulator.payOut({ feeMinor: 50 }));
  simulator.payOut();
  await rig.paid();
  rig.clock.advance(HOUR);
  await adapter.lookUp({ ...anyone, attemptId: attempt.id }, io);
  const window = { from: 0, to: rig.clock.now() };
  await allPages(adapter.listSnapshots(window, io));
  await allPages(adapter.listActivity(window, io));
  for (const payout of await allPages(adapter.payouts.list(window, io)))
    await allPages(adapter.payouts.lines(payout, io));
  await adapter.payouts.balance(io);
}

test("our requests, and the simulator's replies and events, have the types of Stripe's SDK", async () => {
  const rig = new Rig({ adapter: stripe, simulator: stripeSimulator });
  const simulator = rig.simulator as StripeSimulator;
  const seen: [type: string, json: string][] = [];
  const { handle } = simulator;
  simulator.handle = async (request) => {
    const response = await handle(request);
    const { pathname, search } = new URL(request.url);
    const [params, reply] = typesOf(request.method, pathname);
    seen.push([params, JSON.stringify(qs.parse(request.body ?? search.slice(1)), typed)]);
    if (response.status === 200) seen.push([reply, response.body]);
    return response;
  };
  await useEverything(rig, simulator);
  for (const webhook of simulator.webhooks.raised) seen.push(["Stripe.Event", webhook.request().body]);
  expect(new Set(seen.map(([type]) => type)).size).toBeGreaterThan(30);

  expect(typeErrors('import type Stripe from "stripe";', seen)).toBe("");
}, 60_000);
