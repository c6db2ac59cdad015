import { z } from "zod";
import { formatAmount } from "../../../../platform/money/amounts.ts";
import type { NetworkResponse } from "../../../../platform/network.ts";
import { BadInput, type Call, type Route, readForm, routeTable } from "../../../simulator-kit/index.ts";
import { endHold, reservationOf } from "./holds.ts";
import { newInvoice, newTry, record } from "./payments.ts";
import { requestRefund } from "./reversals.ts";
import type { Invoice, State } from "./state.ts";
import { paymentView } from "./views.ts";
import { fils, instant, ok, readBody, timestamp } from "./wire.ts";

const METHOD_LABELS = { KNET: "KNET", CARD: "VISA/MASTER", APPLE_PAY: "APPLEPAY", GOOGLE_PAY: "GooglePay" };
const DECLINE_CODES = { declined: "MF004", declined_for_good: "MF007" };

const payment = z.object({
  Order: z.object({ Amount: fils, Currency: z.literal("KWD").optional(), ExternalIdentifier: z.string().optional() }),
  PaymentMethod: z.enum(["KNET", "CARD", "APPLE_PAY", "GOOGLE_PAY"]).optional(),
  DisplayPaymentMethods: z.array(z.enum(["knet", "card", "applepay", "googlepay"])).optional(),
  OperationType: z.enum(["PAY", "AUTHORIZE"]).optional(),
  IntegrationUrls: z.object({ Redirection: z.url().optional() }).optional(),
  PaymentExpiry: instant.optional(),
  Customer: z.object({ Email: z.string().optional(), Reference: z.string().optional() }).optional(),
  SaveCardOptions: z.object({ SaveToken: z.boolean() }).optional(),
  SourceOfFund: z.object({ Token: z.string() }).optional(),
});
type Payment = z.output<typeof payment>;

const session = payment.extend({ PaymentMode: z.literal("COMPLETE_PAYMENT") });

const update = z.discriminatedUnion("OperationType", [
  z.object({ OperationType: z.literal("CAPTURE"), Amount: fils }),
  z.object({ OperationType: z.literal("RELEASE") }),
]);

const refund = z.object({
  KeyType: z.enum(["PaymentId", "InvoiceId"]),
  Key: z.string(),
  Amount: fils,
  ExternalIdentifier: z.string().optional(),
});

export function writeRoutes(state: State): Route[] {
  return routeTable(state, [
    ["POST", "/v3/payments", ({ body }) => (body.includes('"SourceOfFund":') ? "money" : "write"), createPayment],
    ["POST", "/v3/sessions", "write", createSession],
    ["PUT", "/v3/payments/:id", "money", updatePayment],
    ["POST", "/v2/MakeRefund", "money", makeRefund],
    ["POST", "/v2/CancelToken", "write", cancelToken],
  ]);
}

function invoiceFor(state: State, fields: Payment, maySave: boolean): Invoice {
  const { Order, PaymentMethod, Customer, PaymentExpiry } = fields;
  if (PaymentExpiry !== undefined && PaymentExpiry <= state.world.now()) {
    throw new BadInput("The expiry must be in the future", "PaymentExpiry");
  }
  return newInvoice(state, {
    amountMinor: Order.Amount,
    currency: "KWD",
    externalId: Order.ExternalIdentifier ?? null,
    email: Customer?.Email ?? null,
    ...(PaymentMethod && { method: METHOD_LABELS[PaymentMethod] }),
    holds: fields.OperationType === "AUTHORIZE",
    savesFor: (maySave && fields.SaveCardOptions?.SaveToken && Customer?.Reference) || null,
    redirection: fields.IntegrationUrls?.Redirection ?? null,
    expiresAt: PaymentExpiry,
  });
}

function createPayment(state: State, { body }: Call): NetworkResponse {
  const fields = readBody(body, payment);
  const cardToken = fields.SourceOfFund?.Token;
  if (cardToken !== undefined) requireCard(state, cardToken);
  const invoice = invoiceFor(state, fields, state.quirks.hostedPageSavesCards);
  const PaymentURL = state.world.payPageUrl(invoice.token);
  const waiting = {
    InvoiceId: invoice.id,
    PaymentId: null,
    PaymentURL,
    PaymentCompleted: false,
    TransactionDetails: null,
  };
  if (cardToken === undefined) return ok(state, waiting, 201);

  const outcome = state.world.cardOutcome(invoice.externalId ?? "");
  const begun = { ...newTry(state, invoice), cardToken };
  if (outcome === "needs_buyer") return ok(state, { ...waiting, PaymentId: record(state, begun).id }, 201);
  const errorCode = outcome === "succeeded" ? "" : DECLINE_CODES[outcome];
  const row = record(state, { ...begun, status: errorCode ? "FAILED" : "SUCCESS", errorCode });
  return ok(
    state,
    { ...waiting, PaymentId: row.id, PaymentCompleted: true, TransactionDetails: paymentView(state, row) },
    201,
  );
}

function createSession(state: State, { body }: Call): NetworkResponse {
  const { token, expiresAt } = invoiceFor(state, { ...readBody(body, session), PaymentMethod: "CARD" }, true);
  return ok(
    state,
    { SessionId: token, SessionExpiry: timestamp(expiresAt), EncryptionKey: state.world.random(32) },
    201,
  );
}

function updatePayment(state: State, { params, body }: Call): NetworkResponse {
  const fields = readBody(body, update);
  const hold = state.transactions.get(params.id ?? "");
  const invoice = state.invoices.get(hold?.invoiceId ?? "");
  if (hold?.status !== "AUTHORIZE" || reservationOf(state, invoice)?.status !== "held") {
    throw new BadInput("The payment is not authorized", "PaymentId");
  }
  const ended = endHold(state, invoice, fields.OperationType === "CAPTURE" ? fields.Amount : undefined);
  if (!ended) throw new BadInput("The amount is more than was authorized", "Amount");
  return ok(state, paymentView(state, ended));
}

function makeRefund(state: State, { body, headers }: Call): NetworkResponse {
  const { KeyType, Key, Amount, ExternalIdentifier = null } = readBody(body, refund);
  const paymentId =
    KeyType === "PaymentId"
      ? Key
      : state.transactions.by("invoice", Key).find(({ status }) => status === "SUCCESS")?.id;
  const key = headers["idempotency-key"] ?? null;
  const made =
    paymentId && requestRefund(state, { paymentId, amountMinor: Amount, externalId: ExternalIdentifier, key });
  if (!made) throw new BadInput("The amount is more than can be refunded", "Amount");
  const ids = { Key, RefundId: Number(made.id), RefundInvoiceId: Number(`9${made.id}`), ExternalIdentifier };
  return ok(state, { ...ids, Amount: JSON.rawJSON(formatAmount(Amount, "KWD")) });
}

function cancelToken(state: State, { query }: Call): NetworkResponse {
  const { token } = readForm(query, z.object({ token: z.string() }));
  requireCard(state, token);
  state.cards.update(token, { active: false });
  return ok(state, true);
}

function requireCard({ cards }: State, token: string): void {
  if (!cards.get(token)?.active) throw new BadInput("The token is not valid", "Token");
}
