import { required } from "../../../platform/collections.ts";
import { killWhileAsking, killWhileShipping, takeOver } from "../kill.ts";
import type { StoreDrill } from "./run.ts";

export const kill: StoreDrill = {
  name: "kill",
  title: "kill -9 in mid-delivery",
  lesson: "A purchase that a killed process had in hand is finished by another, once.",
  async play(run) {
    const { sandbox, simulator: store } = run;
    const webhooks = run.holdWebhooks();
    const user = await run.newUser();
    const reference = run.buy(user, "lifetime");
    await killWhileAsking(run, webhooks);
    await run.expectAccess(user, []);

    await killWhileShipping(run);
    const order = await sandbox.get({ id: required((await run.orderIdsOf(user))[0], "The purchase's order") });
    await run.expectShipments(order, 0);

    await takeOver(run);
    await run.expectShipments(order, 1);
    await run.expectAccess(user, ["lifetime"]);
    await run.expectPayments(user, 1);
    await run.expectNotices(user, ["access.started"]);
    const atStore = store.purchases().find((purchase) => purchase.reference === reference);
    run.expect("The store waits for no acknowledgement", atStore?.acknowledged);
  },
};
