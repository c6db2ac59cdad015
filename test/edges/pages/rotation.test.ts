import { expect, test } from "vitest";
import { LINKS_STALE_MS, rotateLinks } from "../../../src/core/engine/links.ts";
import { Database } from "../../../src/platform/database/database.ts";
import { createLogger } from "../../../src/platform/log.ts";
import { systemRandom } from "../../../src/platform/random.ts";
import { installation } from "../../cli/support.ts";
import { createWorld, type World } from "../../support/world.ts";

const statusOf = async (url: string) => (await fetch(url)).status;

async function rotate(world: World) {
  world.clock.advance(1);
  const db = new Database(world.database, createLogger());
  await rotateLinks(db, systemRandom, world.clock.now()).finally(() => db.close());
}

test("the command ends old links in a running process, which names its accounts, and no id changes", async () => {
  const world = await createWorld({ providers: ["stripe"] });
  const shop = installation([world.simulator], world.database);
  const server = await shop.serve("--role", "web");
  await server.waitFor(/Account stripe: Stripe, test mode, webhooks at http:\S+\/webhooks\/stripe\n/);
  const create = () => server.api("/v1/orders", { amountMinor: 500, currency: "USD" });
  const open = ({ payUrl }) => statusOf(server.url + new URL(payUrl).pathname);
  const before = await create();
  expect(await open(before)).toBe(200);
  expect(await shop.json("rotate-links")).toEqual({ rotated: true });
  const after = await create();
  expect([after.id, await open(before), await open(after)]).toEqual([before.id, 404, 200]);
});

test("each rotation holds at once, and support can still find an order by its old link", async () => {
  const world = await createWorld({ providers: ["stripe"] });
  const order = await world.order();
  const links = [order.payUrl];
  for (const expected of [
    [404, 200],
    [404, 404, 200],
  ]) {
    await rotate(world);
    links.push((await world.open().orders.get(order.id)).payUrl);
    expect(await Promise.all(links.map(statusOf))).toEqual(expected);
  }
  expect(await statusOf(`${links[1]}/status`)).toBe(404);
  expect((await world.payments.search({ q: links[1] })).orders).toMatchObject([{ id: order.id }]);
});

test.each(["stripe", "stitch"] as const)(
  "a buyer who is at %s pays, is told not to pay again, and gets no new link",
  async (provider) => {
    const world = await createWorld({ providers: [provider] });
    const purchase = await world.checkout();
    await rotate(world);
    const { status, body } = await world.comeBack(purchase);
    expect(status).toBe(404);
    expect(body).toContain("pay again");
    await world.settle();
    expect((await world.get(purchase.order)).status).toBe("confirmed");

    const later = await world.checkout();
    expect((await world.comeBack(later)).status).toBe(303);
  },
);

test("a notice that was waiting carries the new link", async () => {
  const world = await createWorld({ providers: ["stripe"] });
  const order = await world.order();
  await world.payments.orders.confirm(order.id, { terms: "net 30" });
  await rotate(world);
  world.clock.advance(LINKS_STALE_MS);
  await world.settle();
  const { payUrl } = world.heard.find(({ type }) => type === "order.confirmed").order;
  expect(payUrl).not.toBe(order.payUrl);
  expect(await statusOf(payUrl)).toBe(200);
});
