import { expect, test } from "vitest";
import { SCREENS } from "../../../src/edges/console/screens/list.ts";
import { DAY, HOUR } from "../../../src/platform/time.ts";
import { serve } from "../http/support.ts";
import { createShop, hiddenOf, SUPPORT, signedIn } from "./support.ts";

type Client = Awaited<ReturnType<typeof signedIn>>;

/** Opens an action's form, fills it in, agrees if asked, and clicks twice. Gives the page that follows. */
async function act({ send }: Client, address: string, typed: Record<string, string> = {}) {
  const path = `/console/do/${address}`;
  let form = { ...hiddenOf(await send(path)), ...typed };
  if (!form.agreed && Object.keys(typed).length > 0) {
    const review = await send(path, form);
    if (review.status === 200) form = hiddenOf(review);
  }
  const clicks = [...(await Promise.all([send(path, form), send(path, form)])), await send(path, form)];
  expect(
    clicks.map(({ status }) => status),
    address,
  ).toEqual([303, 303, 303]);
  return (await send(clicks[2].location)).text;
}

test("a refund is parsed exactly, confirmed, made once from any process, and kept with the operator's name", async () => {
  const world = await createShop();
  const order = await world.paidOrder({ amountMinor: 500_000 });
  const { send } = await signedIn(world);
  const path = `/console/do/refund?id=${order.payments[0].id}`;
  const { key } = hiddenOf(await send(path));
  for (const [amountMinor, reason] of [
    ["1,234", "is ambiguous"],
    ["5000.01", "Only 5,000.00 USD is left"],
    ["", "Fill this in"],
  ])
    expect(await send(path, { key, amountMinor })).toMatchObject({
      status: 400,
      text: expect.stringContaining(reason),
    });

  const agreed = hiddenOf(await send(path, { key, amountMinor: "1,234.56" }));
  expect(agreed).toMatchObject({ key, agreed: "Refund 1,234.56 USD" });
  expect((await send(path, { ...agreed, amountMinor: "2000" })).status).toBe(409);
  expect(world.simulator.books()[0].refunds).toEqual([]);

  const other = await serve(world.open().listener);
  const clicks = await Promise.all([world.url, other, world.url, other].map((url) => send(url + path, agreed)));
  expect(clicks.map(({ status }) => status)).toEqual([303, 303, 303, 303]);
  expect((await send(path, { key, amountMinor: "1", agreed: "Refund 1.00 USD" })).text).toContain("already sent");
  expect(world.simulator.books()[0].refunds).toMatchObject([{ amountMinor: 123_456 }]);
  expect(await world.payments.orders.timeline(order.id)).toContainEqual(
    expect.objectContaining({ kind: "refund", actor: SUPPORT.name }),
  );
});

test("bank money, reservations and decisions about orders", async () => {
  const world = await createShop({ providers: ["klarna"] });
  const client = await signedIn(world);
  const order = await world.order();
  await act(client, `confirm?id=${order.id}`, { terms: "net-30" });
  await act(client, `record?id=${order.id}`, { method: "bank_transfer", amountMinor: "60", reference: "slip" });
  await act(client, `record?id=${order.id}`, { method: "cash_on_delivery", amountMinor: "40", reference: "van" });
  const [bank, cash] = (await world.get(order)).payments;
  await act(client, `reverse?id=${cash.id}`, { reason: "typo" });
  await act(client, `refund?id=${bank.id}`, { amountMinor: "60", paidFrom: "bank", reference: "back" });
  expect(await world.get(order)).toMatchObject({ terms: "net-30", paidMinor: 6000, refundedMinor: 6000 });

  const { order: reserved, attempt } = await world.checkout();
  await act(client, `refresh?id=${reserved.id}`);
  await act(client, `capture?id=${reserved.id}`, { amountMinor: "30", rest: "keep" });
  await act(client, `release?id=${reserved.id}`);
  expect(world.simulator.reservation(attempt.id)).toMatchObject({ capturedMinor: 3000, remainingMinor: 0 });

  const unwanted = await world.order();
  expect(await act(client, `cancel?id=${unwanted.id}`, { reason: "asked" })).toContain("The order was cancelled.");
  expect((await world.get(unwanted)).status).toBe("cancelled");
});

test("resending, reconciling and changing a membership are each done once, under the operator's name", async () => {
  let broken = true;
  const world = await createShop({ on: { "order.paid": () => (broken ? Promise.reject(new Error("down")) : null) } });
  const { payments } = world;
  const order = await world.paidOrder();
  await world.pass(DAY + 2 * HOUR, 2 * HOUR);
  broken = false;
  const client = await signedIn(world);
  const [parked] = (await payments.notices.list({ status: "parked" })).data;
  expect((await client.send("/console/notices?status=parked")).text).toContain(`/do/resend?id=${parked.id}`);
  await act(client, `resend?id=${parked.id}`);
  await world.settle();
  expect((await payments.notices.list({ type: "order.paid" })).data).toMatchObject([{ status: "delivered" }]);
  expect((await payments.orders.timeline(order.id)).filter(({ kind }) => kind === "action")).toHaveLength(1);

  await act(client, "reconcile");
  await act(client, "replay-failed");
  world.simulator.pay((await payments.customers.saveCard("..", { key: "c", account: "stripe", currency: "USD" })).id);
  await world.settle();
  const cardId = (await payments.customers.get("..")).cards[0].id;
  const plan = { key: "m", customerId: "..", cardId, amountMinor: 900, currency: "USD", entitlement: "club" };
  const { id } = await payments.memberships.create({ ...plan, interval: "month" });
  await act(client, `pause-membership?id=${id}`);
  await act(client, `resume-membership?id=${id}`);
  await act(client, `change-price?id=${id}`, { amountMinor: "12" });
  await act(client, `end-membership?id=${id}`, { when: "now" });
  await act(client, `remove-card?id=..&card=${cardId}`);
  expect(await payments.memberships.get(id)).toMatchObject({ status: "ended", amountMinor: 1200 });
  expect((await payments.customers.get("..")).cards).toEqual([]);
  expect((await payments.actions.list()).data.map(({ actor }) => actor)).toEqual(Array(8).fill(SUPPORT.name));
});

test("every screen has an empty state, and answers a bad address with a page that says so", async () => {
  const world = await createShop();
  const { send } = await signedIn(world);
  const junk = "id=%00&q=%00&cursor=%00&status=x&from=x&days=x&currency=%00&done=%00";
  for (const path of Object.keys(SCREENS)) {
    const plain = await send(`/console${path}`);
    expect(plain.status, path).toBe(path.includes(":id") ? 404 : path === "/customer" ? 400 : 200);
    expect(plain.text, path).toContain('class="empty"');
    expect((await send(`/console${path.replace(":id", "%00")}?${junk}`)).status, path).toBeLessThan(500);
  }
  expect((await send("/console/do/constructor")).status).toBe(404);
});
