import { endAttempt, setAttemptStatus } from "./attempts.ts";
import type { Problem } from "./cases.ts";
import { declineCharge } from "./charges.ts";
import type { Draft } from "./draft.ts";
import type { AttemptRow, OrderRecord } from "./record.ts";

// An answer that we can't interpret may never change. Where it holds up money or an order, a person can settle it.

/** Whether an attempt's oddities keep its order from being paid, or did until a person wrote it off. */
export function isUnclear({ oddities, status, reservation, writtenOff }: AttemptRow): boolean {
  if (oddities.length === 0 || reservation !== null) return false;
  return status === "processing" || (writtenOff && status !== "succeeded");
}

export function* unclearProblems({ attempts, payments, refunds, disputes }: OrderRecord): Generator<Problem> {
  for (const { id, accountId, checkoutId, oddities } of attempts.filter(isUnclear)) {
    const evidence = { attemptId: id, checkoutId };
    yield { kind: "payment_unclear", about: id, accountId, summary: oddities.join(" "), evidence };
  }
  const about = ({ id, paymentId }: { id: string; paymentId: string }, summary: string) => ({
    about: `${id} ${summary}`,
    paymentId,
    accountId: payments.find((payment) => payment.id === paymentId)?.accountId ?? null,
    summary,
  });
  for (const refund of refunds) {
    if (refund.unclear === null || refund.status !== "pending") continue;
    const evidence = { refundId: refund.id, amountMinor: refund.amountMinor };
    yield { ...about(refund, refund.unclear), kind: "refund_unclear", evidence };
  }
  for (const dispute of disputes) {
    if (dispute.unclear === null) continue;
    const evidence = { disputeId: dispute.id, amountMinor: dispute.amountMinor };
    yield { ...about(dispute, dispute.unclear), kind: "dispute_unclear", evidence };
  }
}

/** Records that a person found nothing paid, so that the order can be paid again. Money that the provider shows later still counts. */
export function writeOff(draft: Draft, attempt: AttemptRow): void {
  const charge = draft.operations.find(({ id }) => id === attempt.id);
  if (charge) declineCharge(draft, charge, "The payment did not go through.");
  else setAttemptStatus(draft, attempt, "abandoned", `${draft.cause.actor} found that nothing was paid.`);
  endAttempt(draft, attempt);
  attempt.writtenOff = true;
}
