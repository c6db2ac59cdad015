import type { Drill } from "../drill.ts";
import { expectUnharmed, forgeries } from "./impostor.ts";

export const forgedReturn: Drill = {
  name: "forged-return",
  title: "A forged return",
  lesson: "A browser that claims success only makes us ask the provider.",
  async play(run) {
    const forged = await forgeries(run);
    const { status } = await run.sandbox.send(forged.browserReturn);
    run.say("Their browser comes back with everything that a paid checkout's would carry.");
    run.expect("The visit is answered like any other", status < 400);
    await expectUnharmed(run, forged);
  },
};
