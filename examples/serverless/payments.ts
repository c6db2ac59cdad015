import { createPayments } from "paidonce";
import { stripe } from "paidonce/stripe";

const { DATABASE_URL, SHOP_URL } = process.env;
const { STRIPE_SECRET_KEY = "", STRIPE_WEBHOOK_SECRET = "", STRIPE_API_URL } = process.env;

// Nothing calls start(), so nothing runs between invocations. It connects on first use.
export const payments = createPayments({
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
