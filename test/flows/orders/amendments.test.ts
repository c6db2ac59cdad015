import { describe, expect, test } from "vitest";
import type { Order } from "../../../src/index.ts";
import { DAY, HOUR, MINUTE } from "../../../src/platform/time.ts";
import { nextStop, pageOf, statusOf, submit, wordsOf } from "../../edges/pages/support.ts";
import {
  choose,
  goDarkAfter,
  inMs,
  ledgerOf,
  mend,
  openKinds,
  refund,
  savedCard,
  theCase,
} from "../../support/money.ts";
import { createWorld, type World, type WorldOptions } from "../../support/world.ts";
import { createMailWorld } from "../mail/support.ts";

const mugs = (quantity: number) => [{ name: "Mug", sku: "mug", quantity, unitAmountMinor: 2000 }];
const BY_HAND = { confirm: "manual" } as const;

const newWorld = (more: Partial<WorldOptions> = {}) =>
  createWorld({ providers: ["stripe"], reconcileDaily: false, ...more });

async function amend(world: World, { id }: Order, amountMinor: number, more = {}) {
  await world.payments.orders.amend(id, { key: `to ${amountMinor}`, amountMinor, ...more });
  await world.settle();
  return world.get({ id });
}

/** Pays what the order asks for, and gives that sum. */
async function payRest(world: World, order: Order) {
  const { attempt } = await world.pay(order);
  await world.settle();
  return attempt.amountMinor;
}

const shipments = (world: World, order: Order) => world.heardOf(order).filter((type) => type === "order.confirmed");
const surplusOf = async (world: World, order: Order) =>
  (await theCase(world, "surplus_payment", order)).evidence.surplusMinor;

test("the old link shows the new sum, its checkout is closed, and the new lines ship", async () => {
  const world = await newWorld();
  const order = await world.order({ lines: mugs(5), description: "Five mugs" });
  const old = await world.attempt(order);
  const amended = await amend(world, order, 12_000, { lines: mugs(6), description: null });
  expect(amended).toMatchObject({
    payUrl: order.payUrl,
    description: null,
    dueMinor: 12_000,
    amendments: [{ fromMinor: 10_000, amountMinor: 12_000 }],
  });
  expect(world.simulator.pay(old.id)).toBeNull();
  expect(wordsOf(await pageOf(order))).toMatch(/Mug × 6.*Total\$120\.00.*changed\$100\.00.*Pay \$120\.00/);
  expect(await nextStop(old.url)).toBe(order.payUrl);
  expect(await payRest(world, order)).toBe(12_000);
  expect(world.heardOf(order)).toEqual(["order.amended", "order.paid", "order.confirmed"]);
  expect(world.heard.at(-1)?.order?.lines).toEqual(mugs(6));
  expect((await world.payments.orders.timeline(order.id)).map(({ text }) => text)).toContain(
    "The order was amended from 100.00 USD to 120.00 USD. It was for: Five mugs; 5 × Mug",
  );
});

