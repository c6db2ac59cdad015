import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { createPayments } from "../../../src/index.ts";
import { createSandbox, HOUR } from "../../../src/kit/testing/index.ts";
import { distDirectory, spawnNode } from "../../support/cli.ts";
import { createDatabase } from "../../support/database.ts";

test("the manual's example passes under node:test, on a PostgreSQL of its own, and lets the process end", async () => {
  const manual = readFileSync(join(import.meta.dirname, "../../../docs/testing.md"), "utf8");
  // Inside the built package, which can import itself by name.
  const file = join(distDirectory, "example.test.mjs");
  writeFileSync(file, /```js\n(.*?)```/s.exec(manual)?.[1] ?? "");
  const { code, stdout } = await spawnNode(["--test-reporter=tap", file]).exited;
  expect([code, stdout]).toEqual([0, expect.stringContaining("# pass 1")]);
});

test("a notice is heard only once its handler has taken it, and an outage refuses webhooks", async () => {
  let tries = 0;
  const on = { "order.paid": () => (++tries === 1 ? Promise.reject(new Error("not now")) : undefined) };
  const sandbox = await createSandbox({ providers: ["paystack"], database: await createDatabase(), on });
  onTestFinished(sandbox.close);
  const { order } = await sandbox.checkout();
  expect(await sandbox.outage(HOUR)).toBeGreaterThan(0);
  expect((await sandbox.payments.events.list()).data).toEqual([]);
  await sandbox.settle();
  expect(sandbox.logged.join()).toContain("not now");
  await sandbox.pass(HOUR);
  expect([tries, sandbox.heardOf(order)]).toEqual([2, ["order.paid", "order.confirmed"]]);
  await expect(sandbox.pass(HOUR, 0)).rejects.toThrow("above zero");

  await sandbox.sql("update paidonce.accounts set mode = 'live'");
  await expect(createSandbox({ providers: ["paystack"], database: sandbox.database })).rejects.toThrow("live account");
});

test.each([
  [{ providers: [] }, "providers: must name at least one"],
  [{ providers: ["nobody"] }, "Choose from stripe"],
  [{ providers: ["stripe"], schema: "create tabel" }, "schema: its SQL failed"],
  [{ providers: ["stripe"], on: { "order.shipped": () => {} } }, "order.shipped"],
])("refuses %j", async (options, message) => {
  await expect(createSandbox({ ...options, database: await createDatabase() } as never)).rejects.toThrow(message);
});

test("a notice that the sandbox only watches doesn't hold up another process's ship notice", async () => {
  const sandbox = await createSandbox({ providers: ["stripe"], database: await createDatabase({ migrated: true }) });
  onTestFinished(sandbox.close);
  const { order } = await sandbox.checkout();
  await sandbox.simulator.webhooks.deliverDue();
  const shipped = [];
  const { database, url: publicUrl, accounts, clock } = sandbox;
  const on = { "order.confirmed": (notice) => shipped.push(notice.order.id) };
  const worker = createPayments({ database, publicUrl, accounts, clock, on });
  await worker.runOnce().finally(() => worker.stop());
  expect(shipped).toEqual([order.id]);
});
