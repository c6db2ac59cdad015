// What support staff do all day, in a browser. Each confirmation must say what will happen, and each message what did.
import type { Page } from "playwright-core";
import { expect, test } from "vitest";
import { DAY, HOUR, MINUTE } from "../../../src/platform/time.ts";
import { savedCard } from "../../support/money.ts";
import { expectUsable, follow, openConsole, see } from "./browsing.ts";
import { chargeTwice, createShop, failAnEvent, SUPPORT } from "./support.ts";

const press = (page: Page, name: string | RegExp) => page.getByRole("button", { name }).first().click();
const said = async (page: Page) => (await page.locator("main").innerText()).replace(/\s+/g, " ");

async function told(page: Page, text: string, tone = "good") {
  await page.locator(`.note.${tone}`, { hasText: text }).waitFor();
  await expectUsable(page);
}

async function openShop(options = {}, width = 1280) {
  const inbox = [];
  const world = await createShop({ email: { from: "shop@example.com", send: (mail) => inbox.push(mail) }, ...options });
  let page = await openConsole(world, width);
  const go = (path: string) => page.goto(`${world.url}/console${path}`);
  /** Time passes, and the operator signs in again. */
  const later = async () => (page = await openConsole(world, width));
  return { world, page, inbox, go, later };
}

test("a payment is requested, amended, noted, found, receipted again and its buyer erased", async () => {
  const { world, page, inbox, go } = await openShop({}, 360);
  await go("/orders");
  await follow(page, "Request a payment");
  await page.getByLabel("Amount").fill("1,234.50");
  await page.getByLabel("Currency").fill("usd");
  await page.getByLabel("What it is for").fill("x".repeat(1001));
  await page.getByLabel("email").last().fill("grace.hopper@example.com");
  await press(page, "Review");
  await press(page, "Request 1,234.50 USD");
  await page.getByText("Keep this to 1,000 characters.").waitFor();
  await page.getByLabel("What it is for").fill("Repair");
  await press(page, "Review");
  await page.getByRole("button", { name: "Request 1,234.50 USD" }).dblclick();
  await told(page, "Its link is being mailed");
  await world.settle();
  const [order, other] = (await world.payments.orders.list()).data;
  expect([other, inbox.map(({ text }) => text)]).toEqual([undefined, [expect.stringContaining(order.payUrl)]]);

  await follow(page, "Amend");
  await page.getByLabel("Amount").fill("1000");
  await press(page, "Review");
  await press(page, "Change it to 1,000.00 USD");
  await told(page, "The order is now for 1,000.00 USD");
  await page.goBack();
  await see(page, "Amend an order");
  await follow(page, "Go back");
  await follow(page, "Add a note");
  await page.getByLabel("Note").fill("Grace rang about <b>this</b>");
  await press(page, "Add the note");
  await page.getByText("support left a note: Grace rang about <b>this</b>").waitFor();

  await world.pay(order);
  await world.settle();
  await go("/orders?status=paid&least=999&most=1000");
  expect(await said(page)).toContain("Repair");
  await expectUsable(page);
  await go("/orders?status=paid&least=1000.01");
  expect(await said(page)).toContain("No orders match");
  await go("/search?q=HOPPER");
  await press(page, "Resend the receipt");
  await told(page, "The receipt is being mailed");
  await world.settle();
  expect(inbox.filter(({ subject }) => subject.includes("receipt"))).toHaveLength(2);

  await follow(page, "Erase the buyer");
  await page.getByLabel("Type the address").fill("Grace.Hopper@example.com");
  await press(page, "Review");
  await press(page, "Erase for good");
  await told(page, "Erased the personal data of 1 order");
  expect(JSON.stringify(await world.payments.orders.timeline(order.id))).not.toContain("Grace");
});

