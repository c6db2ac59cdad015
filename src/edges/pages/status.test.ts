import { expect, test } from "vitest";
import type { OrderRecord, OrderRow } from "../../core/rules/record.ts";
import { totalUp } from "../../core/rules/sums.ts";
import { HOUR, MINUTE, SECOND } from "../../platform/time.ts";
import { headlineAmount } from "./amounts.ts";
import { declineForBuyer } from "./declines.ts";
import { buyerStatus } from "./status.ts";

const NOW = 100 * HOUR;

const declinedAt = (at: number) => ({ reference: `${at}`, code: null, message: "Declined", at });
const declined = (more = {}) => ({
  status: "failed",
  kind: "hosted",
  action: {},
  payable: true,
  oddities: [],
  declines: [declinedAt(NOW - MINUTE)],
  stamp: 5,
  unansweredStamp: 0,
  declinesWhenSent: 0,
  returnedAt: null,
  endedAt: null,
  dueAt: NOW + MINUTE,
  ...more,
});
const abandoned = (more = {}) => declined({ status: "abandoned", declines: [], endedAt: NOW - HOUR, ...more });
const UNANSWERED = { unansweredStamp: 6 };
const payment = (more = {}) => ({
  id: "p",
  source: "provider",
  amountMinor: 100,
  currency: "USD",
  surplusMinor: 0,
  discountMinor: 0,
  writtenOffMinor: 0,
  creditedMinor: 0,
  reversedAt: null,
  refundAt: null,
  recordedAt: 1,
  ...more,
});
const back = (status: string, amountMinor = 100, more = {}) => ({
  id: status,
  paymentId: "p",
  status,
  amountMinor,
  createdAt: 2,
  replacements: [],
  ...more,
});

const EXPIRED = { status: "cancelled", cancelReason: "expired" };
const PAID = { order: { status: "confirmed", paidAt: 1 }, payments: [payment()] };
const REFUNDED = { ...PAID, order: { status: "refunded", paidAt: 1 } };
const CANCELLED = { ...PAID, order: { status: "cancelled" } };
const TWICE = { ...PAID, payments: [payment(), payment({ id: "q", surplusMinor: 100 })] };

function visitOf({ order: facts, ...rows }: { order?: object }) {
  const unpaid = {
    kind: "sale",
    status: "pending",
    amountMinor: 100,
    dueMinor: 100,
    currency: "USD",
    paidAt: null,
    expiresAt: null,
  };
  const order = { ...unpaid, terms: null, refusal: null, cancelReason: null, ...facts } as OrderRow;
  const record: OrderRecord = {
    order,
    attempts: [],
    payments: [],
    refunds: [],
    disputes: [],
    operations: [],
    cases: [],
    ...rows,
  };
  totalUp(record, order);
  return { record, order, now: NOW, awaitsRestore: false };
}

