import type { Account } from "../../core/engine/accounts.ts";
import type { Engine } from "../../core/engine/engine.ts";
import { commit } from "../../core/records/transaction.ts";
import { required } from "../../platform/collections.ts";
import { DAY, HOUR, type Instant } from "../../platform/time.ts";
import type { PayoutSnapshot } from "../../providers/contract/payouts.ts";
import { arrivalsOf, withArrivals } from "./arrivals.ts";
import { bookPayout } from "./book.ts";
import { type Reading, removeLines, replaceLines } from "./lines.ts";
import { insertPayouts, lockPayouts, newPayout, type PayoutRow, payoutId, updatePayouts } from "./rows.ts";

/** For a provider that doesn't say when a payout should reach the bank. */
const USUAL_TRANSIT_MS = 2 * DAY;

/** A lagging read may show a failed payout as it was before. */
const FAILURE_STANDS_MS = HOUR;

/** Whether the lines of the payout count. Those of a failed one may be listed again under a later one. */
export function linesStand({ adapter }: Account, { failedAt }: PayoutRow): boolean {
  return failedAt === null || adapter.payouts?.failedKeepsLines === true;
}

function withSnapshot(stored: PayoutRow, seen: PayoutSnapshot, readAt: Instant): PayoutRow {
  const justFailed = stored.failedAt !== null && readAt - stored.failedAt < FAILURE_STANDS_MS;
  const failed = seen.status === "failed" || justFailed;
  return {
    ...stored,
    amountMinor: seen.amountMinor,
    feeMinor: seen.feeMinor ?? 0,
    lines: stored.linesReadAt === null ? seen.lines : stored.lines,
    bankReferences: [...new Set([...stored.bankReferences, ...(seen.bankReferences ?? [])])],
    descriptor: seen.descriptor ?? stored.descriptor,
    expectedAt: seen.expectedAt ?? seen.createdAt + USUAL_TRANSIT_MS,
    failedAt: failed ? (stored.failedAt ?? readAt) : null,
    failureReason: failed ? (seen.failureReason ?? stored.failureReason) : null,
    readAt,
  };
}

/** Stores what the provider's list showed of a payout, in a reading that began at `readAt`. */
export function storePayout(
  engine: Engine,
  account: Account,
  seen: PayoutSnapshot,
  readAt: Instant,
): Promise<{ payout: PayoutRow; isNew: boolean }> {
  const { reference, amountMinor, currency, createdAt } = seen;
  return commit(engine, async (tx) => {
    const [stored] = await lockPayouts(tx, [payoutId(engine, account.id, reference)]);
    if (stored && stored.readAt > readAt) return { payout: stored, isNew: false };
    const before =
      stored ?? newPayout(engine, account, { source: "provider", reference, amountMinor, currency, createdAt });
    if (!stored) await insertPayouts(tx, [before]);
    const arrivals = await arrivalsOf(tx, [before]);
    const payout = withArrivals(withSnapshot(before, seen, readAt), arrivals.get(before.id));
    if (payout.linesReadAt !== null && !linesStand(account, payout)) {
      await removeLines(tx, payout);
      payout.linesReadAt = null;
    }
    const sumsStand = (["status", "amountMinor", "feeMinor"] as const).every((name) => stored?.[name] === payout[name]);
    if (sumsStand) await updatePayouts(tx, [payout]);
    else await bookPayout(engine, tx, payout, stored ? undefined : createdAt);
    return { payout, isNew: !stored };
  });
}

/** Puts the lines of a reading that began at `readAt` in place of those that the payout had. */
export function storeLines(
  engine: Engine,
  account: Account,
  id: string,
  reading: Reading,
  readAt: Instant,
): Promise<PayoutRow> {
  return commit(engine, async (tx) => {
    const payout = required((await lockPayouts(tx, [id]))[0], "the payout");
    const { linesReadAt, createdAt } = payout;
    if (!linesStand(account, payout) || (linesReadAt ?? 0) > readAt) return payout;
    await replaceLines(tx, payout, reading);
    payout.linesReadAt = readAt;
    await bookPayout(engine, tx, payout, linesReadAt === null ? createdAt : undefined);
    return payout;
  });
}

/** Sets a payout's stored lines against our records as they are now. */
export function bookAgain(engine: Engine, id: string): Promise<PayoutRow> {
  return commit(engine, async (tx) => {
    const payout = required((await lockPayouts(tx, [id]))[0], "the payout");
    await bookPayout(engine, tx, payout);
    return payout;
  });
}
