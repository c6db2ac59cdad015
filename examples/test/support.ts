import { execFile, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtemp, readFile, rm } from "node:fs/promises";
import { createServer } from "node:http";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { promisify } from "node:util";
import { createSimulator } from "paidonce/testing";
import { expect, onTestFinished } from "vitest";
import { createDatabase, queryOnce } from "../../test/support/database.ts";

export const EXAMPLES = join(import.meta.dirname, "..");

/** None of the developer's own keys or addresses reach an example. */
const optionsWith = (env) => ({
  cwd: EXAMPLES,
  env: { PATH: process.env.PATH, NEXT_TELEMETRY_DISABLED: "1", ...env },
});

export async function run([program, ...args]: string[], env = {}) {
  const { stdout } = await promisify(execFile)(program, args, optionsWith(env)).catch((error) => {
    throw new Error(`${error.message}\n${error.stdout}`);
  });
  return stdout;
}

/** Starts a server, and waits until `url` answers. `stop` gives its exit code. */
export async function start([program, ...args]: string[], env, url: string) {
  const child = spawn(program, args, optionsWith(env));
  let output = "";
  for (const stream of [child.stdout, child.stderr]) stream.on("data", (chunk) => (output += chunk));
  const exited = once(child, "exit");
  onTestFinished(async ({ task }) => {
    child.kill("SIGKILL");
    await exited;
    if (task.result?.state === "fail") console.error(output);
  });
  await expect.poll(() => child.exitCode ?? fetch(url)).toBeDefined();
  expect(child.exitCode, output).toBeNull();
  return { stop: async () => child.kill("SIGTERM") && (await exited)[0] };
}

export async function listen(listener?) {
  const server = createServer(listener);
  await once(server.listen(0, "127.0.0.1"), "listening");
  const close = () => server.close().closeAllConnections();
  onTestFinished(close);
  return { url: `http://127.0.0.1:${server.address().port}`, close };
}

export async function freeUrl() {
  const { url, close } = await listen();
  close();
  return url;
}

export async function scratchFolder() {
  const folder = await mkdtemp(join(tmpdir(), "paidonce-example-"));
  onTestFinished(() => rm(folder, { recursive: true, force: true }));
  return folder;
}

/** A database with only the shop's tables, a simulator that sends each webhook twice, and the settings for both. */
export async function createStage() {
  const database = await createDatabase();
  const sql = (text: string) => queryOnce(database, text);
  await sql(await readFile(join(EXAMPLES, "schema.sql"), "utf8"));
  const url = await freeUrl();
  const simulator = await createSimulator("stripe");
  await simulator.listen({ manualWebhooks: true });
  onTestFinished(() => simulator.close());
  simulator.faults.webhook = () => ({ copies: 2, delayMs: 0 });
  simulator.webhookUrl = `${url}/payments/webhooks/cards`;
  const env = {
    DATABASE_URL: database,
    PORT: new URL(url).port,
    SHOP_URL: url,
    STRIPE_SECRET_KEY: simulator.settings.secretKey,
    STRIPE_WEBHOOK_SECRET: simulator.settings.webhookSecret,
    STRIPE_API_URL: simulator.url,
  };
  return { url, env, sql, simulator };
}

async function redirectOf(url: string, init = {}) {
  const response = await fetch(url, { redirect: "manual", ...init });
  expect(response.status, await response.text()).toBe(303);
  return response.headers.get("location");
}

/** A buyer clicks twice, sends our form and pays at the provider, whose webhooks all arrive twice. Gives the order's id. */
export async function buy({ url, sql, simulator }) {
  const checkOut = () => redirectOf(`${url}/checkout/basket-1`, { method: "POST" });
  const [payUrl, again] = await Promise.all([checkOut(), checkOut()]);
  expect(again).toBe(payUrl);
  expect(await (await fetch(payUrl)).text()).toContain("49.99");
  const handOver = await redirectOf(payUrl, { method: "POST", body: new URLSearchParams({ account: "cards" }) });
  expect(await redirectOf(handOver)).toContain(simulator.url);

  const [attempt] = await sql("select id, order_id from paidonce.attempts");
  simulator.pay(attempt.id);
  await simulator.webhooks.deliverDue();
  expect(simulator.webhooks.raised).not.toEqual([]);
  expect(await sql("select from paidonce.events")).toHaveLength(2 * simulator.webhooks.raised.length);
  return attempt.order_id;
}

/** Waits until no webhook or notice is left that could ship again. */
export async function finished({ sql }) {
  const statuses = async (table) =>
    (await sql(`select distinct status from paidonce.${table} order by 1`)).map(Object.values);
  await expect.poll(() => statuses("events")).toEqual([["duplicated"], ["ok"]]);
  await expect.poll(() => statuses("notices")).toEqual([["delivered"]]);
}

export async function expectOneShipment(stage, orderId: string) {
  await finished(stage);
  expect(await stage.sql("select order_id from shipments")).toEqual([{ order_id: orderId }]);
}
