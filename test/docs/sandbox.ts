// The one sandbox that all snippets run in.
import { randomUUID } from "node:crypto";
import type { Order, Payments, PaymentsOptions } from "paidonce";
import { createSandbox, type Sandbox } from "paidonce/testing";

export const API_KEY = "key-of-the-manual";

export interface ManualSandbox extends Sandbox {
  /** An engine whose accounts have the names that the manual uses. */
  shop: Payments;
  options: PaymentsOptions;
  /** Pays a new order of 100.00 by bank on that engine, which then does all the work that follows. */
  sell(engine: Payments, input?: object): Promise<Order>;
  /** Gives the id of a card that this customer has saved. */
  savedCard(customerId: string): Promise<string>;
}

export async function openManualSandbox(): Promise<ManualSandbox> {
  const sandbox = await createSandbox({
    providers: ["stripe", "klarna"],
    stores: ["app-store"],
    apiKeys: [API_KEY],
    schema: "create table shipments (notice_id text unique, order_id text)",
  });
  const { stripe, klarna, "app-store": ios } = sandbox.accounts;
  const accounts = { cards: stripe, klarna, ios };
  return {
    ...sandbox,
    shop: sandbox.open({ accounts }),
    options: { database: sandbox.database, publicUrl: sandbox.url, accounts: sandbox.accounts },
    async sell(engine, input) {
      const sale = { key: randomUUID(), amountMinor: 10_000, currency: "USD", ...input };
      const { id } = await engine.orders.create(sale);
      await engine.payments.record(id, { method: "bank_transfer", amountMinor: 10_000, reference: sale.key });
      await engine.runOnce();
      return engine.orders.get(id);
    },
    async savedCard(customerId) {
      const order = await sandbox.order({ customer: { id: customerId } });
      await sandbox.pay(order, {}, { saveCard: true });
      await sandbox.settle();
      return (await sandbox.payments.customers.get(customerId)).cards[0].id;
    },
  };
}
