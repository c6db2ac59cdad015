import { PaidonceError } from "../../../platform/errors.ts";
import { nextPeriodAt } from "../membership.ts";
import { end, type MembershipDraft } from "./draft.ts";
import { restart } from "./next.ts";
import { cardSavingAttempt } from "./paid.ts";
import { standingOf } from "./standing.ts";

// Each records what was asked for, and is harmless to repeat. `nextAction` works out what follows.

export function assertNotEnded({ membership }: MembershipDraft): void {
  if (membership.endedAt !== null)
    throw new PaidonceError("transition_refused", "The membership has ended. Create a new one.");
}

export function cancel(draft: MembershipDraft, when: "now" | "period_end"): void {
  if (draft.membership.endedAt !== null) return;
  if (when === "now") end(draft, "cancelled");
  else draft.membership.cancelAtPeriodEnd = true;
}

export function pause(draft: MembershipDraft): void {
  assertNotEnded(draft);
  draft.membership.pausedAt ??= draft.now;
}

/** Undoes a pause, and a cancellation that has not yet taken effect. */
export function resume(draft: MembershipDraft): void {
  assertNotEnded(draft);
  const { membership, record, now } = draft;
  const standing = standingOf(record);
  const ranOut = standing === "cancelled" || (standing !== "unpaid" && now >= nextPeriodAt(membership));
  if (membership.pausedAt !== null && ranOut) restart(draft);
  membership.pausedAt = null;
  membership.cancelAtPeriodEnd = false;
}

export function changeCard(draft: MembershipDraft, cardId: string | null): void {
  assertNotEnded(draft);
  draft.membership.cardId = cardId;
  draft.membership.cardSetupId = null;
  draft.membership.cardSavedBy = cardSavingAttempt(draft.record)?.id ?? null;
}

export function changePrice(draft: MembershipDraft, amountMinor: number): void {
  assertNotEnded(draft);
  const { membership } = draft;
  const { scheduledChange: change } = membership;
  if (change) membership.scheduledChange = { ...change, plan: { ...change.plan, amountMinor } };
  else membership.amountMinor = amountMinor;
}
