import type { PaymentMethod, PaymentSnapshot, Snapshot } from "../../contract/snapshot.ts";
import type { Movement } from "./history-csv.ts";
import type { Notification } from "./notifications.ts";
import { CURRENCY } from "./values.ts";

function methodOf(fundingType: string): PaymentMethod | null {
  const word = fundingType.toLowerCase();
  return word === "" ? null : { type: word === "cc" ? "card" : word };
}

export function paymentOf({ reference, amountMinor, fee, fundingType, at }: Movement): PaymentSnapshot {
  return { reference, amountMinor, currency: CURRENCY, fee, method: methodOf(fundingType), paidAt: at };
}

/** PayFast would take the form again, but a paid attempt is never offered again. Its objects name no mode. */
export function paidSnapshot(attemptId: string | null, payments: PaymentSnapshot[]): Snapshot {
  return { attemptId, checkoutId: null, mode: null, state: "succeeded", payable: false, payments };
}

/** Joins confirmed notifications and receipts that carry one attempt id. Each PayFast id is a payment of its own. */
export function snapshotOf(attemptId: string | null, notifications: Notification[], receipts: Movement[]): Snapshot {
  const having = (status: string): Notification[] =>
    notifications.filter((notification) => notification.status === status);
  const payments = new Map<string, PaymentSnapshot>();
  for (const { reference, amountMinor, fee } of having("COMPLETE")) {
    if (amountMinor === 0) continue;
    payments.set(reference, { reference, amountMinor, currency: CURRENCY, fee, method: null, paidAt: null });
  }
  for (const receipt of receipts) {
    payments.set(receipt.reference, {
      ...paymentOf(receipt),
      fee: receipt.fee ?? payments.get(receipt.reference)?.fee ?? null,
    });
  }
  const token = having("COMPLETE").find((notification) => notification.token)?.token;
  const failed = new Set(having("FAILED").map(({ reference }) => reference));
  const snapshot: Snapshot = {
    ...paidSnapshot(attemptId, [...payments.values()]),
    declines: [...failed].map((reference) => ({ reference, code: null, message: "The payment failed.", at: null })),
    oddities: notifications
      .filter(({ status }) => !["COMPLETE", "PENDING", "FAILED"].includes(status))
      .map(
        ({ status, reference }) => `PayFast gives payment ${reference} the unknown status ${JSON.stringify(status)}.`,
      ),
    ...(token && { card: { token, brand: null, last4: null, expiryMonth: null, expiryYear: null } }),
  };
  if (payments.size > 0 || having("COMPLETE").length > 0) return snapshot;
  const pending = having("PENDING").some(({ reference }) => !failed.has(reference));
  return { ...snapshot, payable: true, state: pending ? "processing" : failed.size > 0 ? "failed" : "open" };
}
