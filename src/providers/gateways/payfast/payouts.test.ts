import { existsSync, readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { allPages, Rig } from "../../../kit/conformance/rig.ts";
import { DAY } from "../../../platform/time.ts";
import { payfast } from "./index.ts";
import { payfastSimulator } from "./simulator/index.ts";

const SAMPLES = new URL("../../../../../shared/providers/vectors/payfast/api-samples.json", import.meta.url);
const HEADER = "Date,Type,Sign,Currency,Funding Type,Gross,Fee,Net,Balance,M Payment ID,PF Payment ID";

const rigWith = (quirks = {}) =>
  new Rig({ adapter: payfast, simulator: (options) => payfastSimulator({ ...options, quirks }) });
const windowOf = (rig) => ({ from: rig.clock.now() - 9 * DAY, to: rig.clock.now() + 1 });
const list = (rig) => allPages(rig.adapter.payouts.list(windowOf(rig), rig.io));
const history = (body) => () => ({ status: 200, headers: {}, body });

test.each([false, true])("a payout empties the wallet until it comes back (newest first: %s)", async (newestFirst) => {
  const rig = rigWith({ newestFirst });
  const balance = async () => (await rig.adapter.payouts.balance(rig.io))[0]?.amountMinor;
  expect(await balance()).toBeUndefined();
  await rig.paid();
  rig.simulator.adjustBalance({ kind: "adjustment", amountMinor: 70 });
  expect(await balance()).toBe(48_000);
  rig.clock.advance(DAY);
  const reference = rig.simulator.payOut({ feeMinor: 1000 });
  rig.clock.advance(5 * DAY);
  expect(await list(rig)).toMatchObject([{ reference, status: "sent", amountMinor: 47_000, feeMinor: 1000 }]);
  expect(await balance()).toBe(0);
  rig.simulator.failPayout(reference);
  expect(await list(rig)).toMatchObject([{ reference, status: "failed" }]);
  expect(await balance()).toBe(48_000);
});

test.each(["-990.00,-10.00,-1000.00", "-1000.00,10.00,-990.00", "1000.00,-10.00,990.00"])(
  "a payout written as %s brings the bank R990",
  async (sums) => {
    const rig = rigWith();
    rig.intercept = history(`${HEADER}\n2027-01-03 10:00:00,PAYOUT,DEBIT,ZAR,,${sums},0.00,,7`);
    expect(await list(rig)).toMatchObject([{ reference: "7", amountMinor: 99_000, feeMinor: 1000 }]);
  },
);

test("a payout that can't be read is reported, and doesn't stop the list of payments", async () => {
  const rig = rigWith();
  const rows = [
    "2027-01-03 10:00:00,PAYOUT,DEBIT,ZAR,,?,,,,,",
    "2027-01-03 11:00:00,FUNDS_RECEIVED,CREDIT,ZAR,CC,9.00,,,,,8",
  ];
  rig.intercept = history([HEADER, ...rows].join("\n"));
  await rig.fails(list(rig), "unavailable");
  expect(await allPages(rig.adapter.listActivity(windowOf(rig), rig.io))).toMatchObject([{ amountMinor: 900 }]);
});

test.runIf(existsSync(SAMPLES))("PayFast's published history gives its last balance", async () => {
  const rig = rigWith();
  rig.intercept = history(JSON.parse(readFileSync(SAMPLES, "utf8")).historyCsv);
  expect(await rig.adapter.payouts.balance(rig.io)).toEqual([{ amountMinor: 2_278_050, currency: "ZAR" }]);
});
