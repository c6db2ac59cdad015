import { expect, test } from "vitest";
import { systemNetwork } from "../../../src/platform/network.ts";
import { HOUR, MINUTE } from "../../../src/platform/time.ts";
import { CLERK, worldWithCard } from "../../support/ways-to-pay.ts";
import { createWorld } from "../../support/world.ts";

// A notice whose id is taken is not written. The closing audit finds the gap that this leaves in an order's sequence.

test("a charge that a stale look-up revives is declined once, and the next notice follows with no gap", async () => {
  let lags = false;
  const { world, order, charge } = await worldWithCard("paystack", {
    async network(...request) {
      const response = await systemNetwork(...request);
      return lags ? { ...response, body: response.body.replace(/"(abandoned|ongoing)"/, '"pending"') } : response;
    },
  });
  world.simulator.cardOutcome = "needs_buyer";
  const { id, status } = await charge();
  expect(status).toBe("failed");

  lags = true;
  await world.pass(2 * MINUTE);
  expect(await world.get(order)).toMatchObject({ attempts: [{ id, status: "processing" }] });
  lags = false;
  await world.pass(2 * HOUR, HOUR);
  expect(await world.get(order)).toMatchObject({ attempts: [{ status: "failed" }] });

  await world.payments.orders.cancel(order.id);
  await world.settle();
  const heard = world.heard.filter((notice) => notice.order?.id === order.id);
  expect(heard.map(({ sequence, type }) => `${sequence} ${type}`)).toEqual(["1 charge.declined", "2 order.cancelled"]);
});

test("the shop hears of the second cancellation of an order that was revived for money in the wrong currency", async () => {
  const world = await createWorld({ providers: ["stripe"], reconcileDaily: false });
  const order = await world.order();
  world.simulator.pay((await world.attempt(order)).id, { currency: "EUR" });
  await world.settle();
  await world.payments.orders.cancel(order.id);
  const [{ id }] = await world.openCases();
  await world.payments.cases.resolve(id, { remedy: "accept" }, CLERK);
  await world.settle();
  await world.payments.orders.cancel(order.id);
  await world.settle();
  expect(world.heardOf(order)).toEqual(["case.opened", "order.cancelled", "order.confirmed", "order.cancelled"]);
});
