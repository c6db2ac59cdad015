import { describe, expect, test } from "vitest";
import { findQuotedOrders } from "../../../src/flows/orders/by-reference.ts";
import { DAY, HOUR } from "../../../src/platform/time.ts";
import { hiddenOf, SUPPORT, signedIn } from "../../edges/console/support.ts";
import { createWorld, type World } from "../../support/world.ts";

const CLERK = { actor: "accounts@shop.example" };
const banks = { main: { currency: "USD" }, euro: { currency: "EUR" } };
const newWorld = () =>
  createWorld({ providers: ["stripe"], reconcileDaily: false, banks, console: { operators: [SUPPORT] } });
const dayOf = (world: World, days = 0) => new Date(world.clock.now() + days * DAY).toISOString().slice(0, 10);
const transfer = ({ payments }: World, { id }: { id: string }, amountMinor: number, more = {}) =>
  payments.payments.record(
    id,
    { method: "bank_transfer", amountMinor, reference: `${id} ${amountMinor}`, ...more },
    CLERK,
  );
const reportOf = async ({ payments }: World, day: string) =>
  (await payments.reports.payments({ from: day, to: day })).data;

test("a reference finds its order, in a search or among the texts of a statement", async () => {
  const world = await newWorld();
  const [one, two] = [await world.order(), await world.order()];
  const typed = one.transferReference.toLowerCase().replace(/.{4}/g, "$& ");
  expect((await world.payments.search({ q: typed })).orders.map(({ id }) => id)).toEqual([one.id]);
  const texts = ["RENT", `${typed} and ${two.transferReference}`, "RF314K7MQ2XD90TB", two.transferReference];
  expect(await findQuotedOrders({ query: world.sql }, texts)).toEqual([[], [one.id, two.id], [], [two.id]]);
});

describe("a value date", () => {
  test("puts a transfer, and its reversal, in a day that was added up already", async () => {
    const world = await newWorld();
    await world.paidOrder();
    const order = await world.order();
    await world.pass(4 * DAY, DAY);
    const valueDate = dayOf(world, -2);
    const payment = await transfer(world, order, 10_000, { valueDate, bank: "main" });
    expect(payment.paidAt).toBe(`${valueDate}T12:00:00.000Z`);
    await world.pass(2 * HOUR, HOUR);
    expect(world.heardOf(order)).toEqual(["order.paid", "order.confirmed"]);
    expect(await reportOf(world, valueDate)).toMatchObject([{ method: "bank_transfer", grossMinor: 10_000 }]);

    await world.payments.payments.reverse(payment.id, { reason: "Another order's" }, CLERK);
    expect([await reportOf(world, valueDate), await reportOf(world, dayOf(world))]).toEqual([[], []]);
    expect(await world.sql("select bank from paidonce.ledger where 'bank' in (debit, credit)")).toEqual([
      { bank: "main" },
      { bank: "main" },
    ]);
  });

  test("that can't be right is refused, and so is a bank that can't", async () => {
    const world = await newWorld();
    const order = await world.order();
    for (const [field, value] of [
      ["valueDate", dayOf(world, 3)],
      ["valueDate", dayOf(world, -400)],
      ["valueDate", "2027-02-30"],
      ["bank", "constructor"],
      ["bank", "euro"],
    ])
      await expect(transfer(world, order, 10_000, { [field]: value })).rejects.toMatchObject({ fields: [{ field }] });
    expect((await world.get(order)).payments).toEqual([]);
  });
});

describe("a write-off", () => {
  const writeOff = ({ payments }: World, { id }: { id: string }, amountMinor: number) =>
    payments.orders.writeOff(id, { amountMinor, reason: "The bank's charge" }, CLERK);

  test("ships a short order once, is in the report, and goes with its payment", async () => {
    const world = await newWorld();
    const order = await world.order({ expiresAt: new Date(world.clock.now() + HOUR) });
    const payment = await transfer(world, order, 9850);
    await world.pass(2 * HOUR, HOUR);
    expect(await world.openCases()).toMatchObject([{ kind: "short_payment" }]);
    await Promise.all([writeOff(world, order, 150), writeOff(world, order, 150)]);
    await world.settle();
    expect(await world.get(order)).toMatchObject({ status: "confirmed", dueMinor: 9850, outstandingMinor: 0 });
    expect(world.heardOf(order).filter((type) => type === "order.confirmed")).toHaveLength(1);
    expect(await world.openCases()).toEqual([]);
    const report = () => world.payments.reports.payments({ from: dayOf(world, -1), to: dayOf(world) });
    expect((await report()).data).toMatchObject([{ grossMinor: 9850, writtenOffMinor: 150 }]);

    await world.payments.payments.reverse(payment.id, { reason: "Another order's" }, CLERK);
    expect(await world.get(order)).toMatchObject({ dueMinor: 10_000, outstandingMinor: 10_000 });
    expect((await report()).data).toEqual([]);
  });

  test("is refused for a large sum, a stale sum, and an order that lacks nothing", async () => {
    const world = await newWorld();
    const order = await world.order();
    await expect(writeOff(world, order, 10_000)).rejects.toMatchObject({ code: "amount_not_accepted" });
    await transfer(world, order, 8999);
    await expect(writeOff(world, order, 1001)).rejects.toThrow("more than 10%");
    await transfer(world, order, 901);
    await expect(writeOff(world, order, 1001)).rejects.toThrow("lacks 1.00 USD");
    await transfer(world, order, 100);
    await expect(writeOff(world, order, 100)).rejects.toMatchObject({ code: "order_not_payable" });
  });

  test("leaves the rest as a surplus if it comes after all, and lets what came be refunded", async () => {
    const world = await newWorld();
    const [topped, refunded] = [await world.order(), await world.order()];
    const [, payment] = [await transfer(world, topped, 9900), await transfer(world, refunded, 9900)];
    for (const order of [topped, refunded]) await writeOff(world, order, 100);
    await transfer(world, topped, 100);
    const byHand = { paidFrom: "bank", reference: "OUT-1" } as const;
    await world.payments.refunds.create({ key: "all", paymentId: payment.id, amountMinor: 9900, byHand }, CLERK);
    await world.settle();
    expect(await world.openCases()).toMatchObject([{ orderId: topped.id, evidence: { surplusMinor: 100 } }]);
    expect((await world.get(refunded)).status).toBe("refunded");
  });

  test("follows a transfer with a value date in the console", async () => {
    const world = await newWorld();
    const order = await world.order();
    const { send } = await signedIn(world);
    const act = async (action: string, typed: Record<string, string>) => {
      const path = `/console/do/${action}?id=${order.id}`;
      const review = await send(path, { ...hiddenOf(await send(path)), ...typed });
      return (await send((await send(path, hiddenOf(review))).location)).text;
    };
    const valueDate = dayOf(world, -1);
    const typed = { method: "bank_transfer", amountMinor: "98", reference: "EFT-1", valueDate };
    expect(await act("record", typed)).toContain("Write off the rest");
    expect(await act("write-off", { reason: "Charges" })).toContain("2.00 USD was written off");
    expect(await world.get(order)).toMatchObject({
      status: "confirmed",
      payments: [{ paidAt: `${valueDate}T12:00:00.000Z`, writtenOffMinor: 200 }],
    });
  });
});
