import { DAY, HOUR, isoTime } from "../../platform/time.ts";
import type { Drill } from "../drill.ts";

function outage(name: string, length: string, ms: number): Drill {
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
      await scene.expectPaidOnce(order);
    },
  };
}

export const shortOutage = outage("short-outage", "2.5 hours", 2.5 * HOUR);
export const longOutage = outage("long-outage", "7 days", 7 * DAY);