test.each<[string, object, string, number]>([
  ["declined", { attempts: [declined()] }, "failed", 100],
  ["declined, and the provider is silent since", { attempts: [declined(UNANSWERED)] }, "confirming", 100],
  ["declined, and sent to try again", { attempts: [declined({ declinesWhenSent: 1 })] }, "confirming", 100],
  ["back from paying, long after a decline", { attempts: [declined({ returnedAt: NOW })] }, "confirming", 100],
  ["back just after a decline", { attempts: [declined({ returnedAt: NOW - 55 * SECOND })] }, "failed", 100],
  ["back a while ago, and still unpaid", { attempts: [declined({ returnedAt: NOW - HOUR })] }, "failed", 100],
  ["declined here, and unsure of an earlier one", { attempts: [abandoned(UNANSWERED), declined()] }, "confirming", 100],
  ["abandoned", { attempts: [abandoned()] }, "pay", 100],
  ["abandoned, payable and unanswered", { attempts: [abandoned(UNANSWERED)] }, "confirming", 100],
  ["closed for good", { attempts: [abandoned({ ...UNANSWERED, payable: false, dueAt: null })] }, "pay", 100],
  ["past its deadline", { order: { expiresAt: NOW }, attempts: [declined()] }, "expired", 100],
  ["past its deadline, unanswered", { order: { expiresAt: NOW }, attempts: [declined(UNANSWERED)] }, "confirming", 100],
  ["expired", { order: EXPIRED, attempts: [abandoned()] }, "expired", 100],
  ["expired, unanswered", { order: EXPIRED, attempts: [abandoned(UNANSWERED)] }, "confirming", 100],
  [
    "expired, with money on its way",
    { order: EXPIRED, attempts: [abandoned({ status: "processing" })] },
    "processing",
    100,
  ],
  [
    "in a status that nobody knows",
    { attempts: [declined({ status: "processing", oddities: ["?"] })] },
    "confirming",
    100,
  ],
  ["short", { payments: [payment({ amountMinor: 90 })] }, "under_review", 90],
  ["in another currency", { payments: [payment({ amountMinor: 70, currency: "EUR" })] }, "under_review", 70],
  ["paid", PAID, "paid", 100],
  ["refunded in part", { ...PAID, refunds: [back("succeeded", 30)] }, "paid", 100],
  ["being refunded", { ...PAID, refunds: [back("pending")] }, "refunding", 100],
  ["the rest being refunded", { ...PAID, refunds: [back("succeeded", 30), back("pending", 70)] }, "refunding", 70],
  ["refunded", { ...REFUNDED, refunds: [back("succeeded")] }, "refunded", 100],
  ["refunded, and it bounced", { ...REFUNDED, refunds: [back("failed")] }, "refund_failed", 100],
  ["a part refund bounced", { ...PAID, refunds: [back("succeeded", 30), back("failed", 30)] }, "refund_failed", 30],
  ["cancelled, and the refund bounced", { ...CANCELLED, refunds: [back("failed")] }, "refund_failed", 100],
  ["disputed", { ...PAID, disputes: [back("open")] }, "disputed", 100],
  ["only inquired about", { ...PAID, disputes: [back("open", 100, { inquiry: true })] }, "paid", 100],
  ["charged back", { ...PAID, disputes: [back("lost")] }, "charged_back", 100],
  ["cancelled and charged back", { ...CANCELLED, disputes: [back("lost")] }, "charged_back", 100],
  ["the shop won the dispute", { ...PAID, disputes: [back("won")] }, "paid", 100],
  ["paid twice", TWICE, "overpaid", 100],
  ["paid twice, one charged back", { ...TWICE, disputes: [back("lost")] }, "paid", 100],
  ["paid twice, one going back", { ...TWICE, refunds: [back("pending")] }, "paid", 100],
  [
    "short, accepted and refunded",
    {
      order: { status: "confirmed", terms: "accepted" },
      payments: [payment({ amountMinor: 90 })],
      refunds: [back("succeeded", 90)],
    },
    "refunded",
    90,
  ],
])("%s", (_name, facts, state, amountMinor) => {
  const visit = visitOf(facts);
  const status = buyerStatus(visit);
  expect([status.state, headlineAmount(visit, status.state).amountMinor]).toEqual([state, amountMinor]);
});

test.each([
  ["Your card has insufficient funds.", "insufficient_funds", true],
  ["Do Not Honour", null, true],
  ["The payment was not completed, and the money is on its way back.", "authorization_returned", true],
  ["The provided PaymentMethod has failed authentication. You can provide payment_method_data", "a code?", false],
  ["Invalid API Key provided: sk_test_1234", null, false],
  ["Stolen Card, Pick Up", "stolen_card", false],
  ["[erased]", null, false],
])("the decline %j reaches the buyer only in plain words", (message, code, plain) => {
  expect(declineForBuyer({ reference: "r", at: null, code, message })).toEqual(
    plain ? { code, message } : { code: null, message: "The payment was declined." },
  );
});
