import {
  type BookedLine,
  type BookedPayout,
  json,
  type PayoutPolicy,
  type Route,
  unixSeconds,
} from "../../../simulator-kit/index.ts";
import type { Account } from "./account.ts";
import { exactlyFromMinor, toMinor } from "./amounts.ts";
import { post } from "./balance.ts";
import type { BalanceTransaction } from "./records.ts";

const ADJUSTMENTS: Partial<Record<BookedLine["kind"], [type: string, category: string]>> = {
  fee: ["stripe_fee", "fee"],
  tax: ["tax_fee", "tax"],
  reserve: ["reserve_transaction", "risk_reserved_funds"],
  conversion: ["currency_conversion", "currency_conversion"],
};

/** The balance transactions of payments, refunds and disputes. The kit keeps the others. */
function movements({ transactions, charges, refunds, disputes }: Account): BookedLine[] {
  return transactions.all().flatMap(({ id, source: sourceId, amount, fee, currency, created, reporting_category }) => {
    const source = sourceId && (charges.get(sourceId) ?? refunds.get(sourceId) ?? disputes.get(sourceId));
    if (!source) return [];
    const isPayment = source.object === "charge" || reporting_category === "partial_capture_reversal";
    return {
      id,
      kind: isPayment ? "payment" : source.object,
      reference: isPayment ? source.payment_intent : source.id,
      paymentReference: source.payment_intent,
      amountMinor: toMinor(amount, currency),
      feeMinor: toMinor(fee, currency),
      currency: currency.toUpperCase(),
      at: created * 1000,
    };
  });
}

/** Automatic payouts. Each takes the whole balance, so nothing waits to become available. */
export function payoutPolicy(account: Account): PayoutPolicy {
  const { world, payouts, transactions } = account;
  /** The rows behind the lines that the kit keeps, by the line's reference. */
  const rows = new Map<string, BalanceTransaction>();

  function make(booked: BookedPayout): void {
    const { id, arrivesAt, credits, lines } = booked;
    const currency = booked.currency.toLowerCase();
    const amount = exactlyFromMinor(booked.amountMinor, currency);
    const fee = exactlyFromMinor(booked.feeMinor, currency);
    const own = post(account, { id, currency }, { type: "payout", reporting_category: "payout", amount: -amount, fee });
    const paidOut = lines.flatMap((line) => transactions.get(line.id) ?? rows.get(line.reference) ?? []);
    payouts.put({
      id,
      object: "payout",
      created: unixSeconds(booked.createdAt),
      amount,
      currency,
      arrival_date: unixSeconds(arrivesAt),
      balance_transaction: own.id,
      failure_balance_transaction: null,
      failure_code: null,
      status: "in_transit",
      trace_id: { status: "supported", value: credits[0]?.bankReference ?? id },
      unseen: { newestFirst: [...paidOut, own].reverse() },
    });
    world.schedule(arrivesAt, () => {
      if (payouts.require(id).status === "in_transit") payouts.update(id, { status: "paid" });
    });
  }

  function fail({ id }: BookedPayout): void {
    const payout = payouts.require(id);
    const movement = { type: "payout_failure", reporting_category: "payout_reversal", amount: payout.amount };
    const back = post(account, payout, movement);
    rows.set(id, back);
    payouts.update(id, { status: "failed", failure_code: "account_closed", failure_balance_transaction: back.id });
  }

  return {
    failedKeepsLines: true,
    debitsBank: true,
    reference: () => `po_${world.random(24)}`,
    bankReference: (reference) => `ST-${reference.slice(3, 15).toUpperCase()}`,
    movements: () => movements(account),
    changed: (booked) => (booked.status === "failed" ? fail(booked) : make(booked)),
    adjusted({ kind, reference, amountMinor, currency: code }) {
      const [type, reporting_category] = ADJUSTMENTS[kind] ?? ["adjustment", "other_adjustment"];
      const currency = code.toLowerCase();
      const amount = exactlyFromMinor(amountMinor, currency);
      rows.set(reference, post(account, { id: null, currency }, { type, reporting_category, amount }));
    },
  };
}

export function balanceRoutes({ world }: Account): Route[] {
  const answer: Route["answer"] = () => {
    const available = world.balance.sums().map(({ amountMinor, currency: code }) => {
      const currency = code.toLowerCase();
      return { amount: exactlyFromMinor(amountMinor, currency), currency };
    });
    const pending = available.map(({ currency }) => ({ amount: 0, currency }));
    return json({ object: "balance", available, pending, livemode: world.mode === "live" });
  };
  return [{ method: "GET", path: "/v1/balance", kind: "read", answer }];
}
