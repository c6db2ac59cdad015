import { PaidonceError } from "../../platform/errors.ts";
import { describeAmount } from "../../platform/money/amounts.ts";
import { clamp, type Instant } from "../../platform/time.ts";
import { assertPayable } from "./attempts.ts";
import { byId, type Draft, note, notify, orderOf } from "./draft.ts";
import { HELD_IN, post } from "./ledger.ts";
import { addPayment } from "./payments.ts";
import type { OrderRow, PaymentRow, PaymentSource } from "./record.ts";
import { leftMinor, netMinor, outstandingMinor } from "./sums.ts";

export interface AttestedPayment {
  id: string;
  source: Exclude<PaymentSource, "provider">;
  reference: string;
  referenceKey: string | null;
  amountMinor: number;
  /** When the money arrived, if that was before now. */
  paidAt?: Instant | undefined;
  bank?: string | undefined;
}

/** Dates the entries from `first` on at the payment's value date, so that the ledger's bank agrees with the statement. */
function bookAtValueDate(draft: Draft, { paidAt, recordedAt, bank }: PaymentRow, first: number): void {
  for (const entry of draft.added.ledger.slice(first)) {
    if (paidAt < recordedAt) entry.postedAt = paidAt;
    if (bank && (entry.debit === "bank" || entry.credit === "bank")) entry.bank = bank;
  }
}

/** Records money that no provider confirms: bank or cash that an operator reports, or the customer's own balance. */
export function recordPayment(draft: Draft, facts: AttestedPayment): void {
  const { id, source, amountMinor } = facts;
  const earlier = draft.payments.find((payment) => payment.id === id);
  if (earlier) {
    if (earlier.amountMinor === amountMinor && earlier.source === source) return;
    const differs = earlier.source === source ? `amountMinor ${earlier.amountMinor}` : `method ${earlier.source}`;
    throw new PaidonceError(
      "key_reused",
      `This reference was recorded with ${differs}. Reverse that payment if it was a mistake.`,
    );
  }
  if (source === "balance") assertSpendable(draft, amountMinor);
  const order = orderOf(draft);
  const stillOwed = outstandingMinor(order) > 0;
  const firstEntry = draft.added.ledger.length;
  const payment = addPayment(draft, {
    ...facts,
    paidAt: Math.min(facts.paidAt ?? draft.now, draft.now),
    mode: order.mode,
    currency: order.currency,
    method: { type: source },
    feeMinor: 0,
    feeCurrency: order.currency,
  });
  // One transfer that overshoots becomes credit. A second payment for a paid order stays a case.
  if (source === "bank_transfer" && stillOwed && order.customerId !== null)
    creditCustomer(draft, payment, payment.surplusMinor);
  bookAtValueDate(draft, payment, firstEntry);
}

/** Whether the balance is enough is settled under its own lock, as the ledger lines are written. */
function assertSpendable(draft: Draft, amountMinor: number): void {
  const order = assertPayable(draft);
  if (order.customerId === null || (order.kind !== "sale" && order.kind !== "membership")) {
    throw new PaidonceError(
      "not_supported",
      "A balance pays only a sale or a membership that names its owner in `customer.id`.",
    );
  }
  if (amountMinor > outstandingMinor(order)) {
    const owed = describeAmount(outstandingMinor(order), order.currency);
    throw new PaidonceError("amount_not_accepted", `The order needs only ${owed}. Spend that or less.`);
  }
}

/** Corrects an operator's mistake with a reversing entry. Repeating it changes nothing. */
export function reversePayment(draft: Draft, paymentId: string, reason: string): void {
  const payment = byId(draft.payments, paymentId);
  if (payment.reversedAt !== null) return;
  if (payment.source === "provider" || payment.source === "balance") {
    throw new PaidonceError("not_supported", "Only a bank or cash payment can be reversed. Refund this one.");
  }
  if (draft.refunds.some((refund) => refund.paymentId === paymentId && refund.status !== "failed")) {
    throw new PaidonceError(
      "not_supported",
      "Part of this payment was refunded, so it can't have been a mistake as a whole.",
    );
  }
  const firstEntry = draft.added.ledger.length;
  creditCustomer(draft, payment, -payment.creditedMinor);
  post(draft, payment, {
    kind: "payment_reversal",
    debit: "sales",
    credit: HELD_IN[payment.source],
    amountMinor: payment.amountMinor,
  });
  // Otherwise a transfer that is moved to another order would count twice in the month of its value date.
  bookAtValueDate(draft, payment, firstEntry);
  post(draft, payment, {
    kind: "write_off",
    debit: "sales",
    credit: "write_offs",
    amountMinor: payment.writtenOffMinor,
  });
  payment.reversedAt = draft.now;
  // Whatever came after it as a surplus is now needed, up to the sum that has gone.
  let neededMinor = payment.amountMinor - payment.surplusMinor;
  for (const other of draft.payments.filter(({ reversedAt }) => reversedAt === null)) {
    const takenMinor = clamp(Math.min(other.surplusMinor, leftMinor(draft, other)), 0, neededMinor);
    other.surplusMinor -= takenMinor;
    neededMinor -= takenMinor;
  }
  note(draft, "payment", `Payment ${payment.reference} was reversed: ${reason}`);
  notify(draft, "payment.reversed", payment.id);
}

/** Moves part of a payment to its customer's balance. */
export function creditCustomer(draft: Draft, payment: PaymentRow, amountMinor: number): void {
  if (amountMinor === 0) return;
  if (!draft.order?.customerId)
    throw new PaidonceError("not_supported", "The order has no `customer.id`, so there is no balance to credit.");
  payment.creditedMinor += amountMinor;
  post(draft, payment, { kind: "credit", debit: "sales", credit: "customer_balance", amountMinor });
  const sum = describeAmount(Math.abs(amountMinor), payment.currency);
  note(draft, "payment", `${sum} was ${amountMinor > 0 ? "added to" : "taken back from"} the customer's balance.`);
}

/** A top-up is in the balance from when it is covered, less whatever has since gone back or is on its way back. */
export function keepTopUpInStep(draft: Draft, order: OrderRow): void {
  const payment = draft.payments.findLast(({ currency }) => currency === order.currency);
  if (order.kind !== "top_up" || !payment || (order.paidAt === null && order.terms === null)) return;
  const toppedUpMinor = clamp(netMinor(order), 0, order.dueMinor);
  post(draft, payment, {
    kind: "top_up",
    debit: "sales",
    credit: "customer_balance",
    amountMinor: toppedUpMinor - order.toppedUpMinor,
  });
  order.toppedUpMinor = toppedUpMinor;
}
