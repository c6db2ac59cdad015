import type { DeclineSnapshot } from "../contract/snapshot.ts";

/** Null unless the text could be one of our attempt or operation ids. Other systems write in the same fields. */
export function ourIdIn(text: unknown): string | null {
  return typeof text === "string" && /^[a-z0-9-]{1,40}$/.test(text) ? text : null;
}

/** A card's expiry year in four digits, whether it came in two or four. */
export function fullYear(year: number | null): number | null {
  return year !== null && year < 100 ? 2000 + year : year;
}

/** The decline of a saved card's charge that is waiting for the cardholder, who is not there to confirm it. */
export function authenticationDecline(reference: string): DeclineSnapshot {
  const message = "Your bank wants you to confirm this payment.";
  return { reference, code: "authentication_required", message, retry: "with_buyer", at: null };
}
