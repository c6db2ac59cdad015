import Fastify from "fastify";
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

const app = Fastify();
app.addHook("onClose", () => payments.stop());

app.all("/payments/*", {
  // This hook runs before Fastify parses the body. A webhook's signature is checked on its raw bytes.
  onRequest: (request, reply) => payments.listener(request.raw, reply.hijack().raw),
  handler() {},
});

app.post<{ Params: { basket: string } }>("/checkout/:basket", async (request, reply) => {
  // The same key gives the same order, so a double click makes one.
  const order = await payments.orders.create({ key: request.params.basket, amountMinor: 4999, currency: "USD" });
  return reply.redirect(order.payUrl, 303);
});

await app.listen({ port: Number(PORT), host: "127.0.0.1" });
process.once("SIGTERM", () => app.close());
