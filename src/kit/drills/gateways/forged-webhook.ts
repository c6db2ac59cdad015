import { type Drill, needsWebhooks } from "../drill.ts";
import { expectUnharmed, forgeries } from "./impostor.ts";

export const forgedWebhook: Drill = {
  name: "forged-webhook",
  title: "A forged webhook",
  lesson: "A webhook signed with the wrong key is refused, and never stored.",
  whyNot: needsWebhooks,
  async play(run) {
    const forged = await forgeries(run);
    const { statuses, logged } = await run.sendForged(forged.webhooks);
    run.say("An impostor sends webhooks that say it is paid, signed with a key of their own.");
    run.expect("Each is refused with 400", statuses, [400]);
    run.expect("None reaches the log", logged, 0);
    await expectUnharmed(run, forged);
  },
};
