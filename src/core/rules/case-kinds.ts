export const REMEDIES = [
  "refund",
  "credit",
  "accept",
  "assign",
  "recheck",
  "replay",
  "resend",
  "record_succeeded",
  "record_failed",
  "record_won",
  "record_lost",
  "record_chargeback",
  "record_price",
  "end_access",
  "ask_buyer",
  "dismiss",
] as const;

/** What a person can do about a case. Each case lists those that it offers. */
export type Remedy = (typeof REMEDIES)[number];

export function isRemedy(name: unknown): name is Remedy {
  return REMEDIES.includes(name as Remedy);
}

/** Cases that follow from an order's record alone. Each is open exactly while its condition holds. */
export const STANDING_CASES = {
  surplus_payment: ["refund", "credit", "dismiss"],
  short_payment: ["accept", "refund", "dismiss"],
  wrong_currency: ["accept", "refund", "dismiss"],
  paid_after_cancel: ["accept", "refund", "credit", "dismiss"],
  unmatched_payment: ["assign", "refund", "dismiss"],
  confirmation_refused: ["refund", "accept", "dismiss"],
  confirmation_waiting: ["accept", "dismiss"],
  shipment_held: ["accept", "dismiss"],
  processing_overdue: ["recheck", "dismiss"],
  provider_oddity: ["recheck", "record_chargeback", "dismiss"],
  payment_unclear: ["recheck", "record_failed", "accept", "dismiss"],
  refund_unclear: ["recheck", "record_succeeded", "record_failed", "dismiss"],
  dispute_unclear: ["recheck", "record_won", "record_lost", "dismiss"],
  charge_refused: ["ask_buyer", "dismiss"],
  // No dismissing: its sum stays reserved until somebody says what happened.
  operation_unknown: ["recheck", "record_succeeded", "record_failed"],
  operation_refused: ["dismiss"],
  refund_failed: ["refund", "dismiss"],
  refund_overdue: ["recheck", "record_succeeded", "record_failed", "dismiss"],
  over_refunded: ["dismiss"],
  refunded_twice: ["dismiss"],
  dispute_open: ["recheck", "dismiss"],
  reservation_expiring: ["recheck", "dismiss"],
  reservation_lost: ["dismiss"],
  reservation_mismatch: ["accept", "dismiss"],
} as const satisfies Record<string, Remedy[]>;

/** Cases that workers raise and clear. */
const RAISED_CASES = {
  event_failed: ["replay", "record_chargeback", "dismiss"],
  notice_parked: ["resend", "dismiss"],
  // No dismissing: the overview would then say that all is well.
  notices_failing: ["resend"],
  reconciliation_mismatch: ["recheck", "dismiss"],
  reconciliation_failing: ["dismiss"],
  payout_unexplained: ["dismiss"],
  payout_overdue: ["dismiss"],
  payout_failed: ["dismiss"],
  payouts_unreadable: ["dismiss"],
  fee_mismatch: ["dismiss"],
  signatures_failing: ["dismiss"],
  // No dismissing: the overview would then say that all is well.
  provider_failing: [],
  checkouts_refused: ["dismiss"],
  credentials_refused: ["dismiss"],
  account_missing: ["dismiss"],
  account_listed_twice: ["dismiss"],
  // No dismissing: the notices would go on waiting, with nothing to show it.
  setting_missing: [],
  webhooks_missing: ["dismiss"],
  clock_wrong: ["dismiss"],
  balance_overdrawn: ["dismiss"],
  duplicate_membership: ["dismiss"],
  membership_unused: ["dismiss"],
  foreign_subscriptions: ["dismiss"],
  purchase_without_customer: ["recheck", "dismiss"],
  purchase_unacknowledged: ["recheck", "dismiss"],
  purchase_oddity: ["recheck", "record_price", "end_access", "dismiss"],
} as const satisfies Record<string, Remedy[]>;

/** Why a case needs a person. Later versions may add kinds. */
export type CaseKind = keyof typeof STANDING_CASES | keyof typeof RAISED_CASES;

export const CASE_REMEDIES: Record<CaseKind, readonly Remedy[]> = { ...STANDING_CASES, ...RAISED_CASES };
