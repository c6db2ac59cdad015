import { type Drill, needsWebhooks } from "../drill.ts";
import { expectUnharmed, forgeries } from "./impostor.ts";

export const forgedWebhook: Drill = {
  name: "forged-webhook",
  title: "A forged webhook",
  lesson: "A webhook signed with the wrong key is refused, and never stored.",
  whyNot: needsWebhooks,
  async play(scene) {
    const forged = await forgeries(scene);
    const countEvents = (): Promise<unknown> => scene.stage.sql("select count(*) from paidonce.events");
    const before = await countEvents();
    const answers = await Promise.all(forged.webhooks.map(scene.stage.send));
    scene.say("An impostor sends webhooks that say it is paid, signed with a key of their own.");
    scene.expect("Each is refused with 400", [...new Set(answers.map(({ status }) => status))], [400]);
    scene.expect("None reaches the log", await countEvents(), before);
    await expectUnharmed(scene, forged);
  },
};
