import { existsSync, readFileSync } from "node:fs";
import * as fc from "fast-check";
import { describe, expect, test } from "vitest";
import { allPages, Rig, START } from "../../../kit/conformance/rig.ts";
import { DAY, HOUR } from "../../../platform/time.ts";
import { parseHistory } from "./history-csv.ts";
import { payfast } from "./index.ts";
import { payfastSimulator } from "./simulator/index.ts";

const SAMPLES = new URL("../../../../../shared/providers/vectors/payfast/api-samples.json", import.meta.url);
const rigWith = (quirks = {}) =>
  new Rig({ adapter: payfast, simulator: (options) => payfastSimulator({ ...options, quirks }) });
const sweep = (rig, attempt, more = {}) => rig.lookUp(attempt, { deliveries: async () => [], ...more });
const activity = (rig) => allPages(rig.adapter.listActivity({ from: START, to: rig.clock.now() }, rig.io));

const HEADER = "Date,Type,Sign,Party,Currency,Funding Type,Gross,Fee,M Payment ID,PF Payment ID";
const ROW = "2027-01-04 12:00:00,FUNDS_RECEIVED,CREDIT,Jo,ZAR,CC,8.20,-0.50,a-1,7";
const movements = (csv) => parseHistory(csv).flatMap(({ movement }) => movement ?? []);

describe("reading the CSV", () => {
  test.runIf(existsSync(SAMPLES))("PayFast's sample", () => {
    expect(movements(JSON.parse(readFileSync(SAMPLES, "utf8")).historyCsv)).toMatchObject([
      { reference: "994209", attemptId: null, amountMinor: 50000, at: Date.UTC(2020, 1, 27, 11, 29, 55) },
      { reference: "995893", attemptId: "pay_now_11611660", amountMinor: 12100, fee: { amountMinor: 773 } },
    ]);
  });

  test("any sum is exact, whatever the buyer's name and the order of the columns", async () => {
    const order = fc.shuffledSubarray([...Array(10).keys()], { minLength: 10 });
    const property = fc.property(
      fc.integer({ min: 1 }),
      fc.string({ unit: "binary" }),
      order,
      (minor, name, places) => {
        const gross = `${Math.floor(minor / 100).toLocaleString("en-US")}.${String(minor % 100).padStart(2, "0")}`;
        const cells = ROW.split(",").with(3, `${name}",\n`).with(6, gross);
        const line = (all) => places.map((place) => `"${all[place].replaceAll('"', '""')}"`).join(",");
        expect(movements(`${line(HEADER.split(","))}\r\n${line(cells)}`)).toMatchObject([{ amountMinor: minor }]);
      },
    );
    await fc.assert(property, { seed: 7 });
  });

  test("payouts, stray quotes and mixed line ends do no harm", () => {
    const csv = [`${HEADER}\r`, "x,PAYOUT,DEBIT,,,,,,,", ROW.replace("Jo", 'Jo "JJ" Smith')].join("\n");
    expect(movements(csv)).toMatchObject([{ reference: "7", amountMinor: 820 }]);
  });

  test.each([
    ["a decimal comma", `${HEADER}\n${ROW.replace("8.20", '"8,20"')}`, /row 1 has "8,20" for "gross"/],
    ["a day that doesn't exist", `${HEADER}\n${ROW.replace("01-04", "02-30")}`, /"date"/],
    ["another currency", `${HEADER}\n${ROW.replace("ZAR", "USD")}`, /"currency"/],
    ["a line cut short", `${HEADER}\n${ROW.slice(0, 50)}`, /row 1 has undefined for "gross"/],
    ["a page of HTML", "<h1>Down for maintenance</h1>", /first line/],
  ])("refuses %s", (_what, csv, message) => {
    expect(() => parseHistory(csv)).toThrow(message);
  });
});

