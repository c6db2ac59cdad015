import { PaidonceError } from "../../platform/errors.ts";
import { describeAmount } from "../../platform/money/amounts.ts";
import { predatesAmendment } from "./amended.ts";
import { type Draft, note, orderOf } from "./draft.ts";
import { post } from "./ledger.ts";
import type { OrderRecord, OrderRow, PaymentRow } from "./record.ts";
import { countedPayments, leftMinor, needsPaying, outstandingMinor, writtenOffMinor } from "./sums.ts";

/** The buyer said that they would transfer what is owed, and has opened no checkout since. */
export function isAwaitingTransfer({ attempts }: OrderRecord, order: OrderRow): boolean {
  const chosenAt = order.transferChosenAt ?? null;
  if (chosenAt === null || !needsPaying(order)) return false;
  return !attempts.some(({ createdAt, endedAt }) => createdAt > chosenAt || (createdAt === chosenAt && !endedAt));
}

/** Repeating it changes nothing. An address is taken only where the order has none, since anyone with the link can ask. */
export function chooseTransfer(draft: Draft, email: string | null): void {
  const order = orderOf(draft);
  const givesEmail = email !== null && (order.customerEmail ?? order.buyerEmail) === null;
  if (isAwaitingTransfer(draft, order) && !givesEmail) return;
  if (givesEmail) order.buyerEmail = email;
  order.transferChosenAt = draft.now;
  note(draft, "attempt", "The buyer chose to pay by bank transfer.");
}

/**
 * The latest payment, if it is a transfer that left the order short. One that an operator recorded, with no bank and
 * no word from the buyer, may be an agreed instalment, and is not called short.
 */
export function shortTransfer(record: OrderRecord, order: OrderRow): PaymentRow | undefined {
  const last = countedPayments(record, order).at(-1);
  if (last?.source !== "bank_transfer" || order.status !== "pending" || leftMinor(record, last) <= 0) return undefined;
  if (predatesAmendment(order, last.id)) return undefined;
  return needsPaying(order) && (last.bank || order.transferChosenAt) ? last : undefined;
}

/** Enough for the charges of banks along the way. More than this is a decision to ship unpaid, and is shown as one. */
const WRITE_OFF_PERCENT_MAX = 10;

/** Whether what the order lacks is little enough to be written off. */
export function isSmallShortfall({
  amountMinor,
  outstandingMinor,
}: Record<"amountMinor" | "outstandingMinor", number>): boolean {
  return outstandingMinor > 0 && outstandingMinor <= Math.floor(amountMinor / (100 / WRITE_OFF_PERCENT_MAX));
}

/** Forgives all that the order still lacks, so that it is paid. Repeating it changes nothing. */
export function writeOffShortfall(draft: Draft, amountMinor: number, reason: string): void {
  const order = orderOf(draft);
  const payments = countedPayments(draft, order);
  const owedMinor = outstandingMinor(order);
  if (owedMinor === 0 && payments.some((payment) => payment.writtenOffMinor === amountMinor)) return;
  const sum = (minor: number): string => describeAmount(minor, order.currency);
  if (order.kind !== "sale" && order.kind !== "membership")
    throw new PaidonceError("not_supported", "Only the shortfall of a sale or a membership can be written off.");
  if (owedMinor === 0) throw new PaidonceError("order_not_payable", `The order is ${order.status} and lacks nothing.`);
  if (order.reservedMinor > 0 || draft.attempts.some(({ status }) => status === "processing"))
    throw new PaidonceError("payment_processing", "More money is on its way to this order. Wait for its outcome.");
  if (amountMinor !== owedMinor)
    throw new PaidonceError("amount_not_accepted", `The order lacks ${sum(owedMinor)}. Write off exactly that.`);
  const payment = payments.findLast((each) => leftMinor(draft, each) > 0);
  const inAllMinor = owedMinor + writtenOffMinor(draft, order);
  if (!payment || !isSmallShortfall({ amountMinor: order.amountMinor, outstandingMinor: inAllMinor })) {
    throw new PaidonceError(
      "amount_not_accepted",
      `${sum(inAllMinor)} is more than ${WRITE_OFF_PERCENT_MAX}% of the order. Ask the buyer for it, or confirm the order on terms.`,
    );
  }
  payment.writtenOffMinor += amountMinor;
  post(draft, payment, { kind: "write_off", debit: "write_offs", credit: "sales", amountMinor });
  note(draft, "payment", `A shortfall of ${sum(amountMinor)} was written off: ${reason}`);
}
