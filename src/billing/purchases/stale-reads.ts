import { hasStood } from "../../core/rules/snapshots.ts";
import type { Instant } from "../../platform/time.ts";
import type { PurchaseSnapshot, PurchaseState, TransactionSnapshot } from "../../providers/contract/purchases.ts";
import type { StoredPurchase, TransactionRow } from "./rules.ts";

const PROGRESS: Record<PurchaseState, number> = { pending: 0, active: 1, grace: 2, on_hold: 3, expired: 4, revoked: 4 };

/**
 * A store shows a refund that it took back just as it showed the sale before the refund. So undoing a refund is a
 * step back, and so is undoing its reversal. Like any other, it is believed once what it undoes has stood for a while.
 */
export function believesRefund(
  row: TransactionRow | undefined,
  { refundedMinor: said, price }: TransactionSnapshot,
  now: Instant,
): boolean {
  if (!row || said === undefined) return true;
  const saidMinor = said === "all" ? Math.max(price?.amountMinor ?? 1, row.refundedMinor) : said;
  if (saidMinor === row.refundedMinor) return true;
  const undoneAt = saidMinor < row.refundedMinor ? row.refundedAt : row.reversedAt;
  return undoneAt === null || hasStood(undoneAt, now);
}

/** Whether the store may be showing the purchase as it was before its last change. A new charge proves otherwise. */
export function mayBeStale(stored: StoredPurchase, seen: PurchaseSnapshot, now: Instant): boolean {
  const rows = new Map(stored.transactions.map((row) => [row.id, row]));
  if (seen.transactions.some(({ id }) => !rows.has(id))) return false;
  if (seen.transactions.some((each) => !believesRefund(rows.get(each.id), each, now))) return true;
  const latestId = stored.transactions.at(-1)?.id;
  const lacksLatest = seen.transactions.length > 0 && !seen.transactions.some(({ id }) => id === latestId);
  return (lacksLatest || PROGRESS[seen.state] < PROGRESS[stored.state]) && !hasStood(stored.changedAt, now);
}