describe("a checkout that can't be closed is paid after the amendment", () => {
  async function oldTabPaid(amountMinor: number) {
    const { world, take, inbox } = await createMailWorld({ providers: ["paystack"] });
    const order = await world.order();
    const old = await world.attempt(order);
    await amend(world, order, amountMinor);
    world.simulator.pay(old.id);
    await world.settle();
    return { world, order, take, inbox };
  }

  test("and the buyer is asked only for the rest, with no case", async () => {
    const { world, order, take, inbox } = await oldTabPaid(16_000);
    expect(await statusOf(order)).toMatchObject({ state: "pay", canPay: true, outstandingMinor: 6000 });
    expect(inbox[0].text).toContain("60.00 NGN is still to pay");
    expect([shipments(world, order), await openKinds(world)]).toEqual([[], []]);
    expect(await payRest(world, order)).toBe(6000);
    expect(await world.get(order)).toMatchObject({ status: "confirmed", paidMinor: 16_000 });
    expect(take()).toEqual(["Your order with Acme has changed", "Your receipt from Acme"]);
    expect([shipments(world, order).length, await openKinds(world)]).toEqual([1, []]);
  });

  test("and the excess is a surplus", async () => {
    const { world, order } = await oldTabPaid(7000);
    expect(await surplusOf(world, order)).toBe(3000);
    await choose(world, await theCase(world, "surplus_payment"), "refund");
    expect(await world.get(order)).toMatchObject({ status: "confirmed", refundedMinor: 3000, covered: true });
    expect([shipments(world, order).length, await openKinds(world)]).toEqual([1, []]);
  });

  test("as well as the new one, and goes back by itself", async () => {
    const world = await newWorld({ providers: ["paystack"] });
    const order = await world.order();
    const old = await world.attempt(order);
    await amend(world, order, 12_000);
    await payRest(world, order);
    world.simulator.pay(old.id);
    await world.settle();
    await world.pass(DAY);
    await world.pass(HOUR);
    const { paidMinor, refunds } = await world.get(order);
    expect([paidMinor, refunds.map(({ amountMinor }) => amountMinor)]).toEqual([22_000, [10_000]]);
    expect(shipments(world, order)).toHaveLength(1);
  });

  test("for less than it asked, which is still a case", async () => {
    const world = await newWorld({ providers: ["paystack"] });
    const order = await world.order();
    const old = await world.attempt(order);
    await amend(world, order, 12_000);
    world.simulator.pay(old.id, { amountMinor: 9000 });
    await world.settle();
    expect(await openKinds(world)).toEqual(["short_payment"]);
  });
});

test("an amendment that races a payment either counts it or is refused, and nothing ships short", async () => {
  const world = await newWorld();
  const orders = [];
  for (let count = 0; count < 12; count++) orders.push((await world.checkout()).order);
  const amending = orders.map(async ({ id }, place) => {
    for (let turns = 0; turns < place; turns++) await world.sql("select pg_sleep(0.01)");
    return world.payments.orders.amend(id, { key: "k", amountMinor: 11_000 }).catch(({ code }) => code);
  });
  const [answers] = await Promise.all([Promise.all(amending), world.settle()]);
  await world.settle();
  for (const [place, order] of orders.entries()) {
    const { amountMinor, paidMinor, outstandingMinor } = await world.get(order);
    expect([amountMinor, paidMinor, outstandingMinor, shipments(world, order).length]).toEqual(
      answers[place] === "transition_refused" ? [10_000, 10_000, 0, 1] : [11_000, 10_000, 1000, 0],
    );
  }
  expect(await openKinds(world)).toEqual([]);
});

test("a slow payment that was begun before the amendment counts when it clears", async () => {
  const world = await newWorld();
  const { order, attempt } = await world.checkout({}, { outcome: "slow" });
  await world.settle();
  await amend(world, order, 13_000);
  expect(await statusOf(order)).toMatchObject({ state: "processing", canPay: false });
  world.simulator.clear(attempt.id, "succeeded");
  await world.settle();
  expect(await payRest(world, order)).toBe(3000);
});

