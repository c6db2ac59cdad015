import { describe, expect, test } from "vitest";
import { newOrder } from "../../flows/orders/create.ts";
import { HOUR, MINUTE } from "../../platform/time.ts";
import { recordPayment, reversePayment } from "./balances.ts";
import { debtOf, isDismissed, owedMinor } from "./debts.ts";
import { decide } from "./decide.ts";
import { recordChargeback } from "./disputes.ts";
import { Ids } from "./ids.ts";
import { beginSend, recordAnswer } from "./operations.ts";
import { cancelOrder, confirmOrder } from "./order-status.ts";
import { requestRefund } from "./refunds.ts";
import { applyRemedy } from "./remedies.ts";
import { applySnapshot } from "./snapshots.ts";

const ids = new Ids("shop", "secret");
const each = (value) => ({ refund: value, charge: value, capture: value, release: value, other: value });
const account = {
  id: 1,
  name: "cards",
  mode: "test",
  refundsCarryOurId: true,
  canRefund: true,
  keyLifetimeMs: each(23 * HOUR),
  timeoutMs: each(12_000),
};

/**
 * Plays a story on an order of 100, a minute to each step, and describes how it ends. Payments are P and Q, and other
 * capital letters are refunds. `shows A failed` is the provider's word on a refund, and `case refund` a remedy.
 */
function play(story: string) {
  const engine = { ids, accounts: { defaultMode: "test" }, settings: { confirm: "automatic" } };
  const order = newOrder(
    engine,
    { key: "k", kind: "sale", amountMinor: 100, currency: "USD", customer: { id: "ada" } },
    0,
  );
  let record = { order, attempts: [], payments: [], refunds: [], disputes: [], operations: [], cases: [] };
  let now = 0;
  const notices = [];
  const sends = [];
  const payment = (name = "P") => record.payments.find(({ reference }) => reference === name);
  const see = (draft, reference, amountMinor, more = {}) => {
    const payments = [{ reference, amountMinor, currency: "USD", fee: null, method: null, paidAt: null, ...more }];
    applySnapshot(draft, { account, snapshot: { payments }, stamp: now, lookedAt: now, attemptId: null });
  };
  const seeOn = (draft, { reference, amountMinor }, more) => see(draft, reference, amountMinor, more);
  const refund = (more) => (draft, id, sum, other) =>
    requestRefund(draft, { id, paymentId: payment().id, amountMinor: Number(sum), reason: null, ...more(other) });
  const send = (answer) => (draft, id) => {
    const permit = beginSend(draft, id === "it" ? draft.operations.at(-1).id : id, account);
    if (!permit) return;
    sends.push(id);
    recordAnswer(draft, id === "it" ? draft.operations.at(-1).id : id, account, permit, answer);
  };
  const STEPS = {
    pay: (draft, name, sum) => see(draft, name, Number(sum)),
    transfer: (draft, name, sum) =>
      recordPayment(draft, {
        id: name,
        source: "bank_transfer",
        reference: name,
        referenceKey: name,
        amountMinor: Number(sum),
      }),
    reverse: (draft, name) => reversePayment(draft, name, "a mistake"),
    cancel: (draft) => cancelOrder(draft, null),
    confirm: (draft, terms = null) => confirmOrder(draft, terms),
    refund: refund(() => ({})),
    replace: refund((replaces = null) => ({ replaces })),
    guarded: refund(() => ({ guarded: true })),
    send: send({ outcome: "accepted" }),
    lose: send({ outcome: "unknown", problem: "a timeout" }),
    reject: send({ outcome: "rejected", problem: "no funds" }),
    shows(draft, id, status) {
      const { amountMinor } = record.refunds.find((row) => row.id === id);
      seeOn(draft, payment(), { refunds: [{ reference: id, operationId: id, amountMinor, status }] });
    },
    dashboard: (draft, name, sum, operationId = null) =>
      seeOn(draft, payment(name), {
        refunds: [{ reference: `at ${now}`, operationId, amountMinor: Number(sum), status: "succeeded" }],
      }),
    dispute: (draft, sum, status = "open") =>
      seeOn(draft, payment(), {
        disputes: [
          { reference: "D", status, amountMinor: Number(sum), withdrawnMinor: 0, respondBy: null, reason: null },
        ],
      }),
    case: (draft, remedy) =>
      applyRemedy(draft, {
        caseId: record.cases.findLast(({ status }) => status === "open").id,
        remedy,
        note: "seen",
        checkRefundable() {},
      }),
    chargeback: (draft, sum) => recordChargeback(draft, payment().id, "case_1", Number(sum)),
    wait() {},
  };
  let error = null;
  for (const [name, ...words] of story.split(", ").map((step) => step.split(" "))) {
    now += name === "wait" ? Number(words[0]) * HOUR : MINUTE;
    try {
      const moment = { now, ids, duplicateWaitMs: 24 * HOUR, cause: "operator", actor: "support" };
      const decision = decide(record, moment, (draft) => STEPS[name](draft, ...words));
      if (decision.result instanceof Error) throw decision.result;
      record = decision.record;
      notices.push(...decision.added.notices.map(({ type }) => type));
    } catch (thrown) {
      if (!thrown.code) throw thrown;
      error = thrown.code;
    }
  }
  return {
    status: record.order.status,
    ships: notices.filter((type) => type === "order.confirmed").length,
    backMinor: record.order.refundedMinor + record.order.refundingMinor,
    owedMinor: record.refunds.reduce(
      (sum, row) => sum + (isDismissed(record, row) ? 0 : debtOf(record, row).owedMinor),
      0,
    ),
    claimedMinor: record.refunds.reduce((sum, row) => sum + owedMinor(record, row), 0),
    cases: record.cases
      .filter(({ status }) => status === "open")
      .map(({ kind }) => kind)
      .sort()
      .join(" "),
    sends: sends.length,
    error,
  };
}

