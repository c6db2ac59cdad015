import { type Instant, isoTime } from "../../../platform/time.ts";
import { allRows } from "../../adapter-kit/paging.ts";
import type { DisputeStatus, Snapshot } from "../../contract/snapshot.ts";
import { type Api, wasRefused } from "./api.ts";
import { type Dispute, disputeEvent } from "./objects.ts";
import { logPages } from "./webhook-log.ts";

export const DISPUTE_STATUSES = new Map<string, DisputeStatus>([
  ["PENDING", "open"],
  ["RESOLVED", "won"],
  ["LOST", "lost"],
]);

/**
 * Adds disputes to the payments. They exist only as events, and a delivery's signature leaves out their type, so
 * MyFatoorah's own log is read. Its filter by invoice finds only payment events.
 */
export async function addDisputes(api: Api, { payments }: Snapshot, since: Instant | null): Promise<void> {
  const filter = { EventType: "DISPUTE_STATUS_CHANGED", Start: isoTime(since) ?? undefined };
  const entries = await allRows(logPages(api, filter, wasRefused));
  // The log's order is not documented, but its references count up.
  entries.sort((a, b) => a.WebhookReference.localeCompare(b.WebhookReference, "en", { numeric: true }));
  const events = entries.flatMap(({ Data }) => disputeEvent.safeParse(Data).data ?? []);

  for (const payment of payments) {
    const own = events.filter(({ Transaction }) => Transaction.PaymentId === payment.reference);
    const latest = [...new Map(own.map(({ Dispute }) => [Dispute.DisputeTransactionId, Dispute])).values()];
    // An event gives no disputed sum and no deadline.
    payment.disputes = latest.map(({ DisputeTransactionId, Status, Type, Reason }) => ({
      reference: DisputeTransactionId,
      status: DISPUTE_STATUSES.get(Status) ?? "open",
      unclear: unclear({ DisputeTransactionId, Status, Type }),
      inquiry: Type === "DOCUMENTREQUEST" || Type === "FRAUDALERT",
      amountMinor: payment.amountMinor,
      withdrawnMinor: Status === "LOST" && Type === "CHARGEBACK" ? payment.amountMinor : 0,
      respondBy: null,
      reason: Reason ?? Type,
    }));
  }
}

function unclear({
  DisputeTransactionId: id,
  Status,
  Type,
}: Pick<Dispute, "DisputeTransactionId" | "Status" | "Type">): string | undefined {
  if (DISPUTE_STATUSES.has(Status) && (Status !== "LOST" || Type === "CHARGEBACK")) return undefined;
  const state = JSON.stringify(`${Type}, ${Status}`);
  return `Dispute ${id} reads ${state}, which doesn't say whether money was taken. Check it in MyFatoorah's portal.`;
}
