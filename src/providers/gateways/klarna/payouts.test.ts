import { expect, test } from "vitest";
import { allPages, Rig } from "../../../kit/conformance/rig.ts";
import { HOUR } from "../../../platform/time.ts";
import { klarna } from "./index.ts";
import { klarnaSimulator } from "./simulator/index.ts";

const rigWith = (quirks = {}) =>
  new Rig({ adapter: klarna, simulator: (options) => klarnaSimulator({ ...options, quirks }) });

async function read(rig) {
  const { list, lines } = rig.adapter.payouts;
  const payout = (await allPages(list({ from: 0, to: rig.clock.now() + 1 }, rig.io))).at(-1);
  return { ...payout, lines: await allPages(lines(payout, rig.io)) };
}

test.each([false, true])("a payout's rows add up to it (signed: %s)", async (signedSettlements) => {
  const rig = rigWith({ signedSettlements, pageSizeMax: 2 });
  const { payment } = await rig.paid();
  rig.simulator.adjustBalance({ kind: "reserve", amountMinor: -3000 });
  rig.simulator.adjustBalance({ kind: "tax", amountMinor: -200 });
  rig.clock.advance(HOUR);
  const { reference, amountMinor, lines } = await read(rig);
  expect(rig.simulator.payouts()).toMatchObject([{ id: reference, amountMinor }]);
  expect(lines.reduce((sum, line) => sum + line.amountMinor, 0)).toBe(amountMinor);
  expect(lines.map(({ kind, paymentReference }) => [kind, paymentReference])).toEqual([
    ...["payment", "fee", "fee"].map((kind) => [kind, payment.reference]),
    ["reserve", undefined],
    ["tax", undefined],
  ]);
});

test("a return that spans two captures is split as the snapshot splits it", async () => {
  const rig = rigWith();
  const { attempt } = await rig.open();
  rig.simulator.pay(attempt.id);
  const captures = [20_000, 30_000].map((sum) => rig.simulator.capture(attempt.id, sum));
  rig.simulator.payOut();
  await rig.simulator.handle({
    method: "POST",
    url: `${rig.simulator.url}/ordermanagement/v1/orders/${captures[0].split(":")[0]}/refunds`,
    headers: { authorization: `Basic ${rig.settings.apiKey}`, "content-type": "application/json" },
    body: JSON.stringify({ refunded_amount: 25_000 }),
  });
  rig.simulator.payOut();
  const references = rig.simulator.books().map(({ refunds }) => refunds[0].reference);
  expect((await read(rig)).lines).toMatchObject([
    { kind: "refund", reference: references[0], paymentReference: captures[0], amountMinor: -20_000 },
    { kind: "refund", reference: references[1], paymentReference: captures[1], amountMinor: -5000 },
  ]);
});

test.each([
  ["tax only in the totals", "NET", { settlement_amount: 880, tax_amount: 20 }, {}, 880, [["tax", -20]]],
  ["tax as a row too", "NET", { settlement_amount: 880, tax_amount: 20 }, { TAX: 20 }, 880, [["tax", -20]]],
  ["tax that is not deducted", "NET", { settlement_amount: 900, tax_amount: 20 }, {}, 900, []],
  ["invoiced fees", "GROSS", { settlement_amount: 1000 }, {}, 1000, [["carried", 100]]],
  [
    "a new debt",
    "NET",
    { settlement_amount: -50, deposit_amount: 50 },
    { REVERSAL: 950 },
    0,
    [
      ["adjustment", -950],
      ["carried", 50],
    ],
  ],
  ["a debt repaid", "NET", { settlement_amount: 850, repay_amount: 50 }, {}, 850, [["carried", -50]]],
  ["a correction upwards", "NET", { settlement_amount: 930 }, { CORRECTION: 30 }, 930, [["adjustment", 30]]],
  ["a correction downwards", "NET", { settlement_amount: 870 }, { CORRECTION: 30 }, 870, [["adjustment", -30]]],
  ["a correction that explains nothing", "NET", { settlement_amount: 800 }, { CORRECTION: 30 }, 800, []],
])("a payout with %s", async (_name, type, totals, more, amountMinor, expected) => {
  const rig = rigWith();
  const payout = { payment_reference: "X1", payout_date: "2027-01-04T07:00:00Z", currency_code: "EUR", totals };
  const rows = Object.entries({ SALE: 1000, FEE: 100, ...more });
  const body = JSON.stringify({
    payouts: [{ ...payout, merchant_settlement_type: type }],
    transactions: rows.map(([type, amount]) => ({ type, amount, currency_code: "EUR" })),
    pagination: {},
  });
  rig.intercept = () => ({ status: 200, headers: {}, body });
  const found = await read(rig);
  expect(found.amountMinor).toBe(amountMinor);
  expect(found.lines.slice(2).map((line) => [line.kind, line.amountMinor])).toEqual(expected);
});
