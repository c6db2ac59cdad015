import type { Invoice } from "../../../src/index.ts";
import { createWorld, type World, type WorldOptions } from "../../support/world.ts";

export const INVOICES = { seller: { name: "Acme Ltd", address: "1 High Street\nLondon", taxId: "GB123456789" } };

export const BASKET = {
  amountMinor: 10_000,
  lines: [
    { name: "Mug", sku: "mug", quantity: 3, unitAmountMinor: 1999, taxPercent: "20" },
    { name: "Tea", sku: "tea", quantity: 2, unitAmountMinor: 1250, taxPercent: "5" },
    { name: "Book", sku: "book", unitAmountMinor: 1503, taxPercent: "0" },
  ],
};

export function createShop(options: Partial<WorldOptions> = {}) {
  return createWorld({ providers: ["stripe"], reconcileDaily: false, invoices: INVOICES, ...options });
}

/** Oldest first. */
export async function documents(world: World, order?: { id: string }): Promise<Invoice[]> {
  return (await world.payments.invoices.list({ orderId: order?.id, limit: 200 })).data.toReversed();
}

/** An order's documents, each as "reason total tax". */
export async function summaries(world: World, order: { id: string }) {
  return (await documents(world, order)).map(
    ({ reason, totalMinor, taxMinor }) => `${reason} ${totalMinor} ${taxMinor}`,
  );
}
