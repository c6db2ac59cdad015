import { expect } from "vitest";
import type { StoreName } from "../../../src/kit/testing/index.ts";
import { createWorld, type World } from "../../support/world.ts";

/** What a shop sees of its purchases. */
export function viewsOf({ payments, openCases }: Pick<World, "payments" | "openCases">) {
  return {
    async access(customerId: string) {
      const { entitlements } = await payments.customers.get(customerId);
      return entitlements.flatMap(({ name, active }) => (active ? name : [])).sort();
    },
    orders: async () => (await payments.orders.list()).data.reverse(),
    purchases: async () => (await payments.purchases.list()).data.reverse(),
    caseKinds: async () => (await openCases()).map(({ kind }) => kind),
  };
}

/** A shop that follows these stores. `store` is the first of them. */
export async function storeShop(...stores: StoreName[]) {
  const world = await createWorld({ providers: ["paystack"], stores });
  const views = viewsOf(world);
  const store = world.stores[stores[0]];
  return {
    ...world,
    ...views,
    store,
    check: (customerId: string, reference: string) =>
      world.payments.purchases.check({ account: stores[0], customerId, proof: store.proof(reference) }),
    told: (customerId: string) =>
      world.heard.flatMap((notice) => (notice.customerId === customerId ? notice.type.replace("access.", "") : [])),
    /** Our access and our money are the store's, and nothing needs a person. */
    async expectAgreement(customerIds: string[]) {
      for (const id of customerIds) expect(await views.access(id)).toEqual(store.entitled(id));
      const theirs = store.purchases().flatMap(({ transactions }) => transactions);
      const ours = (await views.orders()).map((order) => [
        order.metadata?.transactionId,
        order.paidMinor,
        order.refundedMinor,
      ]);
      const paid = theirs.filter(({ amountMinor }) => amountMinor > 0);
      expect(ours.sort()).toEqual(
        paid.map(({ id, amountMinor, refundedAt }) => [id, amountMinor, refundedAt === null ? 0 : amountMinor]).sort(),
      );
      expect(await views.caseKinds()).toEqual([]);
      expect(
        await world.sql("select type, detail from paidonce.events where status in ('failed', 'received')"),
      ).toEqual([]);
    },
  };
}
