import pg from "pg";
import { describe, expect, test } from "vitest";
import { DAY, HOUR } from "../../../src/platform/time.ts";
import type { StripeSimulator } from "../../../src/providers/gateways/stripe/simulator/index.ts";
import { createDatabase } from "../../support/database.ts";
import { choose, openKinds, referenceOf, refund, theCase } from "../../support/money.ts";
import { adapterFor } from "../../support/world.ts";
import { balances, createShop, payOut, payoutNamed, reconcile, THREE } from "./support.ts";

const ledgerRows = (world) => world.sql("select * from paidonce.ledger order by 1, 2, 3");

describe.each(THREE)("on %s", (provider) => {
  test("each line is tied to our payment, refund or dispute, or booked as another system's", async () => {
    const world = await createShop(provider);
    const { simulator } = world;
    const [kept, refunded, disputed] = [await world.paidOrder(), await world.paidOrder(), await world.paidOrder()];
    const { id: refundId } = await refund(world, refunded, 2500);
    await world.settle();
    simulator.settleDispute(simulator.dispute(referenceOf(disputed)), "lost");
    const foreign = simulator.payElsewhere({ amountMinor: 7000, currency: simulator.currency });
    await world.settle();

    const payout = await payOut(world);
    const [{ amountMinor }] = simulator.payouts();
    expect(payout).toMatchObject({ status: "in_transit", amountMinor, unexplainedMinor: 0, awaitsLines: false });
    const [{ id: disputeId }] = (await world.get(disputed)).disputes;
    const line = (fields) => expect.objectContaining(fields);
    expect(payout.lines).toHaveLength(6);
    expect(payout.lines).toEqual(
      expect.arrayContaining([
        ...[kept, refunded, disputed].map(({ id, payments }) =>
          line({ kind: "payment", orderId: id, paymentId: payments[0].id, amountMinor: 10_000 }),
        ),
        line({ kind: "refund", orderId: refunded.id, refundId, amountMinor: -2500, inferred: provider === "paystack" }),
        line({ kind: "dispute", orderId: disputed.id, disputeId, amountMinor: -10_000 }),
        line({ kind: "other_system", orderId: null, amountMinor: 7000 }),
      ]),
    );
    const foreignFee = simulator.books().find(({ reference }) => reference === foreign).feeMinor;
    const books = await balances(world);
    expect(books).toMatchObject({ in_transit: amountMinor, other_systems: foreignFee - 7000, sales: -30_000 });
    expect([books.provider, books.unexplained]).toEqual([undefined, undefined]);
    expect(await openKinds(world)).toEqual([]);
    expect((await world.payments.payouts.list({ orderId: kept.id })).data).toMatchObject([{ id: payout.id }]);
  });

  test("a short payout keeps its gap in sight, under one case, and out of the fees", async () => {
    const world = await createShop(provider);
    const order = await world.paidOrder();
    const payout = await payOut(world, { shortMinor: 123 });
    await reconcile(world);
    expect(payout.unexplainedMinor).toBe(-123);
    const fees = world.simulator.books()[0].feeMinor;
    expect(await balances(world)).toEqual({ sales: -10_000, fees, in_transit: 9877 - fees, unexplained: 123 });
    expect(await openKinds(world)).toEqual(["payout_unexplained"]);
    const found = await theCase(world, "payout_unexplained");
    expect(found.evidence).toMatchObject({ payoutId: payout.id, unexplainedMinor: -123 });

    await choose(world, found, "dismiss");
    await refund(world, order, 123);
    await world.settle();
    await world.paidOrder();
    // A later refund of the same sum must not be taken for the gap's cause, and then be missed where it belongs.
    expect((await payOut(world)).unexplainedMinor).toBe(0);
    expect(await openKinds(world)).toEqual([]);
    expect((await balances(world)).unexplained).toBe(123);
  });

  test("a payout that fails after it was paid goes back, and its money is paid out again once", async () => {
    const world = await createShop(provider);
    await refund(world, await world.paidOrder(), 1000);
    await world.settle();
    const first = await payOut(world);
    world.clock.advance(4 * DAY);
    world.simulator.failPayout(first.providerReference);
    await reconcile(world);
    expect(await payoutNamed(world, first.providerReference)).toMatchObject({ status: "failed" });
    expect(await balances(world)).toMatchObject({ provider: first.amountMinor });
    expect(await openKinds(world)).toEqual(["payout_failed"]);

    await world.paidOrder();
    const second = await payOut(world);
    expect(second.unexplainedMinor).toBe(0);
    const { provider: held, unexplained, in_transit } = await balances(world);
    expect([held, unexplained, in_transit]).toEqual([undefined, undefined, world.simulator.payouts()[1].amountMinor]);
    expect(await openKinds(world)).toEqual([]);
  });

  test("runs that race or repeat book a payout once", async () => {
    const world = await createShop(provider);
    await refund(world, await world.paidOrder(), 1000);
    await world.settle();
    world.simulator.payElsewhere({ amountMinor: 7000, currency: world.simulator.currency });
    world.clock.advance(HOUR);
    const reference = world.simulator.payOut({ shortMinor: 7 });
    world.clock.advance(DAY);
    const processes = [world.payments, world.open(), world.open()];
    const runs = await Promise.all(processes.map((payments) => reconcile({ payments })));
    expect(runs.map(([run]) => run.payouts.added).sort()).toEqual([0, 0, 1]);
    expect(await payoutNamed(world, reference)).toMatchObject({ lineCount: 3, unexplainedMinor: -7 });
    const ledger = await ledgerRows(world);
    expect(ledger.filter(({ kind }) => kind === "payout")).toHaveLength(1);

    world.clock.advance(DAY);
    await reconcile(world);
    expect(await ledgerRows(world)).toEqual(ledger);
    expect(await openKinds(world)).toEqual(["payout_unexplained"]);
  });

  test("another system's payment that is imported later becomes ours in its payout", async () => {
    const world = await createShop(provider);
    const from = new Date(world.clock.now() - HOUR);
    world.simulator.payElsewhere({ amountMinor: 7000, currency: world.simulator.currency });
    const { id, lines, amountMinor } = await payOut(world);
    expect(lines).toMatchObject([{ kind: "other_system" }]);
    await world.payments.importPayments({ account: provider, from });
    await reconcile(world);
    expect((await world.payments.payouts.get(id)).lines).toMatchObject([{ kind: "payment", amountMinor: 7000 }]);
    expect(await balances(world)).toEqual({ sales: -7000, fees: 7000 - amountMinor, in_transit: amountMinor });
  });

  test("after a restore, payouts are found again under the same ids, with the same books", async () => {
    const world = await createShop(provider);
    const { order } = await world.checkout();
    await world.payments.stop();
    const backup = await copyOf(world);
    const payments = world.open();
    await payments.orders.refresh(order.id);
    world.clock.advance(HOUR);
    const reference = world.simulator.payOut();
    world.clock.advance(DAY);
    await reconcile({ payments });
    const before = await payoutNamed({ payments }, reference);
    expect(before.lines).toMatchObject([{ orderId: order.id }]);

    world.clock.advance(30 * DAY);
    const restored = { payments: world.open({ database: backup }) };
    await reconcile(restored);
    expect(await payoutNamed(restored, reference)).toEqual(before);
    expect((await restored.payments.audit()).violations).toEqual([]);
  });
});

