import { createPayments, type Payments } from "paidonce";
import { stripe } from "paidonce/stripe";

// On globalThis, so that every route and every reload in development shares one pool.
const shared = globalThis as { payments?: Payments };

/** Made on first use, because `next build` loads each route without the secrets. */
export function getPayments(): Payments {
  const { DATABASE_URL, SHOP_URL, STRIPE_SECRET_KEY = "", STRIPE_WEBHOOK_SECRET = "", STRIPE_API_URL } = process.env;
  shared.payments ??= createPayments({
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
  return shared.payments;
}
