import * as fc from "fast-check";
import { expect, test } from "vitest";
import { BLOCK_SIZE, bandsBetween, bandsOf } from "../../../src/flows/search/terms.ts";
import { DAY, isoTime, MINUTE } from "../../../src/platform/time.ts";
import { createWorld } from "../../support/world.ts";

const references = (orders) => orders.map(({ reference }) => reference);

test("an order is found by what a person remembers of it", async () => {
  const world = await createWorld({ providers: ["stripe", "paystack"] });
  const { payments } = world;
  const order = await world.paidOrder({
    reference: "INV-20481",
    amountMinor: 123_450,
    customer: { id: "c7", email: "Long.Winded@Example.com" },
  });
  await payments.customers.update("c7", { name: "Zoë Ångström" });
  await world.order({ reference: "B-1", amountMinor: 5000, metadata: { firstName: "李小龙", productName: "Kettle" } });
  await world.order({ reference: "C-1", amountMinor: 50, currency: "JPY" });
  const { last4 } = order.payments[0].method;
  const found = async (q) => references((await payments.search({ q })).orders);

  const ofBuyer = ["winded", "DED@exa", "long winded", "angstrom", "ZOE", "Ångström zoë"];
  const ofOrder = ["20481", "#20481", "inv 0481", `${order.id.slice(0, 12)}…`, order.id.slice(4, 12)];
  const ofSum = ["1234.50", "1,234.50 USD", "$ 1234.5", "1.234,50", "1 234,50"];
  const ofCard = [last4, `Visa •••• ${last4}`, `*${last4}`, `${last4} 1234.50`, `winded ${last4}`];
  for (const q of [...ofBuyer, ...ofOrder, ...ofSum, ...ofCard, order.payments[0].providerReference.slice(0, -2)])
    expect(await found(q), q).toEqual(["INV-20481"]);
  expect([await found("50"), await found("50.00 usd"), await found("李小龙")]).toEqual([
    ["C-1", "B-1"],
    ["B-1"],
    ["B-1"],
  ]);
  for (const q of ["winded 50", "1234.51", "1234.50 EUR", "kettle", "w%d", "wi_ded", "\\\\\\", "wi", "$", "•••• 0000"])
    expect(await found(q), q).toEqual([]);

  await payments.customers.update("c7", { name: "Renamed" });
  expect([await found("angstrom"), await found("renamed")]).toEqual([[], ["INV-20481"]]);
  await payments.customers.erase({ customerId: "c7" });
  expect(JSON.stringify(await world.sql("table paidonce.search_orders"))).not.toMatch(/winded|renamed|card:/);
  expect([await found("winded"), await found(last4), await found("20481")]).toEqual([[], [], ["INV-20481"]]);
});

test("filters and pages give what a plain scan of the orders gives, across blocks", async () => {
  const world = await createWorld({ providers: ["stripe", "paystack"], reconcileDaily: false });
  const made = [];
  for (let n = 0; n < 18; n++) {
    const account = n % 3 === 0 ? "paystack" : "stripe";
    const { currency } = world.simulators[account];
    const input = { currency, amountMinor: 10_000 + ((n * 37) % 200), customer: { email: `b${n % 2}@example.com` } };
    const order = await world.order({ ...input, reference: `REF-${n}` });
    if (n % 4 > 0) await world.pay(order, {}, { account });
    await world.settle();
    made.unshift({ ...(await world.get(order)), account: n % 4 > 0 ? account : null });
    if (n % 5 < 4) continue;
    await world.sql(`select setval('paidonce.orders_position_seq', ${n * BLOCK_SIZE - 2})`);
    await world.pass(DAY);
  }
  const maybe = (...values) => fc.option(fc.constantFrom(...values), { nil: undefined, freq: 2 });
  const day = (n) => isoTime(Date.parse(made.at(-1).createdAt) + n * DAY).slice(0, 10);
  const filters = fc.record({
    q: maybe("ref-1", "b1@ex"),
    status: maybe("pending", "confirmed"),
    account: maybe("stripe", "paystack"),
    email: maybe("b0@example.com"),
    minAmountMinor: maybe(0, 10_037, 10_100),
    maxAmountMinor: maybe(10_111, 10 ** 12 - 1),
    from: maybe(day(0), day(1)),
    to: maybe(day(1), day(2)),
  });
  const pagesOf = async (query, cursor = undefined) => {
    const { data, next } = await world.payments.orders.list({ ...query, cursor, limit: 3 });
    return [...references(data), ...(next ? await pagesOf(query, next) : [])];
  };
  const matches = fc.asyncProperty(filters, async (query) => {
    const { q = "", from = "0", to = "9", minAmountMinor = 0, maxAmountMinor = Infinity } = query;
    const expected = made.filter(
      ({ reference, customer: { email }, status, account, amountMinor, createdAt }) =>
        `${reference} ${email}`.toLowerCase().includes(q) &&
        Object.entries({ status, account, email }).every(([name, value]) => (query[name] ?? value) === value) &&
        amountMinor >= minAmountMinor &&
        amountMinor <= maxAmountMinor &&
        createdAt.slice(0, 10) >= from &&
        createdAt.slice(0, 10) <= to,
    );
    expect(await pagesOf(query)).toEqual(references(expected));
  });
  await fc.assert(matches, { numRuns: 60 });
});

test("the bands of a range hold every sum in it", () => {
  const sums = fc.array(fc.oneof(fc.nat(5000), fc.integer({ min: 0, max: 10 ** 12 })), { minLength: 3, maxLength: 3 });
  const holds = fc.property(sums, (three) => {
    const [least, sum, most] = three.sort((a, b) => a - b);
    return bandsOf(sum).some((band) => bandsBetween(least, most).includes(band));
  });
  fc.assert(holds, { numRuns: 2000 });
});

test("a search says when it may have missed orders, until the worker has caught up", async () => {
  const world = await createWorld({ providers: ["stripe"] });
  await world.order();
  await world.sql("insert into paidonce.search_queue select 1 from generate_series(1, 1500)");
  await world.order({ reference: "the latest" });
  expect(await world.payments.search({ q: "latest" })).toMatchObject({ orders: [], incomplete: true });
  await world.pass(MINUTE);
  expect(await world.sql("table paidonce.search_queue")).toEqual([]);
  expect(await world.payments.search({ q: "latest" })).toMatchObject({ orders: [{}], incomplete: false });
});
