import type { z } from "zod";
import { DAY, isoTime } from "../../../platform/time.ts";
import { allRows, distinctById } from "../../adapter-kit/paging.ts";
import type { Query } from "../../contract/adapter.ts";
import type { Details, Snapshot } from "../../contract/snapshot.ts";
import { type Api, dataOf, saysMissing } from "./api.ts";
import { disputeSnapshot } from "./disputes.ts";
import * as objects from "./objects.ts";
import { refundOddities, refundSnapshot } from "./refunds.ts";
import { createdAt, pausedSnapshot, snapshotOf, wasReversed } from "./snapshots.ts";

export async function lookUp(api: Api, query: Query): Promise<Snapshot | null> {
  const reference = query.paymentReference ?? query.attemptId ?? query.checkoutId ?? query.attempt?.id;
  return reference ? readTransaction(api, reference, query.thorough, query.attempt?.details) : null;
}

/** One call, unless there may be refunds or disputes. */
export async function readTransaction(
  api: Api,
  reference: string,
  thorough: boolean,
  known?: Details,
): Promise<Snapshot | null> {
  const answer = await api.call(`/transaction/verify/${encodeURIComponent(reference)}`);
  if (saysMissing(answer, "transaction")) return null;
  const transaction = dataOf(answer, objects.transaction);
  if (known?.paused === true && ["abandoned", "ongoing"].includes(transaction.status)) {
    return pausedSnapshot(reference, transaction.domain);
  }
  const snapshot = snapshotOf(transaction, api.io.now());
  const [payment] = snapshot.payments;
  if (!payment || !(thorough || wasReversed(transaction))) return snapshot;

  // Refunds first: a dispute is older than its payout, so it is then sure to be listed.
  const refunds = await rowsOf(api, "/refund", objects.refund, transaction);
  const disputes = await rowsOf(api, "/dispute", objects.dispute, transaction);
  payment.refunds = refunds
    .filter((row) => !row.dispute)
    .map((row) => refundSnapshot(row, reference, payment.currency));
  payment.disputes = disputes.map((row) => disputeSnapshot(row, refunds, payment));

  const oddities = refunds.flatMap(refundOddities);
  const unexplained = refunds.some(({ dispute }) => dispute && !disputes.some(({ id }) => id === dispute.id));
  if (unexplained || (wasReversed(transaction) && refunds.length + disputes.length === 0)) {
    oddities.push(`Paystack gave back money of ${reference} but lists no cause. Check it in Paystack's dashboard.`);
  }
  return { ...snapshot, oddities };
}

/** The filter on refunds is not in Paystack's specification, so each row is checked, and `from` bounds the search. */
async function rowsOf<Row extends objects.Refund | objects.Dispute>(
  api: Api,
  path: string,
  schema: z.ZodType<Row>,
  transaction: objects.Transaction,
): Promise<Row[]> {
  const since = createdAt(transaction);
  const filter = { transaction: transaction.id, ...(since !== null && { from: isoTime(since - DAY) }) };
  const rows = await allRows(api.pages(path, filter, schema));
  return distinctById(rows.filter((row) => row.transaction.id === transaction.id));
}
