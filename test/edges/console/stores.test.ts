import { randomUUID } from "node:crypto";
import { expect, test } from "vitest";
import { ALWAYS, expectRowsToOpen, readCsv } from "../../backoffice/reports/support.ts";
import { createShop, signedIn } from "./support.ts";

test("a store's sale is marked in reports and is not ours to refund or ship, unlike a card payment beside it", async () => {
  const world = await createShop({ stores: ["revenuecat"] });
  const { payments } = world;
  world.stores.revenuecat.buy({ customerId: randomUUID() });
  await world.settle();
  const [sale] = (await payments.orders.list()).data;
  const byCard = await world.paidOrder();

  const { send } = await signedIn(world);
  const buttonsOf = async ({ id }: { id: string }) =>
    [...(await send(`/console/orders/${id}`)).text.matchAll(/\/console\/do\/([\w-]+)/g)].map(([, name]) => name);
  expect.soft([await buttonsOf(byCard), await buttonsOf(sale)]).toEqual([["refund", "note", "erase"], ["note"]]);

  const { data } = await payments.reports.payments(ALWAYS);
  expect(data).toMatchObject([
    { provider: "revenuecat", indicative: true, grossMinor: sale.amountMinor, feesMinor: null, netMinor: null },
    { provider: "stripe", indicative: false, grossMinor: byCard.amountMinor },
  ]);
  await expectRowsToOpen(world, data);
  const { records } = await readCsv(await payments.reports.paymentsCsv(ALWAYS));
  expect(records.map(({ indicative }) => indicative)).toEqual(["yes", "no"]);
  expect((await send("/console/report")).text).toContain("(store prices)");

  await expect(payments.orders.confirm(sale.id)).rejects.toMatchObject({ code: "not_supported" });
  for (const paidFrom of ["provider", "bank", undefined] as const) {
    const byHand = paidFrom && { paidFrom, reference: paidFrom };
    await expect(
      payments.refunds.create({ key: `${paidFrom}`, paymentId: sale.payments[0].id, amountMinor: 1, byHand }),
    ).rejects.toMatchObject({ code: "not_supported", message: expect.stringContaining("store's console") });
  }
});
