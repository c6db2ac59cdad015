import { serve } from "@hono/node-server";
import { eq } from "drizzle-orm";
import { drizzle } from "drizzle-orm/node-postgres";
import { Hono } from "hono";
import { createPayments } from "paidonce";
import { stripe } from "paidonce/stripe";
import { baskets, shipments } from "./schema.ts";

const { DATABASE_URL = "", PORT = "3000", SHOP_URL = `http://127.0.0.1:${PORT}` } = process.env;
const { STRIPE_SECRET_KEY = "", STRIPE_WEBHOOK_SECRET = "", STRIPE_API_URL } = process.env;

const db = drizzle(DATABASE_URL);
const payments = createPayments({
  database: db.$client,
  publicUrl: `${SHOP_URL}/payments`,
  accounts: {
    cards: stripe({ secretKey: STRIPE_SECRET_KEY, webhookSecret: STRIPE_WEBHOOK_SECRET, apiUrl: STRIPE_API_URL }),
  },
  on: {
    // `once` marks the notice in this transaction, and skips the insert if an earlier one has committed.
    "order.confirmed": async ({ order, once }) => {
      if (order.kind !== "sale") return; // A membership's period or a store's purchase has nothing to ship.
      await db.transaction((tx) => once(tx, () => tx.insert(shipments).values({ orderId: order.id })));
    },
  },
});
await payments.start();

const app = new Hono().all("/payments/*", (c) => payments.fetch(c.req.raw, c.env));

app.post("/checkout/:basket", async (c) => {
  const thisBasket = eq(baskets.id, c.req.param("basket"));
  // The order and the basket's link to it commit together, or neither does.
  const order = await db.transaction(async (tx) => {
    const [basket] = await tx.select().from(baskets).where(thisBasket).for("update");
    if (!basket) return null;
    const input = { key: basket.id, amountMinor: basket.totalMinor, currency: "USD" };
    const created = await payments.orders.create(input, { transaction: tx });
    await tx.update(baskets).set({ orderId: created.id }).where(thisBasket);
    return created;
  });
  return order ? c.redirect(order.payUrl, 303) : c.notFound();
});

const server = serve({ fetch: app.fetch, port: Number(PORT), hostname: "127.0.0.1" });
process.once("SIGTERM", () => server.close(() => payments.stop().then(() => db.$client.end())));
