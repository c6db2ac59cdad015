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
  await world.pass(30 * SECOND, 6 * SECOND);
  expect(outages).toBe(6);
  expect(refundsAtProvider(world, order)).toEqual([]);

  mend(world.simulator);
  await world.pass(6 * SECOND);
  expect(refundsAtProvider(world, order)).toMatchObject([{ status: "succeeded" }]);
});
