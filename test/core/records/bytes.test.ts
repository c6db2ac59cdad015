import { expect, test } from "vitest";
import { MINUTE } from "../../../src/platform/time.ts";
import { createWorld } from "../../support/world.ts";

const LARGEST = {
  lines: Array.from({ length: 200 }, () => ({ name: "я".repeat(250), quantity: 1, unitAmountMinor: 50 })),
  metadata: { note: "x".repeat(16_000) },
};

test("each refund adds the same to an order's history, every notice has the order as it stood, and erasure blanks them", async () => {
  const world = await createWorld({ providers: ["stripe"] });
  const { payments } = world;
  const order = await world.paidOrder({
    customer: { id: "ada", email: "ada@example.com" },
    description: "For Lovelace",
  });
  const history = async () =>
    (await world.sql("select string_agg(h::text, '') as text from paidonce.history h"))[0].text;
  const [stood, sizes] = [[], []];
  for (let n = 0; n < 30; n++) {
    await payments.refunds.create({
      paymentId: order.payments[0].id,
      key: `r${n}`,
      amountMinor: 10,
      reason: "Lovelace $&",
    });
    stood.push(await payments.orders.get(order.id));
    sizes.push((await history()).length);
  }
  expect(sizes[29] - sizes[24]).toBeLessThan(1.1 * (sizes[9] - sizes[4]));

  await world.settle();
  const heard = world.heard.filter(({ type }) => type === "refund.succeeded").map((notice) => notice.order);
  expect(heard.map((each) => JSON.stringify(each))).toEqual(stood.map((each) => JSON.stringify(each)));
  const listed = async () =>
    (await payments.notices.list({ type: "refund.succeeded" })).data.map(({ data }) => data.order).reverse();
  expect(await listed()).toEqual(stood);

  await payments.customers.erase({ customerId: "ada" });
  expect(await history()).not.toMatch(/Lovelace|ada@/);
  expect(await listed()).toMatchObject(
    stood.map(({ refundedMinor, refunds }) => ({
      refundedMinor,
      description: null,
      refunds: refunds.map(({ id }) => ({ id, reason: "[erased]" })),
    })),
  );
});

test("the largest orders are worked on and listed a few at a time, and none is left out", async () => {
  const world = await createWorld({ providers: ["stripe"] });
  const expiresAt = new Date(world.clock.now() + MINUTE).toISOString();
  const ids = [];
  for (let n = 0; n < 45; n++) ids.push((await world.order({ ...LARGEST, expiresAt })).id);
  await world.pass(2 * MINUTE);
  expect(world.heard.map(({ type, order }) => [order.id, type, order.lines.length]).sort()).toEqual(
    ids.map((id) => [id, "order.cancelled", 200]).sort(),
  );
  for (const { list } of [world.payments.orders, world.payments.notices]) {
    const first = await list({ limit: 200 });
    const second = await list({ limit: 200, cursor: first.next });
    expect(Buffer.byteLength(JSON.stringify(first))).toBeLessThan(4.5 * 1024 * 1024);
    expect([new Set([...first.data, ...second.data].map(({ id }) => id)).size, second.next]).toEqual([45, null]);
  }
});

test.each(
  [
    ["payfast", "a=&".repeat(30_000), "over 64 kB"],
    ["payfast", "a=&".repeat(300), "over 200 fields"],
    ["myfatoorah", `[${"1,".repeat(40_000)}1]`, "over 64 kB"],
    ["ikhokha", `[${"1,".repeat(40_000)}1]`, "over 64 kB"],
    ["app-store", `[${"1,".repeat(40_000)}1]`, "over 64 kB"],
  ].map(([account, body, why]) => ({ account, body, why })),
)("$account refuses an unverified body of $why unread", async ({ account, body, why }) => {
  const world = await createWorld(
    account === "app-store" ? { providers: ["stripe"], stores: [account] } : { providers: [account] },
  );
  const headers = { "myfatoorah-signature": "x", "ik-sign": "x", "ik-appid": String(world.simulator.settings.appId) };
  const response = await fetch(`${world.url}/webhooks/${account}`, { method: "POST", headers, body });
  expect([response.status, await response.text()]).toEqual([400, expect.stringContaining(why)]);
});
