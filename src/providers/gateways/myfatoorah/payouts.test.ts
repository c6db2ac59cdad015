import { existsSync, readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { allPages, PART_MINOR, Rig } from "../../../kit/conformance/rig.ts";
import { myfatoorah } from "./index.ts";
import { myfatoorahSimulator } from "./simulator/index.ts";

const SAMPLE = new URL("../../../../../shared/providers/vectors/myfatoorah/webhook-deposit.json", import.meta.url);

const rigWith = (quirks = {}) =>
  new Rig({ adapter: myfatoorah, simulator: (options) => myfatoorahSimulator({ ...options, quirks }) });
const list = (rig) => allPages(rig.adapter.payouts.list({ from: 0, to: rig.clock.now() + 1 }, rig.io));
const linesOf = (rig, payout) => allPages(rig.adapter.payouts.lines(payout, rig.io));
const answer = (body, status = 200) => ({ status, headers: {}, body: JSON.stringify(body) });
const logOf = (...events) => {
  const Items = events.map((Data) => ({ EventCode: 3, WebhookReference: "WH-1", Data }));
  return answer({ IsSuccess: true, Data: { Items, Pagination: { PagesCount: 1 } } });
};
const INVALID = answer({ IsSuccess: false, ValidationErrors: [{ Name: "EventType", Error: "Invalid" }] }, 400);
const Deposit = { Reference: "7", BaseCurrency: "KD", ValueInBaseCurrency: "1.5", DepositDate: "2027-01-03T06:00:00" };

test.each([{}, { passesFeesOn: true, wrapsLogEntries: true }])(
  "a deposit's line agrees with its payment, and a refund comes off unlisted (%o)",
  async (quirks) => {
    const rig = rigWith(quirks);
    const { payment } = await rig.paid();
    rig.simulator.refund(payment.reference, PART_MINOR);
    const reference = rig.simulator.payOut();
    const [payout] = await list(rig);
    const [amountMinor, feeMinor] = [payment.amountMinor + (payment.surchargeMinor ?? 0), payment.fee.amountMinor];
    expect(payout).toMatchObject({ reference, lines: "payments", amountMinor: amountMinor - feeMinor - PART_MINOR });
    expect(await linesOf(rig, payout)).toMatchObject([{ paymentReference: payment.reference, amountMinor, feeMinor }]);
    const delivery = rig.delivery(rig.simulator.webhooks.raised.at(-1).request());
    expect(await rig.message(delivery)).toMatchObject({ type: "BALANCE_TRANSFERRED", subject: null });
  },
);

test.each(["BALANCE_TRANSFERED", "BALANCE_TRANSFERRED"])("a log that takes only %s is read", async (name) => {
  const rig = rigWith();
  let events = [];
  rig.intercept = ({ body }) => (JSON.parse(body).EventType === name ? logOf(...events) : INVALID);
  expect(await list(rig)).toEqual([]);
  events = [{ Deposit }, { Deposit }, { Deposit: { ...Deposit, Reference: "8" }, Supplier: { Code: 3 } }];
  expect(await list(rig)).toMatchObject([{ reference: "7", amountMinor: 1500, currency: "KWD" }]);
});

test("a log that takes neither name, an unreadable deposit and one without invoices all fail", async () => {
  const rig = rigWith();
  await rig.fails(linesOf(rig, { reference: "7", currency: "KWD" }), "unavailable");
  rig.intercept = () => INVALID;
  await rig.fails(list(rig), "rejected");
  rig.intercept = () => logOf({ DepositReference: "7" });
  await rig.fails(list(rig), "unavailable");
});

test("the probe finds a key that may not read a deposit's invoices", async () => {
  const rig = rigWith();
  const { probe } = rig.adapter.permissions.find(({ neededFor }) => neededFor === "payouts");
  await probe(rig.io);
  rig.intercept = () => answer("", 401);
  await rig.fails(probe(rig.io), "credentials");
});

test.runIf(existsSync(SAMPLE))("MyFatoorah's published deposit is read", async () => {
  const rig = rigWith();
  rig.intercept = () => logOf(JSON.parse(readFileSync(SAMPLE, "utf8")).body);
  expect(await list(rig)).toMatchObject([
    { reference: "2025000006", amountMinor: 15_968_333, createdAt: Date.UTC(2025, 4, 13, 6, 12) },
  ]);
});
