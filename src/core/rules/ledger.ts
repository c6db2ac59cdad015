import type { Money } from "../../platform/money/amounts.ts";
import type { Draft } from "./draft.ts";
import type { Charged, LedgerAccount, LedgerKind, PaymentRow, PaymentSource, SubjectKind } from "./record.ts";

/** Where each kind of payment puts its money. */
export const HELD_IN: Record<PaymentSource, LedgerAccount> = {
  provider: "provider",
  bank_transfer: "bank",
  cash_on_delivery: "cash",
  balance: "customer_balance",
};

export interface Posting {
  kind: LedgerKind;
  debit: LedgerAccount;
  credit: LedgerAccount;
  /** A negative sum reverses: it swaps the two sides. Zero posts nothing. */
  amountMinor: number;
  currency?: string;
  /** The payment's refund or dispute, if the entry is about one. */
  subjectId?: string | null;
  bank?: string;
}

/** A subject of ledger entries that is not a payment. */
interface OtherSubject extends Pick<PaymentRow, "id" | "entryCount" | "currency" | "mode" | "accountId"> {
  subjectKind: Exclude<SubjectKind, "payment">;
}

/** The name that reports group by: cards by scheme, and each wallet apart. */
export function methodName(method: PaymentRow["method"] | undefined): string {
  if (!method) return "unknown";
  return method.brand && (method.type === "card" || method.type === "wallet")
    ? `${method.type}:${method.brand}`
    : method.type;
}

/** The part of a draft that posting needs, so that a subject with no order's record can post too. */
export type Journal = Pick<Draft, "now" | "cause" | "order"> & { added: Pick<Draft["added"], "ledger"> };

export function post(draft: Journal, subject: PaymentRow | OtherSubject, posting: Posting): void {
  const { kind, debit, credit, amountMinor, currency = subject.currency, subjectId = null } = posting;
  if (!Number.isSafeInteger(amountMinor)) throw new RangeError(`${amountMinor} is not a whole number of minor units`);
  if (amountMinor === 0) return;
  const touchesBalance = debit === "customer_balance" || credit === "customer_balance";
  const isPayment = !("subjectKind" in subject);
  draft.added.ledger.push({
    subjectKind: isPayment ? "payment" : subject.subjectKind,
    paymentId: isPayment ? subject.id : null,
    subjectId: isPayment ? subjectId : subject.id,
    sequence: ++subject.entryCount,
    kind,
    debit: amountMinor > 0 ? debit : credit,
    credit: amountMinor > 0 ? credit : debit,
    amountMinor: Math.abs(amountMinor),
    currency,
    mode: subject.mode,
    accountId: subject.accountId,
    method: isPayment ? methodName(subject.method) : "none",
    customerId: touchesBalance ? (draft.order?.customerId ?? null) : null,
    ...(posting.bank && { bank: posting.bank }),
    postedAt: draft.now,
    ...draft.cause,
  });
}

/** Posts whatever brings the fee on a payment, refund or dispute to what the provider says. A fee that it leaves out stays as it is. */
export function postFee(
  draft: Draft,
  payment: PaymentRow,
  charged: Charged & { id: string },
  fee: Money | null | undefined,
): void {
  if (!fee) return;
  const subjectId = charged === payment ? null : charged.id;
  const postChange = (amountMinor: number, currency: string): void =>
    post(draft, payment, { kind: "fee", debit: "fees", credit: "provider", amountMinor, currency, subjectId });
  if (charged.feeCurrency !== null && charged.feeCurrency !== fee.currency) {
    postChange(-(charged.feeMinor ?? 0), charged.feeCurrency);
    charged.feeMinor = null;
  }
  postChange(fee.amountMinor - (charged.feeMinor ?? 0), fee.currency);
  charged.feeMinor = fee.amountMinor;
  charged.feeCurrency = fee.currency;
}
