import { buyersAreToldTheTruth } from "./buyer.ts";
import { debtsArePaid, disputesStopRefunds, refundsAreKept } from "./debts.ts";
import type { Evidence, Finding } from "./evidence.ts";
import { booksAgree, chargedOnce, sumsAgree } from "./money.ts";
import { shippedOnce, toldTheTruth } from "./shop.ts";
import { nothingHangs } from "./work.ts";

export type Check = (evidence: Evidence) => Iterable<Finding>;

const CHECKS: Check[] = [
  chargedOnce,
  debtsArePaid,
  disputesStopRefunds,
  refundsAreKept,
  buyersAreToldTheTruth,
  shippedOnce,
  booksAgree,
  sumsAgree,
  toldTheTruth,
  nothingHangs,
];

/** Gives every promise that the evidence shows to be broken. */
export function judge(evidence: Evidence, more: Check[]): Finding[] {
  return [...more, ...CHECKS].flatMap((check) => [...check(evidence)]);
}
