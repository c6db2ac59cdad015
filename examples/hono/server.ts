import { serve } from "@hono/node-server";
import { Hono } from "hono";
import { createPayments } from "paidonce";
import { stripe } from "paidonce/stripe";

const { DATABASE_URL, PORT = "3000", SHOP_URL = `http://127.0.0.1:${PORT}` } = process.env;
const { STRIPE_SECRET_KEY = "", STRIPE_WEBHOOK_SECRET = "", STRIPE_API_URL } = process.env;

const payments = createPayments({
  database: DATABASE_URL,
  publicUrl: `${SHOP_URL}/payments`,
  accounts: {
    cards: stripe({ secretKey: STRIPE_SECRET_KEY, webhookSecret: STRIPE_WEBHOOK_SECRET, apiUrl: STRIPE_API_URL }),
  },
  on: {
    // This insert commits with the notice, so it happens once.
    "order.confirmed": async ({ order, transaction }) => {
      if (order.kind !== "sale") return; // A membership's period or a store's purchase has nothing to ship.
      await transaction((tx) => tx.query("insert into shipments (order_id) values ($1)", [order.id]));
    },
  },
});
await payments.start();

const app = new Hono().all("/payments/*", (c) => payments.fetch(c.req.raw, c.env));

app.post("/checkout/:basket", async (c) => {
  // The same key gives the same order, so a double click makes one.
  const order = await payments.orders.create({ key: c.req.param("basket"), amountMinor: 4999, currency: "USD" });
  return c.redirect(order.payUrl, 303);
});

const server = serve({ fetch: app.fetch, port: Number(PORT), hostname: "127.0.0.1" });
process.once("SIGTERM", () => server.close(() => payments.stop()));
