import type { z } from "zod";
import { ourIdIn } from "../../adapter-kit/snapshots.ts";
import type { Query } from "../../contract/adapter.ts";
import type { Snapshot } from "../../contract/snapshot.ts";
import { type Api, dataOf, saysMissing, wasRefused } from "./api.ts";
import { addDisputes } from "./disputes.ts";
import { type FullInvoice, fullInvoice, parseBody, payment, renewalDelivery } from "./objects.ts";
import { addRefunds } from "./refunds.ts";
import { snapshotOf } from "./snapshots.ts";
import { paymentOf } from "./transactions.ts";

/** One call as a rule. An invoice that nobody has tried to pay looks missing, and so is null. */
export async function lookUp(api: Api, query: Query): Promise<Snapshot | null> {
  const invoice = await findInvoice(api, query);
  if (!invoice) return null;
  const { Id, CreationDate } = invoice.Invoice;
  const { attempt } = query;
  const own =
    attempt &&
    (attempt.checkoutId ? attempt.checkoutId === Id : attempt.id === ourIdIn(invoice.Invoice.ExternalIdentifier));
  const snapshot = snapshotOf(invoice, {
    now: api.io.now(),
    holdDays: api.account.holdDays,
    unattended: Boolean(own && attempt.kind === "card"),
    known: own ? attempt.details : {},
  });

  // An invoice doesn't say that a schedule made it. Only the event does.
  const bodies = attempt ? [] : await query.deliveries();
  if (bodies.some((body) => renewalDelivery.safeParse(parseBody(body.toString())).data?.Data.Payment.Invoice.Id === Id))
    snapshot.renewal = true;

  const paidTwice = snapshot.payments.length > 1;
  if (paidTwice) {
    // The invoice gives one set of sums, but each method has a fee of its own. A refusal must not hide the money.
    for (const [index, { reference }] of snapshot.payments.entries()) {
      const answer = await api.call("GET", `/v3/payments/${reference}`);
      const single = wasRefused(answer) ? null : dataOf(answer, payment);
      if (single?.Transaction.Status === "SUCCESS" && single.Transaction.PaymentId === reference) {
        snapshot.payments[index] = paymentOf(single.Transaction, single.Amount);
      }
    }
  }
  if (paidTwice || (query.thorough && snapshot.payments.length > 0)) {
    const oddities = await addRefunds(api, snapshot);
    snapshot.oddities?.push(...oddities);
    await addDisputes(api, snapshot, CreationDate);
  }
  return snapshot;
}

/** Our own id comes last: it finds only the newest invoice that carries it. */
async function findInvoice(api: Api, query: Query): Promise<FullInvoice | null> {
  const { paymentReference, attempt } = query;
  const invoiceId = query.checkoutId ?? attempt?.checkoutId;
  const invoice = invoiceId ? await readInvoice(api, invoiceId) : null;
  if (paymentReference && !invoice?.Transactions.some(({ PaymentId }) => PaymentId === paymentReference)) {
    const single = await read(api, "payments", paymentReference, payment);
    if (single) {
      const whole = single.Invoice.Id === invoiceId ? invoice : await readInvoice(api, single.Invoice.Id);
      return { ...single, ...whole, Transactions: [...(whole?.Transactions ?? []), single.Transaction] };
    }
  }
  const attemptId = query.attemptId ?? attempt?.id;
  return invoiceId || !attemptId ? invoice : readInvoiceCarrying(api, attemptId);
}

function readInvoice(api: Api, invoiceId: string): Promise<FullInvoice | null> {
  return read(api, "invoices", invoiceId, fullInvoice);
}

function readInvoiceCarrying(api: Api, attemptId: string): Promise<FullInvoice | null> {
  return read(api, "invoices/externalIdentifier", attemptId, fullInvoice);
}

async function read<Data>(api: Api, path: string, key: string, schema: z.ZodType<Data>): Promise<Data | null> {
  const answer = await api.call("GET", `/v3/${path}/${encodeURIComponent(key)}`);
  if (saysMissing(answer)) return null;
  // A refused read before a capture must not be reported as a refused capture.
  return dataOf(answer.outcome === "invalid" ? { ...answer, outcome: "refused" } : answer, schema);
}