describe("an order that is paid and has not shipped", () => {
  test("goes back to pending for more, past its old deadline, and is paid a second time", async () => {
    const { world, take } = await createMailWorld(BY_HAND);
    const order = await world.paidOrder({ expiresAt: inMs(world, HOUR) });
    await world.pass(DAY);
    expect(await amend(world, order, 14_000)).toMatchObject({ status: "pending", paidAt: null, expiresAt: null });
    await expect(world.payments.orders.confirm(order.id)).rejects.toMatchObject({ code: "order_not_covered" });
    expect(await openKinds(world)).toEqual([]);
    expect(await payRest(world, order)).toBe(4000);
    await world.payments.orders.confirm(order.id);
    await world.settle();
    expect(world.heardOf(order)).toEqual(["order.paid", "order.amended", "order.paid", "order.confirmed"]);
    expect(take()).toEqual(["Your receipt from Acme", "Your order with Acme has changed", "Your receipt from Acme"]);
  });

  test("has its surplus worked out afresh each time, whatever was refunded, credited or dismissed before", async () => {
    const { world, inbox } = await createMailWorld(BY_HAND);
    const order = await world.paidOrder({ customer: { id: "ada", email: "ada@example.com" }, lines: mugs(5) });
    await world.payments.orders.refund(order.id, { key: "one", lines: [{ sku: "mug", quantity: 1 }] });
    await amend(world, order, 8000, { lines: mugs(4) });
    expect(await openKinds(world)).toEqual([]);
    await amend(world, order, 7000);
    expect([await surplusOf(world, order), inbox.at(-1)?.text]).toEqual([
      1000,
      expect.stringContaining("10.00 USD more"),
    ]);
    await choose(world, await theCase(world, "surplus_payment"), "credit");
    await amend(world, order, 6500);
    expect(await surplusOf(world, order)).toBe(500);
    await choose(world, await theCase(world, "surplus_payment"), "dismiss");
    await amend(world, order, 4000, { lines: mugs(2) });
    expect(await surplusOf(world, order)).toBe(3000);
    await refund(world, order, 1000, "part");
    expect(await surplusOf(world, order)).toBe(2000);
    expect(await amend(world, order, 6000, { lines: mugs(3) })).toMatchObject({ status: "paid", covered: true });
    expect(await openKinds(world)).toEqual([]);
    const [all] = await world.payments.orders.refund(order.id, { key: "all", lines: [{ sku: "mug", quantity: 3 }] });
    expect(all.amountMinor).toBe(6000);
  });

  test("keeps a second payment that the new sum needs, and tells the buyer that it is not coming back", async () => {
    const { world, take } = await createMailWorld({ ...BY_HAND, providers: ["paystack", "stripe"] });
    const order = await world.order();
    const first = await world.attempt(order);
    world.simulators.stripe.pay((await world.attempt(order, { account: "stripe" })).id);
    world.simulator.pay(first.id);
    await world.settle();
    expect(take()).toContain("You paid Acme twice");
    await amend(world, order, 20_000);
    await world.pass(2 * DAY, DAY);
    expect(await world.get(order)).toMatchObject({ status: "paid", refunds: [] });
    expect([take(), await openKinds(world)]).toEqual([["About your payment to Acme"], []]);
  });

  test("keeps a discount and a write-off only as far as it lacks them", async () => {
    const world = await newWorld({ ...BY_HAND, providers: ["razorpay"] });
    const { order } = await world.checkout({}, { discountMinor: 1000 });
    await world.settle();
    expect(await amend(world, order, 12_000)).toMatchObject({ dueMinor: 11_000, outstandingMinor: 2000 });
    expect(await amend(world, order, 9500)).toMatchObject({ dueMinor: 9000, covered: true });
    expect(await openKinds(world)).toEqual([]);
    await amend(world, order, 500);
    await world.pass(2 * DAY, DAY);
    expect(await surplusOf(world, order)).toBe(8500);

    const short = await world.order();
    await world.payments.payments.record(short.id, { method: "bank_transfer", amountMinor: 9500, reference: "T" });
    await world.payments.orders.writeOff(short.id, { amountMinor: 500, reason: "Bank charges" });
    expect(await amend(world, short, 9700)).toMatchObject({ status: "paid", dueMinor: 9500 });
    expect(await ledgerOf(world, short, "write_off")).toEqual(["write_offs sales 500", "sales write_offs 300"]);
  });
});

test("a short payment that went back does not make a lower sum count as refunded", async () => {
  const world = await newWorld();
  const { order } = await world.checkout({}, { amountMinor: 6000 });
  await world.settle();
  await choose(world, await theCase(world, "short_payment"), "refund");
  expect(await amend(world, order, 5000)).toMatchObject({ status: "pending", outstandingMinor: 5000 });
});

