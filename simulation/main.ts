import { randomInt } from "node:crypto";
import { Command, InvalidArgumentError } from "commander";
import { describeFailure, storyOf, Totals } from "./report.ts";
import { STORIES_A_SEED, simulate } from "./run.ts";
import { Server } from "./stage/server.ts";

function wholeNumber(text: string): number {
  if (!/^[1-9]\d{0,8}$/.test(text)) throw new InvalidArgumentError("Give a whole number from 1 to 999999999.");
  return Number(text);
}

const options = new Command("npm run simulate --")
  .description("Runs the engine through seeded faults on a throw-away PostgreSQL, and judges the outcome.")
  .option("--seed <n>", "the first seed (default: a random one)", wholeNumber)
  .option("--runs <n>", "how many seeds to run, counting up (default: 1 with --seed, otherwise 8)", wholeNumber)
  .option("--stories <n>", "buyers in each seed, most with one order", wholeNumber, STORIES_A_SEED)
  .option("--show <key>", "print the history of this order, such as refunds-12.1")
  .option("--bail", "stop at the first seed that fails")
  .parse()
  .opts<{ seed?: number; runs?: number; stories: number; show?: string; bail?: boolean }>();
const { seed: firstSeed = randomInt(1, 1e8), runs = options.seed ? 1 : 8, stories, show, bail } = options;

let stopping = false;
// An interrupted run finishes its seed, and still gives its figures.
process.once("SIGINT", () => {
  stopping = true;
});

const server = await Server.open();
const totals = new Totals();
try {
  for (let seed = firstSeed; seed < firstSeed + runs && !stopping; seed++) {
    const outcome = await simulate(server, seed, stories);
    totals.add(outcome);
    const failed = outcome.findings.length > 0;
    const progress = `${totals.orders} orders in ${Math.round(process.uptime())} s`;
    console.log(`seed ${seed}: ${failed ? "failed" : "ok"}, history ${outcome.hash} (${progress})`);
    if (show) console.log(await storyOf(server, outcome, show));
    if (!failed) continue;
    console.log(await describeFailure(server, outcome));
    console.log(
      `Replay it: npm run simulate -- --seed ${seed}${stories === STORIES_A_SEED ? "" : ` --stories ${stories}`}`,
    );
    if (bail) break;
  }
} finally {
  await server.close();
}
console.log(totals.describe());
process.exitCode = totals.failed.length > 0 ? 1 : 0;
