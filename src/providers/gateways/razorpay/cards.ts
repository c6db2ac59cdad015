import { z } from "zod";
import { DAY, SECOND } from "../../../platform/time.ts";
import { text } from "../../adapter-kit/fields.ts";
import type { ChargeRequest, CheckoutRequest, StoredCard } from "../../contract/adapter.ts";
import { ProviderError } from "../../contract/provider-error.ts";
import type { CardSnapshot, Snapshot } from "../../contract/snapshot.ts";
import { type Api, dataOf, path, says, saysMissing } from "./api.ts";
import * as objects from "./objects.ts";
import { createOrder } from "./orders.ts";

/** INR 15,000, the most that a card's mandate may be for. Above it, the cardholder must approve each debit. */
const MANDATE_MINOR_MAX = 1_500_000;
/** Longer than a card lasts. */
const MANDATE_LIFE_MS = 3650 * DAY;

export async function createCustomer(api: Api, { id, email }: { id: string; email: string | null }): Promise<string> {
  const fields = { ...(email && { email }), fail_existing: "0", notes: { paidonce_customer: id } };
  return dataOf(await api.call("POST", "/customers", fields), objects.created).id;
}

/** An ordinary saved card needs the buyer present, so a card is saved as a mandate. */
export function mandateFields(request: CheckoutRequest): { customer_id: string; method: string; token: object } {
  const { providerId } = request.customer;
  if (!providerId || request.currency !== "INR") {
    throw new ProviderError("rejected", "Razorpay saves a card only for a known customer who pays in INR.");
  }
  const token = {
    max_amount: MANDATE_MINOR_MAX,
    expire_at: Math.floor((request.expiresAt + MANDATE_LIFE_MS) / SECOND),
    frequency: "as_presented",
  };
  return { customer_id: providerId, method: "card", token };
}

/** The mandate that a payment set up. One that awaits the bank counts, as its confirmation names no payment. */
export async function readCard(api: Api, payment: objects.Payment): Promise<CardSnapshot | null> {
  const { customer_id: customerId, token_id: tokenId, email, contact } = payment;
  if (!customerId || !tokenId) return null;
  const token = await api.find(path`/customers/${customerId}/tokens/${tokenId}`, objects.token);
  if (!token?.card || !["initiated", "confirmed"].includes(token.recurring_details?.status ?? "")) return null;
  const { network: brand, last4, expiry_month: expiryMonth, expiry_year: expiryYear } = token.card;
  // A charge must give a phone number, and only Razorpay's page asked for one.
  return { token: token.id, brand, last4, expiryMonth, expiryYear, details: { customerId, email, contact } };
}

export function prepareCharge(api: Api, request: ChargeRequest): Promise<string> {
  return createOrder(api, request, "charge", { payment_capture: true });
}

/** The answer has no status, and the debit follows a notice to the cardholder by a day and a half. */
export async function chargeCard(api: Api, request: ChargeRequest): Promise<Snapshot | null> {
  const { card, attemptId, checkoutId } = request;
  const answer = await api.call("POST", "/payments/create/recurring", {
    email: card.details.email ?? request.customer.email,
    contact: card.details.contact,
    amount: request.amountMinor,
    currency: request.currency,
    order_id: request.checkoutId,
    customer_id: ownerOf(card),
    token: card.token,
    recurring: true,
  });
  // An error that names a payment means that the bank was asked, and the payment may still succeed.
  if (answer.error?.metadata?.payment_id) return null;
  if (saysMissing(answer) || says(answer, /\b(token|mandate)\b.*\b(cancelled|deleted|expired|rejected)/i)) {
    throw new ProviderError("unusable_card", `Razorpay can't use the card's mandate: ${answer.error?.description}`);
  }
  if (says(answer, /exceeds.* max/i)) {
    const message = "This sum needs your approval, so your saved card was not charged.";
    const declines = [{ reference: attemptId, code: "above_mandate", message, retry: "with_buyer" as const, at: null }];
    return { attemptId, checkoutId, mode: null, state: "failed", payable: false, payments: [], declines };
  }
  dataOf(answer, z.object({ razorpay_payment_id: text }));
  return null;
}

export async function removeCard(api: Api, card: StoredCard): Promise<void> {
  const answer = await api.call("DELETE", path`/customers/${ownerOf(card)}/tokens/${card.token}`);
  if (!saysMissing(answer)) dataOf(answer, z.unknown());
}

function ownerOf({ details, providerCustomerId }: StoredCard): string {
  const customerId = details.customerId ?? providerCustomerId;
  if (typeof customerId === "string") return customerId;
  throw new ProviderError("unusable_card", "The card has no customer at Razorpay. Ask the buyer to save it again.");
}
