import { describeAmount, sumOf } from "../../platform/money/amounts.ts";
import { clamp, DAY, HOUR, type Instant, MINUTE } from "../../platform/time.ts";
import type { PaymentSnapshot } from "../../providers/contract/snapshot.ts";
import { gapsAfterSendsMs } from "./crossed-refunds.ts";
import { applyDispute } from "./disputes.ts";
import { type AccountFacts, type Draft, merged, note, orderOf } from "./draft.ts";
import type { Ids } from "./ids.ts";
import { HELD_IN, post, postFee } from "./ledger.ts";
import type { OrderRecord, OrderRow, PaymentRow } from "./record.ts";
import { applyRefund } from "./refunds.ts";
import type { FetchedSnapshot } from "./snapshots.ts";
import { countedPayments, leftMinor, needsPaying, outstandingMinor, totalUp } from "./sums.ts";
import { duplicateRefundTime } from "./surplus.ts";

/** The dedupe key: one payment for each account and provider reference. */
export function providerPaymentId(ids: Ids, accountId: number, reference: string): string {
  return ids.derive("pay", accountId, reference);
}

/** The same, except that a payment keeps its id when it is moved to the account that it should have had. */
export function paymentIdIn(draft: Draft, accountId: number, reference: string): string {
  const stored = draft.payments.find((payment) => payment.accountId === accountId && payment.reference === reference);
  return stored?.id ?? providerPaymentId(draft.ids, accountId, reference);
}

type NewPayment = Pick<PaymentRow, "id" | "source" | "mode" | "reference" | "amountMinor" | "currency"> &
  Partial<PaymentRow>;

export function addPayment(draft: Draft, facts: NewPayment): PaymentRow {
  const payment: PaymentRow = {
    orderId: draft.order?.id ?? null,
    attemptId: null,
    accountId: null,
    bank: null,
    surchargeMinor: 0,
    discountMinor: 0,
    writtenOffMinor: 0,
    indicative: false,
    surplusMinor: draft.order ? surplusOf(draft, draft.order, facts) : 0,
    creditedMinor: 0,
    feeMinor: null,
    feeCurrency: null,
    method: null,
    details: {},
    oddities: [],
    foundBy: draft.cause.cause,
    entryCount: 0,
    stamp: 0,
    paidAt: draft.now,
    recordedAt: draft.now,
    reversedAt: null,
    refundAt: null,
    referenceKey: null,
    dueAt: null,
    ...facts,
  };
  draft.payments.push(payment);
  const { amountMinor, surchargeMinor, currency, reference } = payment;
  const debit = HELD_IN[payment.source];
  post(draft, payment, { kind: "payment", debit, credit: draft.order ? "sales" : "suspense", amountMinor });
  post(draft, payment, { kind: "surcharge", debit, credit: "surcharges", amountMinor: surchargeMinor });
  note(draft, "payment", `A payment of ${describeAmount(amountMinor, currency)} was recorded (${reference}).`);
  return payment;
}

function surplusOf(record: OrderRecord, order: OrderRow, { amountMinor, currency }: NewPayment): number {
  if (currency !== order.currency) return 0;
  totalUp(record, order);
  if (order.status !== "cancelled")
    return Math.max(amountMinor - (needsPaying(order) ? outstandingMinor(order) : 0), 0);
  // Were the order revived, this is what it would not need.
  const heldMinor = sumOf(countedPayments(record, order), (payment) => Math.max(leftMinor(record, payment), 0));
  return clamp(heldMinor + amountMinor - order.dueMinor, 0, amountMinor);
}

