import { existsSync, readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { allPages, Rig } from "../../../kit/conformance/rig.ts";
import { DAY } from "../../../platform/time.ts";
import { paystack } from "./index.ts";
import { paystackSimulator } from "./simulator/index.ts";

const SAMPLE = new URL(
  "../../../../../shared/providers/vectors/paystack/api-settlement-transactions.json",
  import.meta.url,
);

const rigWith = (quirks = {}) =>
  new Rig({ adapter: paystack, simulator: (options) => paystackSimulator({ ...options, quirks }) });
const list = (rig) =>
  allPages(rig.adapter.payouts.list({ from: rig.clock.now() - DAY, to: rig.clock.now() + 1 }, rig.io));
const linesOf = (rig, payout) => allPages(rig.adapter.payouts.lines(payout, rig.io));
const answer = (body) => () => ({ status: 200, headers: {}, body: JSON.stringify(body) });

test("a settlement is less its refunds, and its lines include the fee that a buyer paid on top", async () => {
  const rig = rigWith({ passesFeesOn: true, longIds: true, pageSizeMax: 1 });
  const [{ payment }] = [await rig.paid(), await rig.paid()];
  rig.simulator.refund(payment.reference, 10_000);
  const reference = rig.simulator.payOut();
  const [payout] = await list(rig);
  expect(payout).toMatchObject({ reference, amountMinor: 90_000, bankReferences: [`PSTK_${reference}`] });
  const line = { kind: "payment", amountMinor: 50_750, feeMinor: 750 };
  expect(await linesOf(rig, payout)).toMatchObject([{ ...line, paymentReference: payment.reference }, line]);
});

test("only the shop's own settlements that have left are listed, whether or not Paystack filters them", async () => {
  const rig = rigWith();
  const [today, longAgo] = [0, 100].map((days) => new Date(rig.clock.now() - days * DAY).toISOString());
  const data = [
    { status: "pending" },
    { status: "on-hold" },
    { subaccount: { id: 5 } },
    { effective_amount: 0 },
    { createdAt: longAgo, updatedAt: longAgo },
    { createdAt: longAgo, subaccount: {} },
    { currency: "XOF", status: "failed" },
  ].map((row, id) => ({
    id,
    status: "success",
    currency: "NGN",
    effective_amount: 900,
    createdAt: today,
    updatedAt: today,
    ...row,
  }));
  rig.intercept = answer({ status: true, data, meta: { page: 1, pageCount: 1 } });
  expect(await list(rig)).toMatchObject([
    { reference: "5", status: "sent", amountMinor: 900 },
    { reference: "6", status: "failed", amountMinor: 9 },
  ]);
});

test.runIf(existsSync(SAMPLE))("Paystack's published transactions of a settlement are read", async () => {
  const rig = rigWith();
  rig.intercept = answer(JSON.parse(readFileSync(SAMPLE, "utf8")).body);
  expect(await linesOf(rig, { reference: "2856168", currency: "NGN" })).toMatchObject([
    { kind: "payment", paymentReference: "da8ed5u8sz6yn95", amountMinor: 10_000, feeMinor: 390 },
  ]);
});
