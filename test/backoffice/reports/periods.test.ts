import { expect, test } from "vitest";
import { DAY, HOUR, MINUTE } from "../../../src/platform/time.ts";
import { installation } from "../../cli/support.ts";
import { API_KEY, createWorld } from "../../support/world.ts";
import { ALWAYS, expectRowsToOpen, iso, paymentsOf, readCsv, total } from "./support.ts";

const DESK = { actor: "desk" };

test("what is learnt later belongs to its own day, and a longer period puts it with its payment", async () => {
  const world = await createWorld({ providers: ["stripe", "payfast"], reconcileDaily: false });
  const { clock, payments, simulators } = world;
  const midnight = Math.ceil(clock.now() / DAY) * DAY + DAY;
  clock.advance(midnight - 10 * MINUTE - clock.now());
  simulators.stripe.faults.feeDelayMs = 30 * MINUTE;
  const order = await world.paidOrder();
  await world.pay(await world.order({ currency: "ZAR" }), {}, { account: "payfast" });
  await world.settle();
  const day = iso(clock.now()).slice(0, 10);
  const before = await payments.reports.payments({ from: day, to: day });
  expect(before.data).toMatchObject([
    { provider: "stripe", method: "card:visa", grossMinor: 10_000, feesMinor: null, netMinor: null, feeRate: null },
    { provider: "payfast", method: "unknown", payments: 1 },
  ]);

  await world.pass(HOUR);
  await payments.refunds.create({ key: "r", paymentId: order.payments[0].id, amountMinor: 300 });
  const feeMinor = simulators.stripe.books()[0].feeMinor ?? Number.NaN;
  for (const waitMs of [0, DAY]) {
    await world.pass(waitMs);
    expect(await payments.reports.payments({ from: day, to: day })).toEqual(before);
    expect((await payments.reports.payments({ ...ALWAYS, from: iso(midnight) })).data).toMatchObject([
      { provider: "stripe", payments: 0, grossMinor: 0, refundsMinor: 300, feesMinor: feeMinor },
    ]);
    const { data } = await payments.reports.payments(ALWAYS);
    expect(data).toMatchObject([
      { provider: "stripe", netMinor: 9700 - feeMinor, feeRate: feeMinor / 10_000 },
      { provider: "payfast", method: "card", payments: 1, grossMinor: 10_000 },
    ]);
    await expectRowsToOpen(world, [...data, ...before.data]);
  }
  const [{ eventIds }] = await paymentsOf(world, before.data[0]);
  expect(await payments.events.get(eventIds[0])).toMatchObject({ orderId: order.id });
});

test("days follow the zone's clock changes, and balances, reversals and test money stay apart", async () => {
  const world = await createWorld({ providers: ["stripe"], reconcileDaily: false });
  const { clock, payments } = world;
  const byBank = async (reference: string, more = {}) =>
    payments.payments.record(
      (await world.order(more)).id,
      { method: "bank_transfer", amountMinor: 10_000, reference },
      DESK,
    );
  // London's clocks go back on this day, which has 25 hours.
  clock.advance(Date.parse("2040-10-27T23:00Z") - clock.now());
  const customer = { id: "ann" };
  await byBank("top-up", { kind: "top_up", customer });
  const spent = await world.order({ customer, amountMinor: 4000 });
  await payments.payments.record(spent.id, { method: "balance", amountMinor: 4000, reference: "spend" }, DESK);
  clock.advance(25 * HOUR - MINUTE);
  const mistake = await byBank("live", { mode: "live" });
  clock.advance(MINUTE);
  await payments.payments.reverse(mistake.id, { reason: "typo" }, DESK);
  await world.pass(3 * HOUR);

  const query = { from: "2040-10-27", to: "2040-10-29", timeZone: "Europe/London" };
  const { data } = await payments.reports.payments({ ...query, by: "day" });
  const long = { period: "2040-10-28", from: "2040-10-27T23:00:00.000Z", to: "2040-10-29T00:00:00.000Z" };
  expect(data).toMatchObject([
    { ...long, mode: "live", provider: "direct", payments: 1, grossMinor: 10_000 },
    { ...long, mode: "test", method: "balance", grossMinor: 0, netMinor: 0, fromBalanceMinor: 4000 },
    { ...long, mode: "test", method: "bank_transfer", grossMinor: 10_000, toBalanceMinor: 10_000 },
    { period: "2040-10-29", mode: "live", payments: -1, grossMinor: -10_000 },
  ]);
  await expectRowsToOpen(world, data);
  const months = await payments.reports.payments({ ...query, by: "month" });
  expect([months.data[0].period, total(months.data, "grossMinor")]).toEqual(["2040-10", 10_000]);
});

