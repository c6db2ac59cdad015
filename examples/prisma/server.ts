import { serve } from "@hono/node-server";
import postgres from "@prisma/orm-postgres/runtime";
import { Hono } from "hono";
import { createPayments, type SqlTag } from "paidonce";
import { stripe } from "paidonce/stripe";
import { contract } from "./contract.ts";

const { DATABASE_URL = "", PORT = "3000", SHOP_URL = `http://127.0.0.1:${PORT}` } = process.env;
const { STRIPE_SECRET_KEY = "", STRIPE_WEBHOOK_SECRET = "", STRIPE_API_URL } = process.env;

const db = postgres({ contract, url: DATABASE_URL });

function tagOf(tx: Pick<typeof db, "raw" | "query">): SqlTag {
  return (strings, ...values) =>
    tx.query(
      tx.raw
        .sql(strings, ...values)
        .returnsRow({ result: "pg/text@1" })
        .build(),
    );
}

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
      await db.transaction((tx) => once(tagOf(tx), () => tx.orm.public.Shipment.create({ orderId: order.id })));
    },
  },
});
await payments.start();

const app = new Hono().all("/payments/*", (c) => payments.fetch(c.req.raw, c.env));

app.post("/checkout/:basket", async (c) => {
  const id = c.req.param("basket");
  // The order and the basket's link to it commit together, or neither does.
  const order = await db.transaction(async (tx) => {
    const basket = await tx.orm.public.Basket.where({ id }).forUpdate().first();
    if (!basket) return null;
    const input = { key: id, amountMinor: basket.totalMinor, currency: "USD" };
    const created = await payments.orders.create(input, { transaction: tagOf(tx) });
    await tx.orm.public.Basket.where({ id }).updateFirst({ orderId: created.id });
    return created;
  });
  return order ? c.redirect(order.payUrl, 303) : c.notFound();
});

const server = serve({ fetch: app.fetch, port: Number(PORT), hostname: "127.0.0.1" });
process.once("SIGTERM", () => server.close(() => payments.stop().then(() => db.close())));
