import type { Money } from "../../../../platform/money/amounts.ts";
import { DAY } from "../../../../platform/time.ts";
import { browserGet, type PayOptions, type PayPage, type PayResult } from "../../../simulator-kit/index.ts";
import type { Invoice, State, Transaction } from "./state.ts";
import { paymentView, signedPayment } from "./views.ts";
import { announce } from "./wire.ts";

const DEFAULT_LIFE_MS = 180 * DAY;

export function newInvoice(state: State, start: Money & Partial<Invoice>): Invoice {
  const { world } = state;
  return state.invoices.put({
    id: state.nextId(),
    token: world.random(24),
    externalId: null,
    email: null,
    method: state.quirks.method,
    holds: false,
    hold: null,
    savesFor: null,
    redirection: null,
    cancelled: false,
    createdAt: world.now(),
    ...start,
    expiresAt: start.expiresAt ?? world.now() + DEFAULT_LIFE_MS,
  });
}

/** Its id starts with a zero, and is too long for a float. */
export function newTry(state: State, { id: invoiceId, amountMinor, currency }: Invoice): Transaction {
  const id = `0707${invoiceId}${state.nextId()}73`;
  return {
    id,
    invoiceId,
    amountMinor,
    currency,
    status: "INPROGRESS",
    errorCode: "",
    cardToken: "",
    at: state.world.now(),
  };
}

/** Stores a try, and tells the shop once it has a result. */
export function record(state: State, changed: Transaction): Transaction {
  const row = state.transactions.put({ ...changed, at: state.world.now() });
  const invoice = state.invoices.require(row.invoiceId);
  if (row.status !== "INPROGRESS") {
    announce(state, "PAYMENT_STATUS_CHANGED", invoice, paymentView(state, row), signedPayment(state, invoice, row));
  }
  return row;
}

function conclude(state: State, invoice: Invoice, row: Transaction, approved: boolean): Transaction {
  if (!approved) return record(state, { ...row, status: "FAILED", errorCode: "MF004" });
  const customer = invoice.method === "KNET" ? null : invoice.savesFor;
  const cardToken = customer ? state.cards.put({ id: `TKN-${state.world.random(32)}`, customer, active: true }).id : "";
  const paid = record(state, { ...row, status: invoice.holds ? "AUTHORIZE" : "SUCCESS", errorCode: "", cardToken });
  if (invoice.holds) state.invoices.update(invoice.id, { hold: paid });
  return paid;
}

function isPayable({ transactions, quirks, world }: State, invoice: Invoice): boolean {
  const taken = transactions
    .by("invoice", invoice.id)
    .some(({ status }) => status === "SUCCESS" || status === "AUTHORIZE");
  return !invoice.cancelled && world.now() < invoice.expiresAt && (!taken || (quirks.paysTwice && !invoice.holds));
}

export function pay(state: State, invoice: Invoice | undefined, options: PayOptions = {}): PayResult | null {
  if (!invoice || !isPayable(state, invoice)) return null;
  const { outcome = "succeeded", amountMinor = invoice.amountMinor, currency = invoice.currency } = options;
  const last = state.transactions.by("invoice", invoice.id).at(-1);
  const corrected = state.quirks.correctsResults && outcome === "succeeded" && last?.status === "FAILED";
  const begun = { ...(corrected ? last : newTry(state, invoice)), amountMinor, currency };
  const { id, status } =
    outcome === "slow" ? record(state, begun) : conclude(state, invoice, begun, outcome === "succeeded");
  return {
    paymentReference: status === "SUCCESS" ? id : null,
    browserReturn: invoice.redirection ? browserGet(invoice.redirection, { paymentId: id, Id: id }) : null,
  };
}

/** A try that has begun can end well after its invoice has expired, or has been paid. */
export function clear(state: State, invoice: Invoice | undefined, outcome: "succeeded" | "failed"): void {
  const row = invoice && state.transactions.by("invoice", invoice.id).find(({ status }) => status === "INPROGRESS");
  if (row) conclude(state, invoice, row, outcome === "succeeded");
}

/** Identifiers are not unique, so this invoice hides any older one that carries the same. */
export function payElsewhere(state: State, { attemptId, ...money }: Money & { attemptId?: string }): string {
  const invoice = newInvoice(state, { ...money, externalId: attemptId ?? null });
  return conclude(state, invoice, newTry(state, invoice), true).id;
}

export function payPage(state: State, token: string): PayPage | null {
  const [invoice] = state.invoices.by("token", token);
  if (!invoice) return null;
  return {
    description: `Invoice ${invoice.id}, by ${invoice.method}`,
    amountMinor: invoice.amountMinor,
    currency: invoice.currency,
    payable: isPayable(state, invoice),
    backUrl: invoice.redirection,
    pay: (options) => pay(state, invoice, options),
  };
}
