import { expect, test } from "vitest";
import { HOUR } from "../../../src/platform/time.ts";
import { refund } from "../../support/money.ts";
import { BASKET, createShop, documents, INVOICES, summaries } from "./support.ts";

test("a paid order gets one invoice, with its lines and its tax by rate", async () => {
  const world = await createShop();
  const unpaid = await world.order(BASKET);
  const order = await world.paidOrder({ ...BASKET, reference: "1042" });
  const [invoice, ...others] = await documents(world);
  expect(others).toEqual([]);
  expect(invoice).toMatchObject({
    kind: "invoice",
    number: "TEST-INV-000001",
    orderId: order.id,
    reference: "1042",
    seller: INVOICES.seller,
    totalMinor: 10_000,
    taxMinor: 1119,
    netMinor: 8881,
    lines: [{ sku: "mug", totalMinor: 5997 }, { sku: "tea", totalMinor: 2500 }, { totalMinor: 1503 }],
    taxes: [
      { taxPercent: "20", netMinor: 4997, taxMinor: 1000, totalMinor: 5997 },
      { taxPercent: "5", netMinor: 2381, taxMinor: 119, totalMinor: 2500 },
      { taxPercent: "0", netMinor: 1503, taxMinor: 0, totalMinor: 1503 },
    ],
  });
  expect(await world.payments.invoices.get(invoice.id)).toEqual(invoice);
  expect((await world.payments.invoices.list({ number: invoice.number })).data).toEqual([invoice]);
  expect(await documents(world, unpaid)).toEqual([]);
  await expect(world.payments.invoices.get("inv_0")).rejects.toMatchObject({ code: "not_found" });
});

test("an order's list has its invoice as soon as it is paid, before any worker has run", async () => {
  const world = await createShop();
  const { order } = await world.checkout();
  await world.payments.orders.refresh(order.id);
  expect(await summaries(world, order)).toEqual(["sale 10000 0"]);
});

test("each refund gets a credit note, and together they come to exactly the invoice", async () => {
  const world = await createShop();
  const order = await world.paidOrder(BASKET);
  const paymentId = order.payments[0].id;
  const mug = await world.payments.refunds.create({ key: "mug", paymentId, lines: [{ sku: "mug" }] });
  for (const amountMinor of [1, 3333, 4667]) await refund(world, order, amountMinor, `part-${amountMinor}`);
  await world.settle();
  const [invoice, first, ...rest] = await documents(world, order);
  expect(first).toMatchObject({
    kind: "credit_note",
    number: "TEST-INV-CN-000001",
    refundId: mug.id,
    credits: { id: invoice.id, number: invoice.number },
    lines: [{ sku: "mug", quantity: 1, totalMinor: 1999 }],
    taxMinor: 333,
  });
  expect(rest.map(({ totalMinor }) => totalMinor)).toEqual([1, 3333, 4667]);
  const credited = [first, ...rest].flatMap(({ taxes }) => taxes);
  for (const { taxPercent, taxMinor, netMinor } of invoice.taxes) {
    const alike = credited.filter((each) => each.taxPercent === taxPercent);
    expect(alike.reduce((sum, each) => sum + each.taxMinor, 0)).toBe(taxMinor);
    expect(alike.reduce((sum, each) => sum + each.netMinor, 0)).toBe(netMinor);
  }
});

test("an order on terms is invoiced as it is confirmed, and not again when it is paid", async () => {
  const world = await createShop();
  const [order, dropped] = [await world.order(BASKET), await world.order(BASKET)];
  for (const { id } of [order, dropped]) await world.payments.orders.confirm(id, { terms: "net 30" });
  expect(await documents(world, order)).toMatchObject([{ terms: "net 30", totalMinor: 10_000 }]);
  await world.pay(order);
  await world.payments.orders.cancel(dropped.id);
  await world.settle();
  expect(await summaries(world, order)).toEqual(["sale 10000 1119"]);
  expect(await summaries(world, dropped)).toEqual(["sale 10000 1119", "cancellation 10000 1119"]);
});

test("each capture of a reservation gets an invoice, and what is released gets none", async () => {
  const world = await createShop({ providers: ["klarna"] });
  const { order } = await world.checkout(BASKET);
  expect(await world.payments.orders.refresh(order.id)).toMatchObject({ status: "confirmed" });
  expect(await documents(world, order)).toEqual([]);
  await world.payments.orders.capture(order.id, { key: "first", amountMinor: 4000, final: false });
  await world.settle();
  await world.payments.orders.capture(order.id, { key: "second", amountMinor: 2500 });
  await world.settle();
  const { payments } = await world.get(order);
  expect(await documents(world, order)).toMatchObject([
    { reason: "capture", totalMinor: 4000, paymentId: payments[0].id },
    { reason: "capture", totalMinor: 2500, paymentId: payments[1].id },
  ]);
});

test("a second payment was never invoiced, so it goes back with no credit note", async () => {
  const world = await createShop();
  const { order } = await world.checkout(BASKET);
  await world.payments.payments.record(order.id, { method: "bank_transfer", amountMinor: 10_000, reference: "t" });
  await world.pass(26 * HOUR, HOUR);
  expect(await world.get(order)).toMatchObject({ paidMinor: 20_000, refundedMinor: 10_000 });
  expect(await summaries(world, order)).toEqual(["sale 10000 1119"]);
});

test("a top-up is no sale, and spending it is", async () => {
  const world = await createShop();
  const customer = { id: "ada" };
  await world.paidOrder({ kind: "top_up", customer });
  const order = await world.order({ ...BASKET, customer });
  await world.payments.payments.record(order.id, { method: "balance", amountMinor: 10_000, reference: "b" });
  expect((await world.payments.invoices.list({ customerId: "ada" })).data).toMatchObject([{ orderId: order.id }]);
});

test("sales from before invoices were on get none, and leaving the setting out doesn't turn them off", async () => {
  const world = await createShop({ invoices: undefined });
  const earlier = await world.paidOrder();
  expect(await world.sql("select from paidonce.invoice_queue")).toEqual([]);
  await world.open({ invoices: { ...INVOICES, prefix: "A/2027/" } }).invoices.list();
  await refund(world, earlier, 100);
  const order = await world.paidOrder();
  expect(await documents(world)).toMatchObject([{ orderId: order.id, number: "TEST-A/2027/000001" }]);

  await world.open({ invoices: false }).invoices.list();
  await refund(world, order, 100);
  await world.paidOrder();
  expect(await documents(world)).toHaveLength(1);
  await world.open({ invoices: INVOICES }).invoices.list();
  await world.settle();
  expect(await summaries(world, order)).toEqual(["sale 10000 0", "refund 100 0"]);
  expect(await documents(world)).toHaveLength(2);
});

test("an issued document never changes, whatever becomes of the settings or is tried in SQL", async () => {
  const world = await createShop();
  await world.paidOrder(BASKET);
  const [invoice] = await documents(world);
  const moved = world.open({ invoices: { seller: { name: "New Ltd", address: "Elsewhere" }, prefix: "N" } });
  expect(await moved.invoices.get(invoice.id)).toEqual(invoice);
  await world.paidOrder();
  expect(await documents(world)).toMatchObject([invoice, { number: "TEST-N-000002", seller: { name: "New Ltd" } }]);
  for (const statement of ["update paidonce.invoices set tax_minor = 0", "delete from paidonce.invoices"])
    await expect(world.sql(statement)).rejects.toThrow("never changes");
});
