import { Hono } from "hono";
import { payments } from "./payments.ts";

// A webhook is stored and answered here. The cron function does the rest.
const app = new Hono().all("/payments/*", (c) => payments.fetch(c.req.raw, c.env));

app.post("/checkout/:basket", async (c) => {
  const order = await payments.orders.create({ key: c.req.param("basket"), amountMinor: 4999, currency: "USD" });
  return c.redirect(order.payUrl, 303);
});

export default app;
