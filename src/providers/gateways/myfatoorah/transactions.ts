import { fullYear } from "../../adapter-kit/snapshots.ts";
import type { CardSnapshot, DeclineSnapshot, PaymentMethod, PaymentSnapshot } from "../../contract/snapshot.ts";
import { exactMinor, fromWire } from "./amounts.ts";
import type { Amount, Transaction } from "./objects.ts";

type Advice = Pick<DeclineSnapshot, "message" | "retry">;

const DECLINES = new Map<string | null, Advice>([
  ["MF001", { message: "Your bank could not confirm that it was you.", retry: "with_buyer" }],
  ["MF004", { message: "There is not enough money in the account.", retry: "later" }],
  ["MF005", { message: "The payment timed out.", retry: "later" }],
  ["MF006", { message: "The payment was cancelled.", retry: "later" }],
  ["MF007", { message: "The card has expired.", retry: "never" }],
  ["MF008", { message: "Your bank did not answer.", retry: "later" }],
  ["MF010", { message: "The card's security code is wrong.", retry: "with_buyer" }],
]);
const OTHER_DECLINE: Advice = { message: "The payment was declined.", retry: "later" };

/** The invoice's value, never what the buyer's card was charged, which may hold a fee or be in another currency. */
export function paymentOf(transaction: Transaction, amount: Amount): PaymentSnapshot {
  const currency = amount.BaseCurrency;
  const amountMinor = fromWire(amount.ValueInBaseCurrency, currency);
  const chargeMinor = exactMinor(amount.ServiceCharge, currency);
  const taxMinor = exactMinor(amount.ServiceChargeVAT ?? "0", currency);
  const feeMinor = chargeMinor === null || taxMinor === null ? null : chargeMinor + taxMinor;
  const paidMinor = amount.PayCurrency === currency ? exactMinor(amount.ValueInPayCurrency, currency) : null;
  const surchargeMinor = (paidMinor ?? 0) - amountMinor;
  return {
    reference: transaction.PaymentId,
    amountMinor,
    currency,
    // A gap wider than the fee is something else, such as the part of a hold that was not captured.
    ...(surchargeMinor > 0 && surchargeMinor <= (feeMinor ?? 0) && { surchargeMinor }),
    fee: feeMinor === null ? null : { amountMinor: feeMinor, currency },
    method: methodOf(transaction),
    paidAt: transaction.TransactionDate,
    details: {
      paymentMethod: transaction.PaymentMethod,
      referenceId: transaction.ReferenceId,
      trackId: transaction.TrackId,
      authorizationId: transaction.AuthorizationId,
      serviceCharge: amount.ServiceCharge,
      serviceChargeVat: amount.ServiceChargeVAT,
      receivableAmount: amount.ReceivableAmount,
    },
  };
}

export function declineOf(transaction: Transaction): DeclineSnapshot {
  const code = transaction.Error?.Code ?? null;
  const advice = DECLINES.get(transaction.Status === "CANCELED" ? "MF006" : code) ?? OTHER_DECLINE;
  const { PaymentId: reference, TransactionDate: at } = transaction;
  return { reference, code, ...advice, method: methodOf(transaction), at };
}

export function cardOf(transaction: Transaction): CardSnapshot | undefined {
  const card = transaction.Card;
  if (!card?.Token) return undefined;
  return {
    token: card.Token,
    fingerprint: card.PanHash,
    ...brandAndLast4(transaction),
    expiryMonth: card.ExpiryMonth,
    expiryYear: fullYear(card.ExpiryYear),
  };
}

function brandAndLast4({ Card }: Transaction): Pick<CardSnapshot, "brand" | "last4"> {
  return { brand: Card?.Brand?.toLowerCase() ?? null, last4: Card?.Number?.match(/\d{4}$/)?.[0] ?? null };
}

/** The method is a label for people, spelt in several ways. */
function methodOf(transaction: Transaction): PaymentMethod | null {
  const label = transaction.PaymentMethod?.toLowerCase();
  if (!label) return null;
  const card = brandAndLast4(transaction);
  const wallet = /apple|google/.exec(label)?.[0];
  if (wallet) return { type: "wallet", brand: `${wallet}_pay`, last4: card.last4 };
  if (label.includes("knet")) return { type: "knet" };
  return /visa|master|amex|mada|card/.test(label) ? { type: "card", ...card } : { type: label };
}
