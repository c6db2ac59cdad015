import type { Order } from "../../../core/shapes/orders.ts";
import { DAY, HOUR, isoTime } from "../../../platform/time.ts";
import type { Drill } from "../drill.ts";
import type { Scene } from "../scene.ts";

function outage(name: string, length: string, ms: number, mayBeForgotten: boolean): Drill {
  return {
    name,
    title: `The shop is down for ${length}`,
    lesson: "An order that was paid meanwhile is found and shipped, although its deadline has passed.",
    async play(scene) {
      const { order } = await scene.checkout({ expiresAt: isoTime(scene.stage.clock.now() + HOUR) });
      const refused = await scene.stage.outage(ms);
      scene.say(`The shop is down for ${length}, and ${refused} deliveries bounce. The order had an hour to live.`);
      await scene.expectShipments(order, 0);
      await scene.wait();
      scene.say("The shop comes back, and asks the provider before it cancels anything.");
      const { status } = await scene.stage.get(order);
      if (mayBeForgotten && status !== "confirmed" && scene.adapter.reservations?.when === "always") {
        await expectLossIsTold(scene, order);
      } else await scene.expectPaidOnce(order);
    },
  };
}

/** A provider may forget a checkout that only reserved. No money has moved then, and a person must be told. */
async function expectLossIsTold(scene: Scene, order: Order): Promise<void> {
  scene.caveat = `${scene.adapter.label} forgot the checkout meanwhile, so the sale is not recovered. Nothing was charged or shipped, and a case says so.`;
  scene.say(scene.caveat);
  scene.expect("Nothing was charged", scene.charges(await scene.stage.get(order)), []);
  await scene.expectShipments(order, 0);
  await scene.remedy(await scene.expectCase(order, "provider_oddity"), "dismiss", "Seen in the rehearsal.");
}

export const shortOutage = outage("short-outage", "2.5 hours", 2.5 * HOUR, false);
export const longOutage = outage("long-outage", "7 days", 7 * DAY, true);
