import type { Evidence, Finding } from "./evidence.ts";
import { booksAgree, chargedOnce, refundedOnce, sumsAgree } from "./money.ts";
import { shippedOnce, toldTheTruth } from "./shop.ts";
import { nothingHangs } from "./work.ts";

export type Check = (evidence: Evidence) => Iterable<Finding>;

const CHECKS: Check[] = [chargedOnce, refundedOnce, shippedOnce, booksAgree, sumsAgree, toldTheTruth, nothingHangs];

/** Gives every promise that the evidence shows to be broken. */
export function judge(evidence: Evidence, more: Check[]): Finding[] {
  return [...more, ...CHECKS].flatMap((check) => [...check(evidence)]);
}
