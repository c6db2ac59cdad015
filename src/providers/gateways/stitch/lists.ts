import { z } from "zod";
import { DAY, isoTime } from "../../../platform/time.ts";
import { followPages, type Page } from "../../adapter-kit/paging.ts";
import type { Window } from "../../contract/adapter.ts";
import type { Activity, Subject } from "../../contract/messages.ts";
import type { RefundSnapshot, Snapshot } from "../../contract/snapshot.ts";
import type { Api, Operation } from "./api.ts";
import { relatedTransactions } from "./look-up.ts";
import * as objects from "./objects.ts";
import { refundSnapshot } from "./refunds.ts";
import { hasCardRefunds, requestSnapshot } from "./requests.ts";

/** Requests are filtered by their creation. This covers a page left open for days, and a week for a bank to pay. */
const LOOK_BACK_MS = 10 * DAY;

/** The search for transactions has no pages, so each asks about few payments. */
const REQUESTS_A_SEARCH = 50;

function listQuery<Row>(field: string, fields: string, row: z.ZodType<Row>): Operation<Page<Row>> {
  return {
    query: `query List($from: Date!, $to: Date!, $after: Cursor) { client {
      page: ${field}(first: 250, after: $after, filter: { created: { gte: $from, lt: $to } })
        ${objects.connection(fields)} } }`,
    data: z.object({ client: z.object({ page: objects.page(row) }) }).transform(({ client }) => client.page),
  };
}

const REQUESTS = listQuery("paymentInitiationRequests", objects.REQUEST, objects.request);
const BANK_REFUNDS = listQuery(
  "refunds",
  `${objects.BANK_REFUND} paymentInitiationRequest { id }`,
  objects.bankRefund.extend({ paymentInitiationRequest: objects.link.nullable() }),
);

function pages<Row>(api: Api, list: Operation<Page<Row>>, { from, to }: Window): AsyncGenerator<Row[]> {
  const created = { from: isoTime(from), to: isoTime(to) };
  return followPages("Stitch's list", (after?: string) => api.call(list, { ...created, after: after ?? null }));
}

export async function* listSnapshots(api: Api, window: Window): AsyncGenerator<Snapshot[]> {
  for await (const requests of pages(api, REQUESTS, window)) {
    // What an unsettled payment means depends on what is stored about it, which only a look-up is told.
    yield requests
      .filter(({ paymentConfirmation }) => paymentConfirmation?.__typename !== "PaymentUnsettled")
      .map((request) => requestSnapshot(api.account, request));
  }
}

/** Stitch can't list transactions by date, so charges of saved cards, and card refunds of older payments, are missing. */
export async function* listActivity(api: Api, window: Window): AsyncGenerator<Activity[]> {
  for await (const page of pages(api, REQUESTS, { from: window.from - LOOK_BACK_MS, to: window.to })) {
    for (let start = 0; start < page.length; start += REQUESTS_A_SEARCH) {
      const requests = page.slice(start, start + REQUESTS_A_SEARCH);
      const byCard = requests.filter(hasCardRefunds);
      const transactions = byCard.length > 0 ? await relatedTransactions(api, byCard) : [];
      yield requests.flatMap((request) =>
        activityOf(requestSnapshot(api.account, request, { transactions }), hasCardRefunds(request), window),
      );
    }
  }
  for await (const refunds of pages(api, BANK_REFUNDS, window)) {
    yield refunds.flatMap(({ paymentInitiationRequest: request, ...refund }) =>
      request ? refundActivity({ paymentReference: request.id }, refundSnapshot(refund)) : [],
    );
  }
}

function activityOf({ attemptId, payments }: Snapshot, withRefunds: boolean, { from, to }: Window): Activity[] {
  return payments.flatMap(({ reference, amountMinor, paidAt, refunds = [] }) => {
    const subject = { checkoutId: reference, paymentReference: reference, ...(attemptId && { attemptId }) };
    const payment: Activity = { subject, claim: { kind: "payment", reference }, amountMinor };
    const inWindow = paidAt === null || (paidAt >= from && paidAt < to);
    return [...(inWindow ? [payment] : []), ...(withRefunds ? refunds : []).map((row) => refundActivity(subject, row))];
  });
}

function refundActivity(subject: Subject, { reference, status, amountMinor }: RefundSnapshot): Activity {
  return { subject, claim: { kind: "refund", reference, status }, amountMinor };
}
