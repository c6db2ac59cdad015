import pg from "pg";
import { expect, onTestFinished, test, vi } from "vitest";
import { SECOND } from "../../../src/platform/time.ts";
import { mend, refund, refundsAtProvider } from "../../support/money.ts";
import { createWorld } from "../../support/world.ts";

test("a refund that keeps meeting a database outage goes out seconds after the last one", async () => {
  const world = await createWorld({ providers: ["stripe"], reconcileDaily: false });
  const order = await world.paidOrder();
  world.dropWebhooks();
  const connect = vi.spyOn(pg.Pool.prototype, "connect");
  onTestFinished(() => connect.mockRestore());
  let outages = 0;
  world.simulator.faults.api = ({ path }) => {
    if (!path.includes("checkout/sessions")) return;
    outages++;
    connect.mockRejectedValueOnce(new Error("connection refused") as never);
  };

  await refund(world, order);
  // Only its own worker runs, as any other could take the refused connection in its place.
  const worker = (await world.payments.workers()).find(({ name }) => name.startsWith("operations"));
  for (let tries = 0; tries < 5; tries++) {
    world.clock.advance(6 * SECOND);
    await worker.runOnce();
  }
  expect(outages).toBe(6);
  expect(refundsAtProvider(world, order)).toEqual([]);

  mend(world.simulator);
  await world.pass(6 * SECOND);
  expect(refundsAtProvider(world, order)).toMatchObject([{ status: "succeeded" }]);
});
