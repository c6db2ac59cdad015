// For each page, what each of its runnable blocks is given, and what must be true once it has run.
import assert from "node:assert/strict";
import { randomUUID } from "node:crypto";
import type { Order, Payments } from "paidonce";
import { paystack } from "paidonce/paystack";
import { HOUR } from "paidonce/testing";
import { Webhook } from "standardwebhooks";
import { paystackSimulator } from "../../src/providers/gateways/paystack/simulator/index.ts";
import type { Stage } from "./stage.ts";

export interface Scene {
  /** Values for the names in names.d.ts, or for a shell block's variables. */
  given?: Record<string, unknown>;
  /** Is handed the engine that the block made, if it made one, and what it exported or was answered. */
  check(engine: Payments, result): Promise<unknown> | unknown;
}

type SetScene = (stage: Stage) => Promise<Scene> | Scene;

const EMAIL = "ada@example.com";

async function shipmentsOf(stage: Stage, { id }: { id: string }): Promise<number> {
  return (await stage.sql("select from shipments where order_id = $1", [id])).length;
}

/** A scene about one order, some of whose fields the block must bring to these values. */
function about(make: (stage: Stage) => Promise<Order>, expected: Partial<Order>, more?: SetGiven): SetScene {
  return async (stage) => {
    const order = await make(stage);
    const [payment] = order.payments;
    return {
      given: { order, payment, ORDER_ID: order.id, PAYMENT_ID: payment?.id, ...(await more?.(stage, order)) },
      async check() {
        await stage.settle();
        const now = await stage.get(order);
        assert.deepEqual(now, { ...now, ...expected });
      },
    };
  };
}
type SetGiven = (stage: Stage, order: Order) => Promise<object>;

const unpaid = (stage: Stage) => stage.order({ customer: { id: randomUUID() } });
const paid = (stage: Stage) => stage.paidOrder();

async function reserved(stage: Stage): Promise<Order> {
  const order = await stage.order({ currency: stage.simulators.klarna.currency });
  await stage.pay(order, {}, { account: "klarna" });
  return stage.payments.orders.refresh(order.id);
}

async function withBalance(stage: Stage): Promise<Order> {
  const whose = { currency: "ZAR", customer: { id: "cus-42" } };
  await stage.sell(stage.payments, { ...whose, kind: "top_up" });
  return stage.order(whose);
}

const cardCharged = about(unpaid, { status: "confirmed", paidMinor: 10_000 }, async (stage, order) => {
  const cardId = await stage.savedCard(order.customer.id);
  return { cardId, CARD_ID: cardId };
});

/** The manual's second way to record a transfer repeats the first's reference, so both are about one order. */
const transferRecorded = about((stage) => stage.order({ key: "by-transfer" }), { paidMinor: 4000 });

