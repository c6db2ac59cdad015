import { PaidonceError } from "../../platform/errors.ts";
import { describeAmount, sumOf } from "../../platform/money/amounts.ts";
import type { Problem } from "./cases.ts";
import { byId } from "./draft.ts";
import type { OrderRecord, RefundRow, Replacement } from "./record.ts";
import { disputedMinor, leftMinor } from "./sums.ts";

/** What a failed refund leaves its buyer owed. */
export interface Debt {
  owedMinor: number;
  /** The part that is owed even if all that has gone back since was meant to make it good. */
  certainMinor: number;
}

const total = (parts: Replacement[]): number => sumOf(parts, ({ amountMinor }) => amountMinor);

/** The refunds that this one replaces, each with the part of this one that does so. */
export function replacedBy(record: OrderRecord, { id }: RefundRow): [original: RefundRow, part: Replacement][] {
  return record.refunds.flatMap((original) =>
    original.replacements.flatMap((part): [RefundRow, Replacement][] =>
      part.refundId === id ? [[original, part]] : [],
    ),
  );
}

/** How much of a refund replaces one that went through after all. */
function needlessMinor(record: OrderRecord, refund: RefundRow): number {
  return sumOf(replacedBy(record, refund), ([original, { amountMinor }]) =>
    original.status === "failed" ? Math.min(amountMinor, needlessMinor(record, original)) : amountMinor,
  );
}

/** What a failed refund leaves owed. A replacement takes over part of the debt, and has its own if it fails too. */
export function debtOf(record: OrderRecord, refund: RefundRow): Debt {
  const none = { owedMinor: 0, certainMinor: 0 };
  if (refund.status !== "failed" || refund.withdrawn) return none;
  const payment = byId(record.payments, refund.paymentId);
  // A store that reverses a refund has decided that nothing is owed.
  if (payment.indicative) return none;
  const { named = [], unnamed = [] } = Object.groupBy(refund.replacements, (part) =>
    part.named ? "named" : "unnamed",
  );
  const unpaidMinor = refund.amountMinor - total(named) - needlessMinor(record, refund);
  const owedMinor = Math.max(Math.min(unpaidMinor, leftMinor(record, payment)), 0);
  // A buyer whose refund never came may ask their bank for it.
  const disputes = record.disputes.filter(({ createdAt }) => createdAt > refund.statusAt);
  const doubtfulMinor = total(unnamed) + disputedMinor({ ...record, disputes }, payment);
  return { owedMinor, certainMinor: Math.max(Math.min(unpaidMinor - doubtfulMinor, owedMinor), 0) };
}

export function isDismissed({ cases }: OrderRecord, { id }: RefundRow): boolean {
  return cases.some(({ kind, decided, evidence }) => kind === "refund_failed" && decided && evidence.refundId === id);
}

/** What the buyer is certainly still owed for a refund that failed, unless a person has dismissed its case. */
export function owedMinor(record: OrderRecord, refund: RefundRow): number {
  return refund.status !== "failed" || isDismissed(record, refund) ? 0 : debtOf(record, refund).certainMinor;
}

/** Throws unless a refund of this sum can replace the one that it names. */
export function assertReplaceable(record: OrderRecord, failedId: string, amountMinor: number, currency: string): void {
  const failed = record.refunds.find(({ id }) => id === failedId);
  if (failed?.status !== "failed" || byId(record.payments, failed.paymentId).currency !== currency) {
    throw new PaidonceError(
      "transition_refused",
      "`replaces` must name a failed refund of the same order and currency. Read the order's refunds again.",
    );
  }
  const { owedMinor } = debtOf(record, failed);
  if (amountMinor <= owedMinor) return;
  throw new PaidonceError(
    "refund_exceeds_balance",
    `Only ${describeAmount(owedMinor, currency)} is still owed for the refund that failed. Replace that or less.`,
  );
}