describe("an order of 100", () => {
  // biome-ignore format: a table
  test.each([
    ["pay P 100",                                     "confirmed", 1, "",                  null],
    ["pay P 100, pay P 100",                          "confirmed", 1, "",                  null],
    ["pay P 60",                                      "pending",   0, "short_payment",     null],
    ["pay P 60, pay Q 40",                            "confirmed", 1, "",                  null],
    ["pay P 60, case accept",                         "confirmed", 1, "",                  null],
    ["pay P 120",                                     "confirmed", 1, "surplus_payment",   null],
    ["pay P 100, pay Q 100",                          "confirmed", 1, "surplus_payment",   null],
    ["transfer T 60",                                 "pending",   0, "",                  null],
    ["transfer T 60, reverse T, pay P 100",           "confirmed", 1, "",                  null],
    ["confirm",                                       "pending",   0, "",                  "order_not_covered"],
    ["confirm net-30, pay P 100",                     "confirmed", 1, "",                  null],
    ["cancel, pay P 100",                             "cancelled", 0, "paid_after_cancel", null],
    ["cancel, pay P 100, case accept",                "confirmed", 1, "",                  null],
    ["cancel, confirm net-30",                        "cancelled", 0, "",                  "transition_refused"],
    ["pay P 100, cancel",                             "confirmed", 1, "",                  "transition_refused"],
    ["pay P 100, dashboard P 100",                    "refunded",  1, "",                  null],
    ["pay P 100, dispute 100",                        "confirmed", 1, "dispute_open",      null],
    ["pay P 100, dispute 100, dispute 100 won",       "confirmed", 1, "",                  null],
    ["pay P 100, chargeback 100, dispute 100 lost",   "confirmed", 1, "",                  null],
    ["pay P 100, chargeback 101",                     "confirmed", 1, "",                  "remedy_not_offered"],
    ["pay P 100, dashboard P 50, dispute 100 lost",   "confirmed", 1, "over_refunded",     null],
  ])("%s", (story, status, ships, cases, error) => {
    expect(play(story)).toMatchObject({ status, ships, cases, error });
  });
});

describe("after a payment of 100 and a refund of 50 that is rejected", () => {
  // biome-ignore format: a table
  test.each([
    ["wait 1",                                                   0,  50, "refund_failed",              null],
    ["case refund",                                              50, 0,  "",                           null],
    ["case dismiss",                                             0,  0,  "",                           null],
    ["case dismiss, refund B 30",                                30, 0,  "",                           null],
    ["replace B 30 A",                                           30, 20, "refund_failed",              null],
    ["replace B 30 A, case refund",                              50, 0,  "",                           null],
    ["replace B 51 A",                                           0,  50, "refund_failed",              "refund_exceeds_balance"],
    ["replace B 50 A, replace C 1 A",                            50, 0,  "",                           "refund_exceeds_balance"],
    ["replace B 50 A, reject B",                                 0,  50, "refund_failed",              null],
    ["replace B 30, case refund",                                80, 0,  "",                           null],
    ["refund B 30, case refund",                                 50, 0,  "",                           null],
    ["refund B 30, replace C 50 A",                              80, 0,  "",                           null],
    ["refund B 50",                                              50, 50, "refund_failed",              null],
    ["refund B 50, case refund",                                 50, 50, "refund_failed",              "remedy_not_offered"],
    ["refund B 100",                                             100, 0, "",                           null],
    ["refund B 100, reject B",                                   0, 100, "refund_failed",              null],
    ["dashboard P 30, case refund",                              50, 0,  "",                           null],
    ["case refund, dashboard P 50, send it",                     50, 50, "refund_failed",              null],
    ["case refund, dashboard P 30, send it, case refund",        50, 0,  "",                           null],
    ["dispute 50 lost, case refund",                             0,  50, "refund_failed",              "remedy_not_offered"],
    ["case refund, send it, dashboard P 50",                     100, 0, "refunded_twice",             null],
    ["case refund, send it, wait 2, dashboard P 50",             100, 0, "",                           null],
    ["shows A succeeded",                                        50, 0,  "",                           null],
    ["replace B 50 A, send B, shows A succeeded",                100, 0, "refunded_twice",             null],
    ["replace B 50 A, shows A succeeded, send B",                50, 0,  "",                           null],
    ["replace B 50 A, reject B, shows A succeeded",              50, 0,  "",                           null],
  ])("%s", (story, backMinor, owedMinor, cases, error) => {
    expect(play(`pay P 100, refund A 50, reject A, ${story}`)).toMatchObject({ backMinor, owedMinor, cases, error });
  });
});

