import { readFileSync } from "node:fs";
import { expect, inject, test } from "vitest";
import { ROUTES } from "../../../src/edges/calls/library.ts";
import { ERROR_STATUS } from "../../../src/platform/errors.ts";
import { MINUTE } from "../../../src/platform/time.ts";
import { createDatabase, queryOnce } from "../../support/database.ts";
import { API_KEY } from "../../support/world.ts";
import { client, createShop, expectProblem, key, ORDER, read, serve, signedWebhook } from "./support.ts";

test("while the database is down everything but liveness is a 503, and it all comes back by itself", async () => {
  const { world, api } = await createShop();
  const webhook = await signedWebhook(world);
  const startedWhileDown = await serve(world.open().listener);
  const name = new URL(world.database).pathname.slice(1);
  const admin = (sql: string) => queryOnce(inject("postgresUrl"), sql);
  const tryAll = (url: string) =>
    Promise.all([
      fetch(`${url}/webhooks/stripe`, webhook).then(read),
      client(url)("POST /v1/orders", ORDER, key("k")),
      client(url)("GET /healthz"),
      client(url)("GET /metrics"),
    ]);

  await admin(`alter database ${name} allow_connections false`);
  await admin(`select pg_terminate_backend(pid, 5000) from pg_stat_activity where datname = '${name}'`);
  for (const reply of [...(await tryAll(world.url)), ...(await tryAll(startedWhileDown))]) {
    expectProblem(reply, 503, "database_unavailable");
    expect(reply.headers.get("retry-after")).toBe("5");
    expect(reply.text).not.toContain(name);
  }
  expect((await api("GET /livez")).status).toBe(200);
  expect(world.logged.filter((line) => line.includes("database_unavailable"))).toHaveLength(2);

  await admin(`alter database ${name} allow_connections true`);
  for (const url of [world.url, startedWhileDown])
    expect((await tryAll(url)).map(({ status }) => status)).toEqual([200, 200, 200, 200]);
  expect(await world.sql("select from paidonce.events")).toHaveLength(2);
});

test("a fault of ours is a 500 that is logged and tells the caller nothing, and no secret reaches either", async () => {
  const { world, api } = await createShop();
  const webhook = await signedWebhook(world);
  const unmigrated = await serve(world.open({ database: await createDatabase(), migrate: false }).listener);
  await world.sql("alter table paidonce.event_bodies rename to gone; alter table paidonce.cases rename to lost");
  const failures = [
    await read(await fetch(`${world.url}/webhooks/stripe`, webhook)),
    await api("GET /v1/cases"),
    await read(await fetch(`${unmigrated}/webhooks/stripe`, webhook)),
  ];
  await world.sql("alter table paidonce.gone rename to event_bodies; alter table paidonce.lost rename to cases");
  for (const reply of failures) {
    expectProblem(reply, 500, "internal_error");
    expect(reply.text).not.toMatch(/relation|paidonce|\.ts/);
  }
  expect(world.logged).toEqual([
    expect.stringMatching(/webhooks.*event_bodies/),
    expect.stringMatching(/\/v1\/cases.*paidonce\.cases/),
    expect.stringContaining("paidonce migrate"),
  ]);
  const forged = await read(await fetch(`${world.url}/webhooks/stripe`, { ...webhook, body: "{}" }));
  expectProblem(forged, 400, "webhook_refused");
  const { secretKey, webhookSecret } = world.simulator.settings;
  for (const secret of [API_KEY, secretKey, webhookSecret, webhook.headers["stripe-signature"]])
    expect([...world.logged, forged.text].join()).not.toContain(secret);
});

test("metrics show the age and number of unfinished work, open cases and refusals", async () => {
  const { world, api } = await createShop();
  async function metric(name: string) {
    const line = (await api("GET /metrics")).text.split("\n").find((each) => each.startsWith(`paidonce_${name} `));
    return Number(line?.split(" ")[1]);
  }
  await fetch(`${world.url}/webhooks/stripe`, await signedWebhook(world));
  await api("POST /webhooks/stripe", {});
  await world.order({ amountMinor: 0 });
  world.clock.advance(10 * MINUTE);
  expect(await metric('backlog{kind="events"}')).toBe(1);
  expect(await metric('backlog{kind="attempts"}')).toBe(1);
  for (const kind of ["events", "notices"])
    expect(await metric(`oldest_unfinished_seconds{kind="${kind}"}`)).toBeGreaterThanOrEqual(600);
  expect(await metric('webhooks_refused_last_hour{account="stripe",reason="missing_signature"}')).toBe(1);
  expect(await metric('unreconciled_seconds{account="stripe"}')).toBeGreaterThanOrEqual(600);
  expect(await metric('open_cases{kind="short_payment"}')).toBe(0);

  await world.checkout({}, { amountMinor: 500 });
  await world.pass(2 * MINUTE);
  await world.payments.pause();
  for (const kind of ["events", "notices"]) expect(await metric(`oldest_unfinished_seconds{kind="${kind}"}`)).toBe(0);
  expect(await metric('open_cases{kind="short_payment"}')).toBe(1);
  expect(await metric("paused")).toBe(1);
});

test("the manual has every error code with its status, and every route", () => {
  const page = (name: string) => readFileSync(new URL(`../../../docs/${name}.md`, import.meta.url), "utf8");
  const rows = [...page("errors").matchAll(/^\| `(\w+)` \| (\d{3}) \| .+ \| .+ \|$/gm)];
  expect(Object.fromEntries(rows.map(([, code, status]) => [code, Number(status)]))).toEqual(ERROR_STATUS);
  for (const { method, path } of ROUTES) expect(page("api")).toContain(`\`${method} ${path}\``);
});
