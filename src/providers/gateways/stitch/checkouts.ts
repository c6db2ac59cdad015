import { z } from "zod";
import { isoTime } from "../../../platform/time.ts";
import { httpUrl } from "../../adapter-kit/settings.ts";
import type { Checkout, CheckoutRequest, KnownAttempt } from "../../contract/adapter.ts";
import { type Api, GraphqlFailure } from "./api.ts";
import { type Features, featuresOf, recurringPayment } from "./features.ts";
import { link, moneyInput } from "./objects.ts";

const page = link.extend({ url: httpUrl });

const CREATE_REQUEST = {
  query: `mutation CreateRequest($input: ClientPaymentInitiationRequestCreateInput!) {
    result: clientPaymentInitiationRequestCreate(input: $input) { page: paymentInitiationRequest { id url } } }`,
  data: z.object({ result: z.object({ page }) }).transform(({ result }) => result),
};

const CREATE_CONSENT = {
  query: `mutation CreateConsent($input: CreatePaymentConsentRequestInput!) {
    page: paymentConsentRequestCreate(input: $input) { id url } }`,
  data: z.object({ page }),
};

const CANCEL_REQUEST = {
  query: `mutation CancelRequest($id: ID!, $reason: String!) {
    clientPaymentInitiationRequestCancel(input: { requestId: $id, reason: $reason }) { id } }`,
  data: z.object({}),
};

const CANCEL_CONSENT = {
  query: `mutation CancelConsent($id: ID!, $reason: String!) {
    paymentConsentRequestCancel(consentRequestId: $id, reason: $reason) { id } }`,
  data: z.object({}),
};

export async function createCheckout(api: Api, request: CheckoutRequest): Promise<Checkout> {
  const { attemptId, customer, saveCard } = request;
  const common = {
    externalReference: attemptId,
    payerInformation: { payerId: customer.id ?? attemptId, ...(customer.email && { email: customer.email }) },
  };
  const { page } = saveCard
    ? await api.call(CREATE_CONSENT, { input: { ...common, ...consentInput(await featuresOf(api), request) } })
    : await api.call(CREATE_REQUEST, { input: { ...common, ...requestInput(api, request) } });
  const url = new URL(page.url);
  url.searchParams.set("redirect_uri", request.returnUrl);
  return { checkoutId: page.id, action: { kind: "redirect", url: url.href }, details: { consent: saveCard } };
}

function requestInput({ account }: Api, request: CheckoutRequest): object {
  const { methods, beneficiary, merchantId } = account;
  // Banks print only plain characters, and the end of a long number is the part that differs.
  const reference = request.reference?.replace(/[^A-Za-z0-9-]/g, "") || request.attemptId;
  return {
    amount: moneyInput(request),
    expireAt: isoTime(request.expiresAt),
    payerReference: reference.slice(-12),
    beneficiaryReference: reference.slice(-20),
    paymentMethods: { card: { enabled: methods.includes("card") }, eft: { enabled: methods.includes("bank") } },
    beneficiary: beneficiary && { bankAccount: beneficiary },
    merchantId,
  };
}

/** Stitch's types give a consent no expiry, so only our cancelling ends it. */
function consentInput(features: Features, request: CheckoutRequest): object {
  const { attemptId, amountMinor } = request;
  const initialCharge = { amount: moneyInput(request), nonce: `${attemptId}-first`, externalReference: attemptId };
  const card = {
    enabled: true,
    ...(amountMinor > 0 && { initialCharge }),
    ...(features.consentOpensSeries && { recurringPayment: recurringPayment(features, "payer", attemptId) }),
  };
  return { nonce: attemptId, paymentMethods: { card } };
}

export async function closeCheckout(api: Api, { kind, checkoutId: id, details }: KnownAttempt): Promise<void> {
  if (kind === "card" || id === null) return;
  const cancel = details.consent === true ? CANCEL_CONSENT : CANCEL_REQUEST;
  await api.call(cancel, { id, reason: "The shop closed this checkout." }).catch((error: unknown) => {
    // Stitch doesn't document its error for "too late". If the page is still payable, the next look-up shows that.
    if (!(error instanceof GraphqlFailure) || error.kind === "credentials") throw error;
  });
}
