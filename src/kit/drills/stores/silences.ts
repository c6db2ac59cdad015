import { DAY } from "../../../platform/time.ts";
import { STORE_TIMES } from "../../../providers/simulator-kit/store.ts";
import type { StoreDrill } from "./run.ts";

const OUTAGE_DAYS = 7;

export const lostWebhooks: StoreDrill = {
  name: "lost-webhooks",
  title: "Every notification is lost",
  lesson: "With no notification at all, a renewal and an expiry are found when the period ends.",
  async play(run) {
    const { sandbox, simulator: store } = run;
    run.holdWebhooks();
    const user = await run.newUser();
    const reference = run.buy(user);
    await run.handIn(user, store.proof(reference));
    await sandbox.settle();
    run.say("The app hands it in, and no notification ever comes.");
    await run.expectSubscribed(user);
    await sandbox.pass(STORE_TIMES.periodMs);
    await run.wait();
    run.say("The period ends, and the store renews it.");
    await run.expectSubscribed(user, 2);
    store.cancel(reference);
    await sandbox.pass(STORE_TIMES.periodMs);
    await run.wait();
    run.say("The user cancels, and the next period ends.");
    await run.expectAccess(user, []);
    await run.expectNotices(user, ["access.started", "access.ended"]);
  },
};

export const longOutage: StoreDrill = {
  name: "long-outage",
  title: `The shop is down for ${OUTAGE_DAYS} days`,
  lesson: "What was renewed meanwhile is booked, and what ran out has ended.",
  async play(run) {
    const { sandbox, simulator: store } = run;
    const [staying, leaving] = [await run.newUser(), await run.newUser()];
    run.buy(staying);
    const reference = run.buy(leaving);
    await sandbox.settle();
    await sandbox.pass(STORE_TIMES.periodMs - 2 * DAY);
    store.cancel(reference);
    const refused = await sandbox.outage(OUTAGE_DAYS * DAY);
    run.say(
      `The shop is down for ${OUTAGE_DAYS} days, and ${refused} deliveries bounce. One renews, and one runs out.`,
    );
    await run.wait();
    run.say("The shop comes back, and asks the store.");
    await run.expectSubscribed(staying, 2);
    await run.expectAccess(leaving, []);
    await run.expectNotices(leaving, ["access.started", "access.ended"]);
  },
};
