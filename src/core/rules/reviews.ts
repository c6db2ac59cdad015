import type { CaseKind } from "./case-kinds.ts";
import type { OrderRecord } from "./record.ts";

/** The cases in which a person decides about money that the buyer was told would be reviewed or returned. */
const REVIEWS: CaseKind[] = [
  "surplus_payment",
  "short_payment",
  "wrong_currency",
  "paid_after_cancel",
  "confirmation_refused",
  "reservation_mismatch",
  "refund_failed",
];

/** Whether a person has closed the review and left the money where it is, so that nothing more will come of it. */
export function isReviewClosed({ cases }: OrderRecord): boolean {
  const reviews = cases.filter(({ kind }) => REVIEWS.includes(kind));
  return reviews.some(({ decided }) => decided) && reviews.every(({ status }) => status !== "open");
}