test("the API and the CLI give the same CSV, in which text stays text and numbers stay numbers", async () => {
  const world = await createWorld({ providers: ["stripe"], reconcileDaily: false });
  const { payments } = world;
  const hostile = ["=1+1", "+1", "-2+3", "@SUM(A1)", "\t=1", "＝1", "4000123412341234567", "00123", "1E5", "1-2"];
  const plain = ['a";=1\r\n=2', "café", "1042"];
  for (const reference of [...hostile, ...plain]) {
    const order = await world.order({ reference, currency: "KWD", customer: null });
    const input = { method: "bank_transfer", amountMinor: 10_000, reference: `=${order.id}` } as const;
    const payment = await payments.payments.record(order.id, input, { actor: "=desk" });
    world.clock.advance(1);
    if (reference !== "1042") continue;
    world.clock.advance(DAY);
    await payments.payments.reverse(payment.id, { reason: "typo" }, DESK);
  }
  const get = (path: string, query = "from=2000-01-01&to=2099-12-31") =>
    fetch(`${world.url}/v1/reports/${path}&${query}`, { headers: { authorization: `Bearer ${API_KEY}` } });

  const items = await readCsv((await get("payments/items?format=csv&limit=1")).body);
  expect(items.records.map((row) => row.order_reference)).toEqual([...hostile.map((text) => `'${text}`), ...plain]);
  const reply = await get(
    "payments?format=csv&by=day",
    `from=${iso(world.clock.now() - 2 * DAY)}&to=${iso(world.clock.now() + DAY)}`,
  );
  expect(reply.headers.get("content-type")).toBe("text/csv; charset=utf-8");
  expect((await readCsv(reply.body)).text).toMatch(/^\uFEFF"from",.*\r\n.*,13,130\.000,.*\r\n.*,-1,-10\.000,.*\r\n$/);
  const journal = await readCsv((await get("journal?format=csv")).body);
  expect(journal.records[0]).toMatchObject({ operator: "'=desk", provider_reference: expect.stringMatching(/^'=/) });

  const cli = installation([world.simulator], world.database);
  const report = (...args: string[]) => cli.run("report", "--from", "2000/1/1", "--to", "2099-12-31", ...args);
  const [csv, table] = await Promise.all([report("--csv", "journal"), report()]);
  expect(csv).toMatchObject({ code: 0, stdout: journal.text });
  expect(table.stdout).toMatch(/direct +bank_transfer +KWD +12 +120\.000/);

  for (const [query, field] of [
    ["to=2027-01-01", "from"],
    ["from=2027-02-30&to=2027-03-01", "from"],
    ["from=2027-01-02&to=2027-01-01", "from"],
    ["from=2027-01-01&to=2027-01-01T10:00", "to"],
    ["from=2027-01-01&to=2027-01-01&timeZone=Mars", "timeZone"],
    ["from=2000-01-01&to=2027-01-01&by=day", "by"],
  ]) {
    const refused = await get("payments?format=json", query);
    expect([refused.status, (await refused.json()).fields[0].field]).toEqual([400, field]);
  }
  expect((await get("payments?format=json", "from=0000-01-01&to=9999-12-31")).status).toBe(200);
});

test("a fee in another currency, a surcharge and money in suspense each have their place", async () => {
  const world = await createWorld({ providers: ["stripe"], reconcileDaily: false });
  const { simulator, payments, accounts } = world;
  const { lookUp } = accounts.stripe;
  const abroad = { surchargeMinor: 150, fee: { amountMinor: 275, currency: "GBP" } };
  const stripe = {
    ...accounts.stripe,
    async lookUp(...question: Parameters<typeof lookUp>) {
      const snapshot = await lookUp(...question);
      return snapshot && { ...snapshot, payments: snapshot.payments.map((payment) => ({ ...payment, ...abroad })) };
    },
  };
  const other = await world.attempt(await world.order());
  simulator.payElsewhere({ amountMinor: 7000, currency: "USD", attemptId: other.id.replace(/.{24}$/, "0".repeat(24)) });
  await world.settle();
  await world.pass(11 * MINUTE);
  const { order } = await world.checkout({ currency: "EUR" });
  await world.open({ accounts: { stripe } }).orders.refresh(order.id);

  const { data } = await payments.reports.payments(ALWAYS);
  expect(data).toMatchObject([
    { currency: "EUR", surchargesMinor: 150, netMinor: 10_150, feesInOtherCurrency: 1, feeRate: null },
    { currency: "GBP", payments: 0, feesMinor: 275, netMinor: -275, feeRate: null },
    { currency: "USD", grossMinor: 7000, suspenseMinor: 7000 },
  ]);
  await expectRowsToOpen(world, data);
  const [{ id }] = await world.openCases();
  await payments.cases.resolve(id, { remedy: "assign", orderId: (await world.order({ amountMinor: 7000 })).id }, DESK);
  expect((await payments.reports.payments(ALWAYS)).data[2]).toEqual({ ...data[2], suspenseMinor: 0 });
});
