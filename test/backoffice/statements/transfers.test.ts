import { expect, test } from "vitest";
import { HOUR } from "../../../src/platform/time.ts";
import { createBankWorld, type Row } from "./support.ts";

test("importing the statement pays and ships the order, however its reference was typed", async () => {
  const world = await createBankWorld();
  const spellings = [
    (reference: string) => reference,
    (reference: string) => `thanks ${reference.toLowerCase()}`,
    (reference: string) => reference.replace(/.{4}/g, "$& "),
    (reference: string) => `A Buyer ${reference.slice(0, 7)}\r\n${reference.slice(7)}`,
    (reference: string) => `166?00GUTSCHRIFT?20SVWZ+${reference.slice(0, 9)}?21${reference.slice(9)}?32A BUYER`,
  ];
  const orders = await Promise.all(spellings.map(() => world.order()));
  const rows = orders.map((order, index): Row => [1, 10_000, spellings[index](order.transferReference)]);
  const input = { bank: "main", file: world.mt940([...rows, [1, -90_000, "Rent"]], 0) };

  const counts = { added: 6, known: 0, matched: 5, unmatched: 1, warnings: [] };
  expect(await world.statements.import({ ...input, dryRun: true })).toMatchObject(counts);
  expect([await world.lines(), (await world.get(orders[0])).paidMinor]).toEqual([[], 0]);
  expect(await world.statements.import(input)).toMatchObject(counts);
  expect(await world.statements.import(input)).toMatchObject({ added: 0, known: 6, matched: 0, unmatched: 0 });
  await world.settle();
  for (const order of orders) {
    const paid = await world.get(order);
    expect(paid).toMatchObject({ status: "confirmed", paidMinor: 10_000, payments: [{ amountMinor: 10_000 }] });
    expect(paid.payments[0].paidAt.slice(0, 10)).toBe(world.day(1));
    expect(world.shipped(order)).toBe(1);
  }
});

test("a reference with a slip in it pays nothing", async () => {
  const world = await createBankWorld();
  const { transferReference: reference } = await world.order();
  const slip = reference.slice(0, -1) + (reference.endsWith("7") ? "8" : "7");
  expect(await world.importRows([[0, 10_000, slip]])).toMatchObject({ matched: 0, unmatched: 1 });
});

test("short, over and late transfers end as they do when an operator records them", async () => {
  const world = await createBankWorld();
  const cases = [
    { sums: [9000] },
    { sums: [9000, 1000] },
    { sums: [12_000] },
    { sums: [12_000], hasCustomer: true },
    { sums: [10_000, 10_000] },
    { sums: [10_000], isCancelled: true },
  ];
  const pairs = [];
  const rows: Row[] = [];
  for (const [index, { sums, hasCustomer, isCancelled }] of cases.entries()) {
    const create = (name: string) => world.order(hasCustomer ? { customer: { id: name } } : {});
    const pair = [await create("imported"), await create("recorded")];
    if (isCancelled) for (const { id } of pair) await world.payments.orders.cancel(id);
    for (const [number, amountMinor] of sums.entries()) {
      rows.push([0, amountMinor, pair[0].transferReference]);
      const reference = `slip ${index} of ${number}`;
      await world.payments.payments.record(pair[1].id, { method: "bank_transfer", amountMinor, reference });
    }
    pairs.push(pair);
  }
  expect(await world.importRows(rows)).toMatchObject({ matched: 8, unmatched: 0 });
  await world.settle();
  const open = await world.openCases();
  const outcome = async (order) => {
    const { status, paidMinor, covered } = await world.get(order);
    const kinds = open.filter(({ orderId }) => orderId === order.id).map(({ kind }) => kind);
    return { status, paidMinor, covered, kinds, shipped: world.shipped(order) };
  };
  const imported = await Promise.all(pairs.map(([order]) => outcome(order)));
  expect(imported).toEqual(await Promise.all(pairs.map(([, order]) => outcome(order))));
  expect(imported.map((each) => each.shipped)).toEqual([0, 1, 1, 1, 1, 0]);
});

test("a transfer that an operator has recorded is linked, and not paid again", async () => {
  const world = await createBankWorld();
  const [quoted, unquoted, mistyped] = [await world.order(), await world.order(), await world.order()];
  const record = ({ id }, amountMinor: number) =>
    world.payments.payments.record(id, { method: "bank_transfer", amountMinor, reference: `seen online ${id}` });
  const payments = [await record(quoted, 10_000), await record(unquoted, 7000), await record(mistyped, 1000)];
  expect(
    await world.importRows([
      [0, 10_000, quoted.transferReference],
      [0, 7000, "A Buyer"],
      [0, 10_000, mistyped.transferReference],
    ]),
  ).toMatchObject({ matched: 2, unmatched: 1 });
  const lines = await world.lines();
  expect(lines.map(({ matches }) => matches[0]?.targetId)).toEqual([payments[0].id, payments[1].id, undefined]);
  expect(lines[2].suggestions.map(({ kind }) => kind)).toEqual(["payment", "order"]);
  for (const order of [quoted, unquoted, mistyped]) expect((await world.get(order)).payments).toHaveLength(1);

  const parts = [{ kind: "order", id: mistyped.id }] as const;
  await expect(world.statements.match(lines[2].id, { parts: [...parts] })).rejects.toThrow("no line shows yet");
  await expect(world.payments.payments.reverse(payments[0].id, { reason: "Typo" })).rejects.toThrow("Undo its line");
  await world.payments.payments.reverse(payments[2].id, { reason: "Typo" });
  expect(await world.statements.matchAll()).toEqual({ matched: 1 });
  expect(await world.get(mistyped)).toMatchObject({ status: "confirmed", paidMinor: 10_000 });
});

