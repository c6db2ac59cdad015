import { formatAmount, type Money } from "../../../../platform/money/amounts.ts";
import { isoTime } from "../../../../platform/time.ts";
import type { Charge, Consent, Refund, Request, State } from "./state.ts";

// Objects as GraphQL resolves them. Links are functions, which run only if selected and which JSON leaves out.

export const PAGE_PATH = "/connect/page";

const CARD = { network: "Visa", last4: "8592", expiryMonth: 12, expiryYear: 35 };
const PAYERS = {
  card: { __typename: "PaymentInitiationCardPayer", network: CARD.network, last4: CARD.last4 },
  bank: { __typename: "PaymentInitiationBankAccountPayer", accountNumber: "62000000001" },
};
const TRANSACTION_STATES = {
  pending: "TransactionPending",
  succeeded: "TransactionSuccess",
  failed: "TransactionFailure",
};
const REFUND_STATUSES = { pending: "RefundPending", succeeded: "RefundCompleted", failed: "RefundError" };

/** In rand, with no trailing zeros. */
export function moneyView({ quirks }: State, { amountMinor, currency }: Money): object {
  const quantity = Number(formatAmount(amountMinor, currency));
  return { currency, quantity: quirks.numericQuantities ? quantity : String(quantity) };
}

function pageUrl({ world }: State, id: string): string {
  return `${world.url}${PAGE_PATH}?${new URLSearchParams({ id })}`;
}

/** Any object by its id, as a lagging read shows it. */
export function nodeView(state: State, id: string | null | undefined): object | null {
  if (!id) return null;
  const request = state.requests.lagged.get(id);
  if (request) return requestView(state, request);
  const consent = state.consents.lagged.get(id);
  if (consent) return consentView(state, consent);
  const charge = state.charges.lagged.get(id);
  if (charge) return chargeView(state, charge);
  const refund = state.refunds.lagged.get(id);
  return refund ? refundView(state, refund) : null;
}

export function requestView(state: State, request: Request): object {
  const { id, paid, confirmation } = request;
  return {
    __typename: "PaymentInitiationRequest",
    id,
    url: pageUrl(state, id),
    created: isoTime(request.created),
    expireAt: isoTime(request.expireAt),
    amount: moneyView(state, request.amount),
    externalReference: request.externalReference,
    payerReference: request.payerReference,
    beneficiaryReference: request.beneficiaryReference,
    state: {
      __typename: `PaymentInitiationRequest${request.status}`,
      date: isoTime(request.at),
      ...(request.status === "Cancelled" && { reason: "Cancelled by the client" }),
      ...(paid && { amount: moneyView(state, paid.amount), payer: PAYERS[paid.by] }),
    },
    paymentConfirmation: confirmation && {
      __typename: `Payment${confirmation.status}`,
      date: () => isoTime(confirmation.at),
      received: () => isoTime(confirmation.at),
      description: () => "Nothing was received.",
    },
    events: () =>
      request.declinedAt.map((at) => ({
        __typename: state.quirks.declineEvent,
        description: "Declined",
        occurred: isoTime(at),
      })),
    refunds: () => (paid?.by === "bank" ? refundViews(state, id) : []),
  };
}

export function consentView(state: State, consent: Consent): object {
  const { id, initialCharge, authorizationId } = consent;
  return {
    __typename: "PaymentConsentRequest",
    id,
    url: pageUrl(state, id),
    externalReference: consent.externalReference,
    status: { __typename: `PaymentConsent${consent.status}`, date: isoTime(consent.at) },
    paymentMethodOptions: [
      {
        __typename: "CardPaymentConsentMethodOptions",
        enabled: true,
        initialCharge: initialCharge && { amount: moneyView(state, initialCharge.amount) },
      },
    ],
    consentDetails: authorizationId && {
      __typename: "CardPaymentConsentDetails",
      card: CARD,
      authorizationTransaction: () => nodeView(state, authorizationId),
    },
  };
}

function movement(state: State, { id, amount, nonce, externalReference }: Charge | Refund): object {
  return { id, nonce, externalReference, amount: moneyView(state, amount) };
}

export function chargeView(state: State, charge: Charge): object {
  const { id, status, reason, requestId, consentId } = charge;
  const retryAdvice = reason === "authorizationFailed" ? { retryable: false } : null;
  return {
    __typename: "CardTransaction",
    ...movement(state, charge),
    state: { __typename: TRANSACTION_STATES[status], date: isoTime(charge.at), reason, retryAdvice },
    interactionUrl: reason === "waitingFor3dSecure" ? pageUrl(state, id) : null,
    card: CARD,
    paymentInitiationRequest: () => nodeView(state, requestId),
    paymentConsentRequest: () => nodeView(state, consentId),
    refunds: () => (status === "succeeded" ? refundViews(state, requestId ?? id) : []),
  };
}

function refundViews(state: State, paymentId: string): object[] {
  return state.refunds.lagged.by("payment", paymentId).map((refund) => refundView(state, refund));
}

export function refundView(state: State, refund: Refund): object {
  const { status, chargeId, paymentId } = refund;
  const date = isoTime(refund.at);
  const failure = (reason: string): object => (status === "failed" ? { date, reason } : { date });
  if (chargeId) {
    return {
      __typename: "CardRefundTransaction",
      ...movement(state, refund),
      state: { __typename: TRANSACTION_STATES[status], ...failure("downstreamProviderError") },
      originalTransaction: () => nodeView(state, chargeId),
    };
  }
  return {
    __typename: "Refund",
    ...movement(state, refund),
    created: isoTime(refund.created),
    status: { __typename: REFUND_STATUSES[status], ...failure("invalid_account") },
    paymentInitiationRequest: () => nodeView(state, paymentId),
  };
}
