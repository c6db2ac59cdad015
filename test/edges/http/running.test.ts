import { readFileSync } from "node:fs";
import { text } from "node:stream/consumers";
import { Webhook } from "standardwebhooks";
import { expect, onTestFinished, test } from "vitest";
import { HOUR, MINUTE } from "../../../src/platform/time.ts";
import { listenOnLoopback } from "../../../src/providers/simulator-kit/server.ts";
import { API_KEY, adapterFor, createWorld } from "../../support/world.ts";
import { client, createShop, serve, signedWebhook } from "./support.ts";

const file = (path: string) => readFileSync(new URL(`../../../${path}`, import.meta.url), "utf8");

test("the alert rules and the manual name the metrics and labels that exist, and every queue has an age", async () => {
  const { world, api } = await createShop();
  await api("POST /webhooks/stripe", {});
  const samples = (await api("GET /metrics")).text.split("\n").filter((line) => line.startsWith("paidonce_"));
  const namesIn = (words: string) => new Set(words.match(/\bpaidonce_\w+/g));
  const rules = file("deploy/alerts.yml");
  expect(namesIn(rules)).toEqual(namesIn(samples.join("\n")));
  expect(namesIn(file("docs/operations.md"))).toEqual(namesIn(rules));

  const uses = [...rules.matchAll(/by \((.+?)\) \((paidonce_\w+)(?:\{(\w+)[=!]~"(.+?)"\})?/g)];
  expect(uses.length).toBeGreaterThan(5);
  for (const [, groups, metric, label, values] of uses) {
    const own = samples.filter((line) => line.startsWith(`${metric}{`)).join("\n");
    for (const group of groups.split(", ")) expect(own).toContain(`${group}="`);
    for (const value of values?.split("|") ?? []) expect(own).toContain(`${label}="${value}"`);
  }

  const queues = await world.sql("select tablename from pg_indexes where indexname = tablename || '_due'");
  expect(queues.length).toBeGreaterThan(5);
  for (const { tablename } of queues)
    expect(samples.join()).toContain(`paidonce_oldest_unfinished_seconds{kind="${tablename}"}`);
});

test("the log follows a payment by its order and event ids, through a failure and to its end", async () => {
  const lines = [];
  const at = (level: string) => (fields: object, message: string) => lines.push({ level, message, ...fields });
  const logger = { debug: at("debug"), info: at("info"), warn: at("warn"), error: at("error") };
  const world = await createWorld({ providers: ["stripe"], logger });
  const { order } = await world.checkout();
  world.simulator.faults.api = () => "error";
  await world.settle();
  world.simulator.faults.api = () => undefined;
  await world.pass(2 * MINUTE);

  const orderId = order.id;
  const [{ id: eventId }] = (await world.payments.events.list({ orderId })).data.slice(-1);
  const [{ id: noticeId }] = (await world.payments.notices.list({ orderId, type: "order.confirmed" })).data;
  for (const line of [
    { level: "warn", message: "an event will be tried again", eventId: Number(eventId), orderId },
    { level: "debug", message: "an event was worked on", eventId: Number(eventId), orderId, status: "ok" },
    { level: "debug", message: "a notice was finished", noticeId, orderId, type: "order.confirmed" },
  ]) {
    expect(lines).toContainEqual(expect.objectContaining(line));
  }
  expect(JSON.stringify(lines)).not.toContain("buyer@example.com");
});

test("an API key that is rotated out stops working, and the new one repeats the old one's requests", async () => {
  const { world } = await createShop();
  const order = async (apiKeys: string[], key: string) => {
    const headers = { authorization: `Bearer ${key}`, "idempotency-key": "basket" };
    const api = client(await serve(world.open({ apiKeys }).listener));
    return (await api("POST /v1/orders", { amountMinor: 4999, currency: "USD" }, headers)).body;
  };
  const { id, payUrl } = await order([API_KEY, "the-next-key"], API_KEY);
  expect(await order(["the-next-key"], "the-next-key")).toMatchObject({ id, payUrl });
  expect(await order(["the-next-key"], API_KEY)).toMatchObject({ code: "unauthorized" });
});

test("a webhook secret that is rotated out is refused, and what it signed before is still worked on", async () => {
  const { world } = await createShop();
  const old = world.simulator.settings.webhookSecret;
  const withSecrets = async (webhookSecret: unknown) =>
    world.open({ accounts: { stripe: await adapterFor(world.simulator, { webhookSecret }) } });
  const [during, after] = [await withSecrets(["whsec_next", old]), await withSecrets("whsec_next")];
  const deliver = async ({ listener }) =>
    (await fetch(`${await serve(listener)}/webhooks/stripe`, await signedWebhook(world))).status;
  const statuses = async () => (await after.orders.list()).data.map(({ status }) => status).sort();

  expect([await deliver(during), await deliver(after)]).toEqual([200, 400]);
  await after.runOnce();
  expect(await statuses()).toEqual(["confirmed", "pending"]);
  // The payment whose webhook was refused is found without it.
  world.clock.advance(HOUR);
  await after.runOnce();
  expect(await statuses()).toEqual(["confirmed", "confirmed"]);
});

test("a notice that the shop refused for its secret is signed again with the new one, under the same id", async () => {
  const [old, next] = ["old", "new"].map((word) => `whsec_${btoa(word.repeat(8))}`);
  const ids = { taken: [], refused: [] };
  const { url, close } = await listenOnLoopback(async (request, response) => {
    const headers = request.headers as Record<string, string>;
    try {
      new Webhook(next).verify(await text(request), headers);
      ids.taken.push(headers["webhook-id"]);
    } catch {
      ids.refused.push(headers["webhook-id"]);
      response.statusCode = 400;
    }
    response.end();
  });
  onTestFinished(close);
  const world = await createWorld({ providers: ["stripe"], notify: { url, secret: old } });
  await world.paidOrder();
  expect(ids.taken).toEqual([]);
  world.clock.advance(MINUTE);
  await world.open({ notify: { url, secret: next } }).runOnce();
  expect(ids.taken).toEqual([ids.refused[0], expect.any(String)]);
});

test("a provider's key that was revoked before it was replaced loses no payment, and its case closes", async () => {
  const world = await createWorld({ providers: ["stripe"] });
  const good = { stripe: world.accounts.stripe };
  // The key that the database knows, which the provider no longer takes.
  const refused = await adapterFor(world.simulator, { secretKey: "sk_test_old" });
  const revoked = world.open({ accounts: { stripe: { ...refused, secrets: good.stripe.secrets } } });
  const { order } = await world.checkout();
  await world.simulator.webhooks.deliverDue();
  await revoked.runOnce();
  expect(await world.openCases()).toMatchObject([{ kind: "credentials_refused" }]);
  expect(await world.get(order)).toMatchObject({ status: "pending" });

  world.clock.advance(HOUR);
  await world.open({ accounts: { stripe: { ...good.stripe, secrets: ["the new key"] } } }).runOnce();
  expect(await world.get(order)).toMatchObject({ status: "confirmed" });
  expect(await world.openCases()).toEqual([]);
  expect(await world.sql("select from paidonce.accounts")).toHaveLength(1);
});
