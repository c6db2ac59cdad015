import { PaidonceError } from "../../platform/errors.ts";
import { describeAmount } from "../../platform/money/amounts.ts";
import { HOUR, MINUTE, SECOND } from "../../platform/time.ts";
import type { Checkout } from "../../providers/contract/adapter.ts";
import type { DeclineSnapshot } from "../../providers/contract/snapshot.ts";
import { type AccountFacts, byId, type Draft, merged, note, notify, orderOf } from "./draft.ts";
import type { AttemptRow, AttemptStatus, OrderRecord, OrderRow } from "./record.ts";
import { needsPaying, outstandingMinor } from "./sums.ts";

/** Outlasts the provider call that makes a checkout. After it, the process that made the call is taken for dead. */
export const CREATION_MS = 20 * SECOND;

/** A pay link is public, so these bound what it can add to the database and spend at a provider. */
const ATTEMPTS_AN_HOUR_MAX = 20;
export const ATTEMPTS_MAX = 100;

/** A checkout that could not be made is not the buyer's doing. Such attempts are only spaced out, under a wider bound. */
const UNMADE = { freeAnHour: 20, gapMs: 30 * SECOND, max: 200 };

/** Throws unless the buyer may be asked for money now. */
export function assertPayable(draft: Draft): OrderRow {
  const order = orderOf(draft);
  if (!needsPaying(order)) {
    throw new PaidonceError("order_not_payable", `The order is ${order.status} and needs no payment.`);
  }
  // After a first invoice the attempt has succeeded, while the rest of its money is still reserved.
  if (order.reservedMinor > 0 || draft.attempts.some(({ status }) => status === "processing")) {
    throw new PaidonceError(
      "payment_processing",
      "A payment for this order is still being processed. Wait for its outcome.",
    );
  }
  if (order.status === "pending" && order.expiresAt !== null && order.expiresAt <= draft.now) {
    throw new PaidonceError("order_not_payable", "The order has expired. Create a new one.");
  }
  return order;
}

export function slotHolder(record: OrderRecord): AttemptRow | undefined {
  return record.attempts.find(({ holdsSlot }) => holdsSlot);
}

export function isBeingCreated(attempt: AttemptRow): boolean {
  return attempt.kind !== "card" && attempt.action === null && attempt.endedAt === null && attempt.status === "open";
}

function assertWithinRation({ attempts, now }: Draft, account: AccountFacts): void {
  const within = (rows: AttemptRow[], ms: number): number =>
    rows.filter(({ createdAt }) => createdAt > now - ms).length;
  const made = attempts.filter(({ kind, action }) => kind === "card" || action !== null);
  const unmade = attempts.filter((attempt) => attempt.accountId === account.id && !made.includes(attempt));
  if (within(made, HOUR) >= ATTEMPTS_AN_HOUR_MAX || made.length >= ATTEMPTS_MAX) {
    const limits = `${ATTEMPTS_AN_HOUR_MAX} attempts an hour and ${ATTEMPTS_MAX} in all`;
    throw new PaidonceError("too_many_attempts", `An order may have ${limits}. Try later, or create a new order.`);
  }
  if (unmade.length >= UNMADE.max) {
    const why = `"${account.name}" has failed to make this order's checkout ${UNMADE.max} times`;
    throw new PaidonceError("too_many_attempts", `${why}. Use another account, or create a new order.`);
  }
  if (within(unmade, HOUR) >= UNMADE.freeAnHour && within(unmade, UNMADE.gapMs) > 0) {
    throw new PaidonceError(
      "provider_unavailable",
      `"${account.name}" keeps failing to make a checkout. Try again shortly.`,
    );
  }
}

type NewAttempt = Pick<AttemptRow, "id" | "accountId" | "kind" | "closeAt"> & Partial<AttemptRow>;

