// The recipe that people write by hand, tuned: one transaction stores the event and its job, a worker re-fetches and
// settles in one transaction, and an outbox is relayed. Workers are woken at once, so that no polling delay counts.
import { createHmac } from "node:crypto";
import { Agent } from "node:http";
import express from "express";
import pg from "pg";
import { PgBoss } from "pg-boss";
import Stripe from "stripe";
import { request } from "undici";

const { DATABASE_URL, PROVIDER_URL, NOTICE_URL, SECRET_KEY, WEBHOOK_SECRET, ORDERS, WORKERS } = process.env;
const pool = new pg.Pool({ connectionString: DATABASE_URL, max: 20 });
const { hostname: host, port } = new URL(PROVIDER_URL);
const stripe = new Stripe(SECRET_KEY, {
  host,
  port,
  protocol: "http",
  httpAgent: new Agent({ keepAlive: true }),
  telemetry: false,
});

await pool.query(`
  create table orders (id text primary key, amount bigint not null, currency text not null, status text not null default 'pending');
  create table events (id text primary key, body bytea compression lz4 not null, done boolean not null default false);
  create table payments (id text primary key, order_id text not null references orders, amount bigint not null, fee bigint);
  create table ledger (id bigserial primary key, payment_id text not null, account text not null, amount bigint not null);
  create table outbox (id bigserial primary key, body text not null, sent boolean not null default false);
  create index on outbox (id) where not sent;
  insert into orders (id, amount, currency) select lpad(n::text, 24, '0'), 4999, 'usd' from generate_series(1, ${Number(ORDERS)}) n;
  analyze orders`);

const names = new Map();
function prepared(client, text, values) {
  if (!names.has(text)) names.set(text, `statement${names.size}`);
  return client.query({ name: names.get(text), text, values });
}

async function transaction(work) {
  const client = await pool.connect();
  try {
    await client.query("begin");
    await work((text, values) => prepared(client, text, values));
    await client.query("commit");
  } catch (error) {
    await client.query("rollback");
    throw error;
  } finally {
    client.release();
  }
}

const boss = await new PgBoss({ connectionString: DATABASE_URL }).start();
await boss.createQueue("events");

async function settle({ data: { eventId, intentId } }) {
  const intent = await stripe.paymentIntents.retrieve(intentId, { expand: ["latest_charge.balance_transaction"] });
  if (intent.status !== "succeeded") return;
  const orderId = intent.metadata.attempt_id.slice(-24);
  const { amount_received: amount, currency } = intent;
  const { fee } = intent.latest_charge.balance_transaction;
  await transaction(async (query) => {
    const { rows } = await query("select amount, currency, status from orders where id = $1 for update", [orderId]);
    const [order] = rows;
    const added = await query("insert into payments values ($1, $2, $3, $4) on conflict do nothing", [
      intentId,
      orderId,
      amount,
      fee,
    ]);
    if (added.rowCount > 0) {
      await query(
        "insert into ledger (payment_id, account, amount) values ($1, 'stripe', $2), ($1, 'fees', $3), ($1, 'sales', $4)",
        [intentId, amount - fee, fee, -amount],
      );
      if (order.status === "pending" && Number(order.amount) === amount && order.currency === currency) {
        await query("update orders set status = 'paid' where id = $1", [orderId]);
        await query("insert into outbox (body) values ($1)", [
          JSON.stringify({ type: "order.paid", data: { orderId, amount, currency } }),
        ]);
      }
    }
    await query("update events set done = true where id = $1", [eventId]);
  });
  relay();
}

let relaying = false;
let moreToRelay = false;
async function relay() {
  moreToRelay = true;
  if (relaying) return;
  relaying = true;
  while (moreToRelay) {
    const due = prepared(pool, "select id, body from outbox where not sent order by id limit 200");
    moreToRelay = false;
    const { rows } = await due;
    moreToRelay ||= rows.length === 200;
    await Promise.all(rows.map(send));
    await prepared(pool, "update outbox set sent = true where id = any($1)", [rows.map(({ id }) => id)]);
  }
  relaying = false;
}

async function send({ body }) {
  const headers = { signature: createHmac("sha256", WEBHOOK_SECRET).update(body).digest("base64") };
  await (await request(NOTICE_URL, { method: "POST", headers, body })).body.dump();
}

const workers = [];
let next = 0;
const wakeWorker = () => workers.length > 0 && boss.notifyWorker(workers[next++ % workers.length]);
for (let count = 0; count < Number(WORKERS); count++) {
  const options = { batchSize: 250, pollingIntervalSeconds: 0.5 };
  const id = await boss.work("events", options, async (jobs) => {
    await Promise.all(jobs.map(settle));
    boss.notifyWorker(id);
  });
  workers.push(id);
}

const app = express().set("etag", false);
app.post("/webhooks/stripe", express.raw({ type: "*/*", limit: "1mb" }), async (incoming, response) => {
  const event = stripe.webhooks.constructEvent(incoming.body, incoming.headers["stripe-signature"], WEBHOOK_SECRET);
  await transaction(async (query) => {
    const added = await query("insert into events (id, body) values ($1, $2) on conflict do nothing", [
      event.id,
      incoming.body,
    ]);
    if (added.rowCount > 0)
      await boss.send("events", { eventId: event.id, intentId: event.data.object.id }, { db: { executeSql: query } });
  });
  response.status(200).end();
  wakeWorker();
});
const server = app.listen(0, "127.0.0.1", () => console.log(`listening on http://127.0.0.1:${server.address().port}`));
