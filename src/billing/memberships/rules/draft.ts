import type { Ids } from "../../../core/rules/ids.ts";
import type { OrderRecord, OrderRow } from "../../../core/rules/record.ts";
import type { EndReason, PaymentDueReason } from "../../../core/shapes/enums.ts";
import type { Plan } from "../../../core/shapes/memberships.ts";
import type { Instant } from "../../../platform/time.ts";
import type { MembershipRow, Period, Told } from "../membership.ts";
import type { Bill } from "./bill.ts";

export type NewsType =
  `membership.${"trial_ending" | "renewal_coming" | "card_expiring" | "price_changed" | Told["course"]}`;

type MembershipNotice =
  | { type: NewsType | "membership.renewed" | "membership.changed" | "membership.ended"; id: string }
  | { type: "membership.payment_due"; id: string; reason: PaymentDueReason };

/** A private copy of a membership for rules to write on, with all that they may know. They know no SQL or clock. */
export interface MembershipDraft {
  readonly membership: MembershipRow;
  /** The record of the period's order. */
  record: OrderRecord | null;
  /** The record of the pending change's order. */
  changeRecord: OrderRecord | null;
  /** The orders that back its credit or paid for a change, by id. */
  readonly orders: Map<string, OrderRow>;
  /** Whether the provider that would be asked takes this sum. */
  accepts(amountMinor: number): boolean;
  /** The period that a change of interval has just ended early, and the one that it began. */
  cutShort: { number: number; by: Period } | null;
  /** Set while one of the two orders is unpaid and the membership's card may be charged for it. */
  card: { id: string; savedAt: Instant } | null;
  readonly now: Instant;
  readonly ids: Ids;
  readonly notices: MembershipNotice[];
}

/** A change of plan whose money has been worked out. */
export interface PricedChange extends Pick<Period, "value">, Required<Pick<Period, "seatMinor" | "intro">> {
  id: string;
  plan: Plan;
  at: Instant;
  creditChangeMinor: number;
  /** Another interval starts a new period. */
  newPeriodEndsAt: Instant | null;
}

/** A change that waits for its order to be paid. */
export interface PendingChange extends PricedChange {
  orderId: string;
  amountMinor: number;
  expiresAt: Instant;
  periodNumber: number;
  /** Whether the membership was to renew when the change was asked for. */
  renewing: boolean;
}

export interface NewOrder extends Bill {
  do: "create_order";
  key: string;
  expiresAt: Instant;
}

/** What must be done to an order before the rules can go on, or else when to come back. */
export type Action =
  | NewOrder
  /** With no `orderId`, these two are about the period's order. */
  | { do: "charge"; attemptId: string; orderId?: string }
  | { do: "cancel_order"; reason: string; orderId?: string }
  /** With no time, the membership is next worked on after a request or a change to its order. */
  | { do: "wait"; until: Instant | null };

export function wait(until: Instant | null = null): Action {
  return { do: "wait", until };
}

export function end({ membership, now, ids, notices }: MembershipDraft, reason: EndReason): Action {
  membership.endedAt = now;
  membership.endReason = reason;
  membership.scheduledChange = null;
  notices.push({ type: "membership.ended", id: ids.derive("ntc", "membership.ended", membership.id) });
  return wait();
}
