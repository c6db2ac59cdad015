import { DAY } from "../../../platform/time.ts";
import { unixSeconds } from "../../../simulators/index.ts";
import { type Account, stamp } from "./account.ts";
import { DISPUTE_FEE, fromMinor } from "./amounts.ts";
import { post } from "./balance.ts";
import { announce } from "./events.ts";
import { capturedCharge } from "./refunds.ts";

const RESPONSE_MS = 14 * DAY;

/** A chargeback, by default of all that was not refunded. The money and the fee leave at once. */
export function openDispute(account: Account, intentId: string, amountMinor?: number): string | null {
  const charge = capturedCharge(account, intentId);
  if (!charge || charge.disputed) return null;
  const { currency, amount_captured, amount_refunded } = charge;
  const amount = amountMinor === undefined ? amount_captured - amount_refunded : fromMinor(amountMinor, currency);
  if (amount === null || amount <= 0 || amount > amount_captured) return null;

  const start = { ...stamp(account, "dispute", "du"), currency };
  const movement = { type: "adjustment", reporting_category: "dispute", amount: -amount, fee: DISPUTE_FEE };
  const due_by = unixSeconds(account.world.now() + RESPONSE_MS);
  const dispute = account.disputes.put({
    ...start,
    amount,
    balance_transactions: [post(account, start, movement)],
    charge: charge.id,
    evidence_details: { due_by, has_evidence: false, past_due: false, submission_count: 0 },
    is_charge_refundable: false,
    payment_intent: intentId,
    status: "needs_response",
  });
  account.charges.update(charge.id, { disputed: true });
  announce(account, "charge.dispute.created", dispute);
  announce(account, "charge.dispute.funds_withdrawn", dispute);
  return dispute.id;
}

/** A win brings the money back, and never the fee. A lost dispute can still be won; a won one is final. */
export function settleDispute(account: Account, id: string, status: "won" | "lost"): void {
  const before = account.disputes.require(id);
  if (before.status === status || before.status === "won") return;
  const won = status === "won";
  const movement = { type: "adjustment", reporting_category: "dispute_reversal", amount: before.amount };
  const balance_transactions = before.balance_transactions.concat(won ? post(account, before, movement) : []);
  const dispute = account.disputes.update(id, { status, balance_transactions, is_charge_refundable: won });
  announce(account, "charge.dispute.closed", dispute);
  if (won) announce(account, "charge.dispute.funds_reinstated", dispute);
}
