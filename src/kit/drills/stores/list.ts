import type { StoreName } from "../../../providers/list.ts";
import { noFaults } from "../../../providers/simulator-kit/world.ts";
import type { Drill } from "../drill.ts";
import { outOfOrder, race, replay } from "./deliveries.ts";
import { falseClaim, forgedWebhook } from "./forgeries.ts";
import { kill } from "./kill.ts";
import { StoreScene } from "./scene.ts";
import { longOutage, lostWebhooks } from "./silences.ts";

const STORE_DRILLS = [replay, race, outOfOrder, forgedWebhook, falseClaim, lostWebhooks, kill, longOutage];

/** What `paidonce rehearse` plays for a store, in this order. */
export function storeDrills(name: StoreName): Drill[] {
  return STORE_DRILLS.map((drill) => ({
    ...drill,
    async play(scene) {
      const app = new StoreScene(scene, name);
      const earlier = new Set((await scene.stage.openCases()).map(({ id }) => id));
      await drill.play(app).finally(() => endSubscriptions(app));
      const cases = (await scene.stage.openCases()).filter(({ id }) => !earlier.has(id));
      scene.expect(
        "No case is left open",
        cases.map(({ summary }) => summary),
        [],
      );
    },
  }));
}

/** Otherwise they would renew in the middle of later drills. */
async function endSubscriptions(app: StoreScene): Promise<void> {
  const { scene, stage, store, users } = app;
  Object.assign(store.faults, noFaults());
  for (const { reference } of store.purchases()) store.expire(reference);
  await stage.settle();
  for (const user of users) scene.orderIds.push(...(await app.orderIdsOf(user)));
}
