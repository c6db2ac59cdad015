import { messageOf } from "../../platform/errors.ts";
import type { Adapter } from "../../providers/contract/adapter.ts";
import { noFaults } from "../../providers/simulator-kit/world.ts";
import type { GatewayRun } from "./gateways/run.ts";
import type { DrillRun, Step } from "./run.ts";

/** One kind of trouble, played against a simulator and judged. The demo's stories are drills too. */
export interface Drill<Run extends DrillRun = GatewayRun> {
  /** Stable, for addresses and JSON. */
  name: string;
  title: string;
  /** What it shows, in one sentence. */
  lesson: string;
  /** Why it can't be played on this account, going by what the adapter declares. Null if it can. */
  whyNot?(adapter: Adapter): string | null;
  play(run: Run): Promise<void>;
}

export interface Outcome {
  name: string;
  title: string;
  provider: string;
  status: "passed" | "failed" | "not_applicable";
  /** What it showed, what went wrong, or why it was not played. */
  detail: string;
  steps: Step[];
  orderIds: string[];
}

export function needsWebhooks({ verify, label }: Adapter): string | null {
  return verify ? null : `${label} is followed by polling alone, with no webhooks.`;
}

export function needsRefunds({ refunds, label }: Adapter): string | null {
  return refunds ? null : `${label} has no API for refunds.`;
}

/** Plays one drill and ends its faults. A drill's failure is an outcome, and never thrown. */
export async function playDrill<Run extends DrillRun>(drill: Drill<Run>, run: Run): Promise<Outcome> {
  const { steps, orderIds, simulator } = run;
  const outcome = { name: drill.name, title: drill.title, provider: run.provider };
  const whyNot = drill.whyNot?.(run.adapter);
  if (whyNot) return { ...outcome, status: "not_applicable", detail: whyNot, steps, orderIds };

  const failure = await run.around(() => drill.play(run)).then(() => null, messageOf);
  Object.assign(simulator.faults, noFaults());
  // The shop's own errors come first, because they explain the rest.
  const problems = [...(await shopErrors(run)), ...(failure === null ? await looseEnds(run) : [failure])];
  if (problems.length === 0)
    return { ...outcome, status: "passed", detail: run.caveat ?? drill.lesson, steps, orderIds };
  steps.push(...problems.map((text): Step => ({ kind: "broke", text })));
  return { ...outcome, status: "failed", detail: problems.join(" "), steps, orderIds };
}

async function shopErrors({ sandbox, orderIds, isRepeating }: DrillRun): Promise<string[]> {
  const notices = await sandbox.sql<{ type: string; error: string }>(
    `select distinct on (type) type, last_error as error from paidonce.notices
     where (stream = any($1) or type like 'access.%') and last_error is not null and status <> 'delivered'
     order by type, position`,
    [orderIds],
  );
  const refusals = await sandbox.sql<{ refusal: string }>(
    "select distinct refusal from paidonce.orders where id = any($1) and refusal is not null",
    [orderIds],
  );
  const checkErrors = sandbox.logged.filter(
    (line) => line.startsWith("an order will be tried again") && orderIds.some((id) => line.includes(id)),
  );
  return [
    ...notices.map(
      ({ type, error }) => `The shop failed on ${isRepeating ? "a redelivery of " : ""}its ${type} notice: ${error}.`,
    ),
    ...refusals.map(({ refusal }) => `The shop's confirm check refused the order: ${refusal}.`),
    ...checkErrors.slice(0, 1).map((line) => `The shop's confirm check failed: ${line}.`),
  ];
}

/** What no drill may leave behind, whatever it checked itself. */
async function looseEnds({ sandbox, orderIds, steps }: DrillRun): Promise<string[]> {
  if (!steps.some(({ kind }) => kind === "held")) return ["The drill checked nothing."];
  const rows = await sandbox.sql<{ text: string }>(
    `select format('A %s webhook is left as %s.', type, status) as text from paidonce.events
     where order_id = any($1) and status in ('received', 'failed')
     union select format('A case is left open: %s', summary) from paidonce.cases where order_id = any($1) and status = 'open'`,
    [orderIds],
  );
  return rows.map(({ text }) => text);
}
