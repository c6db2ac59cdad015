import { z } from "zod";
import { parseAmount } from "../../../../platform/money/amounts.ts";
import type { CardOutcome } from "../../../simulator-kit/index.ts";
import { announceCharge } from "./events.ts";
import { addCharge, addRequest, moveConsent, moveRequest } from "./payments.ts";
import { addRefund, findPayment } from "./refunds.ts";
import { instant, type Resolver, refuse, resolver } from "./resolver.ts";
import { type Charge, type Consent, newId, type Refund, type State } from "./state.ts";
import { chargeView, consentView, refundView, requestView } from "./views.ts";

const REQUESTS = "client_paymentrequest";
const CONSENTS = "client_recurringpaymentconsentrequest";

const amount = z
  .object({ currency: z.literal("ZAR"), quantity: z.coerce.string().regex(/^\d{1,12}(\.\d{1,2})?$/) })
  .transform(({ currency, quantity }) => ({ currency, amountMinor: parseAmount(quantity, currency) }))
  .refine(({ amountMinor }) => amountMinor > 0, "must be more than zero");
const externalReference = z.string().max(4096).nullable().default(null);
const nonce = z.string().min(1).max(4096);
const expireAt = instant.nullable().default(null);
const method = z.object({ enabled: z.boolean() }).optional();
const movement = z.object({ amount, nonce, externalReference });

function input<Shape extends z.ZodRawShape>(shape: Shape): z.ZodObject<{ input: z.ZodObject<Shape> }> {
  return z.object({ input: z.object(shape) });
}

const newRequest = input({
  amount,
  externalReference,
  expireAt,
  payerReference: z.string().min(1).max(12),
  beneficiaryReference: z.string().min(1).max(20),
  paymentMethods: z.object({ card: method, eft: method }).default({}),
  beneficiary: z.object({ bankAccount: z.object({ name: z.string().max(20) }) }).nullish(),
  merchantId: z.string().nullish(),
});

const newConsent = input({
  nonce,
  externalReference,
  paymentMethods: z.object({ card: z.object({ initialCharge: movement.nullable().default(null) }) }),
});

const CHARGE_ENDS: Record<CardOutcome, Pick<Charge, "status" | "reason">> = {
  succeeded: { status: "succeeded", reason: null },
  declined: { status: "failed", reason: "insufficientFunds" },
  declined_for_good: { status: "failed", reason: "restrictedCard" },
  needs_buyer: { status: "pending", reason: "waitingFor3dSecure" },
};

/** A repeat is refused, and not replayed. A call that is refused leaves its nonce unused. */
function once<Result>({ nonces }: State, key: string, act: () => Result): Result {
  if (nonces.has(key)) refuse("This nonce has been used.");
  const result = act();
  nonces.add(key);
  return result;
}

function refund(state: State, paymentId: string, byCard: boolean, facts: z.output<typeof movement>): Refund {
  return once(state, `refund ${facts.nonce}`, () => {
    const payment = findPayment(state, paymentId) ?? refuse("There is no such completed payment.");
    if (byCard !== (payment.chargeId !== null)) refuse("This mutation does not refund this payment method.");
    return addRefund(state, payment, facts) ?? refuse("The refund exceeds what is left of the payment.");
  });
}

function consentMover(from: Consent["status"], status: Consent["status"]): Resolver {
  return resolver(CONSENTS, z.object({ consentRequestId: z.string() }), (state, { consentRequestId: id }) => {
    if (state.consents.get(id)?.status !== from) refuse(`There is no such ${from.toLowerCase()} consent.`);
    return consentView(state, moveConsent(state, id, { status }));
  });
}

export const MONEY_MUTATIONS: Record<string, Resolver> = {
  clientRefundInitiate: resolver(
    "client_refund",
    input({ ...movement.shape, paymentRequestId: z.string(), beneficiaryReference: z.string().min(1).max(30) }),
    (state, { input: { paymentRequestId, beneficiaryReference: _shown, ...facts } }) => ({
      refund: refundView(state, refund(state, paymentRequestId, false, facts)),
    }),
  ),

  refundTransactionInitiate: resolver(
    "client_refund",
    input({ originalPaymentId: z.string(), refundInput: movement }),
    (state, { input: { originalPaymentId, refundInput } }) =>
      refundView(state, refund(state, originalPaymentId, true, refundInput)),
  ),

  initiateTransaction: resolver(
    "transaction_initiate",
    input({ ...movement.shape, token: z.string(), paymentMethods: z.unknown().optional() }),
    (state, { input: { token, paymentMethods, ...facts } }) =>
      once(state, `charge ${facts.nonce}`, () => {
        if (paymentMethods && state.quirks.takesTokenAlone)
          refuse("Exactly one of token and paymentMethods is needed.");
        if (state.consents.get(token)?.status !== "Granted") refuse("The token is not a granted consent.");
        const end = { ...CHARGE_ENDS[state.world.cardOutcome(facts.externalReference ?? "")] };
        if (end.reason === "restrictedCard") end.reason = state.quirks.finalReason;
        const charge = addCharge(state, { ...facts, ...end, consentId: token });
        announceCharge(state, charge);
        return chargeView(state, charge);
      }),
  ),
};

export const OTHER_MUTATIONS: Record<string, Resolver> = {
  clientPaymentInitiationRequestCreate: resolver(REQUESTS, newRequest, (state, { input: given }) => {
    const { paymentMethods, beneficiary, merchantId, ...facts } = given;
    const offers = { card: paymentMethods.card?.enabled ?? false, bank: paymentMethods.eft?.enabled ?? true };
    if (!offers.card && !offers.bank) refuse("No payment method is enabled.");
    if (offers.bank && !beneficiary && !merchantId) refuse("Either beneficiary or merchantId must be given.");
    return { paymentInitiationRequest: requestView(state, addRequest(state, { ...facts, offers })) };
  }),

  clientPaymentInitiationRequestCancel: resolver(REQUESTS, input({ requestId: z.string() }), (state, args) => {
    const id = args.input.requestId;
    if (state.requests.get(id)?.status !== "Pending") refuse("There is no such pending payment request.");
    moveRequest(state, id, { status: "Cancelled" });
    return { id };
  }),

  paymentConsentRequestCreate: resolver(CONSENTS, newConsent, (state, { input: given }) =>
    once(state, `consent ${given.nonce}`, () => {
      const consent = state.consents.put({
        id: newId(state, "paymentconsentrequest"),
        externalReference: given.externalReference,
        at: state.world.now(),
        status: "Pending",
        initialCharge: given.paymentMethods.card.initialCharge,
        authorizationId: null,
      });
      return consentView(state, consent);
    }),
  ),

  paymentConsentRequestCancel: consentMover("Pending", "Cancelled"),
  paymentConsentRequestRevoke: consentMover("Granted", "Revoked"),
};
