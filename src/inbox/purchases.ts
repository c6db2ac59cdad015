import { lookAtPurchases } from "../billing/purchases/look-up.ts";
import type { Account } from "../core/engine/accounts.ts";
import type { Engine } from "../core/engine/engine.ts";
import type { PurchaseSubject } from "../providers/contract/messages.ts";
import type { PurchaseSnapshot } from "../providers/contract/purchases.ts";
import { type ClaimedEvent, doubted, finished, type Verdict } from "./verdicts.ts";

/** Looks at what some events with one subject are about, and says what becomes of each. */
export async function judgePurchaseEvents(
  engine: Engine,
  account: Account,
  events: [ClaimedEvent, ...ClaimedEvent[]],
  question: { subject: PurchaseSubject; deliveries(): Promise<Buffer[]> },
): Promise<Verdict[]> {
  const [{ id: eventId, lease: stamp }] = events;
  const { transaction } = question.subject;
  const lookedUpAt = engine.clock.now();
  const cause = { cause: "event", eventId } as const;
  const { seen, purchases } = await lookAtPurchases(engine, account, { ...question, priority: "event", stamp, cause });
  const now = engine.clock.now();
  if (purchases.length === 0 && (seen.length > 0 || !transaction)) {
    const detail = seen.length > 0 ? "It is a live purchase, and the account is test." : "The store does not know it.";
    return events.map((event) => {
      // The store's API may trail its webhook, and nothing else would find a new purchase.
      const retry = doubted(event, detail, now);
      if (seen.length === 0 && retry.status === "received") return retry;
      return finished(event, "not_applicable", now, { detail, lookedUpAt });
    });
  }
  const rows = purchases.flatMap(({ transactions }) => transactions);
  const row = transaction ? rows.find(({ id }) => id === transaction.id) : rows.at(-1);
  const refundMissing = transaction?.refunded && !row?.refundedMinor && !showsRefund(seen, transaction.id);
  if (transaction && (!row || refundMissing))
    return events.map((event) => doubted(event, "The store's API does not show what the event says.", now));
  return events.map((event) => finished(event, "ok", now, { orderId: row?.orderId ?? undefined, lookedUpAt }));
}

/** A sandbox or free transaction has no money on our side to show it. */
function showsRefund(seen: PurchaseSnapshot[], transactionId: string): boolean {
  return seen.some(({ transactions }) =>
    transactions.some(({ id, refundedMinor }) => id === transactionId && refundedMinor),
  );
}
