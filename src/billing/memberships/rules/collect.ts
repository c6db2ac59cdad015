import { slotHolder } from "../../../core/rules/attempts.ts";
import { wasRefused } from "../../../core/rules/charges.ts";
import { orderOf } from "../../../core/rules/draft.ts";
import type { AttemptRow, OrderRecord } from "../../../core/rules/record.ts";
import { holdsMoney } from "../../../core/rules/sums.ts";
import { required } from "../../../platform/collections.ts";
import { DAY, HOUR, type Instant, MINUTE } from "../../../platform/time.ts";
import { type Period, willRenew } from "../membership.ts";
import { type Action, type MembershipDraft, wait } from "./draft.ts";
import { leewayMs } from "./standing.ts";

/** The waits between retries. Each counts from the decline before it, so that tries delayed by downtime don't bunch up. */
const RETRY_AFTER_MS = [DAY, 2 * DAY, 3 * DAY];

/** A retry that is later than this would take the whole price for what little is left of the period. */
const RETRY_WINDOW_MS = 10 * DAY;

/** The most charges in a period that reach a bank, even if the card is changed. Card schemes penalise more, and fraudsters test cards that way. */
export const CHARGES_MAX = 10;

/** The most tries in a period, counting those that the provider refused. It is within an order's hourly limit of attempts. */
const TRIES_MAX = 20;

/** A member who has a checkout open is left to finish it. Its end may not show on the order, so we look again. */
export const CHECKOUT_WAIT_MS = 5 * MINUTE;

/** What to do about a period that is unpaid. */
export function collect(draft: MembershipDraft, period: Period, record: OrderRecord): Action {
  const { membership, now, ids } = draft;
  const order = orderOf(record);
  const processing = record.attempts.find(({ status }) => status === "processing");
  const unsent = record.operations.some(({ id, status }) => id === processing?.id && status === "planned");
  if (processing && !unsent) return wait();
  if (!willRenew(membership)) return { do: "cancel_order", reason: "the membership is not being renewed" };
  if (processing) return wait();
  // An order expires by itself unless part of it was paid. Cancelling it opens a case for that money.
  const expiresAt = order.expiresAt ?? Infinity;
  if (now >= expiresAt) return holdsMoney(record) ? { do: "cancel_order", reason: "it was not paid in full" } : wait();

  const all = record.attempts.filter(({ kind }) => kind === "card");
  // A request that the provider refused reached no bank, and is not held against the member.
  const charges = all.filter((attempt) => !wasRefused(record, attempt));
  const ourFault = draft.card !== null && all.at(-1) !== charges.at(-1);
  const tryAt = ourFault ? nextTryAfterRefusal(draft, record, all) : nextTryAt(draft, record, charges);
  membership.nextTryAt = tryAt;
  if (tryAt !== null && tryAt <= now) {
    if (slotHolder(record)) return wait(now + CHECKOUT_WAIT_MS);
    // The id is derived, so after a restore a charge that the backup lacks is found at the provider and not made again.
    return { do: "charge", attemptId: ids.carried("charge", order.id, all.length) };
  }
  // Until the member has been asked to pay, their grace has not begun.
  const spared = period.asked === 0 && period.graceUntil !== null;
  if (ourFault) {
    if (spared) membership.period = { ...period, graceUntil: expiresAt };
    return wait(tryAt ?? expiresAt);
  }
  const asked = charges.length + 1;
  if (period.asked < asked) {
    const wasExtended = spared && period.graceUntil === expiresAt;
    const graceUntil = wasExtended ? Math.min(now + leewayMs(draft), expiresAt) : period.graceUntil;
    membership.period = { ...period, asked, graceUntil };
    const reason = charges.length > 0 ? "declined" : membership.cardId ? "card_unusable" : "no_card";
    const type = "membership.payment_due";
    draft.notices.push({ type, id: ids.derive("ntc", type, order.id, asked), reason });
  }
  return wait(tryAt ?? expiresAt);
}

function nextTryAt({ card, now }: MembershipDraft, record: OrderRecord, charges: AttemptRow[]): Instant | null {
  if (!card || charges.length >= CHARGES_MAX) return null;
  const tries = charges.filter(({ cardId, createdAt }) => cardId === card.id && createdAt >= card.savedAt);
  const last = tries.at(-1);
  if (!last) return now;
  const afterMs = RETRY_AFTER_MS[tries.length - 1];
  if (afterMs === undefined || last.declines.some(({ retry = "later" }) => retry !== "later")) return null;
  return withinWindow(record, last.statusAt + afterMs, now);
}

/** When to retry a charge that the provider refused: after an hour, growing to a day. Another card is tried at once. */
function nextTryAfterRefusal({ card, now }: MembershipDraft, record: OrderRecord, all: AttemptRow[]): Instant | null {
  const last = required(all.at(-1), "the refused charge");
  if (card && (card.id !== last.cardId || card.savedAt > last.createdAt)) return all.length < TRIES_MAX ? now : null;
  return withinWindow(record, last.statusAt + Math.min(HOUR * 2 ** (all.length - 1), DAY), now);
}

function withinWindow(record: OrderRecord, at: Instant, now: Instant): Instant | null {
  const { createdAt, expiresAt } = orderOf(record);
  return Math.max(at, now) < Math.min(createdAt + RETRY_WINDOW_MS, expiresAt ?? Infinity) ? at : null;
}
