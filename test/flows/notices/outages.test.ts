import { createServer } from "node:http";
import { expect, onTestFinished, test } from "vitest";
import { DAY, HOUR, MINUTE } from "../../../src/platform/time.ts";
import { openKinds } from "../../support/money.ts";
import { createWorld } from "../../support/world.ts";

/** A shop whose endpoint fails whatever `fails` picks. */
async function openShop() {
  const endpoint = { fails: (_notice) => true, taken: [] };
  const server = createServer(async (request, response) => {
    const notice = JSON.parse(Buffer.concat(await Array.fromAsync(request)).toString());
    const fails = endpoint.fails(notice);
    if (!fails && notice.type !== "case.opened") endpoint.taken.push(`${notice.data.order.key} ${notice.type}`);
    response.writeHead(fails ? 500 : 200).end();
  });
  await new Promise((listening) => server.listen(0, "127.0.0.1", () => listening(null)));
  onTestFinished(() => void server.close());
  const notify = { url: `http://127.0.0.1:${server.address().port}`, secret: `whsec_${btoa("k".repeat(32))}` };
  return { endpoint, world: await createWorld({ providers: ["stripe"], reconcileDaily: false, notify }) };
}

test("two days with the endpoint down make one case within minutes, and then drain by themselves in sequence", async () => {
  const { world, endpoint } = await openShop();
  const keys = ["a", "b", "c"];
  for (const key of keys) await world.paidOrder({ key });
  await world.pass(4 * MINUTE, MINUTE);
  expect(await openKinds(world)).toEqual([]);
  await world.pass(6 * MINUTE, MINUTE);
  expect(await openKinds(world)).toEqual(["notices_failing"]);
  await world.pass(2 * DAY, 2 * HOUR);
  expect((await world.payments.cases.list()).data).toHaveLength(1);

  endpoint.fails = () => false;
  await world.pass(2 * HOUR, HOUR / 2);
  for (const key of keys)
    expect(endpoint.taken.filter((line) => line.startsWith(key))).toEqual([
      `${key} order.paid`,
      `${key} order.confirmed`,
    ]);
  expect(await openKinds(world)).toEqual([]);
});

test("a notice that fails while its like get through is parked, and all such can be resent at once", async () => {
  const { world, endpoint } = await openShop();
  endpoint.fails = ({ data }) => data.order?.key.startsWith("bad") === true;
  for (const key of ["bad 1", "bad 2"]) await world.paidOrder({ key });
  for (let round = 0; round < 7; round++) {
    await world.paidOrder();
    await world.pass(8 * HOUR, HOUR);
  }
  const parked = (await world.payments.notices.list({ status: "parked" })).data;
  expect(parked.map(({ type }) => type)).toContain("order.paid");

  endpoint.fails = () => false;
  endpoint.taken.length = 0;
  expect((await world.payments.notices.resendAll()).resent).toBeGreaterThanOrEqual(4);
  await world.pass(2 * MINUTE, MINUTE);
  expect(endpoint.taken.filter((line) => line.startsWith("bad 1"))).toEqual([
    "bad 1 order.paid",
    "bad 1 order.confirmed",
  ]);
  expect(await openKinds(world)).toEqual([]);
});
