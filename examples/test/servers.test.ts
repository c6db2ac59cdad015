import { eq, TransactionRollbackError } from "drizzle-orm";
import { drizzle } from "drizzle-orm/node-postgres";
import express from "express";
import Fastify from "fastify";
import { createSandbox } from "paidonce/testing";
import { expect, onTestFinished, test } from "vitest";
import { baskets, shipments } from "../drizzle/schema.ts";
import { buy, createStage, expectOneShipment, freeUrl, listen, start } from "./support.ts";

test.each(["express", "hono", "fastify"])("the %s shop ships once, and stops cleanly", async (name) => {
  const stage = await createStage();
  const server = await start([process.execPath, `${name}/server.ts`], stage.env, stage.url);
  const orderId = await buy(stage);
  await expectOneShipment(stage, orderId);
  expect(await server.stop()).toBe(0);
});

async function openSandbox(options = {}) {
  const { env } = await createStage();
  const sandbox = await createSandbox({ providers: ["stripe"], database: env.DATABASE_URL, ...options });
  onTestFinished(sandbox.close);
  return sandbox;
}

test("behind a body parser, the answer and the log name the cause and the host's remedy", async () => {
  const { payments, simulator, checkout, logged } = await openSandbox({ publicUrl: `${await freeUrl()}/payments` });
  await checkout();
  const { headers, body } = simulator.webhooks.raised[0].request();
  const post = (url) => fetch(`${url}/payments/webhooks/stripe`, { method: "POST", headers, body });
  const behind = async (parser) => (await listen(express().use(parser).use("/payments", payments.listener))).url;
  const fastify = Fastify().all("/payments/*", (request, reply) => payments.listener(request.raw, reply.hijack().raw));
  onTestFinished(() => fastify.close());

  for (const [url, remedy] of [
    [await behind(express.json()), "before express.json()"],
    [await behind(express.text({ type: "*/*" })), "before express.json()"],
    [
      await fastify.listen({ port: 0, host: "127.0.0.1" }),
      "In Fastify, call the listener from the route's onRequest hook",
    ],
  ]) {
    const problem = await (await post(url)).json();
    expect(problem).toMatchObject({ status: 500, code: "body_already_read" });
    for (const told of [problem.detail, logged.join()]) {
      expect(told).toContain("A body parser has already read this request's body");
      expect(told).toContain(remedy);
    }
  }
  const keep = (request, _response, rawBody) => Object.assign(request, { rawBody });
  for (const parser of [express.raw({ type: "*/*" }), express.json({ verify: keep })])
    expect((await post(await behind(parser))).status).toBe(200);
});

test("an order rolls back with a Drizzle transaction or savepoint, and the database itself is refused", async () => {
  const { payments, database, sql } = await openSandbox();
  const db = drizzle(database);
  onTestFinished(() => db.$client.end());
  const create = (key, transaction) =>
    payments.orders.create({ key, amountMinor: 1, currency: "USD" }, { transaction });
  const rollBack = (parent, key) =>
    expect(parent.transaction((tx) => create(key, tx).then(() => tx.rollback()))).rejects.toThrow(
      TransactionRollbackError,
    );

  await rollBack(db, "undone");
  await db.transaction(async (tx) => {
    await rollBack(tx, "undone in a savepoint");
    await tx
      .update(baskets)
      .set({ orderId: (await create("kept", tx)).id })
      .where(eq(baskets.id, "basket-1"));
  });
  await expect(create("outside", db)).rejects.toThrow(/transaction: must be .* A pool is none of these/);
  expect(await sql("select o.key, b.id from paidonce.orders o left join baskets b on b.order_id = o.id")).toEqual([
    { key: "kept", id: "basket-1" },
  ]);
});

test("a Drizzle insert rolls back with a handler that fails, and is made once by its retry", async () => {
  let calls = 0;
  const ship = ({ order, transaction }) =>
    transaction(async (tx) => {
      await drizzle(tx).insert(shipments).values({ orderId: order.id });
      if (++calls === 1) throw new Error("the warehouse is closed");
    });
  const sandbox = await openSandbox({ on: { "order.confirmed": ship } });
  await sandbox.paidOrder();
  await sandbox.pass(10_000);
  expect(calls).toBe(2);
  expect(await sandbox.sql("select from shipments")).toHaveLength(1);
});
