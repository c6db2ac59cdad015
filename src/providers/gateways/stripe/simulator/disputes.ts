import { DAY } from "../../../../platform/time.ts";
import { unixSeconds } from "../../../simulator-kit/index.ts";
import { type Account, stamp } from "./account.ts";
import { DISPUTE_FEE, fromMinor } from "./amounts.ts";
import { post } from "./balance.ts";
import { announce } from "./events.ts";
import type { BalanceTransaction, Dispute } from "./records.ts";
import { capturedCharge, unrefunded } from "./refunds.ts";

const RESPONSE_MS = 14 * DAY;

/** Pounds for one unit of the payment's currency, which have moved by the time that a dispute is won. */
const RATES = { withdrawn: 0.8, corrected: 0.004, reinstated: 0.77 };

export function isInquiry(status: Dispute["status"]): boolean {
  return status.startsWith("warning_");
}

/** By default of all that was not refunded. */
function newDispute(account: Account, intentId: string, amountMinor?: number): Dispute | null {
  const charge = capturedCharge(account, intentId);
  if (!charge || charge.disputed) return null;
  const { currency, amount_captured } = charge;
  const amount = amountMinor === undefined ? unrefunded(account, charge) : fromMinor(amountMinor, currency);
  if (amount === null || amount <= 0 || amount > amount_captured) return null;
  const due_by = unixSeconds(account.world.now() + RESPONSE_MS);
  account.charges.update(charge.id, { disputed: true });
  return {
    ...stamp(account, "dispute", "du"),
    amount,
    balance_transactions: [],
    charge: charge.id,
    currency,
    evidence_details: {
      due_by,
      has_evidence: false,
      past_due: false,
      submission_count: 0,
      enhanced_eligibility: {},
      submission_method: "not_submitted",
    },
    is_charge_refundable: true,
    payment_intent: intentId,
    status: "warning_needs_response",
  };
}

function move(account: Account, dispute: Dispute, step: keyof typeof RATES): BalanceTransaction {
  const { id, amount, currency } = dispute;
  const converts = account.quirks.convertsDisputes;
  const sum = converts ? Math.round(amount * RATES[step]) : amount;
  const movement =
    step === "withdrawn"
      ? { reporting_category: "dispute", amount: -sum, fee: DISPUTE_FEE }
      : { reporting_category: "dispute_reversal", amount: sum };
  return post(account, { id, currency: converts ? "gbp" : currency }, { type: "adjustment", ...movement });
}

/** The money and the fee leave at once. */
function chargeBack(account: Account, before: Dispute, event: "created" | "updated"): Dispute {
  const balance_transactions = [move(account, before, "withdrawn")];
  if (account.quirks.convertsDisputes) balance_transactions.push(move(account, before, "corrected"));
  const change = { balance_transactions, is_charge_refundable: false, status: "needs_response" } as const;
  const dispute =
    event === "created" ? account.disputes.put({ ...before, ...change }) : account.disputes.update(before.id, change);
  announce(account, `charge.dispute.${event}`, dispute);
  announce(account, "charge.dispute.funds_withdrawn", dispute);
  return dispute;
}

export function openDispute(account: Account, intentId: string, amountMinor?: number): string | null {
  const dispute = newDispute(account, intentId, amountMinor);
  return dispute && chargeBack(account, dispute, "created").id;
}

export function openInquiry(account: Account, intentId: string): string | null {
  const inquiry = newDispute(account, intentId);
  if (inquiry) announce(account, "charge.dispute.created", account.disputes.put(inquiry));
  return inquiry?.id ?? null;
}

/** An inquiry whose payment was refunded in full can't go further. */
export function escalateDispute(account: Account, id: string): void {
  const inquiry = account.disputes.require(id);
  const refunded = account.charges.require(inquiry.charge).refunded;
  if (inquiry.status === "warning_needs_response" && !refunded) chargeBack(account, inquiry, "updated");
}

/**
 * A win brings the money back, and never the fee. A lost dispute can still be won; a won one is final.
 * An inquiry can be lost only by becoming a chargeback first.
 */
export function settleDispute(account: Account, id: string, status: "won" | "lost"): void {
  if (status === "lost") escalateDispute(account, id);
  const before = account.disputes.require(id);
  if (before.status === status || before.status === "won" || before.status === "warning_closed") return;
  if (isInquiry(before.status)) {
    announce(account, "charge.dispute.closed", account.disputes.update(id, { status: "warning_closed" }));
    return;
  }
  const won = status === "won";
  const balance_transactions = before.balance_transactions.concat(won ? move(account, before, "reinstated") : []);
  const dispute = account.disputes.update(id, { status, balance_transactions, is_charge_refundable: won });
  announce(account, "charge.dispute.closed", dispute);
  if (won) announce(account, "charge.dispute.funds_reinstated", dispute);
}
