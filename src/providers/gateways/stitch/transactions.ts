import { fullYear } from "../../adapter-kit/snapshots.ts";
import type { CardSnapshot, DeclineSnapshot, PaymentMethod, Snapshot } from "../../contract/snapshot.ts";
import type { Card, Consent, Transaction } from "./objects.ts";
import { refundOddities, refundSnapshot, unknown } from "./refunds.ts";

type Advice = Pick<DeclineSnapshot, "message" | "retry">;

const DECLINED: Advice = { message: "The card was declined.", retry: "later" };
const WITH_BUYER: Advice = { message: "The bank wants the cardholder to confirm this payment.", retry: "with_buyer" };
const UNUSABLE: Advice = { message: "This card can no longer be used.", retry: "never" };
const ADVICE = new Map<string | null, Advice>([
  ["insufficientFunds", { message: "There is not enough money on the card.", retry: "later" }],
  ["restrictedCard", { message: "The bank does not allow this card to be used.", retry: "never" }],
  ["invalidCardError", UNUSABLE],
  ["invalidConsentRequest", UNUSABLE],
  ["waitingFor3dSecure", WITH_BUYER],
  ["secure3dDeclined", WITH_BUYER],
  ["secure3dNotCompleted", WITH_BUYER],
]);

/** Reasons that are about our request or the client's set-up, and not about the card. */
const OUR_FAULT = /^(invalidInput|invalidConfiguration|clientNotFound)/;

export const GRANTED = "PaymentConsentGranted";

const CONSENT_STATES = new Map<string, Snapshot["state"]>([
  ["PaymentConsentPending", "open"],
  ["PaymentConsentProcessing", "processing"],
  [GRANTED, "succeeded"],
  ["PaymentConsentFailed", "failed"],
  ["PaymentConsentCancelled", "closed"],
  ["PaymentConsentExpired", "closed"],
  ["PaymentConsentRevoked", "closed"],
  ["PaymentConsentPaused", "closed"],
]);

export function methodOf(type: string, card: Card | null | undefined): PaymentMethod {
  return { type, brand: card?.network?.toLowerCase() ?? null, last4: card?.last4 ?? null };
}

/** A transaction that belongs to no checkout, such as the charge of a saved card. */
export function chargeSnapshot(charge: Transaction): Snapshot {
  const { id, state, amount, externalReference: attemptId } = charge;
  const paidBy = charge.__typename === "CardTransaction" ? "card" : "other";
  const method = methodOf(paidBy, charge.card);
  const details = { transactionId: id };
  const base = { attemptId, checkoutId: null, mode: null, payable: false, payments: [], details };
  const final = (state.retryAdvice ?? charge.retryAdvice)?.retryable === false;
  const declined = (code: string | null): Snapshot => ({
    ...base,
    state: "failed",
    declines: [
      {
        reference: id,
        code,
        ...(ADVICE.get(code) ?? DECLINED),
        ...(final && ADVICE.get(code) !== WITH_BUYER && { retry: "never" }),
        method,
        at: null,
      },
    ],
  });
  switch (state.__typename) {
    case "TransactionSuccess": {
      const refunds = charge.refunds ?? [];
      const payment = { ...amount, reference: id, fee: null, method, paidAt: state.date, details: { paidBy } };
      const payments = amount.amountMinor > 0 ? [{ ...payment, refunds: refunds.map(refundSnapshot) }] : [];
      return { ...base, state: "succeeded", payments, oddities: refunds.flatMap(refundOddities) };
    }
    case "TransactionFailure":
    case "TransactionCancelled":
      if (!OUR_FAULT.test(state.reason ?? "")) return declined(state.reason);
      return { ...base, state: "closed", refusal: `Stitch failed transaction ${id} with ${state.reason}.` };
    case "TransactionPending":
      // Nobody is given the address of the 3-D Secure page, so this charge can never go through.
      return charge.interactionUrl ? declined("waitingFor3dSecure") : { ...base, state: "processing" };
    default:
      return { ...base, state: "processing", oddities: [unknown(`transaction ${id}`, state.__typename)] };
  }
}

/** A page that saves a card, with or without a first charge. */
export function consentSnapshot(consent: Consent): Snapshot {
  const { id, status, externalReference: attemptId } = consent;
  const known = CONSENT_STATES.get(status.__typename);
  const state = known ?? "open";
  const snapshot: Snapshot = {
    attemptId,
    checkoutId: id,
    mode: null,
    state,
    payable: state === "open",
    payments: [],
    oddities: known ? [] : [unknown(`consent ${id}`, status.__typename)],
    ...(status.__typename === GRANTED && { card: savedCard(consent) }),
    ...(state === "failed" && { declines: [{ reference: id, code: null, ...DECLINED, at: null }] }),
  };
  // Where no first charge was asked for, the transaction only tests the card.
  if (!consent.paymentMethodOptions.some((option) => option?.initialCharge)) return snapshot;
  const charge = consent.consentDetails?.authorizationTransaction;
  if (!charge) return state === "succeeded" ? { ...snapshot, state: "processing" } : snapshot;
  // Here the buyer is present, and may be on the 3-D Secure page.
  if (charge.state.__typename === "TransactionPending" && charge.interactionUrl && state !== "succeeded")
    return snapshot;

  const { payments, declines, oddities = [], state: outcome } = chargeSnapshot({ ...charge, interactionUrl: null });
  return {
    ...snapshot,
    state: outcome === "failed" && state === "closed" ? state : outcome,
    payable: snapshot.payable && outcome === "failed",
    payments,
    declines: declines ?? [],
    oddities: [...(snapshot.oddities ?? []), ...oddities],
  };
}

function savedCard({ id, externalReference, consentDetails }: Consent): CardSnapshot {
  const card = consentDetails?.card;
  return {
    token: id,
    brand: card?.network?.toLowerCase() ?? null,
    last4: card?.last4 ?? null,
    expiryMonth: card?.expiryMonth ?? null,
    expiryYear: fullYear(card?.expiryYear ?? null),
    details: { agreement: externalReference },
  };
}
