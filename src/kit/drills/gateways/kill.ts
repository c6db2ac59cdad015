import { fork } from "node:child_process";
import { once } from "node:events";
import { extname } from "node:path";
import { LEASE_MS } from "../../../platform/database/queue.ts";
import { MINUTE, SECOND, systemClock, within } from "../../../platform/time.ts";
import type { Simulator, Webhook } from "../../../providers/simulator-kit/simulator.ts";
import type { Drill } from "../drill.ts";
import type { Scene } from "../scene.ts";
import type { Briefing, Report } from "../victim.ts";

const VICTIM = new URL(`../victim${extname(import.meta.url)}`, import.meta.url);

/** Enough for a busy machine to load a large app. */
const VICTIM_WAIT_MS = 60 * SECOND;

export const kill: Drill = {
  name: "kill",
  title: "kill -9 in mid-delivery",
  lesson: "Work that a killed process had in hand is finished by another, once.",
  async play(scene) {
    const { stage, simulator } = scene;
    await stage.settle();
    const webhooks = scene.holdWebhooks();
    const { order } = await scene.checkout();
    // Without webhooks it is the sweeper that asks.
    if (webhooks.length === 0) stage.clock.advance(MINUTE);

    await killWhileAsking(scene, simulator, webhooks);
    scene.expect("The order is still pending", (await stage.get(order)).status, "pending");

    await killWhileShipping(scene, simulator);
    scene.expect("The order is confirmed", (await stage.get(order)).status, "confirmed");
    await scene.expectShipments(order, 0);

    scene.isRepeating = true;
    await stage.pass(LEASE_MS);
    scene.say(`A third takes over ${LEASE_MS / SECOND} seconds later.`);
    await scene.expectPaidOnce(order);
  },
};

type Simulated = Pick<Simulator, "settings" | "faults">;

export async function killWhileAsking(scene: Scene, simulator: Simulated, webhooks: Webhook[]): Promise<void> {
  const { stage } = scene;
  await withVictim(scene, simulator, async ({ url, work }) => {
    for (const webhook of webhooks) {
      const request = webhook.request();
      const { status } = await stage.send({ ...request, url: request.url.replace(stage.url, url) });
      if (status !== 200) throw new Error(`The process answered a webhook with ${status}.`);
    }
    const asking = new Promise<void>((resolve) => {
      simulator.faults.api = () => new Promise(() => resolve());
    });
    await Promise.race([asking, work()]);
  });
  simulator.faults.api = () => undefined;
  scene.say("A process takes the news, and is killed while it asks the provider about it.");
}

/** Comes after `killWhileAsking`, whose leases must run out first. */
export async function killWhileShipping(scene: Scene, simulator: Simulated): Promise<void> {
  scene.stage.clock.advance(LEASE_MS);
  await withVictim(scene, simulator, ({ work }) => work());
  scene.say("A second takes over, and is killed inside the transaction of the shop's ship handler.");
}

interface Victim {
  url: string;
  /** Sets it to work. Resolves once it is inside the ship handler's transaction, where it waits to be killed. */
  work(): Promise<void>;
}

/** Starts a real process on the stage's database, and kills it when `use` ends. */
async function withVictim(
  { stage, setting }: Scene,
  simulator: Simulated,
  use: (victim: Victim) => Promise<void>,
): Promise<void> {
  const child = fork(VICTIM, { stdio: ["ignore", "ignore", "inherit", "ipc"] });
  const exited = once(child, "exit");
  const next = async (): Promise<Report> => {
    const [report] = await Promise.race([once(child, "message"), exited.then(() => [])]);
    if (!report) throw new Error("The process ended before it could be killed.");
    return report;
  };
  const work = async (): Promise<void> => {
    child.send("work");
    if ((await next()).at !== "shipping") throw new Error("The process ran out of work before it could be killed.");
  };
  try {
    await within(systemClock, VICTIM_WAIT_MS, "The process", async () => {
      await next();
      const { database, url: publicUrl } = stage;
      const { settings } = simulator;
      const { configFile } = setting;
      child.send({ database, publicUrl, settings, configFile, now: stage.clock.now() } satisfies Briefing);
      await use({ url: String((await next()).url), work });
    });
  } finally {
    child.kill("SIGKILL");
    await exited;
  }
}
