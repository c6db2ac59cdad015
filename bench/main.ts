import { cpus } from "node:os";
import { parseArgs } from "node:util";
import { openThrowAwayDatabase } from "../src/platform/private-database/index.ts";
import { CONTENDERS, type ContenderName, query } from "./contenders.ts";
import { BACKLOG, type Figures, percentile, runBacklog, runLoad } from "./runs.ts";

const { values: flags } = parseArgs({ options: { quick: { type: "boolean" }, json: { type: "boolean" } } });
const ROUNDS = 3;
const WARM_UP = 3000;

/** The slower contenders get fewer payments, so that each run lasts about as long. */
const PAYMENTS: Record<ContenderName, number> = {
  paidonce: 27_000,
  paidonceEveryNotice: 27_000,
  paidonceInvoices: 27_000,
  recipe: 9000,
  recipeAcksOnly: 9000,
  syncEngine: 9000,
  ceiling: 27_000,
};

const RUNS: [ContenderName, providerDelayMs: number][] = [
  ["paidonce", 0],
  ["paidonceEveryNotice", 0],
  ["paidonceInvoices", 0],
  ["recipe", 0],
  ["recipeAcksOnly", 0],
  ["syncEngine", 0],
  ["ceiling", 0],
  ["paidonce", 100],
  ["recipe", 100],
];

const rounded = (value: number): number => Number(value.toPrecision(3));

function medians(runs: Figures[]): Figures {
  const median = (field: keyof Figures): number | null => {
    const values = runs.flatMap((run) => run[field] ?? []);
    return values.length > 0 ? rounded(percentile(values, 0.5)) : null;
  };
  return {
    acksASecond: median("acksASecond") ?? 0,
    ackP99Ms: median("ackP99Ms") ?? 0,
    settledASecond: median("settledASecond"),
    catchUpSeconds: median("catchUpSeconds"),
    idleP50Ms: median("idleP50Ms"),
  };
}

const server = await openThrowAwayDatabase();
try {
  const runs: Record<string, Figures[]> = {};
  for (let round = 1; round <= ROUNDS; round++) {
    for (const [name, providerDelayMs] of RUNS) {
      const label = providerDelayMs > 0 ? `${name}SlowProvider` : name;
      const payments = PAYMENTS[name] / (flags.quick ? 3 : 1);
      const figures = await runLoad(server.url, CONTENDERS[name], {
        payments,
        warmUp: WARM_UP,
        providerDelayMs,
      });
      runs[label] = [...(runs[label] ?? []), figures];
      console.error(`round ${round}, ${label}: ${JSON.stringify(medians([figures]))}`);
    }
  }
  const figures = Object.fromEntries(Object.entries(runs).map(([label, each]) => [label, medians(each)]));

  const backlog: Record<string, { seconds: number; calls: number; timesFaster: number }> = {};
  for (const provider of ["stripe", "paystack"] as const) {
    const { seconds, calls } = await runBacklog(server.url, provider);
    backlog[provider] = {
      seconds: rounded(seconds),
      calls,
      timesFaster: rounded(BACKLOG.orders / BACKLOG.requestsPerSecond / seconds),
    };
  }

  const ratio = (field: keyof Figures, ours: string, theirs: string): number =>
    rounded(Number(figures[ours]?.[field]) / Number(figures[theirs]?.[field]));
  const ratios = {
    acks: ratio("acksASecond", "paidonce", "recipeAcksOnly"),
    settled: ratio("settledASecond", "paidonce", "recipe"),
    settledEveryNotice: ratio("settledASecond", "paidonceEveryNotice", "recipe"),
    settledWithInvoices: ratio("settledASecond", "paidonceInvoices", "paidonce"),
    acksToSyncEngine: ratio("acksASecond", "paidonce", "syncEngine"),
    acksToWorkingRecipe: ratio("acksASecond", "paidonce", "recipe"),
    ackP99: ratio("ackP99Ms", "paidonce", "recipeAcksOnly"),
    idleP50: ratio("idleP50Ms", "paidonce", "recipe"),
    acksSlowProvider: ratio("acksASecond", "paidonceSlowProvider", "recipeAcksOnly"),
    settledSlowProvider: ratio("settledASecond", "paidonceSlowProvider", "recipeSlowProvider"),
  };
  const [postgres] = await query<{ server_version: string }>(server.url, "show server_version");
  const machine = {
    cores: cpus().length,
    arch: process.arch,
    node: process.version,
    postgres: postgres?.server_version,
  };
  if (flags.json) console.log(JSON.stringify({ ratios, figures, backlog, machine }));
  else for (const table of [figures, backlog, ratios, machine]) console.table(table);
} finally {
  await server.stop();
}
