import { isoTime } from "../../../platform/time.ts";
import type { Window } from "../../contract/adapter.ts";
import type { Activity } from "../../contract/messages.ts";
import { ProviderError } from "../../contract/provider-error.ts";
import { type Api, saysMissing } from "./api.ts";
import { EVENT_KINDS, readPayment } from "./events.ts";
import { paidInvoices } from "./invoice-report.ts";
import type { FullInvoice } from "./objects.ts";
import { type LogEntry, logPages } from "./webhook-log.ts";

/**
 * Payments come from the invoices report, which has them whether or not an event was raised. Refunds and disputes are
 * only in the log of events, which also stands in where the key is given no report.
 */
export async function* listActivity(api: Api, window: Window): AsyncGenerator<Activity[]> {
  const reported = new Set<string>();
  for await (const page of paidInvoices(api, window)) {
    const payments = page.flatMap((invoice) => paymentsOf(invoice, window));
    for (const { claim } of payments) reported.add(claim.reference);
    yield payments;
  }
  for await (const page of logPages(api, { Start: isoTime(window.from), End: isoTime(window.to) }, saysMissing)) {
    yield page.flatMap(activityOf).filter(({ claim }) => claim.kind !== "payment" || !reported.has(claim.reference));
  }
}

/** An invoice gives one set of sums, which is no single payment's if it was paid twice. */
function paymentsOf({ Invoice, Transactions, Amount }: FullInvoice, { from, to }: Window): Activity[] {
  const paid = Transactions.filter(({ Status }) => Status === "SUCCESS");
  return paid.flatMap((Transaction) => {
    const at = Transaction.TransactionDate ?? from;
    const content = readPayment({ Invoice, Transaction, Amount: paid.length === 1 ? Amount : null });
    return content?.claim?.kind === "payment" && at >= from && at < to ? { ...content, claim: content.claim } : [];
  });
}

function activityOf({ EventCode, WebhookReference, Data }: LogEntry): Activity[] {
  const read = EVENT_KINDS.get(EventCode)?.read;
  if (!read) return [];
  const content = read(Data);
  if (!content) {
    const remedy = "Choose webhook version 2 in the portal, and reconcile from then on.";
    throw new ProviderError("unavailable", `MyFatoorah's log has an unreadable event, ${WebhookReference}. ${remedy}`);
  }
  const { claim } = content;
  return claim && claim.kind !== "decline" ? [{ ...content, claim }] : [];
}
