import { once } from "node:events";
import { existsSync, readFileSync, renameSync, statSync, writeFileSync } from "node:fs";
import { request } from "node:http";
import { join } from "node:path";
import { expect, inject, onTestFinished, test } from "vitest";
import { createSimulator } from "../../src/kit/testing/simulators.ts";
import { findBinaries } from "../../src/platform/private-database/binaries.ts";
import { listenOnLoopback } from "../../src/providers/simulator-kit/server.ts";
import { runCli, spawnCli, temporaryFolder } from "../support/cli.ts";
import { createDatabase, queryOnce } from "../support/database.ts";
import { API_KEY } from "../support/world.ts";
import { installation } from "./support.ts";

const hasPgDump = existsSync(join(await findBinaries({}), "pg_dump"));
const ORDER = { amountMinor: 5000, currency: "USD" };

test("migrate needs no config, and one of several at once does the work", async () => {
  const env = { DATABASE_URL: await createDatabase() };
  const results = await Promise.all([1, 2, 3].map(() => runCli(["migrate", "--json"], { env })));
  expect(results.map(({ code }) => code)).toEqual([0, 0, 0]);
  expect(results.filter(({ stdout }) => JSON.parse(stdout).applied.length > 0)).toHaveLength(1);
});

test("serve takes a module and its publicUrl's port, and answers the request in hand at SIGTERM", async () => {
  const { url, close } = await listenOnLoopback(() => {});
  const cwd = temporaryFolder();
  const options = { publicUrl: url, accounts: {}, apiKeys: [API_KEY], database: await createDatabase() };
  writeFileSync(join(cwd, "shop.mjs"), `setInterval(() => {}, 1000); export default ${JSON.stringify(options)}`);
  const args = ["serve", "--config", "shop.mjs"];
  expect(await runCli(args, { cwd })).toMatchObject({
    code: 1,
    stderr: expect.stringMatching(/^error: .*in use.*\n$/),
  });
  close();
  const server = spawnCli(args, { cwd });
  await server.waitFor(new RegExp(`listening on ${url}\n`));

  const headers = { authorization: `Bearer ${API_KEY}`, "content-type": "application/json", "idempotency-key": "k" };
  const inHand = request(`${url}/v1/orders`, { method: "POST", headers: { ...headers, expect: "100-continue" } });
  await once(inHand, "continue");
  const exited = server.kill();
  await server.waitFor(/Finishing the work/);
  const [response] = await once(inHand.end(JSON.stringify(ORDER)), "response");
  expect(response.resume().statusCode).toBeLessThan(300);
  expect((await exited).code).toBe(0);
});

test("serve waits for a database that is away, and exits if the database does not exist", async () => {
  const database = new URL(await createDatabase({ migrated: true }));
  const allow = (allowed: boolean) =>
    queryOnce(inject("postgresUrl"), `alter database ${database.pathname.slice(1)} allow_connections ${allowed}`);
  await allow(false);
  const { cwd } = installation([]);
  const server = spawnCli(["serve", "--port", "0"], { cwd, env: { DATABASE_URL: database.href } });
  const [, url] = await server.waitFor(/answering 503 on (\S+)\n/);
  expect((await fetch(`${url}/healthz`)).status).toBe(503);
  await allow(true);
  await server.waitFor(/listening on/);
  expect((await fetch(`${url}/healthz`)).status).toBe(200);

  database.pathname = "/misspelt";
  const refused = await runCli(["serve", "--port", "0"], { cwd, env: { DATABASE_URL: database.href } });
  expect(refused).toMatchObject({ code: 1, stderr: expect.stringContaining('"misspelt" does not exist') });
});

test("the web role stores a webhook, and the worker role settles it", async () => {
  const simulator = await createSimulator("stripe");
  await simulator.listen({ manualWebhooks: true });
  onTestFinished(() => simulator.close());
  const cli = installation([simulator], await createDatabase());
  const { url, api } = await cli.serve("--role", "web");
  simulator.webhookUrl = `${url}/webhooks/stripe`;
  const { id } = await api("/v1/orders", { ...ORDER, currency: simulator.currency });
  simulator.pay((await api(`/v1/orders/${id}/attempts`, { account: "stripe" })).id);
  await simulator.webhooks.deliverDue();
  expect((await api("/v1/events")).data[0]).toMatchObject({ status: "received", tries: 0 });

  expect((await cli.serve("--role", "worker")).url).toBeUndefined();
  await expect.poll(() => api(`/v1/orders/${id}`)).toMatchObject({ status: "confirmed" });
});

test.runIf(hasPgDump)("the private database is restarted, backed up, stopped and restored", async () => {
  const cli = installation([]);
  const pidFile = join(cli.cwd, ".paidonce/postgres/data/postmaster.pid");
  const postmaster = () => Number.parseInt(readFileSync(pidFile, "utf8"), 10);
  expect((await cli.run("audit")).stderr).toContain("has no .paidonce/ database");
  const server = await cli.serve();
  const { id } = await server.api("/v1/orders", ORDER);

  const crashed = postmaster();
  process.kill(crashed, "SIGQUIT");
  await expect.poll(postmaster).not.toBe(crashed);
  await expect.poll(() => server.api(`/v1/orders/${id}`)).toMatchObject({ id });

  const { file } = await cli.json("backup");
  expect(statSync(join(cli.cwd, file)).mode & 0o777).toBe(0o600);
  expect(await cli.run("restore", file)).toMatchObject({ code: 1, stderr: expect.stringContaining("not empty") });
  expect((await server.kill("SIGINT")).code).toBe(0);
  expect(existsSync(pidFile)).toBe(false);

  renameSync(join(cli.cwd, ".paidonce"), join(cli.cwd, "lost"));
  await cli.json("restore", file);
  expect(existsSync(pidFile)).toBe(false);
  const [{ checks }, timeline] = await Promise.all([cli.json("doctor"), cli.json("timeline", id)]);
  expect(checks).toContainEqual(expect.objectContaining({ name: "pause", status: "warn" }));
  expect(timeline).toMatchObject([{ kind: "order" }]);
});
