import {
  chargedBackMinor,
  type Evidence,
  type Finding,
  type OrderFile,
  returnedMinor,
  type Taken,
  total,
} from "./evidence.ts";
import type { Journal } from "./journal.ts";

/** Whether money was given back at a moment when a refund in the dashboard could not yet be seen. */
function decidedBlindly({ sale, refunds }: OrderFile, journal: Journal, account: string, madeAt: number): boolean {
  const times = [...sale.remediedAt, ...refunds.flatMap((row) => (row.origin === "requested" ? row.created_at : []))];
  return times.some((at) => journal.blindSince(account, at) <= madeAt);
}

/**
 * The least and the most that should have gone back to the buyer, from what people asked for and what the providers took.
 * A replacement adds to neither, and nor does anything that returns a surplus, which is owed once whoever returns it.
 */
function debtOf(order: OrderFile, journal: Journal, taken: Taken[]): { leastMinor: number; mostMinor: number } {
  const { sale, row, payments, dueMinor } = order;
  const paidMinor =
    total(taken, (payment) => payment.amountMinor) +
    total(payments, ({ source, reversed_at, amount_minor }) =>
      source === "provider" || reversed_at ? 0 : amount_minor,
    );
  // What was surplus under a lower sum may have gone back before the order was amended again.
  const leastDueMinor = dueMinor - sale.amountMinor + Math.min(...sale.everMinor);
  let promisedMinor = 0;
  let mostMinor = sale.returnsAll ? paidMinor : Math.max(paidMinor - leastDueMinor, 0);
  for (const { amountMinor, purpose, unrefusedTries, acknowledged } of sale.refunds.values()) {
    if (acknowledged && purpose !== "replacement") promisedMinor += amountMinor;
    if (unrefusedTries > 0 && purpose === "goodwill") mostMinor += amountMinor;
  }
  for (const { account, refunds } of taken) {
    for (const { reference, amountMinor } of refunds) {
      const made = journal.dashboardRefunds.get(`${account} ${reference}`);
      if (!made) continue;
      // The case of a failed refund asks whether such a refund was made in its place, and its remedy says that it was.
      if (!sale.debtSettled) promisedMinor += amountMinor;
      if (made.purpose === "goodwill" || decidedBlindly(order, journal, account, made.at)) mostMinor += amountMinor;
    }
  }
  return {
    leastMinor: Math.min(promisedMinor, paidMinor - total(taken, chargedBackMinor) - row.credited_minor),
    mostMinor,
  };
}

/** Each buyer gets back what they are owed: no more, and no less unless a person has been shown the rest. */
export function* debtsArePaid({ orders, journal }: Evidence): Iterable<Finding> {
  for (const order of orders) {
    const { key, sale, row, refunds, cases } = order;
    const taken = order.taken.filter(({ currency }) => currency === sale.currency);
    const { leastMinor, mostMinor } = debtOf(order, journal, taken);
    const backMinor = total(taken, returnedMinor);
    if (backMinor + row.credited_minor > mostMinor) {
      const text = `The buyer got ${backMinor + row.credited_minor} back, and was owed at most ${mostMinor}.`;
      yield { rule: "refunded twice", key, text };
    }
    const shown = cases.filter(({ status, decided }) => status === "open" || decided);
    const shownMinor = total(refunds, ({ id, amount_minor }) =>
      shown.some(({ evidence }) => evidence.refundId === id || evidence.operationId === id) ? amount_minor : 0,
    );
    if (backMinor + shownMinor < leastMinor) {
      const text = `The buyer is owed ${leastMinor} and got ${backMinor}, and cases show only ${shownMinor}.`;
      yield { rule: "buyer short", key, text };
    }
  }
}

/** No refund leaves for money that a dispute, which we could have seen, has taken already. */
export function* disputesStopRefunds({ orders, journal }: Evidence): Iterable<Finding> {
  for (const { key, taken } of orders) {
    for (const { account, amountMinor, refunds, disputes } of taken) {
      for (const refund of refunds) {
        const sentAt = journal.actedOn.get(refund.operationId ?? "");
        if (sentAt === undefined) continue;
        const knownMinor = total(disputes, ({ reference, amountMinor: disputedMinor }) => {
          const { openedAt = Infinity, wonAt = Infinity } = journal.disputes.get(`${account} ${reference}`) ?? {};
          return openedAt < journal.blindSince(account, sentAt) && wonAt > sentAt ? disputedMinor : 0;
        });
        if (refund.amountMinor + knownMinor > amountMinor) {
          const text = `${refund.reference} was sent although ${knownMinor} of ${amountMinor} was disputed.`;
          yield { rule: "refunded twice", key, text };
        }
      }
    }
  }
}

/** One key makes one refund, and one that was acknowledged is kept. */
export function* refundsAreKept({ orders }: Evidence): Iterable<Finding> {
  for (const { key, sale, refunds } of orders) {
    for (const [refundKey, { acknowledged }] of sale.refunds) {
      // Staff give their key as the reason.
      const rows = refunds.filter(({ origin, reason }) => origin === "requested" && reason === refundKey);
      if (rows.length > 1) yield { rule: "refunded twice", key, text: `${refundKey} made ${rows.length} refunds.` };
      if (acknowledged && !refunds.some(({ id }) => id === acknowledged.id))
        yield { rule: "refund lost", key, text: `${refundKey} is gone.` };
    }
  }
}
