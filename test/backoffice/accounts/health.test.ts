import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { describe, expect, onTestFinished, test } from "vitest";
import { HOUR, MINUTE } from "../../../src/platform/time.ts";
import { BOTH, choose, mend, moneyCalls, openKinds, refund, SHIPPED, theCase } from "../../support/money.ts";
import { adapterFor, createWorld, type World } from "../../support/world.ts";

async function threeCheckouts(world: World) {
  return [await world.checkout(), await world.checkout(), await world.checkout()];
}

describe.each(BOTH)("cases about an account on %s", (provider) => {
  const newWorld = () => createWorld({ providers: [provider], reconcileDaily: false });

  test("signatures that keep failing are one case, which a good webhook closes", async () => {
    const world = await newWorld();
    world.dropWebhooks();
    await threeCheckouts(world);
    for (const webhook of world.simulator.webhooks.raised) {
      const request = webhook.request();
      expect((await world.send({ ...request, body: `${request.body} ` })).status).toBe(400);
    }
    await world.pass(20 * MINUTE, 10 * MINUTE);
    expect(await openKinds(world)).toEqual(["signatures_failing"]);

    mend(world.simulator);
    await world.paidOrder();
    await world.pass(MINUTE);
    expect(await openKinds(world)).toEqual([]);
  });

  test("payments that keep coming only by the sweeper are a case, which stays dismissed until they start again", async () => {
    const world = await newWorld();
    const goQuiet = async () => {
      await world.pass(MINUTE);
      world.dropWebhooks();
      await threeCheckouts(world);
      await world.pass(20 * MINUTE, 10 * MINUTE);
    };
    await goQuiet();
    const missing = await theCase(world, "webhooks_missing");
    expect(missing.evidence.webhookUrl).toBe(world.simulator.webhookUrl);
    await choose(world, missing, "dismiss");
    await world.pass(HOUR);
    expect(await openKinds(world)).toEqual([]);

    mend(world.simulator);
    await world.paidOrder();
    await goQuiet();
    expect((await theCase(world, "webhooks_missing")).id).toBe(missing.id);
  });

  test("refused credentials are one case, and all the work that waited is done once they are good", async () => {
    const world = await newWorld();
    const paid = await world.paidOrder();
    const { order } = await world.checkout();
    world.simulator.faults.api = () => "unauthorized";
    expect((await refund(world, paid)).status).toBe("pending");
    await world.pass(3 * HOUR, HOUR);
    expect(await openKinds(world)).toEqual(["credentials_refused"]);

    mend(world.simulator);
    await world.pass(10 * MINUTE);
    expect(await openKinds(world)).toEqual([]);
    expect(world.heardOf(order)).toEqual(SHIPPED);
    expect((await world.get(paid)).status).toBe("refunded");
    expect(moneyCalls(world.simulator)).toBe(1);
  });
});

test("behind a new proxy, an address check refuses and counts PayFast's notifications, and the sweeper finds the payments", async () => {
  const addresses = ["192.0.2.0/24"];
  const world = await createWorld({
    providers: ["payfast"],
    account: { sourceCheck: { addresses } },
    reconcileDaily: false,
  });
  const checkouts = await threeCheckouts(world);
  await world.settle();
  expect((await world.payments.accounts.list())[0].refused).toEqual({ wrong_source: 3 });
  await world.pass(2 * MINUTE, MINUTE);
  for (const { order } of checkouts) expect(world.heardOf(order)).toEqual(SHIPPED);
  expect((await theCase(world, "signatures_failing")).evidence.reasons).toBe("wrong_source");

  const sourceCheck = { addresses, trustedProxies: ["127.0.0.1"] };
  const mended = world.open({ accounts: { payfast: await adapterFor(world.simulator, { sourceCheck }) } });
  const proxy = createServer(mended.listener).listen(0, "127.0.0.1");
  onTestFinished(() => void proxy.close().closeAllConnections());
  await once(proxy, "listening");
  world.dropWebhooks();
  const request = world.simulator.webhooks.raised[0].request();
  const { status } = await world.send({
    ...request,
    url: `http://127.0.0.1:${(proxy.address() as AddressInfo).port}/webhooks/payfast`,
    headers: { ...request.headers, "x-forwarded-for": "192.0.2.7" },
  });
  expect(status).toBe(200);
  await world.settle();
  await world.pass(MINUTE);
  expect(await openKinds(world)).toEqual([]);
  expect((await world.get(checkouts[0].order)).payments).toHaveLength(1);
});
