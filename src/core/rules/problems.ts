import { describeAmount, sumOf } from "../../platform/money/amounts.ts";
import { DAY, isoTime } from "../../platform/time.ts";
import { isShortByAmendment } from "./amended.ts";
import type { Problem } from "./cases.ts";
import { refusedChargeProblems } from "./charges.ts";
import { debtOf, debtProblems } from "./debts.ts";
import type { Draft } from "./draft.ts";
import { describeOperation } from "./operation-rows.ts";
import type { AttemptRow, OrderRecord, OrderRow, PaymentRow } from "./record.ts";
import { warnAt } from "./reservations.ts";
import { countedPayments, leftMinor, needsPaying, netMinor, outstandingMinor } from "./sums.ts";
import { assumedReturnedMinor, surplusMinor } from "./surplus.ts";
import { isUnclear, unclearProblems } from "./unclear.ts";

/** Longer than any provider says that a refund takes. */
const REFUND_OVERDUE_MS = 21 * DAY;

/** Everything about an order's record that needs a person, as of now. */
export function findProblems(draft: Draft): Problem[] {
  const problems = [...unclearProblems(draft), ...refusedChargeProblems(draft)];
  if (draft.order) problems.push(...orderProblems(draft, draft.order));
  for (const payment of draft.payments) problems.push(...paymentProblems(draft, payment));
  for (const attempt of draft.attempts) problems.push(...attemptProblems(draft, attempt));
  for (const operation of draft.operations) {
    const { id, kind, status, escalateAt, problem, paymentId, accountId } = operation;
    const facts = { about: id, paymentId, accountId, evidence: { operationId: id, problem } };
    if (escalateAt !== null && escalateAt <= draft.now) {
      const summary = `We can't tell whether the ${describeOperation(operation)} happened, so check the provider's dashboard.`;
      problems.push({ ...facts, kind: "operation_unknown", summary });
    }
    const stillMatters =
      kind === "release" ? draft.order?.reservedMinor : kind === "capture" && draft.order && needsPaying(draft.order);
    if (status === "refused" && stillMatters) {
      problems.push({
        ...facts,
        kind: "operation_refused",
        summary: `The ${describeOperation(operation)} was refused: ${problem}`,
      });
    }
  }
  return problems;
}

/** The rest of its money can no longer be asked for. A membership cancels such an order by itself. */
function isPastPaying({ now, attempts }: Draft, { status, kind, expiresAt }: OrderRow): boolean {
  const expired = status === "pending" && kind !== "membership" && (expiresAt ?? Infinity) <= now;
  return expired && attempts.every((attempt) => attempt.endedAt !== null && attempt.status !== "processing");
}

