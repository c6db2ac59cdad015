import { HOUR, type Instant } from "../../platform/time.ts";
import type { Claim } from "../../providers/contract/messages.ts";
import type { Snapshot } from "../../providers/contract/snapshot.ts";
import { applyAttempt } from "./attempt-look-ups.ts";
import { applyCharge } from "./charges.ts";
import { type AccountFacts, byId, type Draft } from "./draft.ts";
import { applyPayment } from "./payments.ts";
import type { OrderRecord } from "./record.ts";
import { applyReservation } from "./reservations.ts";

/** One answer from a provider. */
export interface FetchedSnapshot {
  account: AccountFacts;
  /** Null when the provider knows nothing of it. */
  snapshot: Snapshot | null;
  /** Taken from the database before the look-up began, to order look-ups that overlap. */
  stamp: number;
  /** When the look-up began. */
  lookedAt: Instant;
  /** The attempt that the snapshot is bound to. */
  attemptId: string | null;
  /** The checkout was closed, as far as the provider allows, just before the look-up. */
  afterClosing?: boolean;
}

/** The longest that a provider's reads are known to trail its writes. */
export const PROVIDER_LAG_MS = HOUR;

/** Applies what a provider says. New money is always added. Nothing is removed for being absent, since reads can lag. */
export function applySnapshot(draft: Draft, fetched: FetchedSnapshot): void {
  for (const seen of fetched.snapshot?.payments ?? []) applyPayment(draft, fetched, seen);
  if (fetched.attemptId === null) return;
  const attempt = byId(draft.attempts, fetched.attemptId);
  applyReservation(draft, attempt, fetched);
  applyCharge(draft, attempt, fetched);
  applyAttempt(draft, attempt, fetched);
}

const PROGRESS = { pending: 0, open: 0, succeeded: 1, won: 1, lost: 1, failed: 2 };

type Progress = keyof typeof PROGRESS;

/** Whether to accept a status. A later one is accepted at once. An earlier one may be a stale read, until no read can lag. */
export function believes(draft: Draft, stored: { status: Progress; statusAt: Instant }, seen: Progress): boolean {
  return seen === stored.status || PROGRESS[seen] > PROGRESS[stored.status] || hasStood(stored.statusAt, draft.now);
}

/** Whether every read must by now show what we saw at `since`. */
export function hasStood(since: Instant, now: Instant): boolean {
  return now - since >= PROVIDER_LAG_MS;
}

/** Whether our records now hold what a message said, or something later. */
export function confirmsClaim(record: OrderRecord, snapshot: Snapshot | null, claim: Claim | undefined): boolean {
  if (!snapshot) return false;
  if (!claim) return true;
  const named = ({ reference }: { reference: string | null }): boolean =>
    claim.reference === undefined ? reference !== null : claim.reference === reference;
  switch (claim.kind) {
    case "payment":
      return claim.reference === undefined ? snapshot.state === "succeeded" : record.payments.some(named);
    case "decline":
      if (snapshot.state === "succeeded" || snapshot.refusal !== undefined) return true;
      return record.attempts.some(({ declines }) => declines.some(named));
    default: {
      // Some providers pay a lost dispute out as a refund, and announce it as one.
      if (claim.kind === "refund" && record.disputes.some(({ status }) => status === "lost")) return true;
      const rows: { reference: string | null; status: Progress }[] =
        claim.kind === "refund" ? record.refunds : record.disputes;
      return rows.some((row) => named(row) && PROGRESS[row.status] >= PROGRESS[claim.status ?? "pending"]);
    }
  }
}
