import { join } from "node:path";
import { parseArgs } from "node:util";
import { z } from "zod";
import { print, printNote, table } from "../src/cli/output.ts";
import { atExit, cleanUp } from "../src/cli/shutdown.ts";
import { validate } from "../src/platform/errors.ts";
import { SECOND } from "../src/platform/time.ts";
import { runDrill } from "./drill.ts";

const PROBLEMS_SHOWN_MAX = 30;

const { values } = parseArgs({ options: { kills: { type: "string" }, dist: { type: "string" } } });
const { kills, dist } = validate(
  z.object({
    kills: z.coerce.number().int().min(1).default(200),
    dist: z.string().default(join(import.meta.dirname, "..", "dist")),
  }),
  { ...values },
);

const plan = {
  dist,
  kills,
  crashes: Math.ceil(kills / 20),
  cuts: Math.ceil(kills / 10),
  freezes: Math.ceil(kills / 20),
  // Outlasts a lease, the deadline of a call to move money, and the server's limit on an idle transaction of ours.
  freezeMs: 25 * SECOND,
  buyers: 8,
  lifeMsMax: 2 * SECOND,
};
const cleanup = new AsyncDisposableStack();
atExit(() => cleanup.disposeAsync());
const { tally, evidence, problems, ...outcome } = await runDrill(cleanup, { ...plan, onProgress: printNote }).finally(
  cleanUp,
);

const { webhooks, orders, refunds } = evidence.acknowledged;
const figures = {
  "kill -9s": tally.kills,
  "SIGSTOPs that outlasted a lease": tally.freezes,
  "PostgreSQL stopped with -m immediate and restarted": tally.crashes,
  "primary stopped and standby promoted": tally.promotions,
  "times all connections were cut": tally.cuts,
  "connections cut": tally.connectionsCut,
  "seconds of faults": Math.round(outcome.faultsMs / SECOND),
  ...Object.fromEntries([...outcome.retries].map(([reason, count]) => [`requests retried after ${reason}`, count])),
  "orders acknowledged": orders.size,
  "webhooks acknowledged": [...webhooks.values()].reduce((sum, count) => sum + count, 0),
  "refunds acknowledged": refunds.size,
  "payments at the providers": outcome.payments,
  "refunds at the providers": outcome.refunds,
  "refunds unsent and left to a person (no idempotency keys)": outcome.refundsUnknown,
  "seconds from the last fault to the verdict": Math.round(outcome.recoveryMs / SECOND),
  "lost, doubled or left hanging": problems.length,
};
print(...table(Object.entries(figures).map(([name, value]) => [name, String(value)])));
print(...problems.slice(0, PROBLEMS_SHOWN_MAX).flatMap((problem) => problem.split("\n")));
process.exitCode = problems.length > 0 ? 1 : 0;
