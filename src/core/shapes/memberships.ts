import { z } from "zod";
import { END_REASONS, INTERVALS, MEMBERSHIP_STATUSES } from "./enums.ts";
import { anyObject, flag, int, maybeText, maybeTime, mode, object, shape, text, time } from "./parts.ts";

const membership = object({
  id: text,
  key: text,
  mode,
  /** For whether the customer may use it now, read their `entitlements`. */
  status: z.enum(MEMBERSHIP_STATUSES),
  customerId: text,
  cardId: maybeText,
  entitlement: text,
  /** The price of the next period. */
  amountMinor: int,
  currency: text,
  interval: z.enum(INTERVALS),
  timeZone: text,
  graceDays: int,
  description: maybeText,
  metadata: anyObject,
  /** The latest period. One with no `orderId` is free. */
  period: object({ number: int, startsAt: time, endsAt: time, orderId: maybeText }).nullable(),
  /** Where the member can pay the period, while it is unpaid. */
  payUrl: maybeText,
  /** When the card will be tried again. */
  nextTryAt: maybeTime,
  /** When the next period is billed. Null if it is paused or ending. */
  renewsAt: maybeTime,
  cancelAtPeriodEnd: flag,
  startsAt: time,
  pausedAt: maybeTime,
  endedAt: maybeTime,
  endReason: z.enum(END_REASONS).nullable(),
  createdAt: time,
});
/** A sum that a customer pays each week, month or year, for one entitlement. */
export interface Membership extends z.output<typeof membership> {}
export const Membership = shape<Membership>("Membership", membership);