/** Adds the order's one current attempt; no other may hold the slot. This commits before the provider is called. */
export function addAttempt(draft: Draft, account: AccountFacts, facts: NewAttempt): AttemptRow {
  const order = assertPayable(draft);
  if (account.mode !== order.mode) {
    throw new PaidonceError(
      "not_supported",
      `"${account.name}" is a ${account.mode} account and can't pay a ${order.mode} order.`,
    );
  }
  assertWithinRation(draft, account);
  const attempt: AttemptRow = {
    orderId: order.id,
    status: "open",
    amountMinor: outstandingMinor(order),
    currency: order.currency,
    payable: true,
    holdsSlot: true,
    checkoutId: null,
    action: null,
    details: {},
    declines: [],
    declinesTold: null,
    tried: false,
    returned: false,
    returnedAt: null,
    unansweredStamp: 0,
    declinesWhenSent: null,
    oddities: [],
    writtenOff: false,
    reserve: false,
    reservation: null,
    cardConsent: null,
    cardId: null,
    stamp: 0,
    createdAt: draft.now,
    statusAt: draft.now,
    lookedAt: null,
    closeTriedAt: null,
    endedAt: null,
    overdueAt: null,
    dueAt: draft.now + CREATION_MS,
    ...facts,
  };
  draft.attempts.push(attempt);
  const sum = describeAmount(attempt.amountMinor, attempt.currency);
  note(draft, "attempt", `Attempt ${attempt.id} began, for ${sum} through "${account.name}".`);
  return attempt;
}

export function recordCheckout(draft: Draft, attemptId: string, checkout: Checkout): void {
  const attempt = byId(draft.attempts, attemptId);
  attempt.checkoutId ??= checkout.checkoutId;
  attempt.details = merged(attempt.details, checkout.details);
  if (!isBeingCreated(attempt)) return;
  attempt.action = checkout.action;
  attempt.dueAt = Math.min(draft.now + MINUTE, Math.max(attempt.closeAt, draft.now));
}

/** Gives up an attempt whose checkout never reached us. Nobody saw its page, so nobody can pay it. */
export function dropUnseenAttempt(draft: Draft, attemptId: string, why: string): void {
  const attempt = byId(draft.attempts, attemptId);
  if (!isBeingCreated(attempt)) return;
  setAttemptStatus(draft, attempt, "abandoned", why);
  endAttempt(draft, attempt);
  attempt.payable = false;
  attempt.dueAt = null;
}

/** Ends the payment window now. The sweeper then closes the checkout and looks once more. */
export function closeSoon(draft: Draft, attempt: AttemptRow): void {
  if (attempt.closeAt <= draft.now) return;
  attempt.closeAt = draft.now;
  if (!isBeingCreated(attempt) && attempt.status !== "processing") attempt.dueAt = draft.now;
}

/** Success, cancelling and a change in what is owed each close the attempts that are still open. */
export function closeUnneededAttempts(draft: Draft, order: OrderRow): void {
  for (const attempt of draft.attempts) {
    if (attempt.endedAt !== null || attempt.status === "succeeded") continue;
    if (!needsPaying(order) || attempt.amountMinor !== outstandingMinor(order)) closeSoon(draft, attempt);
  }
}

export function setAttemptStatus(draft: Draft, attempt: AttemptRow, status: AttemptStatus, why?: string): void {
  if (attempt.status === status) return;
  attempt.tried ||= [attempt.status, status].some((each) => each === "processing" || each === "succeeded");
  attempt.status = status;
  attempt.statusAt = draft.now;
  attempt.overdueAt = null;
  note(draft, "attempt", `Attempt ${attempt.id} is now ${status}${why ? `: ${why}` : "."}`);
  if (status === "failed" && attempt.kind === "card" && needsPaying(orderOf(draft))) tellOfDecline(draft, attempt);
}

/** A stale read can take a declined charge back to `processing`. Its failing again for the same decline is not news. */
function tellOfDecline(draft: Draft, attempt: AttemptRow): void {
  if (attempt.declinesTold === attempt.declines.length) return;
  attempt.declinesTold = attempt.declines.length;
  notify(draft, "charge.declined", attempt.id, attempt.declinesTold);
}

export function endAttempt(draft: Draft, attempt: AttemptRow): void {
  attempt.endedAt ??= draft.now;
  attempt.holdsSlot = false;
}

/** Stores each decline once, and tells whether any was new. */
export function keepDeclines(draft: Draft, attempt: AttemptRow, seen: DeclineSnapshot[]): boolean {
  const fresh = seen.filter(({ reference }) => !attempt.declines.some((kept) => kept.reference === reference));
  if (fresh.length === 0) return false;
  const declines = fresh.map((decline) => ({ ...decline, at: decline.at ?? draft.now }));
  attempt.declines = [...attempt.declines, ...declines].sort((a, b) => a.at - b.at);
  for (const { message } of fresh) note(draft, "attempt", `A try on attempt ${attempt.id} was declined: ${message}`);
  return true;
}
