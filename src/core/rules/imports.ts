import { clamp, type Instant } from "../../platform/time.ts";
import type { Message } from "../../providers/contract/messages.ts";
import type { PaymentSnapshot, Snapshot } from "../../providers/contract/snapshot.ts";
import { byId, type Draft, note, orderOf } from "./draft.ts";
import { applyPayment, nextLookAt, providerPaymentId } from "./payments.ts";
import type { OrderRecord, PaymentRow } from "./record.ts";
import type { FetchedSnapshot } from "./snapshots.ts";

/** The nearest that the provider comes to saying when it was paid. Its clock may be ahead of ours. */
export function timeOf({ paidAt, askedAt }: PaymentSnapshot, now: Instant): Instant {
  return Math.min(paidAt ?? askedAt ?? now, now);
}

/**
 * Books a payment that another system took, on the order that was made for it. The order is paid from the start, so
 * it has no `order.paid`, and it stays paid whatever part has gone back.
 */
export function importPayment(draft: Draft, fetched: FetchedSnapshot, seen: PaymentSnapshot): void {
  const order = orderOf(draft);
  const paidAt = timeOf(seen, draft.now);
  applyPayment(draft, fetched, { ...seen, paidAt });
  order.status = "paid";
  order.paidAt = paidAt;
  note(draft, "transition", "The order stands for a payment that another system took, so nothing ships.");
  if (draft.cause.cause !== "import") return;
  const payment = byId(draft.payments, providerPaymentId(draft.ids, fetched.account.id, seen.reference));
  backDate(draft, payment, seen);
  payment.dueAt = nextLookAt(draft, payment, fetched.account);
}

/** Only an import does this. Everything else is dated by when we learnt of it. */
function backDate(draft: Draft, { paidAt }: PaymentRow, { refunds = [], disputes = [] }: PaymentSnapshot): void {
  const times = new Map<string | null, Instant>();
  for (const row of [...draft.refunds, ...draft.disputes]) {
    const at = [...refunds, ...disputes].find(({ reference }) => reference === row.reference)?.at;
    row.createdAt = clamp(at ?? paidAt, paidAt, draft.now);
    // One whose age is unknown may be new, and is watched as if it were.
    if (at) row.statusAt = row.createdAt;
    times.set(row.id, row.createdAt);
  }
  for (const line of draft.added.ledger) line.postedAt = times.get(line.subjectId) ?? paidAt;
}

/** Whether a message that led to an imported order is about another payment of the same checkout. */
export function isAboutAnother(
  record: OrderRecord,
  snapshot: Snapshot | null,
  { subject }: Pick<Message, "subject">,
): boolean {
  const named = ({ reference }: { reference: string }): boolean => reference === subject?.paymentReference;
  return record.order?.kind === "imported" && !record.payments.some(named) && snapshot?.payments.some(named) === true;
}