/** Records that `refund` makes good `original`. Refunds that only might have done so give way to it. */
export function recordReplacement(original: RefundRow, { id: refundId, amountMinor }: RefundRow): void {
  const named = [...original.replacements.filter((part) => part.named), { refundId, amountMinor, named: true }];
  let roomMinor = original.amountMinor - total(named);
  const unnamed = original.replacements.flatMap((part) => {
    const keptMinor = part.named ? 0 : Math.min(part.amountMinor, roomMinor);
    if (keptMinor <= 0) return [];
    roomMinor -= keptMinor;
    return { ...part, amountMinor: keptMinor };
  });
  original.replacements = [...named, ...unnamed];
}

/** A refund that doesn't say what it is for may be a replacement. It is set against the debts, for a person to confirm. */
export function setAgainstDebts(record: OrderRecord, refund: RefundRow, debtors = record.refunds): void {
  if (refund.status === "failed" || refund.replacements.length > 0) return;
  const { currency } = byId(record.payments, refund.paymentId);
  const before = { ...record, refunds: record.refunds.filter((other) => other !== refund) };
  let freeMinor = refund.amountMinor - total(replacedBy(record, refund).map(([, part]) => part));
  for (const failed of debtors) {
    if (failed.status !== "failed" || isDismissed(record, failed)) continue;
    const payment = byId(record.payments, failed.paymentId);
    const { owedMinor } = debtOf(before, failed);
    const amountMinor = Math.min(freeMinor, owedMinor, failed.amountMinor - total(failed.replacements));
    if (amountMinor <= 0 || payment.currency !== currency) continue;
    // Where the payment can't bear both, it can only have been the replacement.
    const named = leftMinor(record, payment) <= owedMinor - amountMinor;
    failed.replacements = [...failed.replacements, { refundId: refund.id, amountMinor, named }];
    freeMinor -= amountMinor;
  }
}

/** Marks as much of `refund` as nothing else explains as a possible repeat of `original`, for a person to check. */
export function recordPossibleRepeat(record: OrderRecord, original: RefundRow, refund: RefundRow): void {
  const [one, other] = [original, refund].map(({ paymentId }) => byId(record.payments, paymentId).currency);
  const freeMinor = refund.amountMinor - total(replacedBy(record, refund).map(([, part]) => part));
  const amountMinor = Math.min(freeMinor, original.amountMinor - total(original.replacements));
  if (amountMinor > 0 && one === other)
    original.replacements = [...original.replacements, { refundId: refund.id, amountMinor, named: false }];
}

/** Records that a person took the refunds made since to be replacements. */
export function confirmReplacements(failed: RefundRow): void {
  failed.replacements = failed.replacements.map((part) => ({ ...part, named: true }));
}

/** A buyer who is short because this refund failed, or who got too much because it replaced one that didn't. */
export function* debtProblems(record: OrderRecord, refund: RefundRow, anyReplaced: boolean): Generator<Problem> {
  const { id, paymentId, amountMinor, status, failureReason } = refund;
  if (status !== "failed" && !anyReplaced) return;
  const { currency, accountId } = byId(record.payments, paymentId);
  const sum = (minor: number): string => describeAmount(minor, currency);
  const facts = { about: id, paymentId, accountId };
  const evidence = { refundId: id, amountMinor, currency };
  const { owedMinor, certainMinor } = debtOf(record, refund);
  if (owedMinor > 0) {
    const owed =
      certainMinor === owedMinor
        ? `so the buyer is still owed ${sum(owedMinor)}`
        : `and the buyer is owed ${sum(certainMinor)} if the money that went back since was in its place, or ${sum(owedMinor)} if not`;
    const summary = `A refund of ${sum(amountMinor)} failed, ${owed}: ${failureReason ?? "no reason was given."}`;
    yield { ...facts, kind: "refund_failed", summary, evidence: { ...evidence, owedMinor, certainMinor } };
  }
  const extraMinor = status === "failed" ? 0 : needlessMinor(record, refund);
  if (extraMinor > 0) {
    const summary = `A refund that went through was also replaced or repeated, perhaps in the dashboard, so the buyer may have had ${sum(extraMinor)} more than was asked for.`;
    yield { ...facts, kind: "refunded_twice", summary, evidence: { ...evidence, extraMinor } };
  }
}
