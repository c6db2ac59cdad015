import { type BookedReservation, bookReservation } from "../../../simulator-kit/index.ts";
import type { Account } from "./account.ts";
import { exactlyFromMinor, toMinor } from "./amounts.ts";
import { cancel, capture, HOLD_MS } from "./intents.ts";
import type { Intent } from "./records.ts";

/** The attempt's intent, if a bank has ever held money for it. */
function holdOf({ sessions, intents }: Account, attemptId: string): Intent | undefined {
  const ofSessions = sessions.by("attempt", attemptId).flatMap((each) => intents.get(each.payment_intent ?? "") ?? []);
  return [...ofSessions, ...intents.by("attempt", attemptId)].findLast(({ unseen }) => unseen.cancelLapse);
}

export function bookedHold(account: Account, attemptId: string): BookedReservation | null {
  const intent = holdOf(account, attemptId);
  if (!intent) return null;
  const { amount, amount_capturable: remaining, amount_received: captured, currency } = intent;
  const facts = {
    reference: intent.id,
    currency: currency.toUpperCase(),
    amountMinor: toMinor(amount, currency),
    capturedMinor: toMinor(captured, currency),
    remainingMinor: toMinor(remaining, currency),
    expiresAt: account.charges.require(intent.latest_charge ?? "").created * 1000 + HOLD_MS,
  };
  return bookReservation(facts, intent.cancellation_reason === "automatic");
}

export function captureFromDashboard(account: Account, attemptId: string, amountMinor: number): string | null {
  const intent = holdOf(account, attemptId);
  if (!intent) return null;
  const amount = exactlyFromMinor(amountMinor, intent.currency);
  return amount > 0 && amount <= intent.amount_capturable ? capture(account, intent, amount).id : null;
}

export function releaseFromDashboard(account: Account, attemptId: string): boolean {
  const intent = holdOf(account, attemptId);
  if (intent?.status !== "requires_capture") return false;
  cancel(account, intent, "requested_by_customer");
  return true;
}
