import { existsSync, readFileSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { allPages, Rig } from "../../../kit/conformance/rig.ts";
import { DAY } from "../../../platform/time.ts";
import { razorpay } from "./index.ts";
import { razorpaySimulator } from "./simulator/index.ts";

const VECTORS = new URL("../../../../../shared/providers/vectors/razorpay/", import.meta.url);
const sample = (name) => JSON.parse(readFileSync(new URL(`${name}.json`, VECTORS), "utf8")).body;

const newRig = () => new Rig({ adapter: razorpay, simulator: razorpaySimulator });
const list = (rig) => allPages(rig.adapter.payouts.list({ from: 0, to: rig.clock.now() + 1 }, rig.io));
const linesOf = (rig, payout) => allPages(rig.adapter.payouts.lines(payout, rig.io));
const items = (...rows) => ({ status: 200, headers: {}, body: JSON.stringify({ items: rows }) });
const PAYOUT = {
  reference: "setl_1",
  status: "sent",
  currency: "INR",
  amountMinor: 1,
  createdAt: Date.UTC(2026, 11, 20, 20),
};

test("two settlements of one day each get their own rows", async () => {
  const rig = newRig();
  const { payment } = await rig.paid();
  rig.simulator.payOut();
  await rig.paid();
  const refund = rig.simulator.refund(payment.reference, 10_000);
  const dispute = rig.simulator.dispute(payment.reference, 5000);
  rig.simulator.settleDispute(dispute, "lost");
  rig.simulator.payOut();
  const [second, first] = await list(rig);
  expect(first.bankReferences).toEqual([rig.simulator.payouts()[0].credits[0].bankReference]);
  expect(await linesOf(rig, first)).toMatchObject([
    { paymentReference: payment.reference, feeMinor: payment.fee.amountMinor },
  ]);
  expect(await linesOf(rig, second)).toMatchObject([
    { kind: "refund", reference: refund, paymentReference: payment.reference, amountMinor: -10_000 },
    { kind: "dispute", reference: dispute, amountMinor: -5000 },
    { kind: "payment", amountMinor: 50_000 },
  ]);
});

test("an instant settlement has a fee and a UTR for each transfer, and keeps its sum when reversed", async () => {
  const rig = newRig();
  await rig.paid();
  const reference = rig.simulator.payOut({ feeMinor: 590, parts: 2 });
  const [{ amountMinor, credits }] = rig.simulator.payouts();
  const expected = { reference, amountMinor, feeMinor: 590, bankReferences: credits.map((each) => each.bankReference) };
  expect(await list(rig)).toMatchObject([{ ...expected, status: "sent", lines: "none" }]);
  rig.simulator.failPayout(reference);
  expect(await list(rig)).toMatchObject([{ ...expected, status: "failed" }]);
});

test("a transfer in both lists counts once, less the part that came back", async () => {
  const rig = newRig();
  const transfers = [
    { status: "processed", utr: "01" },
    { status: "reversed", utr: "02" },
  ];
  const sums = { amount_requested: 900, amount_settled: 590, amount_pending: 0, amount_reversed: 300, fees: 15 };
  const instant = {
    id: "setlod_1",
    status: "partially_processed",
    created_at: 9,
    ...sums,
    ondemand_payouts: { items: transfers },
  };
  rig.intercept = ({ url }) =>
    url.includes("/ondemand")
      ? items(instant, { ...instant, id: "setlod_2", amount_pending: 300, amount_reversed: 0 })
      : items({ id: "setl_1", status: "processed", amount: 590, utr: "01", created_at: 9 });
  expect(await list(rig)).toMatchObject([
    { reference: "setlod_1", amountMinor: 590, feeMinor: 10, bankReferences: ["01"] },
  ]);
});

test("an account without instant settlements still lists the others", async () => {
  const rig = newRig();
  await rig.paid();
  const reference = rig.simulator.payOut();
  const body = JSON.stringify({ error: { code: "BAD_REQUEST_ERROR", description: "The requested URL was not found" } });
  rig.intercept = ({ url }) => (url.includes("/ondemand") ? { status: 400, headers: {}, body } : undefined);
  expect(await list(rig)).toMatchObject([{ reference }]);
});

test.each([
  ["in dollars", { amount: 100, currency: "USD", credit: 8000, fee: 300 }, { amountMinor: 8300, feeMinor: 300 }],
  [
    "whose fee is invoiced",
    { amount: 8000, currency: "INR", credit: 8000, fee: 300 },
    { amountMinor: 8000, feeMinor: 0 },
  ],
])("a payment %s, reported two days on, adds what was credited", async (_name, sums, expected) => {
  const rig = newRig();
  const row = { entity_id: "pay_1", type: "payment", debit: 0, settlement_id: "setl_1", ...sums };
  rig.intercept = ({ url }) => (url.includes("year=2026&month=12&day=23") ? items(row) : items());
  expect(await linesOf(rig, PAYOUT)).toMatchObject([expected]);
  await rig.fails(linesOf(rig, { ...PAYOUT, createdAt: PAYOUT.createdAt - 9 * DAY }), "unavailable");
});

describe.runIf(existsSync(VECTORS))("Razorpay's published samples", () => {
  test("a settlement", async () => {
    const rig = newRig();
    const { entity } = sample("webhook-settlement-processed").payload.settlement;
    rig.intercept = ({ url }) => (url.includes("/ondemand") ? items() : items(entity));
    expect(await list(rig)).toMatchObject([
      { amountMinor: 1524, currency: "INR", bankReferences: ["AXISCN1153863727"] },
    ]);
  });

  test("the rows of the report", async () => {
    const rig = newRig();
    rig.intercept = () => items(...sample("api-settlement-recon").items);
    expect(await linesOf(rig, { ...PAYOUT, reference: "setl_DGlQ1Rj8os78Ec" })).toMatchObject([
      { kind: "payment", paymentReference: "pay_DEXrnipqTmWVGE", amountMinor: 100_000, feeMinor: 2900 },
      {
        kind: "refund",
        reference: "rfnd_DGRcGzZSLyEdg1",
        paymentReference: "pay_DEXq1pACSqFxtS",
        amountMinor: -242_500,
      },
      { kind: "adjustment", amountMinor: -100_000, feeMinor: 296, description: "transfer" },
      { kind: "adjustment", amountMinor: 1012, feeMinor: 0 },
    ]);
  });
});