function* orderProblems(draft: Draft, order: OrderRow): Generator<Problem> {
  const sum = (amountMinor: number): string => describeAmount(amountMinor, order.currency);
  const last = countedPayments(draft, order).at(-1);
  const heldMinor = netMinor(order);
  // What a person decided about the old sum says nothing of the new one.
  const about = [last?.id ?? order.id, order.amendments?.at(-1)?.id].filter(Boolean).join(" ");
  const facts = { about, paymentId: last?.id ?? null, accountId: last?.accountId ?? null };
  const evidence = { dueMinor: order.dueMinor, paidMinor: order.paidMinor, heldMinor, currency: order.currency };
  const explained = heldMinor > 0 && debtsMinor(draft, countedPayments(draft, order)) >= heldMinor;
  const extraMinor = surplusMinor(draft, order);

  if (order.status === "cancelled") {
    if (heldMinor > 0 && !explained) {
      yield {
        ...facts,
        evidence,
        kind: "paid_after_cancel",
        summary: `${sum(heldMinor)} was paid for an order that is cancelled.`,
      };
    }
  } else if (extraMinor > 0) {
    const refundAt = isoTime(draft.payments.find((payment) => payment.refundAt !== null)?.refundAt ?? null);
    const next = refundAt ? `, and the second payment goes back at ${refundAt} unless someone decides otherwise` : "";
    const assumedMinor = assumedReturnedMinor(draft);
    const doubt =
      assumedMinor > 0
        ? ` That is after ${sum(assumedMinor)} was refunded, which is owed as well if it was for something else.`
        : "";
    const summary = `The buyer paid ${sum(extraMinor)} more than the order needed${next}.${doubt}`;
    yield { ...facts, kind: "surplus_payment", summary, evidence: { ...evidence, surplusMinor: extraMinor, refundAt } };
  }
  // Bank, cash and balance may come in parts by design, until time is up. A checkout was for all that was owed.
  const fellShort =
    ((last?.source === "provider" && !isShortByAmendment(draft, order, last)) || isPastPaying(draft, order)) &&
    order.reservedMinor === 0 &&
    order.disputedMinor === 0;
  const unconfirmed = order.status === "pending" || (order.status === "paid" && order.refusal === null);
  // A subscription's order, or an imported one, has nothing to ship, so it stays `paid` whatever is refunded.
  if (
    unconfirmed &&
    order.kind !== "purchase" &&
    order.kind !== "imported" &&
    fellShort &&
    heldMinor > 0 &&
    heldMinor < order.dueMinor &&
    !explained
  ) {
    const summary = `Only ${sum(heldMinor)} of ${sum(order.dueMinor)} is paid, so nothing ships.`;
    yield { ...facts, evidence, kind: "short_payment", summary };
  }
  if (
    order.refusal !== null &&
    (order.status === "paid" || order.status === "pending") &&
    heldMinor + order.reservedMinor > 0 &&
    !explained
  ) {
    const summary = `The order is paid, but the shop's check refused it: ${order.refusal}`;
    yield { ...facts, evidence, about: order.id, kind: "confirmation_refused", summary };
  }
  if (order.shipmentHeld && order.status === "confirmed") {
    const summary =
      "The order stopped being covered before the shop had acknowledged its ship notice, so the notice is held back. If the timeline shows a failed delivery, check whether it shipped all the same.";
    yield { ...facts, evidence, about: order.id, kind: "shipment_held", summary };
  }
}

/** Money that is only here because its refund failed has that case, and needs no second one. */
function debtsMinor(record: OrderRecord, payments: PaymentRow[]): number {
  return sumOf(record.refunds, (refund) =>
    refund.status === "failed" && payments.some(({ id }) => id === refund.paymentId)
      ? debtOf(record, refund).owedMinor
      : 0,
  );
}

function* paymentProblems(draft: Draft, payment: PaymentRow): Generator<Problem> {
  const { id, accountId, reference, currency } = payment;
  const sum = (amountMinor: number): string => describeAmount(amountMinor, currency);
  const left = leftMinor(draft, payment);
  const facts = { about: id, paymentId: id, accountId };
  const evidence = { providerReference: reference, amountMinor: payment.amountMinor, leftMinor: left, currency };
  const refunds = draft.refunds.filter(({ paymentId }) => paymentId === id);
  const unexplained = left > debtsMinor(draft, [payment]);
  const anyReplaced = draft.refunds.some(({ replacements }) => replacements.length > 0);

  if (unexplained && !draft.order) {
    const summary = `A payment of ${sum(payment.amountMinor)} (${reference}) is ours but fits no order.`;
    yield { ...facts, kind: "unmatched_payment", summary, evidence: { ...payment.details, ...evidence } };
  }
  if (unexplained && draft.order && currency !== draft.order.currency) {
    const summary = `The buyer paid ${sum(payment.amountMinor)} for an order in ${draft.order.currency}.`;
    yield { ...facts, evidence, kind: "wrong_currency", summary };
  }
  if (left + payment.surchargeMinor < 0) {
    const summary = `Refunds and disputes take ${sum(-left)} more than payment ${reference} brought in.`;
    yield { ...facts, evidence, kind: "over_refunded", summary };
  }
  for (const summary of payment.oddities)
    yield { ...facts, evidence, about: `${id} ${summary}`, kind: "provider_oddity", summary };
  for (const refund of refunds) {
    const about = {
      ...facts,
      about: refund.id,
      evidence: { refundId: refund.id, amountMinor: refund.amountMinor, currency },
    };
    yield* debtProblems(draft, refund, anyReplaced);
    const hasOwnCase = draft.operations.some(
      (operation) => operation.id === refund.id && operation.escalateAt !== null,
    );
    if (refund.status === "pending" && !hasOwnCase && draft.now - refund.statusAt >= REFUND_OVERDUE_MS) {
      yield {
        ...about,
        kind: "refund_overdue",
        summary: `A refund of ${sum(refund.amountMinor)} has been pending for three weeks.`,
      };
    }
  }
  for (const dispute of draft.disputes) {
    if (dispute.paymentId !== id || dispute.status !== "open") continue;
    const respondBy = isoTime(dispute.respondBy);
    const answer = `answer in the provider's dashboard${respondBy ? ` by ${respondBy}` : ""}`;
    const summary = dispute.inquiry
      ? `The buyer's bank asks about ${sum(dispute.amountMinor)} and has taken nothing yet, so refund it or ${answer}.`
      : `The buyer disputes ${sum(dispute.amountMinor)}, so ${answer}.`;
    yield {
      ...facts,
      // Dismissing an inquiry must not hide the chargeback that it may become.
      about: dispute.inquiry ? `${dispute.id} inquiry` : dispute.id,
      kind: "dispute_open",
      summary,
      evidence: { disputeId: dispute.id, reason: dispute.reason, respondBy },
    };
  }
}

