// The orders that a large database is copied from. Each is made through the library, against the simulators.
import type { OrderInput } from "../../src/flows/orders/create.ts";
import type { Sandbox } from "../../src/kit/testing/index.ts";
import { required } from "../../src/platform/collections.ts";
import { DAY, HOUR } from "../../src/platform/time.ts";
import type { ProviderName } from "../../src/providers/list.ts";

export const PROVIDERS: ProviderName[] = ["stripe", "paystack", "razorpay"];

/** Each copy puts its own text in place of these. The simulators' buyers all have one brand of card. */
export const MARKS = { copy: "mark-of-copy", customer: "mark-of-customer", brand: "visa" };

export interface Model {
  orderId: string;
  /** How often it is copied, beside the others. */
  weight: number;
}

interface Scene {
  sandbox: Sandbox;
  order: { id: string; amountMinor: number };
  account: ProviderName;
}

type Story = (scene: Scene) => Promise<unknown>;

async function paid({ sandbox, order, account }: Scene): Promise<{ id: string; providerReference: string }> {
  await sandbox.pay(order, {}, { account });
  await sandbox.settle();
  return required((await sandbox.get(order)).payments[0], "the model's payment");
}

const declined: Story = async ({ sandbox, order, account }) => {
  await sandbox.pay(order, { outcome: "declined" }, { account });
  await sandbox.settle();
};

const abandoned: Story = ({ sandbox, order, account }) => sandbox.attempt(order, { account });

const cancelled: Story = ({ sandbox, order }) => sandbox.payments.orders.cancel(order.id);

function refunded(share: number): Story {
  return async (scene) =>
    scene.sandbox.payments.refunds.create({
      key: scene.order.id,
      paymentId: (await paid(scene)).id,
      amountMinor: Math.round(scene.order.amountMinor * share),
    });
}

function disputed(outcome?: "won" | "lost"): Story {
  return async (scene) => {
    const simulator = scene.sandbox.simulators[scene.account];
    const reference = required(simulator.dispute((await paid(scene)).providerReference), "the model's dispute");
    await scene.sandbox.settle();
    if (outcome) simulator.settleDispute(reference, outcome);
  };
}

const announcedTwice: Story = async (scene) => {
  const { faults } = scene.sandbox.simulators[scene.account];
  const usual = faults.webhook;
  faults.webhook = () => ({ copies: 2, delayMs: 0 });
  await paid(scene);
  faults.webhook = usual;
};

function recorded(method: "bank_transfer" | "cash_on_delivery"): Story {
  return ({ sandbox, order: { id, amountMinor } }) =>
    sandbox.payments.payments.record(id, { method, amountMinor, reference: `slip ${id}` }, { actor: "bookkeeper" });
}

const onTerms: Story = ({ sandbox, order }) =>
  sandbox.payments.orders.confirm(order.id, { terms: "cash_on_delivery" }, { actor: "dispatcher" });

const STORIES: [weight: number, ProviderName, currency: string, ...Story[]][] = [
  [2500, "stripe", "USD", paid],
  [1000, "stripe", "EUR", paid],
  [500, "stripe", "GBP", paid],
  [20, "stripe", "JPY", paid],
  [500, "stripe", "USD", announcedTwice],
  [600, "stripe", "USD", declined, paid],
  [200, "stripe", "USD", refunded(1)],
  [150, "stripe", "EUR", refunded(0.25)],
  [20, "stripe", "USD", disputed("won")],
  [20, "stripe", "USD", disputed("lost")],
  [3, "stripe", "USD", disputed()],
  [400, "stripe", "USD", abandoned],
  [300, "stripe", "USD", declined, cancelled],
  [1800, "paystack", "NGN", paid],
  [100, "paystack", "NGN", refunded(0.5)],
  [1300, "razorpay", "INR", paid],
  [200, "razorpay", "INR", declined, paid],
  [250, "stripe", "EUR", recorded("bank_transfer")],
  [137, "paystack", "NGN", onTerms, recorded("cash_on_delivery")],
];

function orderInput(number: number, currency: string): Partial<OrderInput> {
  const amountMinor = 4900 + number * 700;
  const email = `${MARKS.customer}@example.com`;
  return {
    key: `${MARKS.copy}-checkout-${number}`,
    reference: `${MARKS.copy}-${number}`,
    amountMinor,
    currency,
    description: "Two bags of coffee and a hand grinder",
    customer: number % 4 === 3 ? { email } : { id: MARKS.customer, email },
    metadata: { channel: "web" },
  };
}

/** Plays every story, and then lets enough time pass for the sweeper to have done with them. */
export async function playModels(sandbox: Sandbox): Promise<Model[]> {
  const models: Model[] = [];
  for (const [weight, account, currency, ...stories] of STORIES) {
    const order = await sandbox.order(orderInput(models.length, currency));
    for (const story of stories) await story({ sandbox, order, account });
    await sandbox.settle();
    models.push({ orderId: order.id, weight });
  }
  await sandbox.pass(3 * HOUR, HOUR);
  await sandbox.pass(80 * DAY, 20 * DAY);
  return models;
}
