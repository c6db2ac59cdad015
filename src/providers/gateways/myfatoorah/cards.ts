import { z } from "zod";
import { isoTime } from "../../../platform/time.ts";
import { lenient, optionalText, text } from "../../adapter-kit/fields.ts";
import type { ChargeRequest, StoredCard } from "../../contract/adapter.ts";
import { ProviderError } from "../../contract/provider-error.ts";
import type { Snapshot } from "../../contract/snapshot.ts";
import { toWire } from "./amounts.ts";
import { type Api, dataOf, errorOf, wasRefused } from "./api.ts";
import { flag, id, payment } from "./objects.ts";
import { IN_FLIGHT_MS, needsBuyer, snapshotOf } from "./snapshots.ts";

const DEAD_TOKEN = /token.* (not valid|invalid|not found|expired)|invalid token/i;

const charged = z.object({
  InvoiceId: id,
  PaymentCompleted: flag,
  PaymentURL: optionalText,
  TransactionDetails: lenient(payment),
});

const customer = z.object({ Cards: z.array(z.object({ Token: text })).nullable() });

/** "Completed" does not mean paid: the transaction's own status decides. */
export async function chargeCard(api: Api, request: ChargeRequest): Promise<Snapshot | null> {
  const { attemptId, card } = request;
  const { savedCards, holdDays } = api.account;
  const fields = {
    PaymentMethod: "CARD",
    OperationType: "PAY",
    Order: { Amount: toWire(request), Currency: request.currency, ExternalIdentifier: attemptId },
    SourceOfFund: { Token: card.token },
    ...(savedCards === "bypass3ds" && { ThreeDS: { Enabled: false } }),
    Customer: { Reference: card.providerCustomerId ?? undefined },
    IntegrationUrls: { Redirection: request.returnUrl },
    PaymentExpiry: isoTime(api.io.now() + IN_FLIGHT_MS),
  };
  const answer = await api.call("POST", "/v3/payments", fields, request.operationId);
  // MyFatoorah refuses a token that is gone as it refuses any wrong field, so only the message tells them apart.
  const error = answer.outcome === "worked" ? null : errorOf(answer);
  if (error?.kind === "rejected" && DEAD_TOKEN.test(error.message))
    throw new ProviderError("unusable_card", error.message);
  const result = dataOf(answer, charged);
  const details = result.TransactionDetails;
  if (details) {
    const context = { now: api.io.now(), holdDays, unattended: true, known: {} };
    const snapshot = snapshotOf({ ...details, Transactions: [details.Transaction] }, context);
    // This answer is not sure to repeat our id. Without it, a look-up binds the payment.
    return snapshot.attemptId ? snapshot : null;
  }
  return !result.PaymentCompleted && result.PaymentURL ? needsBuyer({ attemptId, checkoutId: result.InvoiceId }) : null;
}

/** The answer for a token that is gone already is not documented, so the customer's list decides. */
export async function removeCard(api: Api, { token, providerCustomerId }: StoredCard): Promise<void> {
  const answer = await api.call("POST", `/v2/CancelToken?${new URLSearchParams({ token })}`, {});
  if (wasRefused(answer) && providerCustomerId) {
    const { Cards } = dataOf(
      await api.call("GET", `/v3/customers/${encodeURIComponent(providerCustomerId)}`),
      customer,
    );
    if (!Cards?.some(({ Token }) => Token === token)) return;
  }
  dataOf(answer, z.unknown());
}
