import { onTestFinished } from "vitest";
import { freePort } from "../../../faults/cluster.ts";
import { adapterFor, createSimulator, createStoreSimulator, testClock } from "../../../src/kit/testing/index.ts";
import { verify } from "../../../src/kit/verify/verify.ts";
import { isStore } from "../../../src/providers/list.ts";
import { createDatabase } from "../../support/database.ts";

/** A simulator on loopback, and `verify` on a clock that moves whenever it waits. */
export async function createBench(name, { settings = {}, mode = "test", webhooks = true } = {}) {
  const clock = testClock();
  const simulator = await (isStore(name) ? createStoreSimulator : createSimulator)(name, { clock, mode });
  await simulator.listen({ manualWebhooks: true });
  onTestFinished(() => simulator.close());
  const port = await freePort();
  const publicUrl = `http://127.0.0.1:${port}`;
  if (webhooks) simulator.webhookUrl = `${publicUrl}/webhooks/shop`;
  const adapter = await adapterFor(simulator, settings);
  const said = [];
  const run = (options = {}) =>
    verify({
      account: "shop",
      adapter,
      clock,
      port,
      publicUrl: webhooks ? publicUrl : undefined,
      openDatabase: createDatabase,
      say: (line) => said.push(line),
      async pause(ms) {
        clock.advance(ms);
        if (webhooks) await simulator.webhooks.deliverDue();
      },
      ...options,
    });
  return { simulator, adapter, said, run };
}

/** The checks that ended so, each with its detail. */
export function ended({ checks }, wanted) {
  return Object.fromEntries(checks.filter(({ status }) => status === wanted).map(({ name, detail }) => [name, detail]));
}
