import { slotHolder } from "../../../core/rules/attempts.ts";
import type { OrderRecord } from "../../../core/rules/record.ts";
import { MINUTE } from "../../../platform/time.ts";
import { willRenew } from "../membership.ts";
import { CHARGES_MAX, CHECKOUT_WAIT_MS } from "./collect.ts";
import { type Action, type MembershipDraft, wait } from "./draft.ts";
import { standingOf } from "./standing.ts";

/** How long a renewal waits for an upgrade's payment that is on its way. Access outlasts its period for longer. */
const RENEWAL_WAIT_MS = 30 * MINUTE;

/** Whether a payment has left for the provider, and may yet succeed. */
export function isUnderWay({ attempts, operations }: OrderRecord): boolean {
  return attempts.some(
    ({ id, status }) =>
      status === "processing" && !operations.some((each) => each.id === id && each.status === "planned"),
  );
}

/**
 * What to do about a change whose difference is unpaid, or null if there is none. Each card is tried once, since the
 * member loses nothing by a decline. While this waits, the period is not renewed.
 */
export function collectChange(draft: MembershipDraft): Action | null {
  const { membership, changeRecord: record, card, now, ids } = draft;
  const { pendingChange: change, period } = membership;
  if (!change || !record) return null;
  if (standingOf(record) !== "unpaid") {
    membership.pendingChange = null;
    draft.changeRecord = null;
    return null;
  }
  const { orderId, expiresAt } = change;
  const giveUp = (reason: string): Action => ({ do: "cancel_order", orderId, reason });
  if (membership.endedAt !== null) return giveUp("the membership has ended");
  if (period?.number !== change.periodNumber) return giveUp("its period has passed");
  if (isUnderWay(record)) {
    const until = period.endsAt + RENEWAL_WAIT_MS;
    return now < until ? wait(until) : giveUp("its period has passed");
  }
  if (change.renewing && !willRenew(membership)) return giveUp("the membership is not being renewed");
  if (standingOf(draft.record) !== "covered") return giveUp("the period's payment went back");
  if (now >= expiresAt) return giveUp("the change of plan was not paid in time");

  const charges = record.attempts.filter(({ kind }) => kind === "card");
  const untried = card && !charges.some(({ cardId, createdAt }) => cardId === card.id && createdAt >= card.savedAt);
  const { changeCharges = 0 } = period;
  if (!untried || changeCharges >= CHARGES_MAX) return wait(expiresAt);
  if (slotHolder(record)) return wait(Math.min(now + CHECKOUT_WAIT_MS, expiresAt));
  membership.period = { ...period, changeCharges: changeCharges + 1 };
  return { do: "charge", orderId, attemptId: ids.carried("charge", orderId, charges.length) };
}
