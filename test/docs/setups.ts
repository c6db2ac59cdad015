// For each page, what each of its runnable blocks is given, and what must be true once it has run.
import assert from "node:assert/strict";
import { randomUUID } from "node:crypto";
import type { Order, Payments } from "paidonce";
import { paystack } from "paidonce/paystack";
import { HOUR } from "paidonce/testing";
import { Webhook } from "standardwebhooks";
import { paystackSimulator } from "../../src/providers/gateways/paystack/simulator/index.ts";
import type { ManualSandbox } from "./sandbox.ts";

interface Setup {
  /** Values for the names in names.d.ts, or for a shell block's variables. */
  given?: Record<string, unknown>;
  /** Is handed the engine that the block made, if it made one, and what it exported or was answered. */
  check(engine: Payments, result): Promise<unknown> | unknown;
}

type Prepare = (sandbox: ManualSandbox) => Promise<Setup> | Setup;

const EMAIL = "ada@example.com";

async function shipmentsOf(sandbox: ManualSandbox, { id }: { id: string }): Promise<number> {
  return (await sandbox.sql("select from shipments where order_id = $1", [id])).length;
}

/** A set-up about one order, some of whose fields the block must bring to these values. */
function about(make: (sandbox: ManualSandbox) => Promise<Order>, expected: Partial<Order>, more?: SetGiven): Prepare {
  return async (sandbox) => {
    const order = await make(sandbox);
    const [payment] = order.payments;
    return {
      given: { order, payment, ORDER_ID: order.id, PAYMENT_ID: payment?.id, ...(await more?.(sandbox, order)) },
      async check() {
        await sandbox.settle();
        const now = await sandbox.get(order);
        assert.deepEqual(now, { ...now, ...expected });
      },
    };
  };
}
type SetGiven = (sandbox: ManualSandbox, order: Order) => Promise<object>;

const unpaid = (sandbox: ManualSandbox) => sandbox.order({ customer: { id: randomUUID() } });
const paid = (sandbox: ManualSandbox) => sandbox.paidOrder();

const surplusGoesBack = about(
  async (sandbox) => {
    const order = await sandbox.order();
    await sandbox.pay(order);
    await sandbox.payments.payments.record(order.id, {
      method: "bank_transfer",
      amountMinor: 10_000,
      reference: order.id,
    });
    await sandbox.settle();
    return order;
  },
  { paidMinor: 20_000, refundedMinor: 10_000 },
);

async function reserved(sandbox: ManualSandbox): Promise<Order> {
  const order = await sandbox.order({ currency: sandbox.simulators.klarna.currency });
  await sandbox.pay(order, {}, { account: "klarna" });
  return sandbox.payments.orders.refresh(order.id);
}

async function withBalance(sandbox: ManualSandbox): Promise<Order> {
  const whose = { currency: "ZAR", customer: { id: "cus-42" } };
  await sandbox.sell(sandbox.payments, { ...whose, kind: "top_up" });
  return sandbox.order(whose);
}

const cardCharged = about(unpaid, { status: "confirmed", paidMinor: 10_000 }, async (sandbox, order) => {
  const cardId = await sandbox.savedCard(order.customer.id);
  return { cardId, CARD_ID: cardId };
});

/** The manual's second way to record a transfer repeats the first's reference, so both are about one order. */
const transferRecorded = about((sandbox) => sandbox.order({ key: "by-transfer" }), { paidMinor: 4000 });

