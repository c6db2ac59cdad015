import { AxeBuilder } from "@axe-core/playwright";
import { expect, onTestFinished, test } from "vitest";
import type { Order } from "../../../src/index.ts";
import { DAY, HOUR } from "../../../src/platform/time.ts";
import { createMailWorld } from "../../flows/mail/support.ts";
import { launchBrowser } from "../../support/browser.ts";
import type { World } from "../../support/world.ts";
import { pageOf, statusOf, submit, wordsOf } from "./support.ts";

const details = { "Account holder": "Acme <b>& Sons</b>", IBAN: "GB33 BUKB 2020 1555 5555 55" };
const banks = { wages: { currency: "USD" }, main: { currency: "USD", details } };
const customer = { email: "ada@example.com" };

const choose = (order: Order, more = {}) => submit(order, { account: ":transfer", ...more });
const words = async (order: Order) => wordsOf(await pageOf(order));
async function arrive(world: World, { id }: Order, amountMinor: number) {
  const line = { method: "bank_transfer", amountMinor, reference: `${id} ${amountMinor}`, bank: "main" } as const;
  await world.payments.payments.record(id, line);
  await world.settle();
}

test("on a phone, a buyer chooses a transfer, is mailed the details, and watches it arrive in two parts", async () => {
  const { world, inbox, take } = await createMailWorld({ banks });
  const order = await world.order({
    customer: null,
    reference: "1042",
    expiresAt: new Date(world.clock.now() + 7 * DAY),
  });
  const browser = await launchBrowser();
  onTestFinished(() => browser.close());
  const page = await (await browser.newContext({ viewport: { width: 360, height: 740 } })).newPage();
  const see = async (name: string) => {
    await page.getByRole("heading", { name }).waitFor();
    const { violations } = await new AxeBuilder({ page }).setLegacyMode().analyze();
    expect(violations.map(({ id, nodes }) => `${id}: ${nodes[0].html}`)).toEqual([]);
    expect(await page.evaluate("document.documentElement.scrollWidth")).toBe(360);
    /*SHOT*/ await page.screenshot({ path: `/tmp/scratch-transfer/${name.split(" ")[0]}.png`, fullPage: true });
    await page.setViewportSize({ width: 1000, height: 800 });
    await page.screenshot({ path: `/tmp/scratch-transfer/${name.split(" ")[0]}-wide.png`, fullPage: true });
    await page.setViewportSize({ width: 360, height: 740 });
    return page.locator("main").innerText();
  };
  await page.goto(order.payUrl);
  await page.getByText("Pay by bank transfer").click();
  const offer = await see("Pay for your order");
  const facts = [order.transferReference, ...Object.values(details), "100.00", "Must arrive by"];
  for (const fact of facts) expect(offer).toContain(fact);
  await page.getByLabel("Email").fill(customer.email);
  await page.getByRole("button", { name: "I will pay by transfer" }).click();
  expect(await see("We are waiting for your transfer")).toContain(order.transferReference);
  await choose(order, { email: "someone@else.example" });
  await world.settle();
  for (const fact of facts) expect(inbox[0].text).toContain(fact);
  expect(inbox[0].recipients).toEqual([customer.email]);
  expect(take()).toEqual(["How to pay Acme by bank transfer"]);

  await arrive(world, order, 6000);
  expect(await see("Part of your payment has arrived")).toContain("$40.00 left to pay");
  expect(inbox[0].text).toContain("40.00 USD is still to pay");
  await arrive(world, order, 4000);
  expect(await see("Payment received")).not.toContain(order.transferReference);
  expect(take()).toEqual(["Part of your payment to Acme has arrived", "Your receipt from Acme"]);
});

test("a transfer is offered only in a currency whose bank has details, and may be the only way to pay", async () => {
  const { world } = await createMailWorld({ banks, account: { currencies: ["EUR"] } });
  const [euros, dollars] = [await world.order({ currency: "EUR" }), await world.order()];
  expect(await words(euros)).not.toContain("transfer");
  expect((await choose(euros)).status).toBe(400);
  expect(await words(dollars)).toContain(dollars.transferReference);
  expect(await words(dollars)).not.toContain("can't be paid online");
  expect((await choose(dollars, { email: "not an address" })).status).toBe(400);
  expect((await statusOf(dollars)).state).toBe("pay");
});

test("choosing a transfer closes the checkout, unless that has just been paid", async () => {
  const { world, take } = await createMailWorld({ banks });
  world.dropWebhooks();
  const { order: paid } = await world.checkout({ customer });
  const { order: declined, attempt } = await world.checkout({ customer }, { outcome: "declined" });
  for (const order of [paid, declined]) await choose(order);
  await world.pass(3 * HOUR, HOUR);
  expect([(await statusOf(paid)).state, (await statusOf(declined)).state]).toEqual(["paid", "awaiting_transfer"]);
  expect((await world.get(declined)).attempts).toMatchObject([{ id: attempt.id, payable: false }]);
  expect(take().sort()).toEqual(["How to pay Acme by bank transfer", "Your receipt from Acme"]);
  expect(wordsOf(await (await fetch(`${declined.payUrl}?choose`)).text())).toContain("already sent your transfer");
});

test("a buyer whose transfer is late is never told that nothing was paid, nor to order again", async () => {
  const { world, inbox, take } = await createMailWorld({ banks });
  const expiresAt = new Date(world.clock.now() + DAY);
  const [late, short] = [await world.order({ customer, expiresAt }), await world.order({ customer, expiresAt })];
  for (const order of [late, short]) await choose(order);
  await arrive(world, short, 9000);
  take();
  await world.pass(2 * DAY, DAY);
  expect(await statusOf(short)).toMatchObject({ state: "under_review", review: "short", canPay: false });
  expect(await words(late)).toContain("don't order again yet");
  expect(await words(late)).not.toContain(late.transferReference);
  expect(inbox[0].text).toContain("If you already have, we will write when it arrives");
  await arrive(world, late, 10_000);
  expect((await statusOf(late)).state).toBe("paid_after_cancel");
  expect(take()).toEqual(["Your order with Acme was released", "Your payment to Acme arrived for a cancelled order"]);
});

test("a transfer that is awaited outlives a change of the bank's details, and their removal", async () => {
  const { world } = await createMailWorld({ banks });
  const order = await world.order({ customer });
  await choose(order);
  const seenBy = async (banks) => wordsOf(await (await world.open({ banks }).fetch(new Request(order.payUrl))).text());
  expect(await seenBy({ next: { currency: "USD", details: { Account: "0042" } } })).toContain("Account0042");
  expect(await seenBy({})).toMatch(/waiting for your transfer.*Pay \$100\.00/);
});
