import { allFinished } from "../../../platform/collections.ts";
import type { StoreDrill } from "./scene.ts";

const COPIES = 50;

export const replay: StoreDrill = {
  name: "replay",
  title: "A notification is replayed",
  lesson: "A repeat changes nothing, and brings back no access that has ended.",
  async play(app) {
    const { scene, store } = app;
    const webhooks = app.holdWebhooks();
    const user = await app.newUser();
    const reference = app.buy(user);
    const bought = webhooks.splice(0);
    await scene.deliver([...bought, ...bought, ...bought]);
    scene.say("The store sends its notification three times.");
    await app.expectSubscribed(user);
    store.refund(reference);
    await scene.deliver([...webhooks, ...webhooks, ...bought]);
    scene.say("The store refunds it and says so twice. Then the first notification comes again.");
    await app.expectAccess(user, []);
    await app.expectPayments(user, 1);
    await app.expectNotices(user, ["access.started", "access.ended"]);
  },
};

export const race: StoreDrill = {
  name: "race",
  title: "Copies race the app",
  lesson: "However many messengers arrive at once, there is one payment and access starts once.",
  async play(app) {
    const { scene, stage, store } = app;
    const webhooks = app.holdWebhooks();
    const user = await app.newUser();
    const proof = store.proof(app.buy(user));
    const before = await app.countEvents();
    const copies = Array.from({ length: COPIES }, (_, index) => webhooks[index % webhooks.length] ?? []).flat();
    const sending = copies.map(async (webhook, index) => {
      const { status } = await stage.send(webhook.request());
      if (index % 10 === 0) await stage.payments.runOnce();
      return status;
    });
    await allFinished<unknown>([...sending, app.handIn(user, proof), app.handIn(user, proof)]);
    await stage.settle();
    scene.say(`${COPIES} copies of the notification arrive while the app hands the purchase in twice.`);
    const taken = (await Promise.all(sending)).filter((status) => status === 200).length;
    const logged = (await app.countEvents()) - before;
    scene.expect(`All ${COPIES} are answered with 200 and logged`, [taken, logged], [COPIES, COPIES]);
    await app.expectSubscribed(user);
  },
};

export const outOfOrder: StoreDrill = {
  name: "out-of-order",
  title: "Notifications arrive out of order",
  lesson: "News of a purchase that comes after its refund grants nothing.",
  async play(app) {
    const { scene, store } = app;
    const webhooks = app.holdWebhooks();
    const user = await app.newUser();
    store.refund(store.upgrade(app.buy(user)));
    const newestFirst = webhooks.splice(0).reverse();
    await scene.deliver(newestFirst);
    scene.say(`They upgrade and are refunded. We hear: ${newestFirst.map(({ type }) => type).join(", ")}.`);
    await app.expectAccess(user, []);
    await app.expectPayments(user, 2);
    await app.expectNotices(user, []);
  },
};
