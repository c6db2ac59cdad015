import { z } from "zod";
import type { ChargeRequest, StoredCard } from "../adapter.ts";
import type { Snapshot } from "../snapshot.ts";
import { type Api, GraphqlFailure } from "./api.ts";
import { readConsent } from "./look-up.ts";
import { moneyInput, TRANSACTION, transaction } from "./objects.ts";
import { chargeSnapshot, GRANTED } from "./transactions.ts";

const CHARGE = {
  query: `mutation Charge($input: TransactionInitiateInput!) {
    result: initiateTransaction(input: $input) { ${TRANSACTION} } }`,
  data: z.object({ result: transaction }),
};

const REVOKE = {
  query: `mutation RevokeConsent($id: ID!, $reason: String!) {
    paymentConsentRequestRevoke(consentRequestId: $id, reason: $reason) { id } }`,
  data: z.object({}),
};

export async function chargeCard(api: Api, request: ChargeRequest): Promise<Snapshot> {
  const { operationId, attemptId, card, customer } = request;
  const agreement = { reference: card.details.agreement ?? customer.id };
  const input = {
    amount: moneyInput(request),
    nonce: operationId,
    externalReference: attemptId,
    token: card.token,
    payerInformation: { payerId: customer.id },
    paymentMethods: { card: { recurringPayment: { source: "merchant", agreement } } },
  };
  return chargeSnapshot((await api.moveMoney(CHARGE, input, operationId)).result);
}

export async function removeCard(api: Api, { token: id }: StoredCard): Promise<void> {
  await api.call(REVOKE, { id, reason: "The card was removed at the shop." }).catch(async (error: unknown) => {
    // The error for one that is revoked already is not documented, so the consent's status decides.
    if (!(error instanceof GraphqlFailure) || (await readConsent(api, id))?.status.__typename === GRANTED) throw error;
  });
}
