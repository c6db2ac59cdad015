import { RACING_COPIES } from "../run.ts";
import type { StoreDrill } from "./run.ts";

export const replay: StoreDrill = {
  name: "replay",
  title: "A notification is replayed",
  lesson: "A repeat changes nothing, and brings back no access that has ended.",
  async play(run) {
    const { simulator: store } = run;
    const webhooks = run.holdWebhooks();
    const user = await run.newUser();
    const reference = run.buy(user);
    const bought = webhooks.splice(0);
    await run.deliver([...bought, ...bought, ...bought]);
    run.say("The store sends its notification three times.");
    await run.expectSubscribed(user);
    store.refund(reference);
    await run.deliver([...webhooks, ...webhooks, ...bought]);
    run.say("The store refunds it and says so twice. Then the first notification comes again.");
    await run.expectAccess(user, []);
    await run.expectPayments(user, 1);
    await run.expectNotices(user, ["access.started", "access.ended"]);
  },
};

export const race: StoreDrill = {
  name: "race",
  title: "Copies race the app",
  lesson: "However many messengers arrive at once, there is one payment and access starts once.",
  async play(run) {
    const { simulator: store } = run;
    const webhooks = run.holdWebhooks();
    const user = await run.newUser();
    const proof = store.proof(run.buy(user));
    const before = await run.countEvents();
    const taken = await run.race(webhooks, () => [run.handIn(user, proof), run.handIn(user, proof)]);
    run.say(`${RACING_COPIES} copies of the notification arrive while the app hands the purchase in twice.`);
    run.expectAllCopiesLogged(taken, (await run.countEvents()) - before);
    await run.expectSubscribed(user);
  },
};

export const outOfOrder: StoreDrill = {
  name: "out-of-order",
  title: "Notifications arrive out of order",
  lesson: "News of a purchase that comes after its refund grants nothing.",
  async play(run) {
    const { simulator: store } = run;
    const webhooks = run.holdWebhooks();
    const user = await run.newUser();
    store.refund(store.upgrade(run.buy(user)));
    const newestFirst = webhooks.splice(0).reverse();
    await run.deliver(newestFirst);
    run.say(`They upgrade and are refunded. We hear: ${newestFirst.map(({ type }) => type).join(", ")}.`);
    await run.expectAccess(user, []);
    await run.expectPayments(user, 2);
    await run.expectNotices(user, []);
  },
};
