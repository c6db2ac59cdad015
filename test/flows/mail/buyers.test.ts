import { expect, test } from "vitest";
import { createPayments } from "../../../src/index.ts";
import { DAY, HOUR, MINUTE } from "../../../src/platform/time.ts";
import { createMailWorld, HOSTILE, PASSWORD } from "./support.ts";

test("a receipt keeps hostile text as text, and its Message-ID over a lost answer", async () => {
  const { world, inbox, refuse, take } = await createMailWorld({
    shop: { name: HOSTILE, supportEmail: "help@shop.example" },
  });
  refuse.afterKeeping = 451;
  const lines = [{ name: HOSTILE, quantity: 2, unitAmountMinor: 5000 }];
  const order = await world.paidOrder({ reference: HOSTILE, description: HOSTILE, lines });
  expect(world.heardOf(order)).toEqual(["order.paid", "order.confirmed"]);
  refuse.afterKeeping = undefined;
  await world.pass(MINUTE);
  const [first, mail] = inbox;
  expect(inbox).toHaveLength(2);
  expect(mail.messageId).toBe(first.messageId);
  expect(mail.recipients).toEqual(["buyer@example.com"]);
  expect(mail.headers.has("bcc")).toBe(false);
  expect(mail.from?.value).toEqual([{ address: "orders@shop.example", name: expect.stringContaining("Bcc: spy") }]);
  for (const part of [mail.text, mail.html])
    for (const words of ["payment of 100.00 USD", "help@shop.example", order.payUrl, "{amount}", "ending 4242"])
      expect(part).toContain(words);
  expect(mail.html).not.toContain("<img");
  expect(mail.html).toContain("&lt;img src=x");
  take();

  const refund = await world.payments.refunds.create({ key: "r", paymentId: order.payments[0].id, amountMinor: 250 });
  await world.pass(2 * HOUR);
  world.simulator.settleRefund(refund.providerReference ?? "", "failed");
  await world.settle();
  expect(inbox.map(({ text }) => text)).toEqual([
    expect.stringContaining("We have refunded 2.50 USD"),
    expect.stringContaining("has come back to us"),
  ]);
});

test("only a buyer who tried is promised mail and sent it, and nothing was charged only when that is so", async () => {
  const { world, inbox, take } = await createMailWorld();
  const expiresAt = new Date(world.clock.now() + 30 * MINUTE);
  const as = (name: string) => ({ customer: { email: `${name}@example.com` }, expiresAt });
  const page = async (url: string) => (await fetch(url)).text();
  await world.order(as("basket"));
  const looker = await world.order(as("looker"));
  await world.attempt(looker);
  expect(await page(looker.payUrl)).not.toContain("We will email you");
  const [unsure, nameless] = [await world.order(as("unsure")), await world.order({ customer: null, expiresAt })];
  for (const order of [unsure, nameless]) await world.attempt(order);
  expect(await page(`${unsure.payUrl}/return`)).toContain("We will email you");
  expect(await page(`${nameless.payUrl}/return`)).not.toContain("We will email you");
  await world.checkout(as("declined"), { outcome: "declined" });
  const slow = await world.checkout({ ...as("slow"), expiresAt: null }, { outcome: "slow" });
  // The shop cancels before it has heard of the payment.
  await world.payments.orders.cancel((await world.checkout(as("raced"))).order.id);
  await world.pass(2 * HOUR, 40 * MINUTE);
  world.simulator.clear(slow.attempt.id, "failed");
  await world.pass(2 * HOUR, 40 * MINUTE);

  const told = inbox.map(({ recipients, subject, text }) => [
    recipients[0],
    subject,
    /Nothing was charged/.test(`${text}`),
  ]);
  expect(told.sort()).toEqual([
    ["declined@example.com", "[Test] Your order with Acme was released", true],
    ["raced@example.com", "[Test] Your order with Acme was cancelled", false],
    ["slow@example.com", "[Test] Your payment to Acme did not go through", false],
    ["unsure@example.com", "[Test] Your order with Acme was released", true],
  ]);
  take();
});

test("a promise of mail is kept on a part-paid order that can't expire, and not made on one that shipped on terms", async () => {
  const { world, take } = await createMailWorld();
  const page = async ({ payUrl }: { payUrl: string }) => (await fetch(`${payUrl}/return`)).text();
  const partPaid = await world.order({ expiresAt: new Date(world.clock.now() + 30 * MINUTE) });
  await world.payments.payments.record(partPaid.id, { method: "bank_transfer", amountMinor: 100, reference: "part" });
  const onTerms = await world.order();
  await world.payments.orders.confirm(onTerms.id, { terms: "net 30" });
  for (const order of [partPaid, onTerms]) await world.attempt(order);
  expect(await page(partPaid)).toContain("We will email you");
  expect.soft(await page(onTerms)).not.toContain("We will email you");
  await world.pass(2 * HOUR, 40 * MINUTE);
  expect(take()).toEqual(["Your payment to Acme did not go through"]);
});

