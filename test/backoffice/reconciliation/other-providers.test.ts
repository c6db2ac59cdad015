import { expect, test } from "vitest";
import { DAY, MINUTE } from "../../../src/platform/time.ts";
import { PROVIDERS, type ProviderName } from "../../../src/providers/list.ts";
import { BOTH, inMs, openKinds, referenceOf } from "../../support/money.ts";
import { createWorld } from "../../support/world.ts";

const OTHERS = (Object.keys(PROVIDERS) as ProviderName[]).filter((name) => !BOTH.some((both) => both === name));

test.each(OTHERS)("with no webhooks and a week of downtime, every order on %s ends right", async (provider) => {
  const world = await createWorld({ providers: [provider] });
  const { payments, simulator } = world;
  world.dropWebhooks();
  const { order } = await world.checkout();
  const unpaid = await world.order({ expiresAt: inMs(world, 30 * MINUTE) });
  await world.attempt(unpaid);
  await world.pass(2 * MINUTE, MINUTE);
  expect(world.heardOf(order)).toContain("order.confirmed");
  if ((await world.get(order)).reservedMinor > 0) await payments.orders.capture(order.id, { key: "invoice" });

  const refunded = simulator.refund(referenceOf(await world.get(order)), 1500) !== null;
  await world.pass(7 * DAY);
  expect(world.heardOf(unpaid)[0]).toBe("order.cancelled");
  expect(await world.get(order)).toMatchObject({ paidMinor: 10_000, refundedMinor: refunded ? 1500 : 0 });
  expect((await payments.reconciliations.list()).data[0].status).toBe("succeeded");
  // Klarna has forgotten the unpaid session by now, so a person must check how it ended.
  expect(await openKinds(world)).toEqual(provider === "klarna" ? ["provider_oddity"] : []);
});
