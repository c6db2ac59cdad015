import { expect, test } from "vitest";
import { MINUTE, SECOND } from "../../../src/platform/time.ts";
import { choose, mend, openKinds, referenceOf, refund, theCase } from "../../support/money.ts";
import { chargeTwice, createShop, hiddenOf, signedIn } from "./support.ts";

const backAt = ({ simulator }) =>
  simulator
    .books()
    .flatMap(({ refunds }) => refunds.flatMap((each) => (each.status === "failed" ? [] : each.amountMinor)));

async function paidTwice() {
  const world = await createShop({ providers: ["paystack"] });
  const order = await chargeTwice(world, {});
  world.simulator.faults.webhook = () => ({ copies: 0, delayMs: 0 });
  return { world, order };
}

async function bounced() {
  const world = await createShop();
  const order = await world.paidOrder();
  const failed = await refund(world, order, 3000);
  world.simulator.settleRefund(failed.providerReference, "failed");
  await world.settle();
  world.simulator.faults.webhook = () => ({ copies: 0, delayMs: 0 });
  return { world, order, failed };
}

async function formOf(world, { id }) {
  const operator = await signedIn(world);
  const path = `/console/do/refund?id=${id}`;
  const page = await operator.send(path);
  const review = (typed) => operator.send(path, { ...hiddenOf(page), ...typed });
  return { page, review, submit: async (typed) => operator.send(path, hiddenOf(await review(typed))) };
}

test("the form of one payment is refused when the other has gone back unheard", async () => {
  const { world, order } = await paidTwice();
  const form = await formOf(world, order.payments[1]);
  world.simulator.refund(referenceOf(order), 10_000);
  const refused = await form.submit({ amountMinor: "100", replaces: "surplus" });
  expect(refused).toMatchObject({ status: 409, text: expect.stringContaining("was made at the provider") });
  expect(refused.text).not.toContain("Returning the extra");
  expect(backAt(world)).toEqual([10_000]);
});

test("the form asks what a refund is for, and one for something else leaves the duplicate whole", async () => {
  const { world, order } = await paidTwice();
  const form = await formOf(world, order.payments[0]);
  expect((await form.review({ amountMinor: "5", replaces: "" })).status).toBe(400);
  expect((await form.submit({ amountMinor: "5", replaces: "none" })).status).toBe(303);
  await world.pass(25 * 60 * MINUTE);
  expect([backAt(world), await openKinds(world)]).toEqual([[10_000, 500], []]);
});

test("a replacement is refused after an unheard resend, and nothing then defaults to paying again", async () => {
  const { world, order, failed } = await bounced();
  world.simulator.refund(referenceOf(order), 3000);
  const input = { key: "again", paymentId: failed.paymentId, replaces: failed.id };
  await expect(world.payments.refunds.create(input)).rejects.toMatchObject({ code: "order_changed" });
  await expect(world.payments.refunds.create(input)).rejects.toThrow(/amountMinor.*is required/);
  const { page, review } = await formOf(world, order.payments[0]);
  expect(page.text).toMatch(/name="amountMinor"[^>]*value=""/);
  expect(page.text).toMatch(/<select[^>]*><option value="" /);
  expect(page.text).toContain("the buyer is owed 0.00 USD. If not, 30.00 USD");
  expect((await review({ amountMinor: "30", replaces: failed.id })).text).toContain("It may pay twice");
  expect(backAt(world)).toEqual([3000]);
});

test("a guarded refund that waited out an outage is not sent after a dashboard refund", async () => {
  const { world, order } = await paidTwice();
  world.simulator.refund(referenceOf(order), 10_000);
  world.simulator.faults.api = () => "unauthorized";
  const input = { key: "extra", paymentId: order.payments[1].id };
  const { id } = await world.payments.refunds.create(input, { ifRevision: order.revision });
  mend(world.simulator);
  await world.pass(10 * MINUTE);
  expect([await world.payments.refunds.get(id), backAt(world)]).toMatchObject([
    { status: "failed", owedMinor: 0 },
    [10_000],
  ]);
});

test.each([
  ["surplus_payment", paidTwice, 10_000],
  ["refund_failed", bounced, 3000],
] as const)("a %s case's refund that crosses one which reads hide is reported", async (kind, arrange, amountMinor) => {
  const { world, order } = await arrange();
  await world.pass(MINUTE);
  world.simulator.faults.lagMs = 20 * SECOND;
  world.simulator.refund(referenceOf(order), amountMinor);
  await choose(world, await theCase(world, kind), "refund");
  await world.pass(2 * MINUTE);
  expect(backAt(world)).toEqual([amountMinor, amountMinor]);
  expect((await theCase(world, "refunded_twice")).evidence).toMatchObject({ extraMinor: amountMinor });
});
