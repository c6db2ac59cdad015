import type { Ids } from "../../../core/rules/ids.ts";
import type { OrderRecord } from "../../../core/rules/record.ts";
import type { EndReason, PaymentDueReason } from "../../../core/shapes/enums.ts";
import type { Instant } from "../../../platform/time.ts";
import type { MembershipRow } from "../membership.ts";

type MembershipNotice =
  | { type: "membership.renewed" | "membership.ended"; id: string }
  | { type: "membership.payment_due"; id: string; reason: PaymentDueReason };

/** A private copy of a membership for rules to write on, with all that they may know. They know no SQL or clock. */
export interface MembershipDraft {
  readonly membership: MembershipRow;
  /** The record of the period's order. */
  record: OrderRecord | null;
  /** Set while the period is unpaid and the membership's card may be charged for it. */
  card: { id: string; savedAt: Instant } | null;
  readonly now: Instant;
  readonly ids: Ids;
  readonly notices: MembershipNotice[];
}

/** What must be done to the period's order before the rules can go on, or else when to come back. */
export type Action =
  | { do: "create_order"; key: string; expiresAt: Instant }
  | { do: "charge"; attemptId: string }
  | { do: "cancel_order"; reason: string }
  /** With no time, the membership is next worked on after a request or a change to its order. */
  | { do: "wait"; until: Instant | null };

export function wait(until: Instant | null = null): Action {
  return { do: "wait", until };
}

export function end({ membership, now, ids, notices }: MembershipDraft, reason: EndReason): Action {
  membership.endedAt = now;
  membership.endReason = reason;
  notices.push({ type: "membership.ended", id: ids.derive("ntc", "membership.ended", membership.id) });
  return wait();
}