/** Every row of the world's database, in a new one. */
async function copyOf(world) {
  const url = await createDatabase({ migrated: true });
  const client = new pg.Client(url);
  await client.connect();
  await client.query("set session_replication_role = replica");
  for (const { name } of await world.sql("select tablename as name from pg_tables where schemaname = 'paidonce'")) {
    const [{ rows }] = await world.sql(`select coalesce(json_agg(t), '[]')::text as rows from paidonce.${name} t`);
    await client.query(`delete from paidonce.${name}`);
    await client.query(
      `insert into paidonce.${name} overriding system value select * from json_populate_recordset(null::paidonce.${name}, $1)`,
      [rows],
    );
  }
  for (const { name, value } of await world.sql(
    "select sequencename as name, last_value as value from pg_sequences where schemaname = 'paidonce' and last_value > 0",
  ))
    await client.query("select setval($1, $2)", [`paidonce.${name}`, value]);
  await client.end();
  return url;
}

test("reserves, standalone fees, tax, conversions and adjustments each have their own account", async () => {
  const world = await createShop("stripe");
  await world.paidOrder();
  const sums = { reserve: -1000, fee: -200, tax: -30, conversion: -400, adjustment: 55 };
  for (const [kind, amountMinor] of Object.entries(sums)) world.simulator.adjustBalance({ kind, amountMinor });
  const payout = await payOut(world, { feeMinor: 25 });
  expect(payout).toMatchObject({ feeMinor: 25, unexplainedMinor: 0 });
  expect(Object.fromEntries(payout.totals.map(({ kind, amountMinor }) => [kind, amountMinor]))).toEqual({
    ...sums,
    payment: 10_000,
  });
  expect(await balances(world)).toEqual({
    sales: -10_000,
    fees: world.simulator.books()[0].feeMinor + 225,
    reserves: 1000,
    tax: 30,
    conversions: 400,
    adjustments: -55,
    in_transit: world.simulator.payouts()[0].amountMinor,
  });

  world.simulator.adjustBalance({ kind: "reserve", amountMinor: 1000 });
  expect(await payOut(world)).toMatchObject({ amountMinor: 1000, unexplainedMinor: 0 });
  expect((await balances(world)).reserves).toBeUndefined();
});

test("a negative payout pays for a refund, and a dispute that is won comes back in a later one", async () => {
  const world = await createShop("stripe");
  const { simulator } = world;
  const [refunded, disputed] = [await world.paidOrder(), await world.paidOrder()];
  await payOut(world);
  await refund(world, refunded);
  const dispute = simulator.dispute(referenceOf(disputed));
  await world.settle();
  const debit = await payOut(world);
  expect(debit.amountMinor).toBeLessThanOrEqual(-20_000);
  simulator.settleDispute(dispute, "won");
  await world.settle();
  const last = await payOut(world);
  expect(last.lines).toMatchObject([{ kind: "dispute", orderId: disputed.id, amountMinor: 10_000 }]);
  const { provider, unexplained } = await balances(world);
  expect([debit.unexplainedMinor, last.unexplainedMinor, provider, unexplained]).toEqual([0, 0, undefined, undefined]);
});

