import type { Instant } from "../../platform/time.ts";
import type { AttemptRow } from "./record.ts";
import { hasStood } from "./snapshots.ts";

/** A checkout that was unpaid at our last look, and where money could still turn up. */
export function mayYetBePaid({ action, status, payable, dueAt }: AttemptRow): boolean {
  return action !== null && status !== "succeeded" && status !== "processing" && (payable || dueAt !== null);
}

/** A look-up was called for, as by the buyer's return, and none has succeeded since. */
export function isUnanswered(attempt: AttemptRow): boolean {
  return mayYetBePaid(attempt) && attempt.stamp < attempt.unansweredStamp;
}

/** The buyer was sent to the checkout, and no decline has come of that visit. */
export function isBeingTried({ declinesWhenSent, declines, endedAt }: AttemptRow): boolean {
  return endedAt === null && declinesWhenSent !== null && declines.length <= declinesWhenSent;
}

/** A payment made there a moment ago would not show yet, so an answer that it is unpaid may be out of date. */
export function wasLatelyPayable(attempt: AttemptRow, now: Instant): boolean {
  return mayYetBePaid(attempt) && (attempt.payable || !hasStood(attempt.endedAt ?? now, now));
}
