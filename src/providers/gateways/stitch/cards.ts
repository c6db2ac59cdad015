import { z } from "zod";
import { rethrowAsUnsent } from "../../adapter-kit/calls.ts";
import type { ChargeRequest, StoredCard } from "../../contract/adapter.ts";
import { ProviderError } from "../../contract/provider-error.ts";
import type { Snapshot } from "../../contract/snapshot.ts";
import { type Api, GraphqlFailure, type Operation } from "./api.ts";
import { type Features, featuresOf, recurringPayment } from "./features.ts";
import { readConsent } from "./look-up.ts";
import { moneyInput, TRANSACTION, type Transaction, transaction } from "./objects.ts";
import { chargeSnapshot, GRANTED } from "./transactions.ts";

const ADVICE = "retryAdvice { retryable }";
const ADVICE_SELECTIONS = {
  TransactionFailure: `state { ... on TransactionFailure { ${ADVICE} } }`,
  CardTransaction: `... on CardTransaction { ${ADVICE} }`,
};

function chargeOperation({ adviceOn }: Features): Operation<{ result: Transaction }> {
  return {
    query: `mutation Charge($input: TransactionInitiateInput!) {
      result: initiateTransaction(input: $input) { ${TRANSACTION} ${adviceOn ? ADVICE_SELECTIONS[adviceOn] : ""} } }`,
    data: z.object({ result: transaction }),
  };
}

const REVOKE = {
  query: `mutation RevokeConsent($id: ID!, $reason: String!) {
    paymentConsentRequestRevoke(consentRequestId: $id, reason: $reason) { id } }`,
  data: z.object({}),
};

export async function chargeCard(api: Api, request: ChargeRequest): Promise<Snapshot> {
  const { operationId, attemptId, card, customer } = request;
  const features = await featuresOf(api).catch(rethrowAsUnsent);
  const series = !features.tokenAlone && recurringPayment(features, "merchant", card.details.agreement ?? customer.id);
  const input = {
    amount: moneyInput(request),
    nonce: operationId,
    externalReference: attemptId,
    token: card.token,
    payerInformation: { payerId: customer.id },
    ...(series && { paymentMethods: { card: { recurringPayment: series } } }),
  };
  try {
    return chargeSnapshot((await api.moveMoney(chargeOperation(features), input, operationId)).result);
  } catch (error) {
    if (!(error instanceof GraphqlFailure) || error.kind !== "rejected") throw error;
    if (series && /(exactly|only) one|both/i.test(error.message)) {
      features.tokenAlone = true;
      throw new ProviderError("throttled", `The charge will be sent with its token alone. ${error.message}`);
    }
    // Stitch's error for a consent that has ended is not documented, so its status decides.
    const status = (await readConsent(api, card.token).catch(() => null))?.status.__typename ?? GRANTED;
    throw status === GRANTED ? error : new ProviderError("unusable_card", `The card's consent is now ${status}.`);
  }
}

export async function removeCard(api: Api, { token: id }: StoredCard): Promise<void> {
  await api.call(REVOKE, { id, reason: "The card was removed at the shop." }).catch(async (error: unknown) => {
    // The error for one that is revoked already is not documented, so the consent's status decides.
    if (!(error instanceof GraphqlFailure) || (await readConsent(api, id))?.status.__typename === GRANTED) throw error;
  });
}
