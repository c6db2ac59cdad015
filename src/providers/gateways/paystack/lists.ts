import { DAY, isoTime } from "../../../platform/time.ts";
import { flatMapPages } from "../../adapter-kit/paging.ts";
import type { Window } from "../../contract/adapter.ts";
import type { Activity, Subject } from "../../contract/messages.ts";
import type { Snapshot } from "../../contract/snapshot.ts";
import { fromWire } from "./amounts.ts";
import { type Api, dataOf } from "./api.ts";
import { disputeStatus } from "./disputes.ts";
import * as objects from "./objects.ts";
import { refundStatus } from "./refunds.ts";
import { paymentOf, snapshotOf, subjectOf, wasReversed } from "./snapshots.ts";

/** Lists go by when a checkout was made, and none can be closed: one paid in the window may be this much older. */
const LATE_PAYMENT_MS = 30 * DAY;

function between({ from, to }: Window): Record<string, string> {
  return { from: isoTime(from), to: isoTime(to) };
}

/** Never filtered by status, which would hide payments that were reversed later. */
function transactions(api: Api, window: Window): AsyncIterable<objects.Transaction[]> {
  // Paystack's specification and its documentation spell the page size differently, so both are sent.
  return api.pages("/transaction", { ...between(window), use_cursor: "true", per_page: "100" }, objects.transaction);
}

export async function* listSnapshots(api: Api, window: Window): AsyncGenerator<Snapshot[]> {
  for await (const page of transactions(api, window)) {
    yield page.filter((row) => !wasReversed(row)).map((row) => snapshotOf(row, api.io.now()));
  }
}

export async function* listActivity(api: Api, window: Window): AsyncGenerator<Activity[]> {
  for await (const page of transactions(api, { ...window, from: Math.max(window.from - LATE_PAYMENT_MS, 0) })) {
    yield page.flatMap((row) => {
      const payment = paymentOf(row);
      if (!payment || (payment.paidAt ?? window.from) < window.from) return [];
      const { reference, amountMinor } = payment;
      return { subject: subjectOf(reference), claim: { kind: "payment", reference }, amountMinor };
    });
  }
  yield* flatMapPages(api.pages("/refund", between(window), objects.refund), async (row) => [
    await refundActivity(api, row),
  ]);
  yield* flatMapPages(api.pages("/dispute", between(window), objects.dispute), async (row): Promise<Activity[]> => {
    const subject = await subjectBehind(api, row.transaction);
    return [{ subject, claim: { kind: "dispute", reference: row.id, status: disputeStatus(row) ?? "open" } }];
  });
}

async function refundActivity(api: Api, row: objects.Refund): Promise<Activity> {
  const { id, reference } = row.transaction;
  const subject = await subjectBehind(api, { id, reference: reference ?? row.transaction_reference });
  if (row.dispute) {
    return {
      subject,
      claim: { kind: "dispute", reference: row.dispute.id, ...(row.status !== "failed" && { status: "lost" }) },
    };
  }
  return {
    subject,
    claim: { kind: "refund", reference: row.id, status: refundStatus(row) },
    ...(row.currency && { amountMinor: fromWire(row.amount, row.currency) }),
  };
}

/** Some rows name their transaction by its number alone. */
async function subjectBehind(api: Api, { id, reference }: objects.Refund["transaction"]): Promise<Subject> {
  if (reference) return subjectOf(reference);
  return subjectOf(dataOf(await api.call(`/transaction/${encodeURIComponent(id)}`), objects.transaction).reference);
}
