import { type Evidence, type Finding, index, shareOf } from "./evidence.ts";
import type { PlanChange } from "./journal.ts";

/** Processes' clocks may differ by this much and still be trusted. */
const SKEW_MS = 5 * 60_000;

/** What the new plan costs for the time that is left, less what the old one was paid for it. */
function differenceMinor({ period: { startsAt, endsAt }, at, fromMinor, toMinor, startsAnew }: PlanChange): number {
  const left = (amountMinor: number): number => shareOf(amountMinor, endsAt - at, endsAt - startsAt);
  return (startsAnew ? toMinor : left(toMinor)) - left(fromMinor);
}

/** A change costs its prorated difference, is charged once, and gives its access only once that is paid. */
export function* planChangesAreFair(evidence: Evidence): Iterable<Finding> {
  const { journal, now } = evidence;
  const ordersOf = index(evidence.orderRows, ({ key }) => /^membership (\S+) key_/.exec(key)?.[1]);
  const rowsWith = index(evidence.memberships, ({ id }) => id);
  const grantsOf = index(evidence.grants, (grant) => grant.customer_id);
  const attemptsWith = index(evidence.attempts, ({ id }) => id);

  for (const change of journal.planChanges) {
    const { key, membershipId, at, askedAt, answeredAt, quotedMinor, isAcknowledged } = change;
    const owedMinor = differenceMinor(change);
    const wrong = (text: string): Finding => ({ rule: "proration differs", key, text });
    if (at < askedAt - SKEW_MS || at > answeredAt + SKEW_MS) yield wrong("It was prorated for another time.");
    // What a provider would not take, such as an odd unit or too little, is left for the next period.
    if (quotedMinor > Math.max(owedMinor, 0) || quotedMinor < owedMinor - (quotedMinor > 0 ? 9 : 5000))
      yield wrong(`It was quoted at ${quotedMinor}, and the difference is ${owedMinor}.`);

    const orders = ordersOf(membershipId);
    const taken = orders.flatMap(({ id }) => evidence.takenFor(id));
    for (const { amountMinor } of taken)
      if (amountMinor !== quotedMinor) yield wrong(`${amountMinor} was taken for a quote of ${quotedMinor}.`);
    if (taken.filter(({ attemptId }) => attemptsWith(attemptId)[0]?.kind === "card").length > 1)
      yield { rule: "charged twice", key, text: "The card was charged twice for one change of plan." };

    // A restore may have lost the change, or the membership.
    const [row] = rowsWith(membershipId);
    if (!row || journal.restored) continue;
    const isPaid = orders.some(({ id, status }) => status !== "cancelled" && evidence.takenFor(id).length > 0);
    const holds = isAcknowledged && (quotedMinor === 0 || isPaid);
    const access = grantsOf(key).flatMap(({ name, access_to }) => ((access_to ?? 0) > now ? name : []));
    if (access.join() !== (holds ? "max" : "pro"))
      yield {
        rule: "wrong access",
        key,
        text: `They may use "${access}", and the change is ${holds ? "" : "not "}paid for.`,
      };
    const creditMinor = holds ? quotedMinor - owedMinor : 0;
    if (row.credit_minor !== creditMinor) yield wrong(`Their credit is ${row.credit_minor}, and not ${creditMinor}.`);
  }
}
