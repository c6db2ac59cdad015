import { describe, expect, test } from "vitest";
import { PROVIDERS } from "../../../src/providers/list.ts";
import { adapterFor, createWorld } from "../../support/world.ts";

describe.each(["stripe", "paystack"] as const)("a %s account", (provider) => {
  const providers = [provider];

  test.each([
    ["is renamed", "cards", false],
    ["changes its key", provider, true],
    ["does both at once", "cards", true],
  ])("keeps its history when it %s", async (_name, name, newKey) => {
    const world = await createWorld({ providers });
    const order = await world.paidOrder();
    const adapter = await adapterFor(world.simulator);
    const changed = world.open({ accounts: { [name]: newKey ? { ...adapter, secrets: ["another key"] } : adapter } });
    const refund = await changed.refunds.create({ key: "after", paymentId: order.payments[0].id, amountMinor: 5000 });
    expect(refund.providerReference).not.toBeNull();
    expect((await changed.orders.get(order.id)).payments).toMatchObject([{ account: name }]);
    expect(await world.sql("select name from paidonce.accounts")).toEqual([{ name }]);
  });

  test("is refused when it is listed twice", async () => {
    const world = await createWorld({ providers });
    const twice = world.open({ accounts: { one: world.accounts[provider], two: await adapterFor(world.simulator) } });
    await expect(twice.start()).rejects.toThrow('"one" and "two" are the same merchant account');
  });

  test("keeps its secrets out of errors and logs, even when the provider repeats them", async () => {
    const world = await createWorld({ providers });
    const [secret] = world.accounts[provider].secrets;
    const body = JSON.stringify({
      status: false,
      message: `Bad key ${secret}`,
      error: { message: `Bad key ${secret}` },
    });
    const payments = world.open({ network: async () => ({ status: 401, headers: {}, body }) });
    const order = await world.order();
    const error = await payments.attempts.create(order.id).catch((thrown) => thrown);
    expect(error.code).toBe("provider_unavailable");
    expect(
      JSON.stringify([error.message, world.logged, await world.openCases(), await payments.orders.timeline(order.id)]),
    ).not.toContain(secret);
  });
});

test("another merchant under an old name is a new account, where the provider says who it is", async () => {
  const world = await createWorld({ providers: ["stripe"] });
  const simulator = (await PROVIDERS.stripe.simulator())();
  const stranger = { ...(await adapterFor(simulator)), secrets: ["another key"], identify: async () => "acct_other" };
  await world.open({ accounts: { stripe: stranger } }).start({ workers: false });
  expect(await world.sql("select id from paidonce.accounts")).toHaveLength(2);
});

test("two keys of one merchant are refused as one account listed twice", async () => {
  const world = await createWorld({ providers: ["stripe"] });
  const { stripe } = world.accounts;
  const twice = world.open({ accounts: { one: stripe, two: { ...stripe, secrets: ["another key"] } } });
  await expect(twice.start()).rejects.toThrow("the same merchant account");
});

/** Lays facts over whatever the real adapter sees. */
async function worldSeeing(extra: () => object) {
  const world = await createWorld({ providers: ["stripe"] });
  const { stripe } = world.accounts;
  const lookUp = async (query, io) => ({ ...(await stripe.lookUp(query, io)), ...extra() });
  const order = await world.order();
  await world.attempt(order);
  return { world, order, payments: world.open({ accounts: { stripe: { ...stripe, lookUp } } }) };
}

test("details are merged, and a look-up that lacks one erases nothing", async () => {
  const answers = [{ bank: "first", step: 1 }, { bank: null, step: 2 }, undefined];
  const { world, order, payments } = await worldSeeing(() => ({ details: answers.shift() }));
  while (answers.length > 0) await payments.orders.refresh(order.id);
  expect(await world.sql("select details from paidonce.attempts")).toEqual([{ details: { bank: "first", step: 2 } }]);
});

test("a status that the adapter doesn't know stays pending, with a case for as long as it lasts", async () => {
  const answers = [["The provider calls it quarantined."], []];
  const { world, order, payments } = await worldSeeing(() => ({ oddities: answers.shift() }));
  expect((await payments.orders.refresh(order.id)).status).toBe("pending");
  expect(await world.openCases()).toMatchObject([
    { kind: "provider_oddity", summary: "The provider calls it quarantined." },
  ]);
  await payments.orders.refresh(order.id);
  expect(await world.openCases()).toEqual([]);
});