test("mail that was withheld while the buyer opened another checkout is sent when that comes to nothing too", async () => {
  const { world, take } = await createMailWorld();
  const { order, attempt } = await world.checkout({}, { outcome: "slow" });
  await world.settle();
  world.simulator.clear(attempt.id, "failed");
  await world.settle();
  await world.attempt(order);
  await world.pass(6 * MINUTE);
  expect((await world.payments.notices.list({ status: "withheld" })).data).toMatchObject([{ type: "email.notPaid" }]);
  await world.pass(3 * HOUR, HOUR);
  expect(take()).toEqual(["Your payment to Acme did not go through"]);

  await world.attempt(order);
  await world.pass(3 * HOUR, HOUR);
  expect(take()).toEqual([]);
});

test("pay links go out for a declined card and a renewal, unless they were paid while the mail waited", async () => {
  const { world, inbox, refuse, take } = await createMailWorld();
  const { payments } = world;
  const customer = { id: "trade", email: "trade@example.com" };
  world.simulator.pay(
    (await payments.customers.saveCard("trade", { key: "c", account: "stripe", currency: "USD" })).id,
  );
  await world.settle();
  const [{ id: cardId }] = (await payments.customers.get("trade")).cards;
  world.simulator.cardOutcome = "needs_buyer";
  const order = await world.order({ customer });
  await payments.attempts.create(order.id, { cardId, key: "night" });
  await world.settle();
  expect(inbox[0].text).toContain(`Pay 100.00 USD: ${order.payUrl}`);
  const email = "member@example.com";
  const plan = { customerId: "trade", email, amountMinor: 900, currency: "USD", entitlement: "club" };
  await payments.memberships.create({ ...plan, key: "a", interval: "month", cardId });
  await world.pass(HOUR);
  expect(inbox[1].recipients).toEqual(["member@example.com"]);
  expect(take()).toEqual(["Acme needs your help with a payment", "Your first payment to Acme"]);

  refuse.signIn = 535;
  const { id } = await payments.memberships.create({ ...plan, key: "b", interval: "month" });
  await world.pass(HOUR);
  await world.pay({ id: (await payments.memberships.get(id)).period?.orderId ?? "" });
  await world.settle();
  refuse.signIn = undefined;
  await world.pass(MINUTE);
  expect(take().sort()).toEqual(["Your membership with Acme has started", "Your receipt from Acme"]);
  expect((await payments.notices.list({ status: "withheld" })).data).toMatchObject([{ type: "email.firstPayment" }]);
  expect(world.logged.join()).toContain("535");
  expect(world.logged.join()).not.toMatch(new RegExp(`${PASSWORD}|${encodeURIComponent(PASSWORD)}`));
});

test("a refused address is parked at once, and any process queues the mail that the settings ask for", async () => {
  const { world, inbox, refuse, email, take } = await createMailWorld();
  refuse.recipient = 550;
  const order = await world.paidOrder();
  const [parked] = await world.openCases();
  expect(parked).toMatchObject({ kind: "notice_parked", orderId: order.id });
  refuse.recipient = undefined;
  await world.pass(DAY);
  expect(inbox).toEqual([]);
  await world.payments.cases.resolve(parked.id, { remedy: "resend" }, { actor: "desk" });
  await world.settle();
  expect(take()).toEqual(["Your receipt from Acme"]);

  const bare = world.open({ email: undefined });
  const byBank = async () =>
    bare.payments.record(
      (await world.order()).id,
      { method: "bank_transfer", amountMinor: 10_000, reference: `slip ${inbox.length} ${world.clock.now()}` },
      { actor: "desk" },
    );
  const payment = await byBank();
  const receipt = { subject: "Danke, {shop}", text: "<b>{amount}</b>" };
  const refund = ({ usual }) => ({ ...usual, subject: "Zurück\r\nBcc: spy@evil.example" });
  const own = world.open({ email: { ...email, messages: { receipt, refund } } });
  const byHand = { paidFrom: "bank", reference: "back" } as const;
  await bare.refunds.create({ key: "r", paymentId: payment.id, amountMinor: 1, byHand }, { actor: "desk" });
  await own.runOnce();
  expect(inbox[0].html).toContain("&lt;b&gt;100.00 USD");
  expect(take()).toEqual(["Danke, Acme", "Zurück Bcc: spy@evil.example"]);

  for (const off of [{ ...email, messages: { receipt: false as const } }, false as const]) {
    await world.open({ email: off }).start({ workers: false });
    world.clock.advance(1);
    await byBank();
    await world.settle();
    expect(take()).toEqual([]);
  }
});

test.each([
  [{ smtp: "smtp://127.0.0.1" }, "email.from: is required"],
  [{ from: "a@shop.example" }, "either `smtp` or `send`"],
  [{ from: "a@shop.example", smtp: "http://u:secret@127.0.0.1" }, "email.smtp: must be a URL"],
  [{ from: "a@shop.example", send() {}, messages: { reciept: false } }, 'did you mean "receipt"'],
  [{ from: "a@shop.example", send() {}, messages: { receipt: { text: "{sum}" } } }, "in braces"],
])("bad settings say what is wrong: %j", (email, message) => {
  const options = { database: "postgres://127.0.0.1/unused", publicUrl: "http://127.0.0.1", accounts: {} };
  expect(() => createPayments({ ...options, email: email as never })).toThrow(message);
});
