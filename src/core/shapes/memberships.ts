import { z } from "zod";
import { END_REASONS, INTERVALS, MEMBERSHIP_STATUSES } from "./enums.ts";
import { line } from "./lines.ts";
import { anyObject, flag, int, maybeInt, maybeText, maybeTime, mode, object, shape, text, time } from "./parts.ts";

const planFields = {
  /** The price of one seat for one period, from the next period on. */
  amountMinor: int,
  /** How many seats. */
  quantity: int,
  interval: z.enum(INTERVALS),
  /** How many intervals make a period. */
  intervalCount: int,
  entitlement: text,
  /** A lower price for each seat, and how many more periods will be billed at it. */
  intro: object({ amountMinor: int, periods: int }).nullable(),
  description: maybeText,
  sku: maybeText,
  taxPercent: maybeText,
};
const plan = object(planFields);
/** What a membership grants, what it costs and how often. */
export interface Plan extends z.output<typeof plan> {}
export const Plan = shape<Plan>("Plan", plan);

const membership = object({
  id: text,
  key: text,
  mode,
  /** For whether the customer may use it now, read their `entitlements`. */
  status: z.enum(MEMBERSHIP_STATUSES),
  customerId: text,
  cardId: maybeText,
  ...planFields,
  currency: text,
  timeZone: text,
  graceDays: int,
  locale: maybeText,
  metadata: anyObject,
  /** The latest period. One with no `orderId` is free. Its `entitlement` and `quantity` are what has been paid for. */
  period: object({
    number: int,
    startsAt: time,
    endsAt: time,
    orderId: maybeText,
    entitlement: text,
    quantity: int,
  }).nullable(),
  /** What later periods will cost less. It is negative for a sum that was too small to charge by itself. */
  creditMinor: int,
  /** What the next period will ask for, after any intro, change and credit. Null if it is paused or ending. */
  nextChargeMinor: maybeInt,
  /** The plan that takes over with the next period. */
  scheduledChange: Plan.nullable(),
  /** A plan that takes over once its difference is paid, at `payUrl`. */
  pendingChange: object({ plan: Plan, orderId: text, dueMinor: int, expiresAt: time }).nullable(),
  /** Where the member can pay the period or the pending change, while it is unpaid. */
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

const changePreview = object({
  /** What the member would be asked for at once. */
  dueNowMinor: int,
  currency: text,
  /** How that sum comes about. They add up to it. */
  lines: z.array(line),
  plan: Plan,
  /** When the plan would take over, given that what is due is paid. */
  effectiveAt: time,
  /** These three are the membership's, as they would be once it is paid. */
  creditMinor: int,
  renewsAt: maybeTime,
  nextChargeMinor: maybeInt,
  /** Pass it to `change` within the hour, and the member pays exactly this or the change is refused. */
  quote: text,
});
/** What a change of plan would come to. */
export interface ChangePreview extends z.output<typeof changePreview> {}
export const ChangePreview = shape<ChangePreview>("ChangePreview", changePreview);
