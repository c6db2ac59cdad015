import type { BuyerState, OrderStatus } from "../../../src/edges/client/index.ts";
import type { Order, OrderInput } from "../../../src/index.ts";
import { HOUR } from "../../../src/platform/time.ts";
import type { PayOptions } from "../../../src/providers/simulator-kit/simulator.ts";
import type { World } from "../../support/world.ts";

export async function statusOf({ payUrl }: Order) {
  return (await (await fetch(`${payUrl}/status`)).json()) as OrderStatus;
}

export async function pageOf({ payUrl }: Order, headers = {}) {
  return (await fetch(payUrl, { headers })).text();
}

/** Sends the pay form, and follows no redirect. */
export function submit({ payUrl }: Order, fields: Record<string, string> = {}) {
  return fetch(payUrl, { method: "POST", body: new URLSearchParams(fields), redirect: "manual" });
}

export async function nextStop(url: string) {
  return (await fetch(url, { redirect: "manual" })).headers.get("location");
}

/** The words of a page, as a buyer reads them. */
export function wordsOf(page: string) {
  return page
    .replace(/<(style|script)>.*?<\/\1>|<[^>]*>/gs, "")
    .replaceAll("&#39;", "'")
    .replace(/\s+/g, " ");
}

interface Situation {
  name: string;
  state: BuyerState;
  says: string;
  /** Whether the page has a way to pay, or to get back to a checkout. */
  invites: boolean;
  arrange(world: World, input: Partial<OrderInput>): Promise<Order>;
}

function acted(pay: PayOptions, then?: (world: World, order: Order) => Promise<unknown>): Situation["arrange"] {
  return async (world, input) => {
    const { order } = await world.checkout(input, pay);
    const seen = await world.payments.orders.refresh(order.id);
    await then?.(world, seen);
    await world.settle();
    return order;
  };
}

function untouched(then?: (world: World, order: Order) => Promise<unknown>): Situation["arrange"] {
  return async (world, input) => {
    const order = await world.order(input);
    await then?.(world, order);
    await world.settle();
    return order;
  };
}

function refund(world: World, { id, payments: [payment] }: Order, amountMinor = payment.amountMinor) {
  return world.payments.refunds.create({ key: id, paymentId: payment.id, amountMinor });
}

async function payAfterCancel(world: World, order: Order) {
  const attempt = await world.attempt(order);
  await world.payments.orders.cancel(order.id);
  world.simulator.pay(attempt.id);
  await world.settle();
}

const row = (name: string, state: BuyerState, invites: boolean, says: string, arrange: Situation["arrange"]) => ({
  name,
  state,
  invites,
  says,
  arrange,
});

/** For a world with Paystack first, whose checkouts can't be closed, and Stripe. */
export const SITUATIONS: Situation[] = [
  row("new", "pay", true, "Pay for your order", untouched()),
  row(
    "checkout open",
    "confirming",
    true,
    "We are waiting to hear from Paystack",
    untouched((world, order) => world.attempt(order)),
  ),
  row("slow money", "processing", false, "Please don't pay again", acted({ outcome: "slow" })),
  row("declined", "failed", true, "If you haven't paid, you can pay here", acted({ outcome: "declined" })),
  row("paid", "paid", false, "Payment received", acted({})),
  row("free", "confirmed", false, "nothing to pay", (world, input) => world.order({ ...input, amountMinor: 0 })),
  row(
    "card held",
    "reserved",
    false,
    "set aside for this order",
    untouched(async (world, order) => {
      const attempt = await world.attempt(order, { account: "stripe", reserve: true });
      world.simulators.stripe.pay(attempt.id);
    }),
  ),
  row(
    "on terms and paid in part",
    "owing",
    true,
    "60.00 left to pay",
    untouched(async ({ payments }, { id }) => {
      await payments.orders.confirm(id, { terms: "net 30" });
      await payments.payments.record(id, { method: "bank_transfer", amountMinor: 4000, reference: id });
    }),
  ),
  row("short", "under_review", false, "less than the total", acted({ amountMinor: 9000 })),
  row("wrong currency", "under_review", false, "another currency", acted({ currency: "USD" })),
  row(
    "short, then accepted",
    "confirmed",
    false,
    "nothing to pay",
    acted({ amountMinor: 9000 }, async (world, { id }) => {
      const [open] = (await world.openCases()).filter(({ orderId }) => orderId === id);
      await world.payments.cases.resolve(open.id, { remedy: "accept" });
    }),
  ),
  row("wrong currency, then refunded", "pay", true, "Refunded$100.00", acted({ currency: "USD" }, refund)),
  row("short, then refunded", "pay", true, "Refunded", acted({ amountMinor: 9000 }, refund)),
  row(
    "paid twice",
    "overpaid",
    false,
    "will be refunded to you",
    untouched(async (world, order) => {
      const first = await world.attempt(order);
      world.simulators.stripe.pay((await world.attempt(order, { account: "stripe" })).id);
      world.simulator.pay(first.id);
    }),
  ),
  row(
    "cancelled",
    "cancelled",
    false,
    "was cancelled",
    untouched(({ payments }, { id }) => payments.orders.cancel(id, { reason: "a private note" })),
  ),
  row("paid after cancelling", "paid_after_cancel", false, "arrived for a cancelled order", untouched(payAfterCancel)),
  row(
    "paid after cancelling, refund pending",
    "refunding",
    false,
    "refund is on its way",
    untouched(async (world, order) => {
      await payAfterCancel(world, order);
      world.simulator.faults.slowRefunds = true;
      await refund(world, await world.get(order));
      world.simulator.faults.slowRefunds = false;
    }),
  ),
  row("refunded", "refunded", false, "was refunded", acted({}, refund)),
  row(
    "refunded in part",
    "paid",
    false,
    "25.00",
    acted({}, (world, order) => refund(world, order, 2500)),
  ),
  row("card saved", "card_saved", false, "Your card is saved", async (world, { returnUrl }) => {
    const setup = { key: "card", account: "stripe", currency: "USD", returnUrl: returnUrl ?? undefined };
    world.simulators.stripe.pay((await world.payments.customers.saveCard("member", setup)).id);
    await world.settle();
    return (await world.payments.orders.list({ customerId: "member" })).data[0];
  }),
  row("past its deadline", "expired", false, "has expired", async (world, input) => {
    const order = await world.order({ ...input, expiresAt: new Date(world.clock.now() + HOUR) });
    world.clock.advance(HOUR);
    return order;
  }),
];