test("imports at once, in two processes, add each line once and ship each order once", async () => {
  const world = await createBankWorld();
  const orders = await Promise.all(Array.from({ length: 12 }, () => world.order()));
  const rows = orders.map((order, index): Row => [12 - index, 10_000, order.transferReference]);
  const other = world.open().statements;
  const results = await Promise.all([
    world.importRows(rows),
    other.import({ bank: "main", file: world.csv(rows.slice(4)) }),
    other.import({ bank: "main", file: world.mt940(rows.slice(0, 8), 0) }),
    world.importRows(rows),
  ]);
  expect(results.reduce((sum, { added }) => sum + added, 0)).toBe(12);
  expect(results.map(({ unmatched }) => unmatched)).toEqual([0, 0, 0, 0]);
  await world.settle();
  for (const order of orders) expect([(await world.get(order)).paidMinor, world.shipped(order)]).toEqual([10_000, 1]);
});

test("a transfer that is seen again, under another bank or on another day in another format, pays nothing more", async () => {
  const world = await createBankWorld();
  const order = await world.order();
  const row = (daysAgo: number): Row => [daysAgo, 10_000, order.transferReference];
  await world.importRows([row(3)]);
  expect(await world.importRows([row(3)], { bank: "savings" })).toMatchObject({ added: 1, matched: 0 });
  expect(await world.importFile(world.mt940([row(2)], 0))).toMatchObject({ added: 1, matched: 0 });
  for (const { suggestions } of await world.lines({ status: "unmatched" }))
    expect(suggestions).toMatchObject([{ id: order.id, reason: expect.stringContaining("may be the same transfer") }]);
  expect((await world.get(order)).paidMinor).toBe(10_000);

  expect(await world.importRows([row(3), row(0)])).toMatchObject({ added: 1, matched: 1 });
  expect((await world.get(order)).paidMinor).toBe(20_000);
});

test("a transfer that quotes several orders pays them only if they add up to it", async () => {
  const world = await createBankWorld();
  const orders = await Promise.all([3000, 7000, 3000, 7000].map((amountMinor) => world.order({ amountMinor })));
  const [one, two, three, four] = orders.map(({ transferReference }) => transferReference);
  const dollars = await world.order({ currency: "USD" });
  await world.importRows([
    [0, 10_000, `${one}, ${two}`],
    [0, 9000, `${three} ${four}`],
    [0, 10_000, dollars.transferReference],
    [0, -3000, one],
  ]);
  expect(await Promise.all([...orders, dollars].map(async (order) => (await world.get(order)).paidMinor))).toEqual([
    3000, 7000, 0, 0, 0,
  ]);
  expect((await world.lines()).map(({ status, suggestions }) => [status, suggestions[0]?.reason])).toEqual([
    ["matched", undefined],
    ["unmatched", expect.stringContaining("don't add up")],
    ["unmatched", expect.stringContaining("another currency")],
    ["unmatched", undefined],
  ]);
});

test("a short transfer from a statement can be written off, and one after the order expired opens a case", async () => {
  const world = await createBankWorld();
  const short = await world.order();
  const late = await world.order({ expiresAt: new Date(world.clock.now() + HOUR).toISOString() });
  await world.pass(2 * HOUR);
  await world.importRows([
    [0, 9850, short.transferReference],
    [0, 10_000, late.transferReference],
  ]);
  await world.payments.orders.writeOff(short.id, { amountMinor: 150, reason: "Bank charges" });
  await world.settle();
  expect([world.shipped(short), world.shipped(late)]).toEqual([1, 0]);
  expect(await world.openCases()).toMatchObject([{ kind: "paid_after_cancel", orderId: late.id }]);
});

test("erasing a buyer erases their lines' text, which a later file does not bring back", async () => {
  const world = await createBankWorld();
  const order = await world.order({ customer: { id: "ada", email: "ada@example.com" } });
  const rows: Row[] = [
    [1, 10_000, `A Buyer ${order.transferReference}`],
    [1, -500, "Rent"],
  ];
  await world.importRows(rows);
  await world.settle();
  await world.payments.customers.erase({ customerId: "ada" });
  expect(
    await world.importFile(world.mt940([...rows, [0, -100, `A Buyer ${order.transferReference}`]], 0)),
  ).toMatchObject({ added: 1, known: 2 });
  expect((await world.lines()).map(({ text }) => text)).toEqual(["[erased]", "Rent", "[erased]"]);
});
