import { z } from "zod";
import { formatAmount } from "../../../../platform/money/amounts.ts";
import type { NetworkResponse } from "../../../../platform/network.ts";
import { type Call, numberedPage, type Route, readForm, readRoute } from "../../../simulator-kit/index.ts";
import { depositedInvoices } from "./deposits.ts";
import type { Invoice, State } from "./state.ts";
import { invoiceView, paymentView } from "./views.ts";
import { instant, noMatch, ok, pageNumber, readBody } from "./wire.ts";

const refundQuery = z.object({ KeyType: z.enum(["InvoiceId", "RefundId"]), Key: z.string() });

const logQuery = z.object({
  Start: instant.default(0),
  End: instant.default(Number.MAX_SAFE_INTEGER),
  Page: pageNumber.default(1),
  EventType: z.string().optional(),
});

const reportQuery = z.object({
  status: z.enum(["SUCCESS", "FAILED", "ALL"]).default("SUCCESS"),
  fromDate: instant.default(0),
  toDate: instant.default(Number.MAX_SAFE_INTEGER),
  page: z.coerce.number().int().positive().default(1),
});

export function readRoutes(state: State): Route[] {
  const { invoices, transactions, cards } = state;
  const get = (path: string, answer: (key: string) => NetworkResponse): Route =>
    readRoute(`/v3/${path}/:key`, ({ params }) => answer(params.key ?? ""));
  const show = (invoice: Invoice | undefined, keyName: string): NetworkResponse => {
    const view = invoice && invoiceView(state, invoice);
    return view ? ok(state, view) : noMatch(state, `No invoices match this ${keyName}`);
  };
  return [
    get("invoices/externalIdentifier", (key) =>
      show(invoices.lagged.by("external", key).at(-1), "External Identifier"),
    ),
    get("invoices", (key) => show(invoices.lagged.get(key), "InvoiceId")),
    get("payments", (key) => {
      const row = transactions.lagged.get(key);
      if (!row) return noMatch(state, "No invoices match this PaymentId");
      return ok(state, paymentView(state, row, transactions.lagged.by("invoice", row.invoiceId)));
    }),
    get("customers", (key) => {
      const saved = cards.by("customer", key).filter(({ active }) => active);
      return ok(state, { Reference: key, Cards: saved.map(({ id }) => ({ Token: id, TokenType: "CARD" })) });
    }),
    { method: "GET", path: "/v3/reports/invoices", kind: "read", answer: (call) => invoiceReport(state, call) },
    { method: "POST", path: "/v2/GetRefundStatus", kind: "read", answer: (call) => refundStatus(state, call) },
    { method: "POST", path: "/v2/GetWebhooks", kind: "read", answer: (call) => webhookLog(state, call) },
    {
      method: "POST",
      path: "/v2/GetDepositedInvoices",
      kind: "read",
      answer: (call) => depositedInvoices(state, call),
    },
  ];
}

/** A row names its invoice, and never its payment. */
function refundStatus(state: State, { body }: Call): NetworkResponse {
  const { KeyType, Key } = readBody(body, refundQuery);
  const { lagged } = state.refunds;
  const rows = KeyType === "InvoiceId" ? lagged.by("invoice", Key) : [lagged.get(Key) ?? []].flat();
  if (rows.length === 0 && state.quirks.refusesEmptyRefundList) return noMatch(state, "This invoice has no refund");
  const RefundStatusResult = rows.map(({ id, status, invoiceId, paymentId, amountMinor, externalId }) => {
    const { currency } = state.transactions.require(paymentId);
    const Amount = JSON.rawJSON(formatAmount(amountMinor, currency));
    const ids = { RefundId: Number(id), InvoiceId: Number(invoiceId), ExternalIdentifier: externalId };
    return { ...ids, RefundStatus: status, Amount, RefundAmount: Amount, BaseCurrency: currency };
  });
  return ok(state, { RefundStatusResult });
}

function webhookLog(state: State, { body }: Call): NetworkResponse {
  const { Start, End, Page, EventType } = readBody(body, logQuery);
  const { lagged } = state.events;
  const span = { from: Start, to: End };
  const rows = EventType ? lagged.newestBy("name", EventType, span) : [...lagged.newestFirst(span)];
  return pageOf(state, rows, Page, ({ id, signature, body: delivery }) => ({
    Signature: signature,
    EventCode: delivery.Event.Code,
    EventName: delivery.Event.Name,
    WebhookReference: id,
    Data: state.quirks.wrapsLogEntries ? delivery : delivery.Data,
  }));
}

/** The filters apply to transactions, and an invoice that has a match comes with all of its own. */
function invoiceReport(state: State, { query }: Call): NetworkResponse {
  const { status, fromDate, toDate, page } = readForm(query, reportQuery);
  const matches = state.transactions.lagged
    .all()
    .filter((row) => (status === "ALL" || row.status === status) && row.at >= fromDate && row.at <= toDate)
    .sort((one, other) => one.at - other.at);
  const ids = [...new Set(matches.reverse().map(({ invoiceId }) => invoiceId))];
  return pageOf(state, ids, page, (id) => invoiceView(state, state.invoices.require(id)));
}

function pageOf<Row>(state: State, all: Row[], PageNumber: number, view: (row: Row) => unknown): NetworkResponse {
  const PageSize = state.quirks.logPageSize;
  const { rows, pageCount: PagesCount } = numberedPage(all, PageSize, PageNumber);
  return ok(state, { Items: rows.map(view), Pagination: { PageSize, PageNumber, PagesCount, ItemsCount: all.length } });
}