/** In the order of each page's `ts`, `js`, `sql` and `curl` blocks, less any that are not run or are whole tests. */
export const SCENES: Record<string, SetScene[]> = {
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
  "docs/api.md": [
    () => ({ check: (_, order) => assert.deepEqual([order.key, order.amountMinor], ["basket-1042", 4999]) }),
    about(paid, { refundedMinor: 1500 }),
  ],
  "docs/bank-cash-and-balances.md": [
    transferRecorded,
    transferRecorded,
    about((stage) => stage.sell(stage.payments), { refundedMinor: 1500 }),
    about(withBalance, { paidMinor: 3000 }),
  ],
  "docs/buyer-pages.md": [
    async (stage) => {
      const drawn = [];
      const { order } = await stage.checkout();
      return { given: { order, draw: (state) => drawn.push(state) }, check: () => assert.equal(drawn.at(-1), "paid") };
    },
  ],
  "docs/cases.md": [
    about(
      async (stage) => {
        const order = await stage.order();
        await stage.pay(order);
        await stage.payments.payments.record(order.id, {
          method: "bank_transfer",
          amountMinor: 10_000,
          reference: "2",
        });
        await stage.settle();
        return order;
      },
      { paidMinor: 20_000, refundedMinor: 10_000 },
    ),
  ],
  "docs/configuration.md": [
    (stage) => {
      const { secretKey, webhookSecret } = stage.simulator.settings;
      Object.assign(process.env, { STRIPE_SECRET_KEY: secretKey, STRIPE_WEBHOOK_SECRET: webhookSecret });
      return {
        // Its own account would call Stripe, so the sandbox's stand in for it.
        async check(_, { default: config }) {
          const engine = stage.open({ ...config, accounts: stage.accounts });
          assert.equal(await shipmentsOf(stage, await stage.sell(engine)), 1);
        },
      };
    },
  ],
  "docs/console.md": [
    (stage) => ({
      given: { userOf: async (cookie) => ({ email: EMAIL, isStaff: cookie === "staff", mayRefund: false }) },
      async check(engine) {
        const open = (cookie) => engine.fetch(new Request(`${stage.url}/console/orders`, { headers: { cookie } }));
        assert.ok((await (await open("staff")).text()).includes(EMAIL));
        assert.notEqual((await open("buyer")).status, 200);
      },
    }),
  ],
  "docs/email.md": [
    (stage) => {
      const subjects = [];
      return {
        given: { mailer: { send: async ({ subject }) => subjects.push(subject) } },
        async check(engine) {
          await stage.sell(engine, { customer: { email: "reader@example.com" } });
          assert.match(subjects.join(), /Thank you from/);
          await stage.open({ email: false }).start({ workers: false });
        },
      };
    },
  ],
  "docs/library.md": [
    about(paid, { refundedMinor: 500 }),
    (stage) => ({
      given: { inStock: async (lines) => lines.length === 0 },
      async check(engine) {
        assert.equal((await stage.sell(engine)).status, "confirmed");
        const lines = [{ name: "The last one", quantity: 1, unitAmountMinor: 10_000 }];
        assert.equal((await stage.sell(engine, { lines })).status, "paid");
      },
    }),
  ],
  "docs/memberships.md": [
    async (stage) => ({
      given: { signUpKey: "sign-up-1", cardId: await stage.savedCard("ada"), redirect: assert.fail },
      check: async () => assert.equal((await stage.payments.customers.get("ada")).entitlements[0]?.active, true),
    }),
  ],
  "docs/notices.md": [
    (stage) => {
      const released = [];
      return {
        given: { warehouse: { release: async (reference) => released.push(reference) } },
        async check(engine) {
          await engine.orders.cancel((await stage.order({ reference: "R-1" })).id);
          assert.equal(await shipmentsOf(stage, await stage.sell(engine)), 1);
          assert.equal(
            await shipmentsOf(stage, await stage.sell(engine, { kind: "top_up", customer: { id: "t" } })),
            0,
          );
          assert.deepEqual(released, ["R-1"]);
        },
      };
    },
    async (stage) => {
      const secret = `whsec_${btoa("the manual's notice secret")}`;
      const posted = [];
      const network = async (request) => {
        posted.push(request);
        return { status: 200, headers: {}, body: "" };
      };
      const order = await stage.sell(stage.open({ notify: { url: `${stage.url}/shop`, secret }, network }));
      const { body: rawBody, headers } = posted.findLast(({ body }) => JSON.parse(body).type === "order.confirmed");
      // The sandbox's clock is not the real one, by which the shop judges a signature's age.
      const now = new Date();
      headers["webhook-timestamp"] = String(Math.floor(now.getTime() / 1000));
      headers["webhook-signature"] = new Webhook(secret).sign(headers["webhook-id"], now, rawBody);
      return {
        given: { secret, rawBody, headers, db: { query: stage.sql } },
        check: async () => assert.equal(await shipmentsOf(stage, order), 1),
      };
    },
  ],
  "docs/personal-data.md": [
    async (stage) => {
      // The membership on another page has the same email, and would be in the way.
      const { data } = await stage.payments.memberships.list({ customerId: "ada" });
      for (const { id } of data) await stage.payments.memberships.cancel(id, { when: "now" });
      const order = await stage.paidOrder({ customer: { id: "4711", email: EMAIL } });
      return { check: async () => assert.equal((await stage.get(order)).customer.email, null) };
    },
  ],
  "docs/refunds.md": [about(paid, { refundedMinor: 2500 })],
  "docs/reports.md": [
    async (stage) => {
      const hoursAddedUp = async () => (await stage.sql("select from paidonce.report_slots")).length;
      await stage.pass(3 * HOUR);
      const before = await hoursAddedUp();
      return {
        async check() {
          assert.equal(await hoursAddedUp(), 0);
          await stage.settle();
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
    async (stage) => {
      await stage.savedCard("cus-42");
      return {
        given: { order: await stage.order({ customer: { id: "cus-42" } }) },
        check: async () => assert.deepEqual((await stage.payments.customers.get("cus-42")).cards, []),
      };
    },
    cardCharged,
    cardCharged,
  ],
  "docs/subscriptions.md": [
    async (stage) => {
      const user = { id: randomUUID() };
      stage.stores["app-store"].buy({ customerId: user.id });
      await stage.settle();
      return {
        given: { user },
        check: async () => assert.equal((await stage.payments.customers.get(user.id)).entitlements[0]?.name, "pro"),
      };
    },
    (stage) => {
      const user = { id: randomUUID() };
      const store = stage.stores["app-store"];
      return {
        given: { user, proof: store.proof(store.buy({ customerId: user.id })) },
        check: async () => assert.equal((await stage.payments.customers.get(user.id)).entitlements[0]?.active, true),
      };
    },
  ],
};
