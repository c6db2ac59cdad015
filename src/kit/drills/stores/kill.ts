import { required } from "../../../platform/collections.ts";
import { LEASE_MS } from "../../../platform/database/queue.ts";
import { SECOND } from "../../../platform/time.ts";
import { killWhileAsking, killWhileShipping } from "../gateways/kill.ts";
import type { StoreDrill } from "./scene.ts";

export const kill: StoreDrill = {
  name: "kill",
  title: "kill -9 in mid-delivery",
  lesson: "A purchase that a killed process had in hand is finished by another, once.",
  async play(app) {
    const { scene, stage, store } = app;
    const webhooks = app.holdWebhooks();
    const user = await app.newUser();
    const reference = app.buy(user, "lifetime");
    await killWhileAsking(scene, store, webhooks);
    await app.expectAccess(user, []);

    await killWhileShipping(scene, store);
    const order = await stage.get({ id: required((await app.orderIdsOf(user))[0], "The purchase's order") });
    await scene.expectShipments(order, 0);

    scene.isRepeating = true;
    await stage.pass(LEASE_MS);
    scene.say(`A third takes over ${LEASE_MS / SECOND} seconds later.`);
    await scene.expectShipments(order, 1);
    await app.expectAccess(user, ["lifetime"]);
    await app.expectPayments(user, 1);
    await app.expectNotices(user, ["access.started"]);
    const atStore = store.purchases().find((purchase) => purchase.reference === reference);
    scene.expect("The store waits for no acknowledgement", atStore?.acknowledged);
  },
};
