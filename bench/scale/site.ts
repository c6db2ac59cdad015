// One database of a given size, with the library, the service and the CLI in front of it.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { createPayments, type Payments } from "../../src/index.ts";
import { createSandbox, type Sandbox, testClock } from "../../src/kit/testing/index.ts";
import { required } from "../../src/platform/collections.ts";
import { DAY } from "../../src/platform/time.ts";
import { query } from "../contenders.ts";
import { copyModels } from "./copies.ts";
import { PROVIDERS, playModels } from "./models.ts";

export const CLI = fileURLToPath(new URL("../../dist/cli/main.js", import.meta.url));
export const API_KEY = "key-of-the-benchmark";
export const OPERATOR = { name: "reader", password: "password-of-the-benchmark" };

const UNLIMITED = { requestsPerSecond: 1_000_000 };

export interface Site {
  databaseUrl: string;
  /** Has the simulators that the accounts point at. */
  sandbox: Sandbox;
  library: Payments;
  /** For files, which go when the site closes. */
  folder: string;
  /** Writes a config for the CLI, and gives its path. The default accounts are the simulators. */
  config(accounts?: Record<string, unknown>): string;
  seconds: { seed: number; seal: number };
  close(): Promise<void>;
}

export async function secondsOf(work: () => Promise<unknown>): Promise<number> {
  const startedAt = performance.now();
  await work();
  return (performance.now() - startedAt) / 1000;
}

/** A year of trade that ended yesterday. With no payments asked for, it has only the models. */
export async function openSite(databaseUrl: string, payments: number): Promise<Site> {
  const clock = testClock({ start: Date.now() - 365 * DAY });
  const common = { database: databaseUrl, reconcileDaily: false };
  const sandbox = await createSandbox({ ...common, providers: PROVIDERS, account: UNLIMITED, clock });
  const models = await playModels(sandbox);
  clock.advance(Date.now() - clock.now());
  await sandbox.payments.stop();
  await query(databaseUrl, "update paidonce.chores set due_at = now() + interval '1 day' where name = 'reconcile'");
  const seed = await secondsOf(async () => payments > 0 && copyModels(databaseUrl, models, payments));

  const publicUrl = "http://127.0.0.1";
  const library = createPayments({ ...common, publicUrl, accounts: sandbox.accounts });
  const sealer = (await library.workers()).find(({ name }) => name === "reports");
  const seal = await secondsOf(async () => {
    while ((await required(sealer, "the report's worker").runOnce()) > 0);
  });
  await query(databaseUrl, "vacuum analyze paidonce.report_slots");

  const folder = mkdtempSync(join(tmpdir(), "paidonce-bench-"));
  const simulated = PROVIDERS.map((name) => [name, { ...sandbox.simulators[name].settings, ...UNLIMITED }]);
  return {
    databaseUrl,
    sandbox,
    library,
    folder,
    seconds: { seed, seal },
    config(accounts = Object.fromEntries(simulated)) {
      const path = join(folder, "paidonce.config.json");
      const console = { operators: [OPERATOR] };
      const banks = { main: { currency: "EUR" } };
      writeFileSync(path, JSON.stringify({ publicUrl, accounts, apiKeys: [API_KEY], console, banks }));
      return path;
    },
    async close() {
      await library.stop();
      await sandbox.close();
      rmSync(folder, { recursive: true });
    },
  };
}

/** The copies were made with triggers off, so they are queued here, as an upgrade queues them. */
export async function indexForSearch({ databaseUrl, library }: Site): Promise<void> {
  await query(databaseUrl, "insert into paidonce.search_queue select position from paidonce.orders");
  const indexer = (await library.workers()).find(({ name }) => name === "search");
  while ((await query(databaseUrl, "select from paidonce.search_queue limit 1")).length > 0)
    await required(indexer, "the search's worker").runOnce();
  await query(databaseUrl, "vacuum analyze paidonce.search_orders, paidonce.search_queue");
}

export interface CommandRun {
  seconds: number;
  peakMegabytes: number;
  lines: number;
  /** The end of what it printed. */
  tail: string;
}

const TELL_PEAK = `data:text/javascript,process.on("exit", () => console.error("peak", process.resourceUsage().maxRSS))`;
const TAIL_LENGTH = 4000;

/** Runs the CLI to its end, and throws unless it succeeds. */
export async function runCommand(site: Site, args: string[], config = site.config()): Promise<CommandRun> {
  const printed = { lines: 0, tail: "", notes: "" };
  const startedAt = performance.now();
  const child = spawn(process.execPath, ["--import", TELL_PEAK, CLI, ...args, "--config", config], {
    env: { ...process.env, DATABASE_URL: site.databaseUrl },
  });
  child.stdout.setEncoding("latin1").on("data", (text: string) => {
    printed.lines += text.split("\n").length - 1;
    printed.tail = (printed.tail + text).slice(-TAIL_LENGTH);
  });
  child.stderr.on("data", (text) => {
    printed.notes = (printed.notes + text).slice(-TAIL_LENGTH);
  });
  const [code] = await once(child, "close");
  const { lines, tail, notes } = printed;
  if (code !== 0) throw new Error(`paidonce ${args.join(" ")} ended with ${code}:\n${tail}\n${notes}`);
  const peakMegabytes = Number(/peak (\d+)/.exec(notes)?.[1]) / 1024;
  return { seconds: (performance.now() - startedAt) / 1000, peakMegabytes, lines, tail };
}
