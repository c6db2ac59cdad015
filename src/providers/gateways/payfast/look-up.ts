import { describeAmount, sumOf } from "../../../platform/money/amounts.ts";
import type { Query } from "../../contract/adapter.ts";
import type { Snapshot } from "../../contract/snapshot.ts";
import type { Api } from "./api.ts";
import { type History, type HistorySince, SEARCH_MS } from "./history.ts";
import type { Movement } from "./history-csv.ts";
import { type Notification, notificationsIn } from "./notifications.ts";
import { readLedger } from "./refunds.ts";
import { snapshotOf } from "./snapshots.ts";
import { CURRENCY } from "./values.ts";

const UNREAD: History = { byAttempt: new Map(), byReference: new Map() };

/** PayFast has no look-up by our id. Its confirmation of a notification, and its history, stand in for one. */
export async function lookUp(api: Api, historySince: HistorySince, query: Query): Promise<Snapshot | null> {
  const delivered = notificationsIn(await query.deliveries(), api.account.merchantId);
  const confirmed: Notification[] = [];
  for (const notification of delivered) if (await api.confirms(notification.signedText)) confirmed.push(notification);

  const notified = confirmed.find(({ reference }) => reference === query.paymentReference);
  const answered = notified && confirmed.length === delivered.length && !query.thorough;
  const history = answered ? UNREAD : await search(api, historySince, query);

  // The payment that was named decides whose snapshot this is.
  const named = notified ?? receiptIn(history, query.paymentReference);
  const attemptId = named ? named.attemptId : (query.attemptId ?? query.attempt?.id);
  if (attemptId === undefined) return null;
  const belongs = (item: Notification | Movement): boolean =>
    item.attemptId === attemptId && (attemptId !== null || item.reference === named?.reference);
  const notifications = confirmed.filter(belongs);
  const movements = (history.byAttempt.get(attemptId) ?? []).filter(belongs);
  const receipts = movements.filter(({ kind }) => kind === "receipt");
  if (notifications.length + receipts.length === 0) return null;

  const snapshot = snapshotOf(attemptId, notifications, receipts);
  // A subscription's renewals carry its token, and no attempt of ours began them.
  if (!query.attempt && notifications.some(({ token }) => token)) snapshot.renewal = true;
  const linked = snapshot.payments.flatMap(({ reference }) => history.byReference.get(reference) ?? []);
  const reversals = [...new Set([...movements, ...linked])].filter(({ kind }) => kind === "reversal");
  if (query.thorough || reversals.length > 0) await addRefunds(api, snapshot, reversals);
  return snapshot;
}

function receiptIn(history: History, reference = ""): Movement | undefined {
  return history.byReference.get(reference)?.find(({ kind }) => kind === "receipt");
}

async function search(api: Api, historySince: HistorySince, { attempt, paymentReference }: Query): Promise<History> {
  const history = await historySince(api, attempt?.createdAt ?? api.io.now() - SEARCH_MS);
  if (paymentReference === undefined || receiptIn(history, paymentReference)) return history;
  // It may lie outside the search. Its ledger tells where.
  const paidAt = (await readLedger(api, paymentReference))?.paidAt;
  return paidAt === undefined ? history : historySince(api, paidAt);
}

/** The ledgers are read after the history, so that a refund made in between can't look unexplained. */
async function addRefunds(api: Api, snapshot: Snapshot, reversals: Movement[]): Promise<void> {
  let unexplainedMinor = sumOf(reversals, ({ amountMinor }) => amountMinor);
  for (const payment of snapshot.payments) {
    const ledger = await readLedger(api, payment.reference);
    if (!ledger) continue;
    payment.refunds = ledger.refunds.map(({ refund }) => refund);
    unexplainedMinor -= sumOf(payment.refunds, ({ amountMinor }) => amountMinor);
  }
  if (unexplainedMinor <= 0) return;
  const sum = describeAmount(unexplainedMinor, CURRENCY);
  const oddity = `PayFast took back ${sum} that no refund explains. It may be a chargeback: check PayFast's dashboard.`;
  snapshot.oddities = [...(snapshot.oddities ?? []), oddity];
}
