import { raiseCase } from "../cases/raise.ts";
import type { Engine } from "../engine/engine.ts";
import type { Subject } from "../providers/messages.ts";
import type { Problem } from "../rules/cases.ts";
import { bookForeign, type Candidate, obstacles } from "./book.ts";

/** An account has one, however many subscribers it has. */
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
  sighting: Omit<Candidate, "seen">,
  { paymentReference }: Subject,
): Promise<void> {
  const { account, snapshot } = sighting;
  // The snapshot may hold the plan's earlier payments too, which are left to an import.
  const candidates = snapshot.payments
    .filter(({ reference }) => reference === (paymentReference ?? reference))
    .map((seen) => ({ ...sighting, seen }));
  if ((snapshot.mode ?? account.mode) !== account.mode || !(await obstacles(engine, candidates)).includes(null)) return;
  await raiseCase(engine, foreignSubscriptions(account.id));
  for (const booking of await bookForeign(engine, candidates)) if (booking instanceof Error) throw booking;
}