export function applyPayment(draft: Draft, fetched: FetchedSnapshot, seen: PaymentSnapshot): void {
  const { account, stamp, attemptId } = fetched;
  const id = paymentIdIn(draft, account.id, seen.reference);
  const known = draft.payments.find((stored) => stored.id === id);
  const joinsOrder = draft.order !== null && !known?.orderId;
  const payment =
    known ??
    addPayment(draft, {
      id,
      attemptId,
      source: "provider",
      accountId: account.id,
      mode: account.mode,
      reference: seen.reference,
      amountMinor: seen.amountMinor,
      currency: seen.currency,
      surchargeMinor: seen.surchargeMinor ?? 0,
      indicative: seen.indicative ?? false,
      method: seen.method,
      paidAt: seen.paidAt ?? draft.now,
    });
  if (payment.orderId === null && draft.order) assignPayment(draft, payment, attemptId);
  if (joinsOrder) payment.refundAt = duplicateRefundTime(draft, payment, account);
  if (seen.discountMinor) keepDiscount(draft, payment, seen.discountMinor);

  const latest = stamp > payment.stamp;
  if (latest || payment.feeMinor === null) postFee(draft, payment, payment, seen.fee);
  if (latest) {
    payment.stamp = stamp;
    payment.method ??= seen.method;
    payment.details = merged(payment.details, seen.details);
    const oddities = attemptId === null ? [...(fetched.snapshot?.oddities ?? [])] : [];
    if (seen.amountMinor !== payment.amountMinor || seen.currency !== payment.currency) {
      oddities.push(
        `The provider now gives payment ${seen.reference} as ${describeAmount(seen.amountMinor, seen.currency)}.`,
      );
    }
    if (oddities.length + payment.oddities.length > 0) payment.oddities = oddities;
  }
  // Failures first, so that a refund which is new to us is set against their debts.
  const refunds = seen.refunds?.toSorted((a, b) => Number(b.status === "failed") - Number(a.status === "failed"));
  for (const refund of refunds ?? []) applyRefund(draft, payment, fetched, refund);
  for (const dispute of seen.disputes ?? []) applyDispute(draft, payment, fetched, dispute);
  payment.dueAt = nextLookAt(draft, payment, account);
}

/** A discount counts only where it explains all that the payment lacks of the sum that we asked for. */
function keepDiscount(draft: Draft, payment: PaymentRow, discountMinor: number): void {
  const asked = draft.attempts.find(({ id }) => id === payment.attemptId);
  if (payment.discountMinor > 0 || asked?.currency !== payment.currency) return;
  if (payment.amountMinor + discountMinor !== asked.amountMinor) return;
  payment.discountMinor = discountMinor;
  note(draft, "payment", `An offer at the provider took ${describeAmount(discountMinor, payment.currency)} off.`);
}

/** Moves a payment out of suspense, onto the draft's order. */
export function assignPayment(draft: Draft, payment: PaymentRow, attemptId: string | null): void {
  const order = orderOf(draft);
  const others = { ...draft, payments: draft.payments.filter((other) => other !== payment) };
  payment.surplusMinor = surplusOf(others, order, payment);
  payment.orderId = order.id;
  payment.attemptId = attemptId;
  for (const row of [...draft.operations, ...draft.cases]) if (row.paymentId === payment.id) row.orderId = order.id;
  const refundedMinor = sumOf(draft.refunds, (refund) => (refund.paymentId === payment.id ? refund.postedMinor : 0));
  post(draft, payment, { kind: "assignment", debit: "suspense", credit: "sales", amountMinor: payment.amountMinor });
  post(draft, payment, { kind: "assignment", debit: "refunds", credit: "suspense", amountMinor: refundedMinor });
  note(draft, "payment", `Payment ${payment.reference} was moved here from suspense.`);
}

/** A bank can bounce a refund about thirty days after it succeeded. */
const REFUND_CAN_FAIL_MS = 35 * DAY;

/** A fee that has not come in a week is left to reconciliation. */
const FEE_AWAITED_MS = 7 * DAY;

/** A payment is followed, at widening gaps, for as long as a lost webhook could leave it wrong. */
export function nextLookAt(draft: Draft, payment: PaymentRow, account: AccountFacts): Instant | null {
  const gapsMs = gapsAfterSendsMs(draft);
  for (const { paymentId, status, statusAt, origin } of draft.refunds) {
    if (paymentId !== payment.id || origin === "by_hand") continue;
    const ageMs = draft.now - statusAt;
    if (status === "pending") gapsMs.push(clamp(ageMs, MINUTE, 6 * HOUR));
    else if (ageMs < REFUND_CAN_FAIL_MS) gapsMs.push(clamp(ageMs, 2 * HOUR, 7 * DAY));
  }
  for (const { paymentId, status, statusAt } of draft.disputes) {
    const ageMs = draft.now - statusAt;
    if (paymentId !== payment.id) continue;
    if (status === "open" || ageMs < DAY) gapsMs.push(clamp(ageMs, 2 * HOUR, DAY));
  }
  const ageMs = draft.now - payment.recordedAt;
  // A provider that tells its fees also tells how the buyer paid, though not always in its first answer.
  const incomplete = payment.feeMinor === null || payment.method === null;
  if (incomplete && account.reportsFees && ageMs < FEE_AWAITED_MS) gapsMs.push(Math.max(ageMs, HOUR));
  if (payment.oddities.length > 0) gapsMs.push(DAY);
  return gapsMs.length > 0 ? draft.now + Math.min(...gapsMs) : null;
}