test("cases are assigned, snoozed and remedied together, and say whose they are", async () => {
  const { world, later, go } = await openShop({ providers: ["paystack"], refundDuplicatesAfterHours: false });
  for (const reference of ["R-1", "R-2", "R-3"])
    await chargeTwice(world, { reference, customer: { email: `${reference}@example.com` } });
  const page = await later();
  await go("/cases");
  expect(await said(page)).toContain("R-3 R-3@example.com");
  await follow(page, "Surplus payment");
  await see(page, "Surplus payment");
  expect(await said(page), "a guest has no balance").not.toContain("Add to their balance");
  await follow(page, "Assign");
  await press(page, "Assign");
  await told(page, "given to support");
  await follow(page, "Snooze");
  await press(page, "Snooze");
  await told(page, "snoozed");

  await go("/cases");
  await follow(page, "All like this");
  await follow(page, "Refund: all that match");
  await expectUsable(page);
  await press(page, "Refund: 2 cases, 200.00 NGN");
  await world.settle();
  await page.locator(".note").waitFor();
  await go("/refunds");
  expect((await said(page)).match(/R-\d@example.com|by support/g).sort()).toEqual([
    "R-1@example.com",
    "R-2@example.com",
    "by support",
    "by support",
  ]);
  await go("/cases?status=snoozed&assignee=support");
  expect(await said(page)).toContain("R-3");
});

test("only what can be done is offered, and part of the cash says that it ships", async () => {
  const { world, page, go } = await openShop();
  const over = await world.order();
  await world.payments.payments.record(over.id, { method: "bank_transfer", amountMinor: 12_000, reference: "T" });
  await go(`/orders/${over.id}`);
  await follow(page, "Record a refund");
  await page.getByLabel("Amount").fill("20");
  await page.getByLabel("This refund is for").selectOption({ index: 1 });
  await page.getByLabel("Reference").last().fill("BACK-1");
  await press(page, "Review");
  await press(page, "Record a refund of 20.00 USD");
  await told(page, "20.00 USD was refunded");
  expect([await world.openCases(), await page.getByRole("link", { name: "Reverse" }).count()]).toEqual([[], 0]);

  const held = await world.order();
  await world.pay(held, {}, { reserve: true });
  await world.settle();
  await go(`/do/capture?id=${held.id}`);
  expect(await page.getByRole("option").allInnerTexts()).toEqual(["Release it to the buyer"]);

  await go(`/do/record?id=${(await world.order()).id}`);
  await page.getByLabel("Paid by").selectOption("Cash on delivery");
  await page.getByLabel("Amount").fill("10");
  await page.getByLabel("Reference").last().fill("C-1");
  await press(page, "Review");
  await page.getByText("the shop is told to ship, although the rest is still owed").waitFor();

  const { order: short } = await world.checkout({}, { amountMinor: 6000 });
  await world.settle();
  await go(`/orders/${short.id}`);
  await follow(page, "Accept and ship");
  await page.getByRole("button", { name: "Accept 60.00 USD and ship" }).waitFor();
});

test("a membership's page and forms tell what is owed, which card pays and when access ends", async () => {
  const { world, later, go } = await openShop();
  const { customer, cardId } = await savedCard(world);
  const plan = {
    customerId: customer.id,
    cardId,
    amountMinor: 1000,
    currency: "USD",
    interval: "week",
    entitlement: "pro",
  } as const;
  const { id } = await world.payments.memberships.create({ key: "m", ...plan });
  world.simulator.cardOutcome = "declined";
  await world.pass(7 * DAY + HOUR);
  const page = await later();
  await go(`/do/change-price?id=${id}`);
  await page.getByLabel("Amount").fill("4");
  await press(page, "Review");
  await press(page, "Change it to 4.00 USD");
  await told(page, "The present one still asks for 10.00 USD");
  expect(await said(page)).toMatch(/Owed for this period 10.00 USD Price 4.00 USD a week.*Paid by Visa/);

  await follow(page, "Pause");
  await press(page, "Pause it, and end access now");
  await follow(page, "Resume");
  await press(page, "Resume at");
  await told(page, "its period is not paid", "warn");

  world.simulator.cardOutcome = "succeeded";
  await follow(page, "Change the plan");
  await page.getByLabel("Seats").fill("3");
  await page.getByLabel("From").selectOption("Now, prorated");
  await press(page, "Review");
  await expectUsable(page);
  await press(page, "Change it for 12.00 USD");
  await told(page, "The plan was changed");
  await go(`/do/remove-card?id=${customer.id}&card=${cardId}`);
  await press(page, /Remove Visa •••• \d{4}/);
  await told(page, "was removed");
  await go(`/memberships/${id}`);
  expect(await said(page)).toContain("A pay link each period, as its card was removed");
});

