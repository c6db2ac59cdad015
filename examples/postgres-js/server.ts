import { serve } from "@hono/node-server";
import { Hono } from "hono";
import { createPayments } from "paidonce";
import { stripe } from "paidonce/stripe";
import postgres from "postgres";

const { DATABASE_URL = "", PORT = "3000", SHOP_URL = `http://127.0.0.1:${PORT}` } = process.env;
const { STRIPE_SECRET_KEY = "", STRIPE_WEBHOOK_SECRET = "", STRIPE_API_URL } = process.env;

// A transaction of postgres.js is a template tag already, which is all that paidonce needs.
const sql = postgres(DATABASE_URL);

const payments = createPayments({
  database: DATABASE_URL,
  publicUrl: `${SHOP_URL}/payments`,
  accounts: {
    cards: stripe({ secretKey: STRIPE_SECRET_KEY, webhookSecret: STRIPE_WEBHOOK_SECRET, apiUrl: STRIPE_API_URL }),
  },
  on: {
    // `once` marks the notice in this transaction, and skips the insert if an earlier one has committed.
    "order.confirmed": async ({ order, once }) => {
      if (order.kind !== "sale") return; // A membership's period or a store's purchase has nothing to ship.
      await sql.begin((tx) => once(tx, () => tx`insert into shipments (order_id) values (${order.id})`));
    },
  },
});
await payments.start();

const app = new Hono().all("/payments/*", (c) => payments.fetch(c.req.raw, c.env));

app.post("/checkout/:basket", async (c) => {
  const id = c.req.param("basket");
  // The order and the basket's link to it commit together, or neither does.
  const order = await sql.begin(async (tx) => {
    const [basket] = await tx`select total_minor from baskets where id = ${id} for update`;
    if (!basket) return null;
    const input = { key: id, amountMinor: basket.total_minor, currency: "USD" };
    const created = await payments.orders.create(input, { transaction: tx });
    await tx`update baskets set order_id = ${created.id} where id = ${id}`;
    return created;
  });
  return order ? c.redirect(order.payUrl, 303) : c.notFound();
});

const server = serve({ fetch: app.fetch, port: Number(PORT), hostname: "127.0.0.1" });
process.once("SIGTERM", () => server.close(() => payments.stop().then(() => sql.end())));