describe("the shop's check", () => {
  test("is asked again about an order that it refused", async () => {
    const world = await newWorld({ confirm: ({ lines }) => lines[0].quantity <= 3 || { refuse: "Only three left" } });
    const order = await world.paidOrder({ lines: mugs(5) });
    expect(await openKinds(world)).toEqual(["confirmation_refused"]);
    expect(await amend(world, order, 6000, { lines: mugs(3) })).toMatchObject({ status: "confirmed" });
    expect([await openKinds(world), await surplusOf(world, order)]).toEqual([["surplus_payment"], 4000]);
  });

  test("does not ship lines that it never saw", async () => {
    const seen = [];
    const world = await newWorld({
      async confirm({ id, lines: [{ name }] }) {
        seen.push(name);
        if (name !== "Mug") return { refuse: "Sold out" };
        const lines = [{ name: "Teapot", unitAmountMinor: 10_000 }];
        await world.payments.orders.amend(id, { key: "swap", amountMinor: 10_000, lines });
        return true;
      },
    });
    const order = await world.paidOrder({ lines: mugs(5) });
    expect([seen, order.status, await openKinds(world)]).toEqual([["Mug", "Teapot"], "paid", ["confirmation_refused"]]);
  });
});

describe("a reservation", () => {
  async function reserved(world: World) {
    const order = await world.order();
    await world.pay(order, {}, { reserve: true });
    await world.settle();
    return order;
  }

  test("is billed for a lower sum, and must be captured or released before a higher one", async () => {
    const world = await newWorld(BY_HAND);
    const order = await reserved(world);
    await expect(amend(world, order, 10_001)).rejects.toMatchObject({ code: "amount_not_accepted" });
    await amend(world, order, 8000);
    expect(await world.payments.orders.capture(order.id, { key: "all" })).toMatchObject({ amountMinor: 8000 });
    await world.pass(HOUR);
    expect(await world.get(order)).toMatchObject({ status: "paid", dueMinor: 8000, reservedMinor: 0 });
    // The part that was released is no discount on the new sum.
    expect(await amend(world, order, 9000)).toMatchObject({ dueMinor: 9000, outstandingMinor: 1000 });
    expect(await openKinds(world)).toEqual([]);
  });

  test("that an older checkout makes ships nothing if it is too small, and counts once it is captured", async () => {
    const world = await newWorld({ providers: ["klarna"] });
    const { order } = await world.checkout();
    await amend(world, order, 12_000);
    await world.pass(2 * MINUTE, MINUTE);
    expect([shipments(world, order), await openKinds(world)]).toEqual([[], ["reservation_mismatch"]]);
    await world.payments.orders.capture(order.id, { key: "all" });
    await world.pass(2 * MINUTE, MINUTE);
    expect(await statusOf(order)).toMatchObject({ state: "pay", outstandingMinor: 2000 });
    expect(await openKinds(world)).toEqual([]);
    expect(await payRest(world, order)).toBe(2000);
    await world.pass(2 * MINUTE, MINUTE);
    expect(shipments(world, order)).toHaveLength(1);
  });
});

test("a saved card is charged only the rest, and nothing is amended while a charge has no answer", async () => {
  const world = await newWorld(BY_HAND);
  const { customer, cardId } = await savedCard(world);
  const order = await world.order({ customer });
  goDarkAfter(world.simulator, "lost_reply");
  await world.payments.attempts.create(order.id, { cardId });
  await expect(amend(world, order, 11_000)).rejects.toMatchObject({ code: "payment_processing" });
  mend(world.simulator);
  await world.pass(10 * MINUTE, MINUTE);
  await amend(world, order, 11_000);
  expect(await world.payments.attempts.create(order.id, { cardId })).toMatchObject({ amountMinor: 1000 });
  expect(await world.get(order)).toMatchObject({ status: "paid", paidMinor: 11_000 });
});

