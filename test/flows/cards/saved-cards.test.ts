import { describe, expect, test } from "vitest";
import { DAY, HOUR, MINUTE } from "../../../src/platform/time.ts";
import { ADA, caseKinds, saveCard, taken, worldWithCard } from "../../support/ways-to-pay.ts";
import { createWorld } from "../../support/world.ts";

describe.each(["stripe", "paystack", "payfast", "myfatoorah", "stitch", "razorpay"] as const)("%s", (provider) => {
  test("saves a card with consent, charges it with no webhook, says why it declines, and removes it", async () => {
    const { world, card, order, charge, charged } = await worldWithCard(provider);
    const { payments, simulator } = world;
    // Razorpay notifies the cardholder first, so its answer never holds the outcome.
    const outcomeIsKnown = () => (provider === "razorpay" ? world.pass(2 * DAY, DAY) : undefined);
    expect(card).toMatchObject({ account: provider, consent: { text: "Keep my card for later orders." } });
    expect(world.heard.filter(({ type }) => type === "card.saved")).toHaveLength(1);
    const [{ token }] = await world.sql("select token from paidonce.cards");
    expect(JSON.stringify([await payments.customers.get(ADA.id), world.heard, world.logged])).not.toContain(token);

    await charge();
    await outcomeIsKnown();
    expect(await world.get(order)).toMatchObject({ status: "confirmed", paidMinor: 7000 });
    expect(await charge()).toMatchObject({ status: "succeeded", cardId: card.id });
    expect(charged()).toEqual([7000]);

    for (const outcome of ["declined", "declined_for_good", "needs_buyer"] as const) {
      simulator.cardOutcome = outcome;
      const unpaid = await world.order({ customer: ADA });
      await payments.attempts.create(unpaid.id, { cardId: card.id });
      await outcomeIsKnown();
      expect(await world.get(unpaid), outcome).toMatchObject({
        status: "pending",
        attempts: [{ status: "failed", declines: [{ message: expect.stringMatching(/\w/) }] }],
      });
      await world.settle();
      expect(world.heardOf(unpaid), outcome).toEqual(["charge.declined"]);
    }

    await payments.customers.removeCard(ADA.id, card.id);
    await payments.customers.removeCard(ADA.id, card.id);
    expect((await payments.customers.get(ADA.id)).cards).toEqual([]);
    const later = await world.order({ customer: ADA });
    await expect(payments.attempts.create(later.id, { cardId: card.id })).rejects.toMatchObject({ code: "not_found" });
    await world.pass(HOUR);
    expect(await world.sql("select token from paidonce.cards")).toEqual([{ token: "" }]);
    expect(charged()).toEqual([7000]);
    expect(await caseKinds(world)).toEqual([]);
  });
});

test.each(["stripe", "payfast", "stitch"] as const)("%s saves a card without a payment", async (provider) => {
  const world = await createWorld({ providers: [provider] });
  const { payments, simulator } = world;
  const input = { key: "setup", account: provider, currency: simulator.currency, email: ADA.email };
  const attempt = await payments.customers.saveCard(ADA.id, input);
  expect((await payments.customers.saveCard(ADA.id, input)).id).toBe(attempt.id);
  const [{ action }] = await world.sql("select action from paidonce.attempts");
  await simulator.visit(action);
  simulator.pay(attempt.id);
  await world.pass(MINUTE);
  expect(world.heard.map(({ type }) => type)).toEqual(["card.saved"]);
  expect(taken(world)).toEqual([]);

  const [card] = (await payments.customers.get(ADA.id)).cards;
  const order = await world.order({ customer: ADA });
  expect(await payments.attempts.create(order.id, { cardId: card.id })).toMatchObject({ status: "succeeded" });
  expect(await caseKinds(world)).toEqual([]);
});

test("a request to save a card that can't be met is refused, and leaves nothing behind", async () => {
  const world = await createWorld({ providers: ["paystack", "ikhokha"] });
  const { payments } = world;
  await expect(
    payments.customers.saveCard(ADA.id, { key: "setup", account: "paystack", currency: "ZAR", email: ADA.email }),
  ).rejects.toMatchObject({ code: "not_supported" });
  expect((await payments.orders.list()).data).toEqual([]);
  await expect(world.attempt(await world.order(), { saveCard: true })).rejects.toThrow(/customer\.id/);
  const order = await world.order({ customer: ADA, currency: "ZAR" });
  await expect(world.attempt(order, { account: "ikhokha", saveCard: true })).rejects.toThrow(/can't save cards/);
});

test("a card is not kept without consent, although the provider offers its token", async () => {
  const world = await createWorld({ providers: ["paystack"] });
  await world.paidOrder({ customer: ADA });
  expect((await world.payments.customers.get(ADA.id)).cards).toEqual([]);
});

test("a card pays only its owner's orders, at once and through its own account", async () => {
  const { world, card, charge, charged } = await worldWithCard("stripe");
  for (const customer of [{ id: "bob", email: ADA.email }, { email: ADA.email }]) {
    const charging = world.payments.attempts.create((await world.order({ customer })).id, { cardId: card.id });
    await expect(charging).rejects.toMatchObject({ code: "forbidden" });
  }
  await expect(world.payments.customers.removeCard("bob", card.id)).rejects.toMatchObject({ code: "not_found" });
  await expect(charge({ reserve: true })).rejects.toMatchObject({ code: "not_supported" });
  await expect(charge({ account: "other" })).rejects.toMatchObject({ code: "not_supported" });
  expect(charged()).toEqual([]);
});

test("requests that race to save a card make one customer at the provider, and the card can be charged", async () => {
  const world = await createWorld({ providers: ["stripe"] });
  const { payments, simulator } = world;
  const attempts = await Promise.all(
    [payments, world.open(), payments].map(async (shop) =>
      shop.attempts.create((await world.order({ customer: ADA })).id, { saveCard: true }),
    ),
  );
  expect(simulator.calls.filter(({ path }) => path.endsWith("/customers"))).toHaveLength(1);
  for (const { id } of attempts) simulator.pay(id);
  await world.settle();
  const { cards } = await payments.customers.get(ADA.id);
  const order = await world.order({ customer: ADA });
  expect(await payments.attempts.create(order.id, { cardId: cards[0].id })).toMatchObject({ status: "succeeded" });
});

test("a failure to make the provider's customer does not hold up the next try", async () => {
  const world = await createWorld({ providers: ["stripe"] });
  world.simulator.faults.api = ({ path }) => (path.endsWith("/customers") ? "error_after" : undefined);
  await expect(saveCard(world)).rejects.toMatchObject({ code: "provider_unavailable" });
  expect(await world.sql("select 1 from paidonce.provider_customers where claimed_until > now()")).toEqual([]);
  world.simulator.faults.api = () => undefined;
  expect((await saveCard(world)).card).toBeDefined();
});

test("a removal reaches the provider after an outage", async () => {
  const { world, card } = await worldWithCard("stripe");
  world.simulator.faults.api = () => "unreachable";
  await world.payments.customers.removeCard(ADA.id, card.id);
  await world.settle();
  expect(await world.sql("select 1 from paidonce.cards where token = ''")).toEqual([]);
  world.simulator.faults.api = () => undefined;
  await world.pass(HOUR);
  expect(await world.sql("select token from paidonce.cards")).toEqual([{ token: "" }]);
});
