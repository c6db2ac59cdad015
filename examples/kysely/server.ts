import { serve } from "@hono/node-server";
import { Hono } from "hono";
import { Kysely, PostgresDialect, sql, type Transaction } from "kysely";
import { createPayments, type SqlTag } from "paidonce";
import { stripe } from "paidonce/stripe";
import pg from "pg";

const { DATABASE_URL = "", PORT = "3000", SHOP_URL = `http://127.0.0.1:${PORT}` } = process.env;
const { STRIPE_SECRET_KEY = "", STRIPE_WEBHOOK_SECRET = "", STRIPE_API_URL } = process.env;

interface Tables {
  baskets: { id: string; total_minor: number; order_id: string | null };
  shipments: { order_id: string };
}

const db = new Kysely<Tables>({
  dialect: new PostgresDialect({ pool: new pg.Pool({ connectionString: DATABASE_URL }) }),
});

function tagOf(tx: Transaction<Tables>): SqlTag {
  return (strings, ...values) => sql(strings, ...values).execute(tx);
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
      await db
        .transaction()
        .execute((tx) => once(tagOf(tx), () => tx.insertInto("shipments").values({ order_id: order.id }).execute()));
    },
  },
});
await payments.start();

const app = new Hono().all("/payments/*", (c) => payments.fetch(c.req.raw, c.env));

app.post("/checkout/:basket", async (c) => {
  const id = c.req.param("basket");
  // The order and the basket's link to it commit together, or neither does.
  const order = await db.transaction().execute(async (tx) => {
    const basket = await tx.selectFrom("baskets").selectAll().where("id", "=", id).forUpdate().executeTakeFirst();
    if (!basket) return null;
    const input = { key: id, amountMinor: basket.total_minor, currency: "USD" };
    const created = await payments.orders.create(input, { transaction: tagOf(tx) });
    await tx.updateTable("baskets").set({ order_id: created.id }).where("id", "=", id).execute();
    return created;
  });
  return order ? c.redirect(order.payUrl, 303) : c.notFound();
});

const server = serve({ fetch: app.fetch, port: Number(PORT), hostname: "127.0.0.1" });
process.once("SIGTERM", () => server.close(() => payments.stop().then(() => db.destroy())));