test("a buyer who chose a transfer is mailed the new sum, and a balance pays no more than is left", async () => {
  const banks = { main: { currency: "USD", details: { IBAN: "GB33BUKB20201555555555" } } };
  const { world, inbox } = await createMailWorld({ banks });
  const customer = { id: "ada", email: "ada@example.com" };
  await world.paidOrder({ kind: "top_up", customer, amountMinor: 9000 });
  const order = await world.order({ customer });
  await submit(order, { account: ":transfer" });
  await world.settle();
  await amend(world, order, 6000);
  expect(inbox.at(-1)?.text).toContain("Please send 60.00 USD");
  const spend = (amountMinor: number) =>
    world.payments.payments.record(order.id, { method: "balance", amountMinor, reference: `${amountMinor}` });
  await expect(spend(9000)).rejects.toMatchObject({ code: "amount_not_accepted" });
  await spend(4000);
  expect(await amend(world, order, 3000)).toMatchObject({ status: "confirmed" });
  await choose(world, await theCase(world, "surplus_payment"), "refund");
  expect((await world.payments.customers.get("ada")).balances).toMatchObject([{ amountMinor: 6000 }]);
});

test("a pay form from before the amendment starts no checkout", async () => {
  const world = await newWorld();
  const order = await world.order();
  const [, amendments] = /name="amendments" value="(\d+)"/.exec(await pageOf(order)) ?? [];
  await amend(world, order, 12_000);
  const answer = await submit(order, { amendments });
  expect([answer.status, (await world.get(order)).attempts]).toEqual([409, []]);
  expect(wordsOf(await answer.text())).toMatch(/has changed since.*Pay \$120\.00/);
  expect((await submit(order, { amendments: "1" })).status).toBe(303);
});

test("retries change nothing, a reused key and a stale view are refused, and the first key still finds the order", async () => {
  const world = await newWorld();
  const input = { key: "basket", lines: mugs(5) };
  const order = await world.order(input);
  const { amend: ask } = world.payments.orders;
  const first = { key: "v2", amountMinor: 12_000, lines: mugs(6) };
  await Promise.all([1, 2, 3].map(() => ask(order.id, first, { actor: "Ada", ifRevision: order.revision })));
  await expect(ask(order.id, { key: "v3", amountMinor: 1 }, { ifRevision: order.revision })).rejects.toMatchObject({
    code: "order_changed",
    message: expect.stringContaining("Ada: The order was amended from 100.00 USD to 120.00 USD."),
  });
  for (const other of [{ amountMinor: 1 }, { lines: mugs(7) }])
    await expect(ask(order.id, { ...first, ...other })).rejects.toMatchObject({ code: "key_reused" });
  await amend(world, order, 9000);
  await payRest(world, order);
  expect(await ask(order.id, first)).toMatchObject({ amountMinor: 9000, amendments: [{}, {}] });
  expect(await world.order(input)).toMatchObject({ id: order.id, amountMinor: 9000 });
  await expect(world.order({ ...input, amountMinor: 5 })).rejects.toMatchObject({ code: "key_reused" });
});

