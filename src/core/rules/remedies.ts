import { PaidonceError } from "../../platform/errors.ts";
import { isoTime } from "../../platform/time.ts";
import { creditCustomer } from "./balances.ts";
import { CASE_REMEDIES, isRemedy, type Remedy } from "./case-kinds.ts";
import { recordRemedy } from "./cases.ts";
import { askBuyerToPay } from "./charges.ts";
import { confirmReplacements, debtOf } from "./debts.ts";
import { recordDisputeOutcome } from "./disputes.ts";
import { byId, type Draft, orderOf } from "./draft.ts";
import { recordOutcome } from "./operations.ts";
import { acceptOrder, cancelOrder } from "./order-status.ts";
import { assignPayment } from "./payments.ts";
import type { CaseRow, OrderRecord, PaymentRow, RefundRow } from "./record.ts";
import { requestRefund } from "./refunds.ts";
import { countedPayments, leftMinor } from "./sums.ts";
import { surplusMinor } from "./surplus.ts";
import { writeOff } from "./unclear.ts";

export interface RemedyChoice {
  caseId: string;
  remedy: Remedy;
  note: string | null;
  /** Throws if the payment's provider can't be asked for a refund. */
  checkRefundable(payment: PaymentRow): void;
}

/** Remedies that close a case although its cause may last. */
const FINAL_WORDS: Remedy[] = ["dismiss", "accept", "record_won", "record_lost", "record_chargeback", "end_access"];

/** Applies a person's choice. Choosing the same again, as a double click does, changes nothing and gives false. */
export function applyRemedy(draft: Draft, { caseId, remedy, note, checkRefundable }: RemedyChoice): boolean {
  const row = draft.cases.find(({ id }) => id === caseId);
  // A case in suspense moves with its payment, which may have found its order since the case was read.
  if (!row)
    throw new PaidonceError("remedy_not_offered", "The payment has just been put on an order, so nothing was done.");
  if (row.status === "resolved") {
    const last = lastRemedy(row);
    if (last?.action === remedy && last.actor === draft.cause.actor && last.note === note) return false;
    throw resolvedAlready(row);
  }
  if (!CASE_REMEDIES[row.kind].includes(remedy)) {
    throw new PaidonceError("remedy_not_offered", `A ${row.kind} case offers: ${CASE_REMEDIES[row.kind].join(", ")}.`);
  }
  // Other remedies close the case by removing its cause, so that it opens again if they don't work.
  const writesOff = row.kind === "payment_unclear" && remedy === "record_failed";
  recordRemedy(draft, row, remedy, note, writesOff || FINAL_WORDS.includes(remedy));
  switch (remedy) {
    case "refund":
      refundCase(draft, row, checkRefundable);
      // Money that is only reserved goes back by cancelling, which releases it.
      if (row.kind === "confirmation_refused" && orderOf(draft).status === "pending") cancelOrder(draft, note);
      break;
    case "credit":
      for (const [payment, amountMinor] of moneyToReturn(draft, row)) creditCustomer(draft, payment, amountMinor);
      break;
    case "accept":
      acceptOrder(draft);
      break;
    case "assign":
      assign(draft, byId(draft.payments, row.paymentId));
      break;
    case "ask_buyer":
      askBuyerToPay(draft);
      break;
    case "record_won":
    case "record_lost":
      recordDisputeOutcome(draft, String(row.evidence.disputeId), remedy === "record_won" ? "won" : "lost");
      break;
    case "record_succeeded":
    case "record_failed":
      if (writesOff) writeOff(draft, byId(draft.attempts, String(row.evidence.attemptId)));
      else
        recordOutcome(
          draft,
          String(row.evidence.operationId ?? row.evidence.refundId),
          remedy === "record_succeeded",
          `${draft.cause.actor} found that it did not happen.`,
        );
      break;
  }
  return true;
}

function lastRemedy({ actions, openedAt }: CaseRow): CaseRow["actions"][number] | undefined {
  return actions.findLast(({ at, actor, action }) => actor !== null && isRemedy(action) && at >= openedAt);
}

export function resolvedAlready(row: CaseRow): PaidonceError {
  const last = lastRemedy(row);
  const how = last
    ? `${last.actor} chose "${last.action}" at ${isoTime(last.at)}`
    : `its cause went away at ${isoTime(row.resolvedAt)}`;
  return new PaidonceError("remedy_not_offered", `The case is resolved already, so nothing was done: ${how}.`);
}

/** Keeps what a person found, on a case that somebody else has resolved. */
export function keepNote(draft: Draft, row: CaseRow, note: string): void {
  const isKept = row.actions.some((action) => action.actor === draft.cause.actor && action.note === note);
  if (!isKept)
    row.actions = [...row.actions, { at: draft.now, actor: draft.cause.actor ?? null, action: "note", note }];
}

function failedRefundOf(record: OrderRecord, row: CaseRow): RefundRow {
  return byId(record.refunds, String(row.evidence.refundId));
}

function refundCase(draft: Draft, row: CaseRow, checkRefundable: RemedyChoice["checkRefundable"]): void {
  const parts = moneyToReturn(draft, row);
  const failed = row.kind === "refund_failed" ? failedRefundOf(draft, row) : undefined;
  if (failed && parts.length === 0) {
    throw new PaidonceError(
      "remedy_not_offered",
      "As much has gone back since this refund failed. If that was in its place, dismiss the case. If not, make a refund that names this one as the one it replaces.",
    );
  }
  if (failed) confirmReplacements(failed);
  // The other kinds return all that is left, and so any debt with it.
  const replaces = row.kind === "surplus_payment" ? null : failed?.id;
  for (const [payment, amountMinor] of parts) {
    checkRefundable(payment);
    const earlier = draft.refunds.filter(({ origin, status }) => origin !== "provider" || status === "failed").length;
    const id = draft.ids.carried("remedy", row.id, payment.id, earlier);
    requestRefund(draft, { id, paymentId: payment.id, amountMinor, reason: null, replaces, forCase: true });
  }
}

function assign(draft: Draft, payment: PaymentRow): void {
  const { mode } = orderOf(draft);
  if (payment.mode !== mode)
    throw new PaidonceError("not_supported", `A ${payment.mode} payment can't pay a ${mode} order.`);
  assignPayment(draft, payment, null);
}

/** Which payments the case's money comes back from: the newest first, and a surplus before any other. */
export function moneyToReturn(record: OrderRecord, row: CaseRow): [PaymentRow, number][] {
  const itsOwn = row.kind === "wrong_currency" || row.kind === "unmatched_payment" || row.kind === "refund_failed";
  const payments = itsOwn ? [byId(record.payments, row.paymentId)] : countedPayments(record, orderOf(record)).reverse();
  payments.sort((a, b) => Number(b.surplusMinor > 0) - Number(a.surplusMinor > 0));
  let owedMinor = Infinity;
  if (row.kind === "surplus_payment") owedMinor = surplusMinor(record, orderOf(record));
  if (row.kind === "refund_failed") owedMinor = debtOf(record, failedRefundOf(record, row)).certainMinor;
  return payments.flatMap((payment): [PaymentRow, number][] => {
    const amountMinor = Math.min(owedMinor, leftMinor(record, payment));
    if (amountMinor <= 0) return [];
    owedMinor -= amountMinor;
    return [[payment, amountMinor]];
  });
}
