import type { BookedPayment } from "../../src/providers/simulator-kit/simulator.ts";
import { chargedBackMinor, type Evidence, type Finding, index, type OrderFile, type Taken, total } from "./evidence.ts";
import type { Journal, Reading, Sums } from "./journal.ts";

/** States of the page, and names of mail, that tell the buyer that they have not paid. */
const SAYS_UNPAID = ["pay", "failed", "owing", "expired", "notPaid"];
const SAYS_PAID = ["paid", "overpaid", "receipt"];

/** What the providers' books say of these payments. */
export function sumsOf(taken: BookedPayment[]): Sums {
  const refunds = taken.flatMap((payment) => payment.refunds);
  const disputes = taken.flatMap((payment) => payment.disputes);
  const having = (rows: { status: string; amountMinor: number }[], wanted: string): number =>
    total(rows, ({ status, amountMinor }) => (status === wanted ? amountMinor : 0));
  return {
    paidMinor: total(taken, ({ amountMinor }) => amountMinor),
    refundedMinor: having(refunds, "succeeded"),
    refundPendingMinor: having(refunds, "pending"),
    disputedMinor: total(taken, chargedBackMinor),
    lostMinor: having(disputes, "lost"),
  };
}

function contradiction({ sale, taken, row }: OrderFile, reading: Reading, journal: Journal): string | undefined {
  const { at, answeredAt = at, says, text = "", books } = reading;
  // Once money has gone back, the order may rightly ask for it again or expire.
  const kept = taken.filter(({ refunds, disputes }) => refunds.length + disputes.length + row.credited_minor === 0);
  const whole = kept.filter(
    ({ currency, amountMinor }) => currency === sale.currency && amountMinor >= Math.max(...sale.everMinor),
  );
  const couldBeKnown = ({ account, attemptId, paidAt }: Taken): boolean => {
    // A lost checkout can't be looked up. What it takes after the restore waits for a webhook or the next reconciliation.
    const lostAt = at < journal.settledAt ? journal.lostCheckouts.get(attemptId ?? "") : undefined;
    return paidAt < Math.min(journal.blindSince(account, at), lostAt ?? Infinity);
  };
  if (SAYS_UNPAID.includes(says) && whole.some(couldBeKnown)) return "they had paid";
  if (/nothing was charged/i.test(text) && taken.length > 0) return "a checkout of the order took money";
  if (SAYS_PAID.includes(says) && sale.attested.size === 0 && !taken.some(({ paidAt }) => paidAt <= answeredAt))
    return "no provider had taken anything";
  if (says === "refund" && sale.attested.size === 0 && taken.every(({ refunds }) => refunds.length === 0))
    return "no provider had refunded anything";
  if (!books) return undefined;

  const { paidMinor, refundedMinor, refundPendingMinor, disputedMinor, lostMinor } = books;
  if (says === "refunded" && refundedMinor + disputedMinor + row.credited_minor < paidMinor)
    return `only ${refundedMinor} of ${paidMinor} had gone back`;
  if (says === "refunding" && refundPendingMinor === 0) return "no refund was on its way";
  if (says === "charged_back" && lostMinor === 0) return "no dispute had been lost";
  if (says === "disputed" && disputedMinor === lostMinor) return "no dispute was open";
  if (SAYS_PAID.includes(says) && refundedMinor + refundPendingMinor + lostMinor >= paidMinor)
    return "all of it had gone back, or was on its way";
  return undefined;
}

/** The providers' books contradict no page that a buyer read, and no mail that they were sent. */
export function* buyersAreToldTheTruth({ orders, journal }: Evidence): Iterable<Finding> {
  const readingsOf = index(journal.readings, ({ key }) => key);
  for (const order of orders) {
    for (const reading of readingsOf(order.key)) {
      const truth = contradiction(order, reading, journal);
      if (!truth) continue;
      const text = `At ${new Date(reading.at).toISOString()} the ${reading.where} said "${reading.says}", but ${truth}.`;
      yield { rule: "buyer misled", key: order.key, text };
    }
  }
}