test("a refund that fails after its payout comes back in the next", async () => {
  const world = await createShop("stripe");
  const order = await world.paidOrder();
  await refund(world, order, 4000);
  await world.settle();
  await payOut(world);
  world.simulator.settleRefund(world.simulator.books()[0].refunds[0].reference, "failed");
  await world.settle();
  expect(await payOut(world)).toMatchObject({ unexplainedMinor: 0, lines: [{ kind: "refund", amountMinor: 4000 }] });
  expect((await balances(world)).provider).toBeUndefined();
});

test("a withdrawal has a fee and no lines, and is booked whole", async () => {
  const world = await createShop("razorpay");
  await world.paidOrder();
  const payout = await payOut(world, { feeMinor: 59, parts: 2 });
  expect(payout).toMatchObject({ lines: [], awaitsLines: false, feeMinor: 59, unexplainedMinor: 0 });
  const fees = world.simulator.books()[0].feeMinor + 59;
  expect(await balances(world)).toEqual({ sales: -10_000, fees, in_transit: 10_000 - fees });
});

test("a fee that only the payout has told is booked once, though a look-up brings it later", async () => {
  const world = await createShop("stripe");
  world.simulator.faults.feeDelayMs = 2 * HOUR;
  const order = await world.paidOrder();
  expect(order.payments[0].feeMinor).toBeNull();
  world.clock.advance(3 * HOUR);
  const { amountMinor } = await payOut(world);
  await world.pass(DAY);
  expect(await balances(world)).toEqual({ sales: -10_000, fees: 10_000 - amountMinor, in_transit: amountMinor });
});

test("lines that can't be read leave the payout booked and waiting for them", async () => {
  const world = await createShop("stripe", { account: { requestsPerSecond: 1000 } });
  const { simulator, payments } = world;
  await world.paidOrder();
  const reference = simulator.payOut();
  const lines = world.accounts.stripe.payouts.lines;
  world.accounts.stripe.payouts.lines = async function* (payout, io) {
    yield* lines(payout, io);
    throw new Error("The last page never came.");
  };
  expect(await payments.reconcile()).toMatchObject([{ payouts: { added: 1, error: "The last page never came." } }]);
  expect(await payoutNamed(world, reference)).toMatchObject({ lines: [], awaitsLines: true, unexplainedMinor: 0 });
  expect(await openKinds(world)).toEqual([]);

  world.accounts.stripe.payouts.lines = lines;
  await reconcile(world);
  expect(await payoutNamed(world, reference)).toMatchObject({ lineCount: 1, awaitsLines: false });
});

test("a key that may not read payouts still reconciles payments, with one case until it may", async () => {
  const world = await createShop("stripe");
  const simulator = world.simulator as StripeSimulator;
  const reads = ["checkout_session", "payment_intent", "charge", "dispute", "balance", "balance_transaction_source"];
  const secretKey = simulator.restrictedKey({
    ...Object.fromEntries(
      [...reads, "setup_intent", "payment_method", "customer", "subscription", "invoice"].map((name) => [name, "read"]),
    ),
  });
  await world.paidOrder();
  simulator.payOut();
  const restricted = world.open({ accounts: { stripe: await adapterFor(simulator, { secretKey }) } });
  for (let run = 0; run < 2; run++)
    expect(await restricted.reconcile()).toMatchObject([
      { status: "succeeded", counts: { matched: 1 }, payouts: { read: 0, error: expect.stringContaining("payout") } },
    ]);
  expect(await openKinds(world)).toEqual(["payouts_unreadable"]);
  await reconcile(world);
  expect(await openKinds(world)).toEqual([]);
});

test("a dry run stores no payout, and a large one's lines come in pages", async () => {
  const world = await createShop("stripe", { account: { requestsPerSecond: 1000 } });
  const { simulator, payments } = world;
  for (let count = 0; count < 250; count++) simulator.payElsewhere({ amountMinor: 1000 + count, currency: "USD" });
  const reference = simulator.payOut();
  expect(await payments.reconcile({ dryRun: true })).toMatchObject([{ payouts: null }]);
  expect((await payments.payouts.list()).data).toEqual([]);

  await reconcile(world);
  const { id, lines, lineCount, totals } = await payoutNamed(world, reference);
  expect([lines.length, lineCount, totals[0].count]).toEqual([200, 250, 250]);
  const first = await payments.payouts.lines(id, { limit: 200 });
  const rest = await payments.payouts.lines(id, { limit: 200, cursor: first.next });
  expect(rest.next).toBeNull();
  expect(new Set([...first.data, ...rest.data].map(({ amountMinor }) => amountMinor)).size).toBe(250);
  await expect(payments.payouts.get("po_none")).rejects.toMatchObject({ code: "not_found" });
  await expect(payments.payouts.lines(id, { cursor: "x" })).rejects.toMatchObject({ code: "invalid_request" });
});
