import { required } from "../../platform/collections.ts";
import { PaidonceError } from "../../platform/errors.ts";
import type { CardSnapshot, DeclineSnapshot } from "../../providers/contract/snapshot.ts";
import { addAttempt, endAttempt, keepDeclines, setAttemptStatus } from "./attempts.ts";
import type { Problem } from "./cases.ts";
import { type AccountFacts, byId, type Draft, note, notify, orderOf } from "./draft.ts";
import { describeOperation, finishOperation, isUnfinished, planOperation } from "./operation-rows.ts";
import type { AttemptRow, OperationRow, OrderRecord } from "./record.ts";
import type { FetchedSnapshot } from "./snapshots.ts";
import { needsPaying, outstandingMinor } from "./sums.ts";

/** A charge is an attempt and an operation under one id. It is `processing` from the start, which blocks any other. */
export function planCharge(draft: Draft, account: AccountFacts, id: string, cardId: string): void {
  const { amountMinor, currency } = addAttempt(draft, account, {
    id,
    accountId: account.id,
    kind: "card",
    status: "processing",
    cardId,
    closeAt: draft.now,
    dueAt: null,
  });
  planOperation(draft, { id, kind: "charge", accountId: account.id, attemptId: id, amountMinor, currency });
}

export function chargeObstacle(draft: Draft, operation: OperationRow): string | null {
  const order = orderOf(draft);
  if (outstandingMinor(order) !== operation.amountMinor) return "The order no longer needs this sum.";
  // Sent after long downtime, it would be a back-charge.
  if (order.kind === "membership" && (order.expiresAt ?? Infinity) <= draft.now) return "The period has passed.";
  const other = draft.attempts.some(({ id, status }) => id !== operation.id && status === "processing");
  return other ? "Another payment for the order is being processed." : null;
}

/** Marks a charge as declined. Use it only where the charge certainly took nothing. */
export function declineCharge(
  draft: Draft,
  operation: OperationRow,
  message: string,
  retry?: DeclineSnapshot["retry"],
): void {
  const attempt = byId(draft.attempts, operation.id);
  if (attempt.status === "succeeded") return;
  const decline = { reference: operation.id, code: "not_charged", message, at: draft.now };
  keepDeclines(draft, attempt, [{ ...decline, ...(retry && { retry }) }]);
  setAttemptStatus(draft, attempt, "failed");
  endAttempt(draft, attempt);
  attempt.payable = false;
  // Where a person wrote it off, the provider may yet say otherwise.
  attempt.dueAt = operation.sends > 0 ? draft.now : null;
}

/** The provider would not take our request. No bank was asked, so the buyer is neither declined nor told. */
export function abandonCharge(draft: Draft, operation: OperationRow, problem: string): void {
  const attempt = byId(draft.attempts, operation.id);
  finishOperation(draft, operation, "refused", problem);
  if (attempt.status !== "processing") return;
  setAttemptStatus(draft, attempt, "abandoned", "the provider refused our request.");
  endAttempt(draft, attempt);
  attempt.payable = false;
  attempt.dueAt = null;
}

/** Whether a charge came to nothing through a fault of ours, and not of the card. */
export function wasRefused(record: OrderRecord, { id, status }: AttemptRow): boolean {
  return status === "abandoned" && record.operations.some((each) => each.id === id && each.status === "refused");
}

/** One case lasts through all the tries, until one of them reaches the bank. */
export function* refusedChargeProblems(record: OrderRecord): Generator<Problem> {
  const last = record.attempts.findLast(({ kind, status }) => kind === "card" && status !== "processing");
  if (!last || !record.order || !needsPaying(record.order) || !wasRefused(record, last)) return;
  const operation = byId(record.operations, last.id);
  yield {
    kind: "charge_refused",
    about: record.order.id,
    accountId: last.accountId,
    summary: `The ${describeOperation(operation)} was refused through no fault of the buyer's: ${operation.problem}`,
    evidence: { problem: operation.problem },
  };
}

/** A person's decision to stop waiting for a refused charge to work. */
export function askBuyerToPay(draft: Draft): void {
  const last = draft.attempts.findLast(({ kind }) => kind === "card");
  if (!last || !wasRefused(draft, last)) {
    throw new PaidonceError("remedy_not_offered", "The card is being tried again just now. Wait for the outcome.");
  }
  declineCharge(draft, byId(draft.operations, last.id), "We could not charge your saved card.", "with_buyer");
}

/** Any state but `open` shows that the charge reached the provider. */
export function applyCharge(draft: Draft, attempt: AttemptRow, { snapshot }: FetchedSnapshot): void {
  const operation = draft.operations.find(({ id }) => id === attempt.id);
  if (!operation || !snapshot || snapshot.state === "open") return;
  if (snapshot.refusal !== undefined && attempt.status === "processing")
    abandonCharge(draft, operation, snapshot.refusal);
  else if (isUnfinished(operation) || snapshot.payments.length > 0) finishOperation(draft, operation, "succeeded");
}

/** Keeps a card only with its owner's consent, and once. */
export function keepCard(draft: Draft, attempt: AttemptRow, seen: CardSnapshot): void {
  if (attempt.cardConsent === null || attempt.cardId !== null) return;
  const customerId = required(orderOf(draft).customerId, "the card's owner");
  const { token, brand, last4, expiryMonth, expiryYear, details = {} } = seen;
  attempt.cardId = draft.ids.derive("card", attempt.accountId, customerId, seen.fingerprint ?? token);
  draft.added.cards.push({
    id: attempt.cardId,
    customerId,
    accountId: attempt.accountId,
    attemptId: attempt.id,
    token,
    details,
    brand,
    last4,
    expiryMonth,
    expiryYear,
    consent: attempt.cardConsent,
    consentAt: attempt.createdAt,
    createdAt: draft.now,
  });
  note(draft, "attempt", `The buyer's card was saved as ${attempt.cardId}.`);
  notify(draft, "card.saved", attempt.id);
}
