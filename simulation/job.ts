// One thread of a run, with a PostgreSQL of its own. It plays the seeds that it is sent, and ends on null.
import { on } from "node:events";
import { type MessagePort, parentPort } from "node:worker_threads";
import { describeFailure, storyOf } from "./report.ts";
import { type Outcome, type Plan, simulate } from "./run.ts";
import { Server } from "./stage/server.ts";

export interface Job extends Plan {
  /** The key of an order whose history is wanted. */
  show?: string | undefined;
}

export interface Result {
  outcome: Omit<Outcome, "history">;
  story: string | null;
  failure: string | null;
}

const port = parentPort as MessagePort;
const jobs = on(port, "message") as AsyncIterable<[Job | null]>;
const server = await Server.open();
try {
  for await (const [job] of jobs) {
    if (!job) break;
    const played = await simulate(server, job);
    const { history: _, ...outcome } = played;
    const story = job.show ? await storyOf(server, played, job.show) : null;
    const failure = outcome.findings.length > 0 ? await describeFailure(server, played) : null;
    port.postMessage({ outcome, story, failure } satisfies Result);
  }
} finally {
  await server.close();
}
