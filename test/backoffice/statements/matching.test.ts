import { expect, test } from "vitest";
import { balances } from "../payouts/support.ts";
import { createBankWorld, type Row } from "./support.ts";

type BankWorld = Awaited<ReturnType<typeof createBankWorld>>;

/** The provider pays out one sale. Reconciliation has yet to hear of it. */
async function paidOut(world: BankWorld, amountMinor = 10_000) {
  await world.paidOrder({ currency: "EUR", amountMinor });
  const reference = world.simulator.payOut({ currency: "EUR" });
  const [credit] = world.simulator.payouts().find(({ id }) => id === reference).credits;
  const read = async () => (await world.payments.payouts.list({ providerReference: reference })).data[0];
  return { ...credit, read };
}

async function reconcile(world: BankWorld) {
  await world.pass(60_000);
  await world.payments.reconcile();
}

const outcomes = async (world: BankWorld) =>
  (await world.lines()).map(({ status, suggestions }) => `${status} ${suggestions.length}`);

test("a statement may come before its payout, and reconciliation then matches it", async () => {
  const world = await createBankWorld();
  const payout = await paidOut(world);
  expect(await world.importRows([[0, payout.amountMinor, "STRIPE"]])).toMatchObject({ unmatched: 1 });
  await reconcile(world);
  expect(await payout.read()).toMatchObject({ status: "arrived", arrivedMinor: payout.amountMinor });
});

test("a line with two payouts of its sum waits, until another line quotes one of them", async () => {
  const world = await createBankWorld();
  const [first, second] = [await paidOut(world), await paidOut(world)];
  await reconcile(world);
  await world.importRows([[0, first.amountMinor, "Deposit"]]);
  expect((await world.lines())[0].suggestions).toMatchObject(
    Array(2).fill({ kind: "payout", reason: "It has the sum of the payout, at about its date." }),
  );
  await world.importRows([[0, second.amountMinor, second.bankReference.toLowerCase()]]);
  expect((await world.lines()).map(({ matches }) => matches[0]?.targetId)).toEqual([
    (await first.read()).id,
    (await second.read()).id,
  ]);
});

test("a payout with two lines of its sum waits, also across banks, until one is ignored", async () => {
  const world = await createBankWorld();
  const { amountMinor, read } = await paidOut(world);
  await world.importRows([[0, amountMinor, "Deposit"]]);
  await world.importRows([[0, amountMinor, "From the owner"]], { bank: "savings" });
  await world.importRows([[40, amountMinor, "Long before it was made"]]);
  await reconcile(world);
  expect(await outcomes(world)).toEqual(["unmatched 1", "unmatched 1", "unmatched 0"]);
  await world.statements.ignore((await world.lines())[1].id);
  expect(await world.statements.matchAll()).toEqual({ matched: 1 });
  expect((await read()).arrivals).toMatchObject([{ bank: "main" }]);
});

test("a line that is a little short of a payout is only suggested", async () => {
  const world = await createBankWorld();
  const { amountMinor } = await paidOut(world);
  await reconcile(world);
  await world.importRows([[0, amountMinor - 25, "Deposit"]]);
  expect((await world.lines())[0].suggestions).toMatchObject([{ reason: expect.stringContaining("is close to") }]);
});

test("a refund paid by hand is linked to its debit, unless two are alike", async () => {
  const world = await createBankWorld();
  const refund = async (amountMinor: number, reference: string) => {
    const paymentId = (await world.paidOrder({ currency: "EUR" })).payments[0].id;
    const byHand = { paidFrom: "bank", reference } as const;
    return (await world.payments.refunds.create({ key: reference, paymentId, amountMinor, byHand })).id;
  };
  const ids = [await refund(1500, "a"), await refund(700, "OUT-311"), await refund(700, "c"), await refund(700, "d")];
  const before = await balances(world);
  await world.importRows([
    [0, -1500, "A Buyer"],
    [0, -700, "Return out 311"],
    [0, -700, "Another Buyer"],
    [0, 1500, "Money in"],
  ]);
  expect(await outcomes(world)).toEqual(["matched 0", "matched 0", "unmatched 2", "unmatched 0"]);
  const lines = await world.lines();
  expect(lines.slice(0, 2).map(({ matches }) => matches[0].targetId)).toEqual(ids.slice(0, 2));
  const match = (id: string) => world.statements.match(lines[2].id, { parts: [{ kind: "refund", id }] });
  await expect(match(ids[1])).rejects.toThrow("matched to another line");
  await match(ids[3]);
  await world.statements.undo(lines[0].id);
  expect(await balances(world)).toEqual(before);
});

test("two lines that fit one recorded transfer both wait, in a dry run too", async () => {
  const world = await createBankWorld();
  const { id } = await world.order();
  await world.payments.payments.record(id, { method: "bank_transfer", amountMinor: 10_000, reference: "seen" });
  const rows = ["One Buyer", "Another Buyer"].map((text): Row => [0, 10_000, text]);
  for (const dryRun of [true, false]) expect(await world.importRows(rows, { dryRun })).toMatchObject({ matched: 0 });
  expect(await outcomes(world)).toEqual(["unmatched 1", "unmatched 1"]);
});