test("what can't be amended says why, and the database refuses it too", async () => {
  const world = await newWorld(BY_HAND);
  const refusal = (order: Order, amountMinor = 5000, more = {}) =>
    amend(world, order, amountMinor, more).then(
      () => "amended",
      ({ code }) => code,
    );
  const [shipped, disputed, bounced, paid] = [
    await world.paidOrder(),
    await world.paidOrder(),
    await world.paidOrder(),
    await world.paidOrder(),
  ];
  await world.payments.orders.confirm(shipped.id);
  world.simulator.dispute(disputed.payments[0].providerReference);
  world.simulator.settleRefund(String((await refund(world, bounced, 1000)).providerReference), "failed");
  await world.settle();
  const cancelled = await world.payments.orders.cancel((await world.order()).id);
  for (const order of [shipped, cancelled, bounced]) expect(await refusal(order)).toBe("transition_refused");
  expect(await refusal(disputed)).toBe("payment_disputed");
  expect(await refusal(await world.order({ kind: "top_up", customer: { id: "ada" } }))).toBe("not_supported");
  for (const amountMinor of [0, -1, 1.5]) expect(await refusal(paid, amountMinor)).toBe("invalid_request");

  const late = await world.order({ expiresAt: inMs(world, HOUR) });
  world.clock.advance(HOUR);
  await expect(world.payments.orders.amend(late.id, { key: "k", amountMinor: 1 })).rejects.toThrow(/expiresAt/);
  expect(await amend(world, late, 5000, { expiresAt: inMs(world, HOUR) })).toMatchObject({ status: "pending" });
  await world.pass(2 * HOUR);
  expect((await world.get(late)).status).toBe("cancelled");

  const raise = "update paidonce.orders set amount_minor = 20000, amendments = '[{}]' where id = $1";
  await expect(world.sql(raise, [shipped.id])).rejects.toThrow("never changes");
  await expect(world.sql("update paidonce.orders set status = 'pending' where id = $1", [paid.id])).rejects.toThrow(
    "only moves forward",
  );
});

test("the audit finds a sum that no amendment led to", async () => {
  const world = await newWorld({ audit: false });
  await amend(world, await world.order(), 12_000);
  await world.sql("update paidonce.orders set amendments = replace(amendments::text, '12000', '11000')::json");
  expect(JSON.stringify((await world.payments.audit()).violations)).toContain("amendments_lead_to_the_sum");
});

test("erasure leaves no word of what the order was for, before or after", async () => {
  const world = await newWorld();
  const named = (name: string) => ({ description: `For ${name}`, lines: [{ name, unitAmountMinor: 1 }] });
  const order = await world.order({ customer: { id: "ada" }, ...named("Lovelace: first") });
  await amend(world, order, 9000, named("Lovelace II"));
  await amend(world, order, 8000, named("Lovelace III"));
  await payRest(world, order);
  await world.payments.customers.erase({ customerId: "ada" });
  for (const table of ["orders", "history", "notices", "attempts"])
    expect(await world.sql(`select from paidonce.${table} t where t::text like '%Lovelace%'`), table).toEqual([]);
  expect((await world.get(order)).amendments).toHaveLength(2);
});

test("an item that was taken off a paid order goes back once, however its refund is asked for", async () => {
  const world = await newWorld(BY_HAND);
  const order = await world.paidOrder({ lines: mugs(5) });
  await amend(world, order, 8000, { lines: mugs(4) });
  const ask = (key: string, more: object) => world.payments.orders.refund(order.id, { key, ...more });
  const lines = [{ sku: "mug", quantity: 1 }];
  await expect(ask("a", { lines })).rejects.toThrow("20.00 USD too much is paid");
  await expect(ask("a", { lines, replaces: "surplus" })).rejects.toThrow("must be left out");
  await expect(ask("a", { amountMinor: 2001, replaces: "surplus" })).rejects.toThrow("left to return is 20.00 USD");
  await ask("a", { amountMinor: 500, replaces: "surplus" });
  await world.settle();
  expect((await theCase(world, "surplus_payment", order)).summary).toBe(
    "The buyer paid 15.00 USD more than the order needed.",
  );
  for (const _ of [1, 2]) expect(await ask("b", { replaces: "surplus" })).toMatchObject([{ amountMinor: 1500 }]);
  await world.settle();
  expect([await openKinds(world), (await world.get(order)).refundedMinor]).toEqual([[], 2000]);
  expect(await ask("c", { lines })).toMatchObject([{ amountMinor: 2000 }]);
});