function* attemptProblems(draft: Draft, attempt: AttemptRow): Generator<Problem> {
  const { id, accountId, reservation } = attempt;
  const facts = { about: id, accountId, evidence: { attemptId: id, checkoutId: attempt.checkoutId } };
  for (const summary of isUnclear(attempt) ? [] : attempt.oddities)
    yield { ...facts, about: `${id} ${summary}`, kind: "provider_oddity", summary };
  if (attempt.overdueAt !== null && attempt.overdueAt <= draft.now) {
    const summary = `A payment has been processing since ${isoTime(attempt.statusAt)}, which is longer than it should take.`;
    // A charge that the provider never shows would block its order for good, unless a person can write it off.
    if (attempt.kind === "card") yield { ...facts, kind: "operation_unknown", summary, evidence: { operationId: id } };
    else yield { ...facts, kind: "processing_overdue", summary };
  }
  if (!reservation || !draft.order || !needsPaying(draft.order)) return;
  const reserved = describeAmount(reservation.amountMinor, reservation.currency);
  if (reservation.status !== "held") {
    // Where the shop let it go itself and nothing has shipped, the order is simply unpaid again.
    if (reservation.status === "ended" && draft.order.status !== "confirmed") return;
    if (draft.order.reservedMinor > 0) return;
    yield {
      ...facts,
      kind: "reservation_lost",
      summary: `The reservation of ${reserved} ${reservation.status}, and the order is unpaid.`,
    };
    return;
  }
  if (
    draft.order.status === "pending" &&
    (reservation.amountMinor !== attempt.amountMinor || reservation.currency !== attempt.currency)
  ) {
    const summary = `${reserved} was reserved where ${describeAmount(attempt.amountMinor, attempt.currency)} was asked for.`;
    yield { ...facts, kind: "reservation_mismatch", summary };
  } else if (
    draft.order.amendments &&
    draft.order.status === "pending" &&
    outstandingMinor(draft.order) > draft.order.reservedMinor
  ) {
    const summary = `${reserved} was reserved on an earlier checkout, and the amended order needs more. Capture it, so that the buyer is asked for the rest, or release it.`;
    yield { ...facts, kind: "reservation_mismatch", summary };
  }
  if ((warnAt(reservation, attempt) ?? Infinity) <= draft.now) {
    const summary = `The reservation of ${reserved} lapses at ${isoTime(reservation.expiresAt)}, so capture it or cancel the order.`;
    const evidence = { ...facts.evidence, expiresAt: isoTime(reservation.expiresAt) };
    yield { ...facts, kind: "reservation_expiring", summary, evidence };
  }
}