// biome-ignore format: a table
test.each([
  ["refund A 50, reject A",                       0,  50, 50, "refund_failed"],
  ["refund A 50, reject A, refund B 30",          30, 50, 20, "refund_failed"],
  ["refund A 50, reject A, dashboard P 50",       50, 50, 0,  "refund_failed"],
  ["guarded A 30, dashboard P 30, send A",        30, 30, 0,  "refund_failed"],
  ["guarded A 30, dashboard P 5, send A",         5,  30, 25, "refund_failed"],
  ["guarded A 30, send A, dashboard P 30",        60, 0,  0,  "refunded_twice"],
  ["refund A 30, send A, dashboard P 30",         60, 0,  0,  ""],
])("what may be owed, and what the buyer is told is owed, after: %s", (story, backMinor, owedMinor, claimedMinor, cases) => {
  expect(play(`pay P 100, ${story}`)).toMatchObject({ backMinor, owedMinor, claimedMinor, cases });
});

describe("sending a refund of 60, after a payment of 100", () => {
  // biome-ignore format: a table
  test.each([
    ["send A, send A",                                 1, 60,  ""],
    ["lose A, send A",                                 2, 60,  ""],
    ["lose A, wait 22, send A",                        1, 60,  "operation_unknown"],
    ["lose A, shows A succeeded, send A",              1, 60,  ""],
    ["dashboard P 100, send A",                        0, 100, ""],
    ["dispute 100, send A",                            0, 0,   "dispute_open"],
    ["dispute 40, send A",                             1, 60,  "dispute_open"],
    ["lose A, dispute 100, send A",                    1, 60,  "dispute_open over_refunded"],
    ["send A, shows A succeeded, dashboard P 30 A",    1, 90,  "refunded_twice"],
  ])("%s", (story, sends, backMinor, cases) => {
    expect(play(`pay P 100, refund A 60, ${story}`)).toMatchObject({ sends, backMinor, cases });
  });
});

describe("after two payments of 100", () => {
  // biome-ignore format: a table
  test.each([
    ["wait 23",                                  0,   "surplus_payment"],
    ["wait 24",                                  100, ""],
    ["wait 24, wait 24",                         100, ""],
    ["wait 24, reject it, wait 48",              0,   "refund_failed"],
    ["wait 24, dashboard P 100, send it",        100, ""],
    ["wait 24, send it, dashboard P 100",        200, "refunded_twice"],
    ["replace A 5, wait 24",                     105, ""],
    ["replace A 5, case refund",                 105, ""],
    ["refund A 5, wait 24",                      5,   "surplus_payment"],
    ["replace A 5, reject A, wait 24",           100, "refund_failed"],
    ["replace A 5, reject A, replace B 5 A, reject B, replace C 5 B, wait 24", 105, ""],
    ["case dismiss, wait 24",                    0,   ""],
    ["case credit, wait 24",                     0,   ""],
    ["dashboard P 100, wait 24",                 100, ""],
    ["dashboard Q 30, wait 24",                  30,  "surplus_payment"],
    ["dashboard Q 30, case refund",              100, ""],
    ["dispute 100, wait 24",                     0,   "dispute_open"],
    ["dispute 100, dispute 100 won, wait 24",    0,   "surplus_payment"],
    ["pay R 100, wait 24",                       200, ""],
  ])("%s", (story, backMinor, cases) => {
    expect(play(`pay P 100, pay Q 100, ${story}`)).toMatchObject({ status: "confirmed", backMinor, cases });
  });
});
