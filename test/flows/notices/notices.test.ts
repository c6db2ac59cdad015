import { once } from "node:events";
import { createServer } from "node:http";
import { text } from "node:stream/consumers";
import { Webhook } from "standardwebhooks";
import { describe, expect, onTestFinished, test } from "vitest";
import { createPayments } from "../../../src/index.ts";
import { DAY, HOUR, MINUTE, SECOND } from "../../../src/platform/time.ts";
import { createWorld } from "../../support/world.ts";

const SECRETS = ["whsec_MfKQ9r8GKYqrTwjUPD8ILPZIo2LaLaSw", "whsec_b2xkZXIgc2VjcmV0IG9mIHRoZSBzaG9w"];

async function endpoint() {
  const shop = { status: 200, headers: {}, url: "", requests: [] };
  const server = createServer(async (request, response) => {
    shop.requests.push({ headers: request.headers, body: await text(request) });
    response.writeHead(shop.status, shop.headers).end();
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void server.close().closeAllConnections());
  shop.url = `http://127.0.0.1:${server.address().port}/paidonce`;
  return shop;
}

describe.each(["stripe", "paystack"] as const)("on %s", (provider) => {
  const providers = [provider];
  const SHIPMENTS = "create table shipments (order_id text)";
  const ship = (tx, order) => tx.query("insert into shipments values ($1)", [order.id]);

  test("a handler's partial work rolls back, and its rows are written once however it fails", async () => {
    const failures = ["inside", "swallowed", "after", "after"];
    const world = await createWorld({
      providers,
      on: {
        async "order.confirmed"({ order, transaction }) {
          const failure = failures.shift();
          await transaction(async (tx) => {
            await ship(tx, order);
            if (failure === "inside") throw new Error("out of labels");
            if (failure === "swallowed") await tx.query("select 1 / 0").catch(() => {});
          });
          if (failure === "after") throw new Error("the mail server is down");
        },
      },
    });
    await world.sql(SHIPMENTS);
    const order = await world.paidOrder();
    const counts = [];
    for (let round = 0; round < 5; round++) {
      counts.push((await world.sql("select * from shipments")).length);
      await world.pass(20 * SECOND);
    }
    expect(counts).toEqual([0, 0, 1, 1, 1]);
    const { data } = await world.payments.notices.list({ orderId: order.id, type: "order.confirmed" });
    expect(data).toMatchObject([{ status: "delivered", tries: 5 }]);
  });

  test("a notice is a Standard Webhook, retried under one id and in sequence until it is taken", async () => {
    const shop = await endpoint();
    const world = await createWorld({ providers, notify: { url: shop.url, secret: SECRETS } });
    shop.status = 500;
    const order = await world.paidOrder();
    await world.pass(2 * SECOND);
    shop.status = 204;
    await world.pass(MINUTE);

    for (const secret of SECRETS)
      for (const { body, headers } of shop.requests) new Webhook(secret).verify(body, headers);
    const heard = shop.requests.map(({ body }) => JSON.parse(body));
    expect(heard.map(({ type, data }) => `${data.sequence} ${type}`)).toEqual([
      ...Array(3).fill("1 order.paid"),
      "2 order.confirmed",
    ]);
    expect(new Set(shop.requests.map(({ headers }) => headers["webhook-id"])).size).toBe(2);
    expect(heard[3]).toMatchObject({
      timestamp: order.confirmedAt,
      data: { order: { id: order.id, status: "confirmed" } },
    });
    // The handler took each once, although the endpoint behind it kept failing.
    expect(world.heardOf(order)).toEqual(["order.paid", "order.confirmed"]);
  });
});

const providers = ["stripe" as const];

test("a notice that keeps failing is parked with a case, the next goes on, and it can be resent", async () => {
  let broken = true;
  const taken = [];
  const world = await createWorld({
    providers,
    on: {
      "order.paid"({ id }) {
        if (broken) throw new Error("no such column");
        taken.push(id);
      },
    },
  });
  const order = await world.paidOrder();
  await world.pass(DAY + 2 * HOUR, 2 * HOUR);
  expect(world.heardOf(order)).toEqual(["order.confirmed", "case.opened"]);
  await world.pass(2 * MINUTE);
  const [parked] = await world.openCases();
  expect(parked).toMatchObject({ kind: "notice_parked", evidence: { error: "no such column" } });
  broken = false;
  await world.payments.cases.resolve(parked.id, { remedy: "resend" });
  await world.settle();
  expect([taken, await world.openCases()]).toEqual([[parked.evidence.noticeId], []]);
});

test("a ship notice is held back if the money leaves first, and goes when it is back", async () => {
  const world = await createWorld({
    providers,
    on: {
      async "order.paid"({ order }) {
        world.simulator.faults.slowRefunds = true;
        await world.payments.refunds.create({ key: "changed mind", paymentId: order.payments[0].id });
      },
    },
  });
  const order = await world.paidOrder();
  expect(world.heardOf(order)).toEqual(["case.opened"]);
  expect(await world.openCases()).toMatchObject([{ kind: "shipment_held" }]);
  world.simulator.settleRefund(order.refunds[0].providerReference, "failed");
  await world.settle();
  expect(world.heardOf(order)).toContain("order.confirmed");
});

test("a process with no handlers leaves notices for one that has them", async () => {
  const world = await createWorld({ providers });
  const { order } = await world.checkout();
  await world.simulator.webhooks.deliverDue();
  const bare = createPayments({ database: world.database, publicUrl: world.url, accounts: world.accounts });
  await bare.runOnce();
  await bare.stop();
  expect([(await world.get(order)).status, world.heard]).toEqual(["confirmed", []]);
  await world.settle();
  expect(world.heardOf(order)).toEqual(["order.paid", "order.confirmed"]);
});

test("a handler that hangs is given up on, and tried again", async () => {
  let calls = 0;
  const world = await createWorld({
    providers,
    on: { "order.paid": () => (++calls === 1 ? new Promise(() => {}) : undefined) },
  });
  const { order } = await world.checkout();
  const settling = world.settle();
  await expect.poll(() => calls).toBe(1);
  world.clock.advance(MINUTE);
  await settling;
  await world.pass(2 * SECOND);
  expect([calls, world.heardOf(order)]).toEqual([2, ["order.confirmed"]]);
});

test("an address's password is sent as Basic authorization, and is never logged or shown", async () => {
  const shop = await endpoint();
  shop.status = 401;
  const logged = [];
  const keep = (...entry) => void logged.push(entry);
  const url = shop.url.replace("//", "//shop:let%40me%20in@");
  const logger = { debug: keep, info: keep, warn: keep, error: keep };
  const world = await createWorld({ providers: ["stripe"], notify: { url, secret: SECRETS }, logger });
  await world.paidOrder();
  expect(shop.requests[0].headers.authorization).toBe(`Basic ${btoa("shop:let@me in")}`);
  expect(shop.requests[0].headers["user-agent"]).toMatch(/^paidonce\/\d+\./);
  const shown = JSON.stringify([logged, await world.payments.notices.list(), await world.sql("table paidonce.duties")]);
  expect(shown).toContain("answered 401");
  expect(shown).not.toMatch(/let(%40|@)me/);
});

test.each([
  ["seconds", () => "600", 10 * MINUTE],
  ["a date", (now) => new Date(now + 10 * MINUTE).toUTCString(), 10 * MINUTE],
  ["a year, which is cut to an hour", () => "31536000", HOUR],
])("an endpoint's Retry-After of %s is waited for", async (_, header, waitMs) => {
  const shop = await endpoint();
  const world = await createWorld({ providers: ["stripe"], notify: { url: shop.url, secret: SECRETS } });
  Object.assign(shop, { status: 429, headers: { "retry-after": header(world.clock.now()) } });
  await world.paidOrder();
  shop.status = 200;
  await world.pass(waitMs - MINUTE);
  expect(shop.requests).toHaveLength(1);
  await world.pass(2 * MINUTE);
  expect(shop.requests.map(({ body }) => JSON.parse(body).type)).toEqual([
    "order.paid",
    "order.paid",
    "order.confirmed",
  ]);
});