/** In the order of each page's `ts`, `js`, `sql` and `curl` blocks, less any that are not run or are whole tests. */
export const SETUPS: Record<string, Prepare[]> = {
  "docs/adding-a-provider.md": [
    () => {
      const runs = [];
      return {
        given: { acme: paystack, acmeSimulator: paystackSimulator, test: (_name, run) => runs.push(run) },
        async check() {
          assert.ok(runs.length > 0);
          for (const run of runs) await run();
        },
      };
    },
  ],
  "docs/amendments.md": [about(unpaid, { amountMinor: 12_000, status: "pending" })],
  "docs/api.md": [
    () => ({ check: (_, order) => assert.deepEqual([order.key, order.amountMinor], ["basket-1042", 4999]) }),
    about(paid, { refundedMinor: 1500 }),
  ],
  "docs/bank-cash-and-balances.md": [
    transferRecorded,
    transferRecorded,
    about((sandbox) => sandbox.sell(sandbox.payments), { refundedMinor: 1500 }),
    about(withBalance, { paidMinor: 3000 }),
  ],
  "docs/buyer-pages.md": [
    async (sandbox) => {
      const drawn = [];
      const { order } = await sandbox.checkout();
      return { given: { order, draw: (state) => drawn.push(state) }, check: () => assert.equal(drawn.at(-1), "paid") };
    },
  ],
  "docs/cases.md": [surplusGoesBack, surplusGoesBack],
  "docs/configuration.md": [
    (sandbox) => {
      const { secretKey, webhookSecret } = sandbox.simulator.settings;
      Object.assign(process.env, { STRIPE_SECRET_KEY: secretKey, STRIPE_WEBHOOK_SECRET: webhookSecret });
      return {
        // Its own account would call Stripe, so the sandbox's stand in for it.
        async check(_, { default: config }) {
          const engine = sandbox.open({ ...config, accounts: sandbox.accounts });
          assert.equal(await shipmentsOf(sandbox, await sandbox.sell(engine)), 1);
        },
      };
    },
  ],
  "docs/console.md": [
    (sandbox) => ({
      given: { userOf: async (cookie) => ({ email: EMAIL, isStaff: cookie === "staff", mayRefund: false }) },
      async check(engine) {
        const open = (cookie) => engine.fetch(new Request(`${sandbox.url}/console/orders`, { headers: { cookie } }));
        assert.ok((await (await open("staff")).text()).includes(EMAIL));
        assert.notEqual((await open("buyer")).status, 200);
      },
    }),
  ],
  "docs/customers.md": [
    ({ payments }) => ({ check: async () => assert.equal((await payments.customers.get("ada")).name, "Ada Ltd") }),
    () => ({ check: (_, { allowed }) => assert.equal(allowed, false) }),
    (sandbox) => {
      const links = [];
      return {
        given: { redirect: (url) => links.push(url) },
        async check() {
          const page = await sandbox.payments.fetch(new Request(links[0]));
          assert.match(await page.text(), /shop\.example\/account/);
        },
      };
    },
  ],
  "docs/email.md": [
    (sandbox) => {
      const subjects = [];
      return {
        given: { mailer: { send: async ({ subject }) => subjects.push(subject) } },
        async check(engine) {
          await sandbox.sell(engine, { customer: { email: "reader@example.com" } });
          assert.match(subjects.join(), /Thank you from/);
          await sandbox.open({ email: false }).start({ workers: false });
        },
      };
    },
  ],
  "docs/library.md": [
    about(paid, { refundedMinor: 500 }),
    (sandbox) => ({
      given: { inStock: async (lines) => lines.length === 0 },
      async check(engine) {
        assert.equal((await sandbox.sell(engine)).status, "confirmed");
        const lines = [{ name: "The last one", quantity: 1, unitAmountMinor: 10_000 }];
        assert.equal((await sandbox.sell(engine, { lines })).status, "paid");
      },
    }),
  ],
  "docs/memberships.md": [
    async (sandbox) => ({
      given: { signUpKey: "sign-up-1", cardId: await sandbox.savedCard("ada"), redirect: assert.fail },
      check: async () => assert.equal((await sandbox.payments.customers.get("ada")).entitlements[0]?.active, true),
    }),
  ],
  "docs/plan-changes.md": [
    async (sandbox) => {
      const { memberships } = sandbox.payments;
      const terms = { amountMinor: 9900, currency: "ZAR", interval: "month", entitlement: "pro" } as const;
      const cardId = await sandbox.savedCard("bo");
      const { id } = await memberships.create({
        key: "bo",
        customerId: "bo",
        email: "bo@example.com",
        cardId,
        ...terms,
      });
      return {
        given: { membershipId: id, redirect: assert.fail },
        check: async () => assert.equal(await sandbox.payments.customers.can("bo", "max"), true),
      };
    },
  ],
  "docs/notices.md": [
    (sandbox) => {
      const released = [];
      return {
        given: { warehouse: { release: async (reference) => released.push(reference) } },
        async check(engine) {
          await engine.orders.cancel((await sandbox.order({ reference: "R-1" })).id);
          assert.equal(await shipmentsOf(sandbox, await sandbox.sell(engine)), 1);
          assert.equal(
            await shipmentsOf(sandbox, await sandbox.sell(engine, { kind: "top_up", customer: { id: "t" } })),
            0,
          );
          assert.deepEqual(released, ["R-1"]);
        },
      };
    },
    async (sandbox) => {
      const secret = `whsec_${btoa("the manual's notice secret")}`;
      const posted = [];
      const network = async (request) => {
        posted.push(request);
        return { status: 200, headers: {}, body: "" };
      };
      const order = await sandbox.sell(sandbox.open({ notify: { url: `${sandbox.url}/shop`, secret }, network }));
      const { body: rawBody, headers } = posted.findLast(({ body }) => JSON.parse(body).type === "order.confirmed");
      // The sandbox's clock is not the real one, by which the shop judges a signature's age.
      const now = new Date();
      headers["webhook-timestamp"] = String(Math.floor(now.getTime() / 1000));
      headers["webhook-signature"] = new Webhook(secret).sign(headers["webhook-id"], now, rawBody);
      return {
        given: { secret, rawBody, headers, db: { query: sandbox.sql } },
        check: async () => assert.equal(await shipmentsOf(sandbox, order), 1),
      };
    },
  ],
  "docs/payouts.md": [
    async (sandbox) => {
      const order = await paid(sandbox);
      const reference = sandbox.simulator.payOut();
      await sandbox.payments.reconcile({ account: sandbox.simulator.provider });
      return { given: { order }, check: (_, { references }) => assert.deepEqual(references, [reference]) };
    },
  ],
  "docs/personal-data.md": [
    async (sandbox) => {
      // The membership on another page has the same email, and would be in the way.
      const { data } = await sandbox.payments.memberships.list({ customerId: "ada" });
      for (const { id } of data) await sandbox.payments.memberships.cancel(id, { when: "now" });
      const order = await sandbox.paidOrder({ customer: { id: "4711", email: EMAIL } });
      return { check: async () => assert.equal((await sandbox.get(order)).customer.email, null) };
    },
  ],
  "docs/refunds.md": [about(paid, { refundedMinor: 2500 }), about(paid, { refundedMinor: 500 })],
  "docs/reports.md": [
    async (sandbox) => {
      const hoursAddedUp = async () => (await sandbox.sql("select from paidonce.report_slots")).length;
      await sandbox.pass(3 * HOUR);
      const before = await hoursAddedUp();
      return {
        async check() {
          assert.equal(await hoursAddedUp(), 0);
          await sandbox.settle();
          assert.ok(before > 0 && (await hoursAddedUp()) === before);
        },
      };
    },
  ],
  "docs/reservations.md": [
    about(reserved, { paidMinor: 8500, dueMinor: 8500, reservedMinor: 0 }),
    about(reserved, { paidMinor: 6000, reservedMinor: 4000 }),
  ],
  "docs/saved-cards.md": [
    async (sandbox) => {
      await sandbox.savedCard("cus-42");
      return {
        given: { order: await sandbox.order({ customer: { id: "cus-42" } }) },
        check: async () => assert.deepEqual((await sandbox.payments.customers.get("cus-42")).cards, []),
      };
    },
    cardCharged,
    cardCharged,
  ],
  "docs/subscriptions.md": [
    async (sandbox) => {
      const user = { id: randomUUID() };
      sandbox.stores["app-store"].buy({ customerId: user.id });
      await sandbox.settle();
      return {
        given: { user },
        check: async () => assert.equal((await sandbox.payments.customers.get(user.id)).entitlements[0]?.name, "pro"),
      };
    },
    (sandbox) => {
      const user = { id: randomUUID() };
      const store = sandbox.stores["app-store"];
      return {
        given: { user, proof: store.proof(store.buy({ customerId: user.id })) },
        check: async () => assert.equal((await sandbox.payments.customers.get(user.id)).entitlements[0]?.active, true),
      };
    },
  ],
};
