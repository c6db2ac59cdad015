import { sumOf } from "../../platform/money/amounts.ts";
import { type Instant, MINUTE } from "../../platform/time.ts";
import { recordPossibleRepeat, replacedBy } from "./debts.ts";
import type { Draft } from "./draft.ts";
import type { OrderRecord, RefundRow } from "./record.ts";
import { PROVIDER_LAG_MS } from "./snapshots.ts";
import { takesMoney } from "./sums.ts";

// A refund that was decided from how the order stood can cross with one in a provider's dashboard that we had not
// seen. It is stopped if we learn of that before it is sent, and reported if we learn afterwards.

/** Allows for the provider's clock, and for two people who act within minutes of each other. */
const SAME_TIME_MS = 5 * MINUTE;

/** What has gone back through the provider's dashboard or the buyer's bank. */
export function returnedElsewhereMinor({ refunds, disputes }: OrderRecord): number {
  const adopted = refunds.filter(({ origin, status }) => origin === "provider" && status !== "failed");
  return sumOf([...adopted, ...disputes.filter(takesMoney)], ({ amountMinor }) => amountMinor);
}

/** Says why a refund that has not left is no longer wanted, or gives null. */
export function reasonToWithdraw(record: OrderRecord, refund: RefundRow): string | null {
  if (returnedElsewhereMinor(record) > (refund.returnedBeforeMinor ?? Infinity))
    return "Some of the order's money went back another way before this was sent.";
  const needless = replacedBy(record, refund).some(([original, { named }]) => named && original.status !== "failed");
  return needless ? "The refund that it was to replace went through after all." : null;
}

/**
 * An unsent refund hands back any debt that it had taken over, and the case that it came from is worked out afresh.
 * One that came from no case fails like any other, so that a person is asked whether the buyer is still owed it.
 */
export function withdrawRefund(record: OrderRecord, refund: RefundRow): void {
  const replaced = replacedBy(record, refund);
  refund.withdrawn = refund.purpose === "case" || replaced.some(([, { named }]) => named);
  if (!refund.withdrawn) return;
  for (const [original, part] of replaced)
    original.replacements = original.replacements.filter((other) => other !== part);
}

/** The guarded refunds that may have reached the provider, each with the time of its latest send. */
function guardedSends({ refunds, operations }: OrderRecord): [RefundRow, Instant][] {
  return refunds.flatMap((refund): [RefundRow, Instant][] => {
    if (refund.returnedBeforeMinor === null || refund.status === "failed") return [];
    const sentAt = operations.find(({ id, status }) => id === refund.id && status !== "planned")?.sentAt;
    return sentAt ? [[refund, sentAt]] : [];
  });
}

/** The look-ups before a send may have lagged, so all of the order's payments are followed until no read can. */
export function gapsAfterSendsMs(draft: Draft): number[] {
  return guardedSends(draft).flatMap(([, sentAt]) => {
    const ageMs = draft.now - sentAt;
    return ageMs < PROVIDER_LAG_MS ? Math.min(Math.max(4 * ageMs, MINUTE), PROVIDER_LAG_MS - ageMs) : [];
  });
}

/** Has each of the order's payments looked at soon after a guarded refund is sent. */
export function followAllPayments({ payments, now }: Draft): void {
  for (const payment of payments) {
    if (payment.accountId !== null && !payment.indicative)
      payment.dueAt = Math.min(payment.dueAt ?? Infinity, now + MINUTE);
  }
}

/** Sets a refund that is new to us against those of ours that left without knowing of it. */
export function setAgainstCrossed(draft: Draft, found: RefundRow, madeAt: Instant | null | undefined): void {
  // Where the provider doesn't date it, it may be as old as a read can lag.
  const earliestAt = madeAt ?? draft.now - PROVIDER_LAG_MS;
  for (const [ours, sentAt] of guardedSends(draft))
    if (earliestAt <= sentAt + SAME_TIME_MS) recordPossibleRepeat(draft, ours, found);
}