test("a line with no reference suggests the orders that await its sum, and pays none", async () => {
  const world = await createBankWorld();
  const order = await world.order({ amountMinor: 4321, reference: "WEB-1042" });
  const [other] = [await world.order({ amountMinor: 4321 }), await world.order({ amountMinor: 4322 })];
  await world.importRows([[0, 4321, "A Buyer, order web 1042"]]);
  expect((await world.lines())[0]).toMatchObject({
    status: "unmatched",
    suggestions: [
      { kind: "order", id: order.id, reason: expect.stringContaining("your own reference") },
      { kind: "order", id: other.id, reason: expect.stringContaining("awaits this sum") },
    ],
  });
});

test("a person splits a line among orders, a payout and a charge, and undoes it", async () => {
  const world = await createBankWorld();
  const payout = await paidOut(world, 50_000);
  await reconcile(world);
  const order = await world.order();
  const before = await balances(world);
  await world.importRows([[0, payout.amountMinor + 9800, "Several things"]]);
  const [{ id }] = await world.lines();
  const parts = [
    { kind: "payout", id: (await payout.read()).id, amountMinor: payout.amountMinor },
    { kind: "order", id: order.id, amountMinor: 10_000 },
  ] as const;
  const match = (...parts) => world.statements.match(id, { parts }, { actor: "accounts" });
  await expect(match(...parts)).rejects.toThrow("but the line is of");
  await expect(match(parts[1], parts[1], { kind: "ignored" })).rejects.toThrow("each thing once");
  await expect(match({ kind: "payout", id: order.id })).rejects.toThrow("is not a payout");
  await expect(match({ kind: "order", id: (await world.order({ currency: "USD" })).id })).rejects.toThrow("is in USD");
  await expect(match({ ...parts[0], amountMinor: undefined })).rejects.toThrow("would come to");
  expect(await balances(world)).toEqual(before);

  expect((await match(...parts, { kind: "ignored", reason: "Charge" })).matches).toMatchObject([
    { kind: "payout", actor: "accounts" },
    { kind: "payment", orderId: order.id },
    { kind: "ignored", amountMinor: -200 },
  ]);
  expect([(await payout.read()).status, (await world.get(order)).covered]).toEqual(["arrived", true]);
  expect(await world.lines({ orderId: order.id })).toMatchObject([{ id }]);

  await world.statements.undo(id);
  expect([(await payout.read()).status, (await world.get(order)).covered]).toEqual(["in_transit", false]);
  expect(await balances(world)).toEqual(before);
});

test("an undone line is left to people, and matching it again ships the order no second time", async () => {
  const world = await createBankWorld();
  const order = await world.order();
  const rows: Row[] = [[0, 10_000, order.transferReference]];
  await world.importRows(rows);
  await world.settle();
  const [{ id }] = await world.lines();
  await world.statements.undo(id);
  await world.importRows(rows);
  expect(await world.statements.line(id)).toMatchObject({ status: "unmatched", suggestions: [{ id: order.id }] });
  await world.statements.match(id, { parts: [{ kind: "order", id: order.id }] });
  await world.settle();
  const { paidMinor, payments } = await world.get(order);
  expect([paidMinor, world.shipped(order), await world.openCases()]).toEqual([10_000, 1, []]);

  const paymentId = payments.find(({ reversedAt }) => reversedAt === null).id;
  await world.payments.refunds.create({
    key: "r",
    paymentId,
    amountMinor: 1,
    byHand: { paidFrom: "cash", reference: "r" },
  });
  await expect(world.statements.undo(id)).rejects.toThrow("was refunded");
  expect((await world.statements.line(id)).status).toBe("matched");
});

test("of two people who decide one line at once, one is told who was first", async () => {
  const world = await createBankWorld();
  const orders = [await world.order(), await world.order()];
  await world.importRows([[0, 10_000, "A Buyer"]]);
  const [{ id }] = await world.lines();
  const results = await Promise.allSettled(
    [world.statements, world.open().statements].map((statements, index) =>
      statements.match(id, { revision: 0, parts: [{ kind: "order", id: orders[index].id }] }, { actor: "the desk" }),
    ),
  );
  expect(results.filter(({ status }) => status === "rejected")).toMatchObject([
    { reason: { code: "line_changed", message: expect.stringContaining("matched by the desk") } },
  ]);
  expect(await balances(world)).toEqual({ sales: -10_000, bank: 10_000 });
  await world.statements.undo(id, { revision: 1 });
  await world.statements.ignore(id);
  await expect(world.statements.undo(id, { revision: 1 })).rejects.toMatchObject({ code: "line_changed" });
});