test("a session that ends in mid-refund says so, keeps the sum, and takes the name in any case", async () => {
  const { world, page, go } = await openShop();
  const order = await world.paidOrder();
  await go(`/do/refund?id=${order.payments[0].id}`);
  await page.getByLabel("Amount").fill("10");
  await press(page, "Review");
  await see(page, "Confirm");
  world.clock.advance(13 * HOUR);
  await press(page, "Refund 10.00 USD");
  await told(page, "nothing was done", "bad");
  await page.getByLabel("Name").fill(" Support ");
  await page.getByLabel("Password").fill(SUPPORT.password);
  await press(page, "Sign in");
  await see(page, "Refund a payment");
  await told(page, "nothing was done", "bad");
  expect([await page.getByLabel("Amount").inputValue(), (await world.get(order)).refunds]).toEqual(["10", []]);
});

test("the overview shows stuck work, and a replay that fails again is not green", async () => {
  let isDown = true;
  const { world, later, go } = await openShop({
    on: { "order.confirmed": () => isDown && Promise.reject(new Error("no warehouse")) },
  });
  await failAnEvent(world);
  world.simulator.faults.lagMs = DAY;
  const page = await later();
  expect(await said(page)).toContain("paid orders may not be shipping");
  await go("/events?status=failed&account=stripe");
  await press(page, "Replay every failed event");
  await told(page, "Replayed 1 event:", "warn");

  isDown = false;
  await go("/notices");
  await press(page, "Resend all parked and failing");
  await told(page, "Sending 1 notice again");
  await world.pass(2 * MINUTE, MINUTE);
  world.clock.advance(HOUR);
  await go("");
  expect(await said(page)).toContain("No worker has run since");
  expect(await said(page)).not.toContain("may not be shipping");
});

test("a report keeps its zone in a row's payments, their file and the way back, and refuses an abbreviation", async () => {
  const { world, page, go } = await openShop();
  await world.paidOrder();
  const [from, to] = [-2, 2].map((days) => new Date(world.clock.now() + days * DAY).toISOString().slice(0, 10));
  await go(`/report?from=${from}&to=${to}&timeZone=Asia/Kolkata`);
  await page.locator("tbody a").first().click();
  await page.getByText("Times are in Asia/Kolkata.").waitFor();
  const downloading = page.waitForEvent("download");
  await follow(page, "These payments as CSV");
  expect((await downloading).suggestedFilename()).toBe(`payments-${from}-to-${to}.csv`);
  await page.locator("a.up").click();
  await page.getByLabel("Time zone").waitFor();
  expect([await page.getByLabel("Time zone").inputValue(), await page.getByLabel("From").inputValue()]).toEqual([
    "Asia/Kolkata",
    from,
  ]);
  await page.getByLabel("Time zone").fill("IST");
  await press(page, "Show");
  await told(page, "Time zone must be an IANA time zone", "bad");
});

test("a wrong filter, a reused reference, a late assignment and a blocked erasure are each explained in time", async () => {
  const { world, page, go } = await openShop();
  await go("/orders?least=50&most=20&currency=USD");
  await page.getByText('This must not be above "At most".').waitFor();
  await expectUsable(page);

  const [first, second] = [await world.order({ reference: "WEB-1", customer: { id: "ada" } }), await world.order()];
  await world.payments.payments.record(first.id, { method: "bank_transfer", amountMinor: 12_000, reference: "EFT 1" });
  await go(`/do/record?id=${second.id}`);
  await page.getByLabel("Reference").fill("eft1");
  await press(page, "Review");
  await page.getByText("It is recorded on order WEB-1.").waitFor();

  await world.payments.payments.record(second.id, { method: "bank_transfer", amountMinor: 12_000, reference: "EFT 2" });
  const [open] = await world.openCases();
  await go(`/cases/${open.id}`);
  await follow(page, "Assign");
  await world.payments.cases.assign(open.id, { to: "sam" });
  await press(page, "Assign");
  await told(page, "given to sam since you looked", "bad");

  const plan = { amountMinor: 900, currency: "USD", interval: "month", entitlement: "pro" } as const;
  await world.payments.memberships.create({ key: "m", customerId: "ada", ...plan });
  await go("/do/erase?id=ada");
  await page.getByLabel("Type their id").fill("ada");
  await press(page, "Review");
  await told(page, "Their membership has not ended.", "bad");
});

test("an order that the shop has not taken says so, and is found without its apostrophe", async () => {
  const fail = () => Promise.reject(new Error("down"));
  const { world, page, go } = await openShop({ on: { "order.confirmed": fail } });
  await world.paidOrder({ metadata: { name: "Sean O'Brien-Strauß" } });
  await go("/search?q=obrien+strauss");
  await told(page, "The shop has not yet taken this order", "warn");
});
