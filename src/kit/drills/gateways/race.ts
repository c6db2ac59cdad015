import { allFinished } from "../../../platform/collections.ts";
import type { Drill } from "../drill.ts";

const COPIES = 50;
const TABS = 3;

export const race: Drill = {
  name: "race",
  title: "Duplicates race the buyer's return",
  lesson: "However many messengers arrive at once, there is one payment and one shipment.",
  async play(scene) {
    const { stage, payments } = scene;
    const webhooks = scene.holdWebhooks();
    const purchase = await scene.checkout();
    const copies = Array.from({ length: COPIES }, (_, index) => webhooks[index % webhooks.length] ?? []).flat();
    const sending = copies.map(async (webhook, index) => {
      const { status } = await stage.send(webhook.request());
      if (index % 10 === 0) await payments.runOnce();
      return status;
    });
    const returning = Array.from({ length: TABS }, () => stage.comeBack(purchase).then(() => payments.runOnce()));
    await allFinished<unknown>([...sending, ...returning]);
    await stage.settle();
    scene.say(`The buyer comes back in ${TABS} tabs at once, with several workers running.`);
    if (scene.adapter.verify) {
      scene.say(`${COPIES} copies of the provider's webhooks arrive in the same moment.`);
      const taken = (await Promise.all(sending)).filter((status) => status === 200).length;
      const { data: logged } = await payments.events.list({ orderId: purchase.order.id, limit: 200 });
      scene.expect(`All ${COPIES} are answered with 200 and logged`, [taken, logged.length], [COPIES, COPIES]);
    }
    await scene.expectPaidOnce(purchase.order);
  },
};
