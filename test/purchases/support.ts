import type { World } from "../support/world.ts";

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
