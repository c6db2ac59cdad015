import { z } from "zod";
import { formatAmount } from "../../../money/amounts.ts";
import type { NetworkResponse } from "../../../platform/network.ts";
import type { Call, Route } from "../../../simulators/index.ts";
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

export function readRoutes(state: State): Route[] {
  const { invoices, transactions, cards } = state;
  const get = (path: string, answer: (key: string) => NetworkResponse): Route => ({
    method: "GET",
    path: `/v3/${path}/:key`,
    kind: "read",
    answer: ({ params }) => answer(params.key ?? ""),
  });
  const show = (invoice: Invoice | undefined, keyName: string): NetworkResponse => {
    const view = invoice && invoiceView(state, invoice);
    return view ? ok(state, view) : noMatch(state, `No invoices match this ${keyName}`);
  };
  return [
    get("invoices/externalIdentifier", (key) => show(invoices.seen.by("external", key).at(-1), "External Identifier")),
    get("invoices", (key) => show(invoices.seen.get(key), "InvoiceId")),
    get("payments", (key) => {
      const row = transactions.seen.get(key);
      if (!row) return noMatch(state, "No invoices match this PaymentId");
      return ok(state, paymentView(state, row, transactions.seen.by("invoice", row.invoiceId)));
    }),
    get("customers", (key) => {
      const saved = cards.by("customer", key).filter(({ active }) => active);
      return ok(state, { Reference: key, Cards: saved.map(({ id }) => ({ Token: id, TokenType: "CARD" })) });
    }),
    { method: "POST", path: "/v2/GetRefundStatus", kind: "read", answer: (call) => refundStatus(state, call) },
    { method: "POST", path: "/v2/GetWebhooks", kind: "read", answer: (call) => webhookLog(state, call) },
  ];
}

/** A row names its invoice, and never its payment. */
function refundStatus(state: State, { body }: Call): NetworkResponse {
  const { KeyType, Key } = readBody(body, refundQuery);
  const { seen } = state.refunds;
  const rows = KeyType === "InvoiceId" ? seen.by("invoice", Key) : [seen.get(Key) ?? []].flat();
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
  const { logPageSize: PageSize, wrapsLogEntries } = state.quirks;
  const { seen } = state.events;
  const rows = EventType
    ? seen
        .by("name", EventType)
        .filter(({ at }) => at >= Start && at < End)
        .reverse()
    : [...seen.newestFirst({ from: Start, to: End })];
  const Items = rows.slice((Page - 1) * PageSize, Page * PageSize).map(({ id, signature, body: delivery }) => ({
    Signature: signature,
    EventCode: delivery.Event.Code,
    EventName: delivery.Event.Name,
    WebhookReference: id,
    Data: wrapsLogEntries ? delivery : delivery.Data,
  }));
  const PagesCount = Math.ceil(rows.length / PageSize);
  return ok(state, { Items, Pagination: { PageSize, PageNumber: Page, PagesCount, ItemsCount: rows.length } });
}
