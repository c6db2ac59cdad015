import { MINUTE } from "../../../platform/time.ts";
import type { Drill } from "../drill.ts";
import { killWhileAsking, killWhileShipping, takeOver } from "../kill.ts";

export const kill: Drill = {
  name: "kill",
  title: "kill -9 in mid-delivery",
  lesson: "Work that a killed process had in hand is finished by another, once.",
  async play(run) {
    const { sandbox } = run;
    await sandbox.settle();
    const webhooks = run.holdWebhooks();
    const { order } = await run.checkout();
    // Without webhooks it is the sweeper that asks.
    if (webhooks.length === 0) sandbox.clock.advance(MINUTE);

    await killWhileAsking(run, webhooks);
    run.expect("The order is still pending", (await sandbox.get(order)).status, "pending");

    await killWhileShipping(run);
    run.expect("The order is confirmed", (await sandbox.get(order)).status, "confirmed");
    await run.expectShipments(order, 0);

    await takeOver(run);
    await run.expectPaidOnce(order);
  },
};
