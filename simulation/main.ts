import { randomInt } from "node:crypto";
import { once } from "node:events";
import { availableParallelism } from "node:os";
import { Worker } from "node:worker_threads";
import { Command, InvalidArgumentError } from "commander";
import { FLOWS } from "./flows/list.ts";
import type { Job, Result } from "./job.ts";
import { Totals } from "./report.ts";
import { type Plan, STORIES_A_SEED } from "./run.ts";
import { TROUBLES } from "./stage/troubles.ts";

function wholeNumber(text: string): number {
  if (!/^[1-9]\d{0,8}$/.test(text)) throw new InvalidArgumentError("Give a whole number from 1 to 999999999.");
  return Number(text);
}

function someOf(known: readonly string[]): (text: string) => string[] {
  return (text) => {
    const names = text.split(",");
    if (!names.every((name) => known.includes(name))) throw new InvalidArgumentError(`Choose from ${known.join(",")}.`);
    return names.filter((name) => name !== "none");
  };
}

const options = new Command("npm run simulate --")
  .description("Runs the engine through seeded faults on a throw-away PostgreSQL, and judges the outcome.")
  .option("--seed <n>", "the first seed (default: a random one)", wholeNumber)
  .option("--runs <n>", "how many seeds to run (default: 1 with --seed, otherwise 8)", wholeNumber)
  .option("--jobs <n>", "how many seeds to run at once", wholeNumber, availableParallelism())
  .option("--step <n>", "from one seed to the next; 8 keeps to one provider", wholeNumber, 1)
  .option("--stories <n>", "buyers in each seed, most with one order", wholeNumber, STORIES_A_SEED)
  .option(
    "--flows <names>",
    "play only these flows, such as refunds,disputes (default: all)",
    someOf(FLOWS.map(({ name }) => name)),
  )
  .option(
    "--troubles <names>",
    `any of ${TROUBLES}, or none (default: the seed draws them)`,
    someOf([...TROUBLES, "none"]),
  )
  .option("--show <key>", "print the history of this order, such as refunds-12.1")
  .option("--until <rules>", 'stop once one of these rules is broken, such as "payment lost,no case"')
  .parse()
  .opts<Partial<Plan> & { runs?: number; jobs: number; step: number; show?: string; until?: string }>();
const {
  seed: firstSeed = randomInt(1, 1e8),
  runs = options.seed ? 1 : 8,
  jobs,
  step,
  stories,
  flows,
  troubles,
  show,
  until,
} = options;
const sameWay = `${stories === STORIES_A_SEED ? "" : ` --stories ${stories}`}${flows ? ` --flows ${flows}` : ""}${troubles ? ` --troubles ${troubles.join() || "none"}` : ""}`;

let stopping = false;
// An interrupted run finishes its seeds, and still gives its figures.
process.once("SIGINT", () => {
  stopping = true;
});

const totals = new Totals();
const seeds = Array.from({ length: runs }, (_, run) => firstSeed + run * step).values();

function report({ outcome, story, failure }: Result): void {
  totals.add(outcome);
  const progress = `${totals.orders} orders in ${Math.round(process.uptime())} s`;
  console.log(`seed ${outcome.seed}: ${failure ? "failed" : "ok"}, history ${outcome.hash} (${progress})`);
  if (story) console.log(story);
  if (!failure) return;
  console.log(`${failure}\nReplay it: npm run simulate -- --seed ${outcome.seed}${sameWay}`);
  stopping ||= outcome.findings.some(({ rule }) => until?.split(",").includes(rule));
}

async function runThread(): Promise<void> {
  const thread = new Worker(new URL("job.ts", import.meta.url));
  for (const seed of seeds) {
    thread.postMessage({ seed, stories, flows, troubles, show } satisfies Job);
    report((await once(thread, "message"))[0]);
    if (stopping) break;
  }
  thread.postMessage(null);
  await once(thread, "exit");
}

await Promise.all(Array.from({ length: Math.min(jobs, runs) }, runThread));
console.log(totals.describe());
process.exitCode = totals.failed.length > 0 ? 1 : 0;
