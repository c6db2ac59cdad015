import { basisPoints } from "../../../simulator-kit/index.ts";
import type { Invoice, State, Transaction } from "./state.ts";
import { decimal, timestamp } from "./wire.ts";

const KNET_FEE_POINTS = 100;
const CARD_FEE_POINTS = 250;
const TAX_POINTS = 1500;

export function feesOf({ method }: Invoice, { amountMinor }: Transaction): { chargeMinor: number; taxMinor: number } {
  const chargeMinor = basisPoints(amountMinor, method === "KNET" ? KNET_FEE_POINTS : CARD_FEE_POINTS);
  return { chargeMinor, taxMinor: basisPoints(chargeMinor, TAX_POINTS) };
}

/** A held invoice still reads as pending, and so does one that has expired. */
function statusOf(invoice: Invoice, tries: Transaction[]): string {
  if (tries.some(({ status }) => status === "SUCCESS")) return "PAID";
  return invoice.cancelled ? "CANCELED" : "PENDING";
}

function transactionView({ method }: Invoice, { id, status, at, errorCode, cardToken }: Transaction): object {
  const card = { Number: "512345xxxxxx0008", Brand: "Mastercard", ExpiryMonth: "01", ExpiryYear: "39" };
  return {
    Id: id.slice(-9),
    Status: status,
    PaymentMethod: method,
    PaymentId: id,
    ReferenceId: id.slice(-12),
    TrackId: id.slice(-9, -2),
    AuthorizationId: status === "SUCCESS" || status === "AUTHORIZE" ? id.slice(-6) : "",
    TransactionDate: timestamp(at),
    Error: { Code: errorCode, Message: errorCode && "Transaction not captured" },
    Card: method === "KNET" ? null : { ...card, Token: cardToken, PanHash: "b8".repeat(32) },
  };
}

function frame({ quirks }: State, invoice: Invoice, tries: Transaction[], priced: Transaction): object {
  const { amountMinor, currency, status } = priced;
  const sum = (minor: number): string => decimal({ amountMinor: minor, currency });
  const { chargeMinor, taxMinor } = status === "SUCCESS" ? feesOf(invoice, priced) : { chargeMinor: 0, taxMinor: 0 };
  const paidMinor = amountMinor + (quirks.passesFeesOn ? chargeMinor + taxMinor : 0);
  return {
    Invoice: {
      Id: invoice.id,
      Status: statusOf(invoice, tries),
      CreationDate: timestamp(invoice.createdAt),
      ExpirationDate: timestamp(invoice.expiresAt),
      ExternalIdentifier: invoice.externalId,
      UserDefinedField: "",
      MetaData: null,
    },
    Customer: { Name: "Anonymous", Mobile: "+965", Email: invoice.email ?? "" },
    Amount: {
      BaseCurrency: currency,
      ValueInBaseCurrency: sum(amountMinor),
      ServiceCharge: sum(chargeMinor),
      ServiceChargeVAT: sum(taxMinor),
      ReceivableAmount: sum(paidMinor - chargeMinor - taxMinor),
      DisplayCurrency: currency,
      ValueInDisplayCurrency: sum(amountMinor),
      PayCurrency: currency,
      ValueInPayCurrency: sum(paidMinor),
    },
    Suppliers: [],
  };
}

export function paymentView(
  state: State,
  row: Transaction,
  tries = state.transactions.by("invoice", row.invoiceId),
): object {
  const invoice = state.invoices.require(row.invoiceId);
  return { ...frame(state, invoice, tries, row), Transaction: transactionView(invoice, row) };
}

/** Null for an invoice that nobody has tried to pay. It has one set of sums, however often it was paid. */
export function invoiceView(state: State, invoice: Invoice): object | null {
  const tries = state.transactions.lagged.by("invoice", invoice.id);
  const priced = tries.find(({ status }) => status === "SUCCESS") ?? tries.at(-1);
  if (!priced) return null;
  return { ...frame(state, invoice, tries, priced), Transactions: tries.map((row) => transactionView(invoice, row)) };
}

/** What the signature of an event about a transaction covers. */
export function signedPayment({ transactions }: State, invoice: Invoice, row: Transaction): string {
  return [
    `Invoice.Id=${invoice.id}`,
    `Invoice.Status=${statusOf(invoice, transactions.by("invoice", invoice.id))}`,
    `Transaction.Status=${row.status}`,
    `Transaction.PaymentId=${row.id}`,
    `Invoice.ExternalIdentifier=${invoice.externalId ?? ""}`,
  ].join(",");
}
