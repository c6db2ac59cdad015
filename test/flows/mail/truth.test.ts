import { expect, test } from "vitest";
import { DAY, HOUR, MINUTE } from "../../../src/platform/time.ts";
import { chargeTwice } from "../../edges/console/support.ts";
import { pageOf, statusOf, wordsOf } from "../../edges/pages/support.ts";
import { choose, referenceOf, refund, theCase } from "../../support/money.ts";
import { createMailWorld } from "./support.ts";

test("while a checkout can be paid no mail says that nothing was charged, and a late payment is told of", async () => {
  const { world, inbox, take } = await createMailWorld({ providers: ["paystack"] });
  const expiresAt = new Date(world.clock.now() + 30 * MINUTE);
  const { attempt } = await world.checkout({ expiresAt }, { outcome: "declined" });
  await world.pass(2 * HOUR, 40 * MINUTE);
  expect(inbox[0].text).toContain("please don't pay there now");
  expect(inbox[0].text).not.toContain("Nothing was charged");
  expect(take()).toEqual(["Your order with Acme was released"]);
  world.simulator.pay(attempt.id);
  await world.pass(HOUR);
  expect(take()).toEqual(["Your payment to Acme arrived for a cancelled order"]);
});

test("no buyer is mailed that they have not paid while the provider can't be asked", async () => {
  const { world, inbox } = await createMailWorld({ providers: ["paystack"] });
  const as = (name: string) => world.checkout({ customer: { email: `${name}@example.com` } }, { outcome: "declined" });
  const [payer] = [await as("payer"), await as("other")];
  while ((await world.get(payer.order)).attempts[0].status !== "abandoned") await world.pass(4 * MINUTE);
  world.simulator.pay(payer.attempt.id);
  world.simulator.faults.api = () => "unauthorized";
  await world.pass(HOUR, 20 * MINUTE);
  expect(inbox).toEqual([]);
  world.simulator.faults.api = () => undefined;
  await world.pass(HOUR, 20 * MINUTE);
  expect(inbox.map(({ recipients, subject }) => `${recipients} ${subject}`).sort()).toEqual([
    "other@example.com [Test] Your payment to Acme did not go through",
    "payer@example.com [Test] Your receipt from Acme",
  ]);
});

test("a buyer who pays short is told so", async () => {
  const { world, inbox } = await createMailWorld();
  await world.checkout({}, { amountMinor: 9000 });
  await world.settle();
  expect(inbox.map(({ text }) => text)).toEqual([expect.stringContaining("90.00 USD, which is not what")]);
});

test.each([
  ["5.4.5 Daily user sending limit exceeded.", true],
  ["5.2.0 STOREDRV.Submission.Exception:SubmissionQuotaExceededException", true],
  ["5.2.2 The recipient's mailbox is over quota", false],
])("mail that is refused with %j waits only if that is the sender's quota", async (words, waits) => {
  const { world, refuse, take } = await createMailWorld();
  Object.assign(refuse, { recipient: 550, words });
  await world.paidOrder();
  await world.pass(3 * DAY, 6 * HOUR);
  refuse.recipient = undefined;
  await world.pass(2 * HOUR, HOUR);
  expect([take().length, (await world.openCases()).length]).toEqual(waits ? [1, 0] : [0, 1]);
});

test.each([
  ["stripe", "You paid Acme twice", ["Your refund from Acme"], "paid"],
  ["ikhokha", "You paid Acme more than was due", [], "overpaid"],
] as const)(
  "a second payment at %s is told of, and promised back only if it goes back",
  async (name, told, later, state) => {
    const { world, take } = await createMailWorld({ providers: [name] });
    const order = await world.order();
    const attempt = await world.attempt(order);
    world.simulator.pay(attempt.id);
    await world.payments.payments.record(order.id, {
      method: "bank_transfer",
      amountMinor: 10_000,
      reference: "first",
    });
    await world.settle();
    expect(take().sort()).toEqual([told, "Your receipt from Acme"]);
    expect(await statusOf(order)).toMatchObject({ state: "overpaid", refundAt: later[0] ? expect.any(String) : null });
    await world.pass(2 * DAY, DAY / 2);
    expect([take(), (await statusOf(order)).state]).toEqual([later, state]);
  },
);

test.each([
  ["dismiss", "100.00 ZAR is not going to be refunded automatically", "has closed its review"],
  ["credit", "added 100.00 ZAR of your payment to your balance", "Added to your balance"],
] as const)("a promised refund is corrected when a person chooses to %s", async (remedy, mailed, shown) => {
  const { world, inbox, take } = await createMailWorld({ providers: ["paystack"] });
  const order = await chargeTwice(world, { currency: "ZAR", customer: { id: "ada", email: "ada@example.com" } });
  expect(take()).toContain("You paid Acme twice");
  await choose(world, await theCase(world, "surplus_payment"), remedy);
  await world.pass(2 * DAY, DAY);
  expect(inbox.map(({ text }) => text.replace(/\s+/g, " "))).toEqual([expect.stringContaining(mailed)]);
  expect(wordsOf(await pageOf(order))).toContain(shown);
});

test("a refunded order whose refund bounced is not called paid once the case is dismissed", async () => {
  const { world } = await createMailWorld();
  const order = await world.paidOrder();
  world.simulator.settleRefund((await refund(world, order)).providerReference, "failed");
  await world.settle();
  await choose(world, await theCase(world, "refund_failed"), "dismiss");
  expect(await statusOf(order)).toMatchObject({ state: "refund_failed", settled: true });
  expect(wordsOf(await pageOf(order))).toContain("A refund of $100.00 failed, and Acme has closed the matter");
});

test("the page and the mail claim only what is owed either way", async () => {
  const { world, inbox } = await createMailWorld();
  const order = await world.paidOrder();
  world.simulator.settleRefund((await refund(world, order, 5000)).providerReference, "failed");
  world.simulator.refund(referenceOf(order), 3000);
  await world.settle();
  expect(inbox.map(({ text }) => text.replace(/\s+/g, " ")).join()).toContain("you are still owed 20.00 USD");
  expect(wordsOf(await pageOf(order))).toContain("You are still owed $20.00");
});

test("a refund that doesn't say what it is for stops a duplicate's, and a failure of that is told too", async () => {
  const { world, take } = await createMailWorld({ providers: ["paystack"] });
  const order = await chargeTwice(world, { customer: { email: "ada@example.com" } });
  await refund(world, order, 500);
  await world.settle();
  expect(take()).toContain("About your payment to Acme");
  const found = await theCase(world, "surplus_payment");
  expect(found.summary).toMatch(/paid 95.00 .* after 5.00 NGN was refunded, which is owed as well if/);
  world.simulator.faults.slowRefunds = true;
  await choose(world, found, "refund");
  world.simulator.settleRefund((await world.get(order)).refunds[1].providerReference, "failed");
  await world.settle();
  expect(take()).toEqual(["Your refund from Acme did not arrive"]);
});
