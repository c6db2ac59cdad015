import { fork } from "node:child_process";
import { once } from "node:events";
import { extname } from "node:path";
import { LEASE_MS } from "../../platform/database/queue.ts";
import { SECOND, systemClock, within } from "../../platform/time.ts";
import type { Webhook } from "../../providers/simulator-kit/simulator.ts";
import type { ChildOptions, Progress } from "./child-process.ts";
import type { DrillRun } from "./run.ts";

const CHILD = new URL(`./child-process${extname(import.meta.url)}`, import.meta.url);

/** Enough for a busy machine to load a large app. */
const CHILD_WAIT_MS = 60 * SECOND;

export async function killWhileAsking(run: DrillRun, webhooks: Webhook[]): Promise<void> {
  const { sandbox, simulator } = run;
  await withChild(run, async ({ url, work }) => {
    for (const webhook of webhooks) {
      const request = webhook.request();
      const { status } = await sandbox.send({ ...request, url: request.url.replace(sandbox.url, url) });
      if (status !== 200) throw new Error(`The process answered a webhook with ${status}.`);
    }
    const asking = new Promise<void>((resolve) => {
      simulator.faults.api = () => new Promise(() => resolve());
    });
    await Promise.race([asking, work()]);
  });
  simulator.faults.api = () => undefined;
  run.say("A process takes the news, and is killed while it asks the provider about it.");
}

/** Comes after `killWhileAsking`, whose leases must run out first. */
export async function killWhileShipping(run: DrillRun): Promise<void> {
  run.sandbox.clock.advance(LEASE_MS);
  await withChild(run, ({ work }) => work());
  run.say("A second takes over, and is killed inside the transaction of the shop's ship handler.");
}

/** The sandbox's own engine finishes the work, once the killed processes' leases have run out. */
export async function takeOver(run: DrillRun): Promise<void> {
  run.isRepeating = true;
  await run.sandbox.pass(LEASE_MS);
  run.say(`A third takes over ${LEASE_MS / SECOND} seconds later.`);
}

interface Child {
  url: string;
  /** Sets it to work. Resolves once it is inside the ship handler's transaction, where it waits to be killed. */
  work(): Promise<void>;
}

/** Starts a real process on the sandbox's database, and kills it when `use` ends. */
async function withChild({ sandbox, setup, simulator }: DrillRun, use: (child: Child) => Promise<void>): Promise<void> {
  const child = fork(CHILD, { stdio: ["ignore", "ignore", "inherit", "ipc"] });
  const exited = once(child, "exit");
  const next = async (): Promise<Progress> => {
    const [report] = await Promise.race([once(child, "message"), exited.then(() => [])]);
    if (!report) throw new Error("The process ended before it could be killed.");
    return report;
  };
  const work = async (): Promise<void> => {
    child.send("work");
    if ((await next()).at !== "shipping") throw new Error("The process ran out of work before it could be killed.");
  };
  try {
    await within(systemClock, CHILD_WAIT_MS, "The process", async () => {
      await next();
      const { database, url: publicUrl } = sandbox;
      const { settings } = simulator;
      const { configFile } = setup;
      child.send({ database, publicUrl, settings, configFile, now: sandbox.clock.now() } satisfies ChildOptions);
      await use({ url: String((await next()).url), work });
    });
  } finally {
    child.kill("SIGKILL");
    await exited;
  }
}
