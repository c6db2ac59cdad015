import { expect, test } from "vitest";
import { theCase } from "../../support/money.ts";
import { client, expectProblem, key } from "../http/support.ts";
import { AUDITOR, chargeTwice, createShop, hiddenOf, SUPPORT, signedIn } from "./support.ts";

const COLLEAGUE = { ...AUDITOR, name: "colleague", role: "act" as const };

async function open() {
  const world = await createShop({ providers: ["paystack"], console: { operators: [SUPPORT, COLLEAGUE] } });
  const order = await chargeTwice(world, {});
  const refunds = () => world.simulator.books().flatMap((payment) => payment.refunds);
  const found = await theCase(world, "surplus_payment");
  return { world, order, found, refunds, first: await signedIn(world), second: await signedIn(world, COLLEAGUE) };
}

test("a confirmation that has gone stale is refused, with who did what", async () => {
  const { order, found, refunds, first, second } = await open();
  const path = `/console/do/refund?id=${order.payments[0].id}`;
  const drawn = hiddenOf(await first.send(path));
  const reviewed = hiddenOf(await first.send(path, { ...drawn, amountMinor: "100", replaces: "surplus" }));
  const remedy = `/console/do/remedy?id=${found.id}&remedy=refund`;
  expect((await second.send(remedy, hiddenOf(await second.send(remedy)))).status).toBe(303);

  for (const form of [reviewed, { ...drawn, amountMinor: "100", replaces: "surplus" }]) {
    const refused = await first.send(path, form);
    expect(refused).toMatchObject({
      status: 409,
      text: expect.stringMatching(/changed since you saw it.*colleague chose/),
    });
    const again = await first.send(path, { ...hiddenOf(refused), amountMinor: "100", replaces: "surplus" });
    expect(again.text).toMatch(/Refunded already, or on its way.*100\.00/s);
  }
  expect(refunds()).toHaveLength(1);
});

test("the second person to resolve a case is told so, and their note is kept", async () => {
  const { world, found, first, second } = await open();
  const path = `/console/do/remedy?id=${found.id}&remedy=dismiss`;
  const [early, late] = [hiddenOf(await first.send(path)), hiddenOf(await second.send(path))];
  expect((await first.send(path, { ...early, note: "The buyer wants two" })).status).toBe(303);
  const told = await second.send(path, { ...late, note: "Paid back in cash" });
  expect(told).toMatchObject({ status: 409, text: expect.stringMatching(/support chose.*Your note was kept/) });

  const resolve = (actor, note) => world.payments.cases.resolve(found.id, { remedy: "dismiss", note }, { actor });
  await expect(resolve("accounts", "Seen")).rejects.toThrow(/resolved already.*support chose "dismiss".*note was kept/);
  const { actions } = await resolve("support", "The buyer wants two");
  expect(actions.slice(1)).toMatchObject([
    { actor: "support", action: "dismiss" },
    { actor: "colleague", action: "note", note: "Paid back in cash" },
    { actor: "accounts", action: "note", note: "Seen" },
  ]);
});

test("the API takes the revision in If-Match, and a retry still finds its refund", async () => {
  const { world, order, refunds } = await open();
  const api = client(world.url);
  const body = { paymentId: order.payments[1].id, amountMinor: 1000 };
  const seen = { "if-match": `"${order.revision}"` };
  const refund = (name) => api("POST /v1/refunds", body, { ...key(name), ...seen, "paidonce-actor": name });
  expect([(await refund("ann")).status, (await refund("ann")).status]).toEqual([200, 200]);
  const stale = await refund("bob");
  expectProblem(stale, 409, "order_changed");
  expect(JSON.stringify(stale)).toContain("ann: A refund of 10.00");
  expectProblem(await api("POST /v1/sweep", {}, seen), 400, "invalid_request");
  expectProblem(await api("POST /v1/refunds", body, { ...key("x"), "if-match": "*" }), 400, "invalid_request");
  expect(refunds()).toHaveLength(1);
});

test("one transfer is recorded once however it is spelt, and the operator is told when nothing was added", async () => {
  const world = await createShop();
  const [order, other] = [await world.order(), await world.order()];
  const record = (on, reference, method = "bank_transfer") =>
    world.payments.payments.record(on.id, { method, amountMinor: 4000, reference });
  const { id } = await record(order, "EFT-777");
  expect((await record(order, "eft 777")).id).toBe(id);
  await expect(record(order, "EFT-777", "cash_on_delivery")).rejects.toThrow(/recorded with method bank_transfer/);
  await expect(record(other, "eft777", "cash_on_delivery")).rejects.toThrow(/recorded on another order/);

  const { send } = await signedIn(world);
  const path = `/console/do/record?id=${order.id}`;
  const typed = { method: "bank_transfer", amountMinor: "40", reference: "Eft-777" };
  const { location } = await send(path, hiddenOf(await send(path, { ...hiddenOf(await send(path)), ...typed })));
  expect((await send(location)).text).toContain("was recorded before, so nothing was added");
  expect((await world.get(order)).paidMinor).toBe(4000);

  await world.payments.payments.reverse(id, { reason: "It was for the other order" });
  expect(await record(other, "eft777")).toMatchObject({ orderId: other.id });
});