describe("sharing a read", () => {
  test("one sweep makes one call, and the next makes its own", async () => {
    const rig = rigWith();
    const attempts = [];
    for (let count = 0; count < 20; count++) {
      attempts.push((await rig.open()).attempt);
      if (count % 2) rig.simulator.pay(attempts[count].id);
      rig.clock.advance(3 * HOUR);
    }
    const snapshots = await Promise.all(attempts.map((attempt) => sweep(rig, attempt)));
    expect(snapshots.map((each) => each?.attemptId)).toEqual(attempts.map(({ id }, n) => (n % 2 ? id : undefined)));
    expect(rig.simulator.calls).toHaveLength(1);
    rig.simulator.pay(attempts[0].id);
    expect((await sweep(rig, attempts[0])).state).toBe("succeeded");
  });

  test("a look-up never gets a read that had already begun", async () => {
    const rig = rigWith();
    const { attempt } = await rig.open();
    const { request } = rig.io;
    let later;
    rig.io.request = async (call) => {
      const response = await request(call);
      if (!later) {
        rig.simulator.pay(attempt.id);
        later = sweep(rig, attempt);
        await new Promise(setImmediate);
      }
      return response;
    };
    expect(await sweep(rig, attempt)).toBeNull();
    expect((await later).state).toBe("succeeded");
  });

  test("a failed read fails all who shared it, and nobody later", async () => {
    const rig = rigWith();
    const { attempt } = await rig.paid();
    rig.simulator.faults.api = () => "error";
    await Promise.all([1, 2].map(() => rig.fails(sweep(rig, attempt), "unavailable")));
    rig.simulator.faults.api = () => undefined;
    expect((await sweep(rig, attempt)).payments).toHaveLength(1);
  });
});

test("every page is read, and a line that a new payment pushes onto the next is listed once", async () => {
  const rig = rigWith({ newestFirst: true });
  const pay = () => void rig.simulator.payElsewhere({ amountMinor: 500, currency: "ZAR" });
  for (let count = 0; count < 1002; count++) pay();
  rig.simulator.faults.api = pay;
  const listed = (await activity(rig)).map(({ claim }) => claim.reference).sort();
  const booked = rig.simulator.books().map(({ reference }) => reference);
  expect(listed).toEqual(booked.slice(0, -1).sort());
});

test("a payment is found by either id with no attempt, and by PayFast's however old it is", async () => {
  const rig = rigWith();
  const { attempt, payment } = await rig.paid();
  const find = (subject) =>
    rig.adapter.lookUp({ ...subject, attempt: null, thorough: false, deliveries: async () => [] }, rig.io);
  expect((await find({ attemptId: attempt.id })).payments).toEqual([payment]);
  rig.clock.advance(200 * DAY);
  expect(await find({ paymentReference: payment.reference })).toMatchObject({
    attemptId: attempt.id,
    payments: [payment],
  });
  expect(await find({ paymentReference: "1" })).toBeNull();
});

test.each([true, false])("an ordinary look-up and the list agree on refunds (id repeated: %s)", async (repeats) => {
  const rig = rigWith({ reversalRepeatsId: repeats });
  const { attempt, payment } = await rig.paid();
  const made = [100, 100, 250].map((minor) => rig.simulator.refund(payment.reference, minor));
  const snapshot = await sweep(rig, attempt);
  expect(snapshot.payments[0].refunds.map(({ reference }) => reference)).toEqual(made);
  expect(snapshot.oddities).toEqual([]);
  expect((await activity(rig)).map(({ claim }) => claim.reference)).toEqual([payment.reference, ...made]);
});

test("money taken back without a refund goes to a person", async () => {
  const rig = rigWith();
  const { attempt, payment } = await rig.paid();
  rig.simulator.refund(payment.reference, 100);
  rig.intercept = ({ url }) =>
    url.includes("/refunds/") ? { status: 200, headers: {}, body: '{"transactions":[]}' } : undefined;
  expect((await sweep(rig, attempt)).oddities).toEqual([expect.stringMatching(/1\.00 ZAR.*chargeback/)]);
  expect((await activity(rig))[1].claim.reference).toContain("reversal");
});
