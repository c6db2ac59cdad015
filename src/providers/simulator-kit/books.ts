import { sumOf } from "../../platform/money/amounts.ts";
import type { BookedPayment, BookedReservation } from "./simulator.ts";

/** The refunds that have given money back, or may yet. */
export function standingRefunds<Refund extends { status: string }>(refunds: Refund[]): Refund[] {
  return refunds.filter(({ status }) => status !== "failed");
}

/** The sum of rows that are all in one unit. */
export function totalOf(rows: { amount: number }[]): number {
  return sumOf(rows, ({ amount }) => amount);
}

export function unrefundedMinor({ amountMinor, refunds }: BookedPayment): number {
  return amountMinor - sumOf(standingRefunds(refunds), (refund) => refund.amountMinor);
}

/** A refund that has succeeded can still fail. One that has failed stays so, as its money is back with the shop. */
export function refundCanBecome({ status }: { status: string }, next: string): boolean {
  return status !== next && status !== "failed";
}

/** Whatever is neither captured nor still reserved has gone back to the buyer. */
export function bookReservation(
  facts: Omit<BookedReservation, "status" | "releasedMinor">,
  lapsed: boolean,
): BookedReservation {
  const releasedMinor = facts.amountMinor - facts.capturedMinor - facts.remainingMinor;
  const over = lapsed && releasedMinor > 0 ? "lapsed" : "ended";
  return { ...facts, releasedMinor, status: facts.remainingMinor > 0 ? "held" : over };
}
