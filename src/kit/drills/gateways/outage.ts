import type { Order } from "../../../core/shapes/orders.ts";
import { DAY, HOUR, isoTime } from "../../../platform/time.ts";
import type { Drill } from "../drill.ts";
import type { GatewayRun } from "./run.ts";

function outage(name: string, length: string, ms: number, mayBeForgotten: boolean): Drill {
  return {
    name,
    title: `The shop is down for ${length}`,
    lesson: "An order that was paid meanwhile is found and shipped, although its deadline has passed.",
    async play(run) {
      const { order } = await run.checkout({ expiresAt: isoTime(run.sandbox.clock.now() + HOUR) });
      const refused = await run.sandbox.outage(ms);
      run.say(`The shop is down for ${length}, and ${refused} deliveries bounce. The order had an hour to live.`);
      await run.expectShipments(order, 0);
      await run.wait();
      run.say("The shop comes back, and asks the provider before it cancels anything.");
      const { status } = await run.sandbox.get(order);
      if (mayBeForgotten && status !== "confirmed" && run.adapter.reservations?.when === "always") {
        await expectLossIsTold(run, order);
      } else await run.expectPaidOnce(order);
    },
  };
}

/** A provider may forget a checkout that only reserved. No money has moved then, and a person must be told. */
async function expectLossIsTold(run: GatewayRun, order: Order): Promise<void> {
  run.caveat = `${run.adapter.label} forgot the checkout meanwhile, so the sale is not recovered. Nothing was charged or shipped, and a case says so.`;
  run.say(run.caveat);
  run.expect("Nothing was charged", run.charges(await run.sandbox.get(order)), []);
  await run.expectShipments(order, 0);
  await run.remedy(await run.expectCase(order, "provider_oddity"), "dismiss", "Seen in the rehearsal.");
}

export const shortOutage = outage("short-outage", "2.5 hours", 2.5 * HOUR, false);
export const longOutage = outage("long-outage", "7 days", 7 * DAY, true);
