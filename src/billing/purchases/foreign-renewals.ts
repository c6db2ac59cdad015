import type { Engine } from "../../core/engine/engine.ts";
import { raiseCase } from "../../core/records/cases.ts";
import type { Problem } from "../../core/rules/cases.ts";
import { bookForeign, type Candidate, obstacles } from "../../flows/orders/imported.ts";
import type { Subject } from "../../providers/contract/messages.ts";

/** The one case that an account gets for all its subscribers who are no customers of ours. */
export function foreignSubscriptions(accountId: number): Problem {
  return {
    kind: "foreign_subscriptions",
    about: String(accountId),
    accountId,
    summary:
      "The provider renews subscriptions that name no customer of ours. Their money is booked, and grants nothing.",
    evidence: {},
  };
}

/** Gives a renewal under the provider's own plan an imported order, dated now as any webhook's money is. */
export async function bookRenewal(
  engine: Engine,
  fetched: Omit<Candidate, "seen">,
  { paymentReference }: Subject,
): Promise<void> {
  const { account, snapshot } = fetched;
  // The snapshot may hold the plan's earlier payments too, which are left to an import.
  const candidates = snapshot.payments
    .filter(({ reference }) => reference === (paymentReference ?? reference))
    .map((seen) => ({ ...fetched, seen }));
  if ((snapshot.mode ?? account.mode) !== account.mode || !(await obstacles(engine, candidates)).includes(null)) return;
  await raiseCase(engine, foreignSubscriptions(account.id));
  for (const booking of await bookForeign(engine, candidates)) if (booking instanceof Error) throw booking;
}
