import { expect, test } from "vitest";
import { HOUR } from "../../../src/platform/time.ts";
import { createWorld } from "../../support/world.ts";
import { AUDITOR, createShop, signedIn } from "../console/support.ts";

test("buyers come back to one address, and each reaches only their own order", async () => {
  const world = await createWorld({ providers: ["stitch"] });
  world.dropWebhooks();
  const [ours, theirs] = [await world.checkout(), await world.checkout()];
  const [url, other] = [ours, theirs].map(({ result }) => new URL(result.browserReturn.url));
  expect([url.pathname, other.pathname]).toEqual(["/pay/return", "/pay/return"]);

  for (const id of [null, "", "\0", other.searchParams.get("id")]) {
    const guess = new URL(url);
    if (id === null) guess.searchParams.delete("id");
    else guess.searchParams.set("id", id);
    const { status, headers, body } = await world.send({ method: "GET", url: guess.href });
    expect([status, headers.location]).toEqual([404, undefined]);
    expect(body).toContain("pay again");
  }
  expect((await world.get(ours.order)).status).toBe("pending");

  expect((await world.comeBack(ours)).headers.location).toContain(ours.order.payUrl);
  expect([(await world.get(ours.order)).status, (await world.get(theirs.order)).status]).toEqual([
    "confirmed",
    "pending",
  ]);
});

test("a read-only operator is shown no id that leads to a pay link", async () => {
  const world = await createShop({ providers: ["stitch"] });
  const { order, result } = await world.checkout();
  await world.settle();
  const { url } = result.browserReturn;
  const id = new URL(url).searchParams.get("id");
  const { data } = await world.payments.events.list();
  const events = await Promise.all(data.map((each) => world.payments.events.get(each.id)));
  const event = events.find(({ body }) => body.includes(id));
  const read = async (operator) => {
    const client = await signedIn(world, operator);
    const paths = [`events/${event.id}`, `events/${event.id}?payload=raw`, `orders/${order.id}`];
    return Promise.all(paths.map(async (path) => (await client.send(`/console/${path}`)).text.includes(id)));
  };
  expect(await read(undefined)).toEqual([true, true, true]);
  expect(await read(AUDITOR)).toEqual([false, false, false]);
  world.clock.advance(2 * HOUR);
  expect(await read(AUDITOR)).toEqual([true, true, true]);
  expect((await world.send({ method: "GET", url })).status).toBe(404);
});
