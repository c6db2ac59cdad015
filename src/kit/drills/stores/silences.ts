import { DAY } from "../../../platform/time.ts";
import { STORE_TIMES } from "../../../providers/simulator-kit/store.ts";
import type { StoreDrill } from "./scene.ts";

const OUTAGE_DAYS = 7;

export const lostWebhooks: StoreDrill = {
  name: "lost-webhooks",
  title: "Every notification is lost",
  lesson: "With no notification at all, a renewal and an expiry are found when the period ends.",
  async play(app) {
    const { scene, stage, store } = app;
    app.holdWebhooks();
    const user = await app.newUser();
    const reference = app.buy(user);
    await app.handIn(user, store.proof(reference));
    await stage.settle();
    scene.say("The app hands it in, and no notification ever comes.");
    await app.expectSubscribed(user);
    await stage.pass(STORE_TIMES.periodMs);
    await scene.wait();
    scene.say("The period ends, and the store renews it.");
    await app.expectSubscribed(user, 2);
    store.cancel(reference);
    await stage.pass(STORE_TIMES.periodMs);
    await scene.wait();
    scene.say("The user cancels, and the next period ends.");
    await app.expectAccess(user, []);
    await app.expectNotices(user, ["access.started", "access.ended"]);
  },
};

export const longOutage: StoreDrill = {
  name: "long-outage",
  title: `The shop is down for ${OUTAGE_DAYS} days`,
  lesson: "What was renewed meanwhile is booked, and what ran out has ended.",
  async play(app) {
    const { scene, stage, store } = app;
    const [staying, leaving] = [await app.newUser(), await app.newUser()];
    app.buy(staying);
    const reference = app.buy(leaving);
    await stage.settle();
    await stage.pass(STORE_TIMES.periodMs - 2 * DAY);
    store.cancel(reference);
    const refused = await stage.outage(OUTAGE_DAYS * DAY);
    scene.say(
      `The shop is down for ${OUTAGE_DAYS} days, and ${refused} deliveries bounce. One renews, and one runs out.`,
    );
    await scene.wait();
    scene.say("The shop comes back, and asks the store.");
    await app.expectSubscribed(staying, 2);
    await app.expectAccess(leaving, []);
    await app.expectNotices(leaving, ["access.started", "access.ended"]);
  },
};
