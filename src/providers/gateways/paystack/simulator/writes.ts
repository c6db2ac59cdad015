import { z } from "zod";
import type { NetworkResponse } from "../../../../platform/network.ts";
import { type Call, type Route, readJson, routeTable } from "../../../simulator-kit/index.ts";
import { begin, capture, decline } from "./payments.ts";
import { beginRefund, refundable } from "./reversals.ts";
import { byReference, type State } from "./state.ts";
import { refundView, transactionView } from "./views.ts";
import { ok, refuse, wholeNumber } from "./wire.ts";

const LEAST_HUNDREDTHS = new Map(Object.entries({ NGN: 5000, GHS: 10, ZAR: 100, KES: 300, USD: 200, XOF: 100 }));

const transactionFields = z.object({
  email: z.string().regex(/^[^@\s]+@[^@\s]+\.[^@\s]+$/, "Invalid Email Address Passed"),
  amount: wholeNumber,
  currency: z.string().default("NGN"),
  reference: z
    .string()
    .regex(/^[A-Za-z0-9.=-]{1,100}$/, "Invalid character in transaction reference")
    .optional(),
});
const initializeFields = transactionFields.extend({
  callback_url: z.url().optional(),
  channels: z.array(z.string()).optional(),
  metadata: z.union([z.string(), z.looseObject({})]).default(""),
});
const cardFields = z.object({ authorization_code: z.string() });
const chargeFields = transactionFields.extend({ ...cardFields.shape, metadata: z.string().default("") });
const refundFields = z.object({
  transaction: z.union([z.string(), z.int().transform(String)]),
  amount: wholeNumber.optional(),
  currency: z.string().optional(),
  reference: z.string().max(64).optional(),
  merchant_note: z.string().optional(),
});

export function writeRoutes(state: State): Route[] {
  return routeTable(state, [
    ["POST", "/transaction/initialize", "write", initialize],
    ["POST", "/transaction/charge_authorization", "money", chargeAuthorization],
    ["POST", "/customer/authorization/deactivate", "write", deactivate],
    ["POST", "/refund", "money", createRefund],
  ]);
}

/** A repeated reference gets an error, and never the first answer. */
function admit(state: State, fields: z.output<typeof transactionFields>): Parameters<typeof begin>[1] {
  const { amount, currency, email, reference } = fields;
  if (reference && byReference(state, reference)) refuse("duplicate_reference", "Duplicate Transaction Reference");
  const least = LEAST_HUNDREDTHS.get(currency) ?? refuse("unsupported_currency", "Currency not supported by merchant");
  if (amount < least) refuse("invalid_amount", "Invalid Amount Sent");
  return { amount, currency, email: email.toLowerCase(), attemptId: reference ?? null };
}

function newPage(state: State): { authorization_url: string; access_code: string } {
  const accessCode = state.world.random(15);
  return { authorization_url: state.world.payPageUrl(accessCode), access_code: accessCode };
}

function initialize(state: State, { body }: Call): NetworkResponse {
  const fields = readJson(body, initializeFields);
  const start = { ...admit(state, fields), callbackUrl: fields.callback_url ?? null, metadata: fields.metadata };
  const page = newPage(state);
  const { reference } = begin(state, { ...start, accessCode: page.access_code });
  return ok("Authorization URL created", { ...page, reference });
}

function chargeAuthorization(state: State, { body }: Call): NetworkResponse {
  const fields = readJson(body, chargeFields);
  const start = { ...admit(state, fields), authorizationCode: fields.authorization_code, metadata: fields.metadata };
  const card = state.cards.get(fields.authorization_code);
  if (!card?.active) refuse("invalid_params", "Authorization code is invalid");
  if (card.email !== start.email) refuse("invalid_params", "Email does not match Authorization code");

  const row = begin(state, start);
  const outcome = state.world.cardOutcome(row.reference);
  if (outcome === "needs_buyer") {
    const page = newPage(state);
    state.transactions.update(row.id, { accessCode: page.access_code });
    const paused = { ...page, reference: row.reference, paused: true };
    return ok("Please, redirect your customer to the authorization url provided", paused);
  }
  const reason = outcome === "declined" ? "Insufficient Funds" : "Stolen Card, Pick Up";
  const ended = outcome === "succeeded" ? capture(state, row) : decline(state, row, reason);
  // A decline is a 200 too, and this answer has fewer fields than a verification.
  const data = transactionView(state, ended);
  for (const field of ["paid_at", "paidAt", "created_at", "createdAt", "requested_amount"]) data[field] = undefined;
  return ok("Charge attempted", { ...data, log: null, plan: null });
}

function deactivate(state: State, { body }: Call): NetworkResponse {
  const card = state.cards.get(readJson(body, cardFields).authorization_code);
  if (!card?.active) refuse("not_found", "Authorization code not found.", 404);
  state.cards.update(card.id, { active: false });
  return ok("Authorization has been deactivated");
}

function createRefund(state: State, { body }: Call): NetworkResponse {
  const { transaction, currency, reference = null, merchant_note = null, ...fields } = readJson(body, refundFields);
  const row = byReference(state, transaction) ?? state.transactions.get(transaction);
  if (!row) refuse("transaction_not_found", "Transaction not found", state.quirks.notFoundStatus);
  if (state.quirks.keepsRefundReferences && reference && state.refunds.by("reference", reference.toLowerCase())[0]) {
    refuse("duplicate_reference", "A refund with this reference already exists", 409);
  }
  if (row.paidAt === null) refuse("invalid_params", "Cannot refund an unsuccessful transaction");
  if (currency && currency !== row.currency) refuse("invalid_params", "Currency does not match the transaction's");
  const amount = fields.amount ?? row.amount;
  if (amount > refundable(state, row)) {
    refuse("transaction_reversed", "Total refund amount cannot be greater than original transaction amount");
  }
  const refund = beginRefund(state, { transactionId: row.id, amount, reference, merchantNote: merchant_note });
  const { id, domain, reference: paid, amount: whole, paid_at, channel } = transactionView(state, row);
  const outline = { id, domain, reference: paid, amount: whole, paid_at, channel, currency: row.currency };
  const data = {
    ...refundView(state, refund),
    dispute: undefined,
    transaction_reference: undefined,
    transaction: outline,
  };
  return ok("Refund has been queued for processing", data);
}
