import { readFileSync } from "node:fs";
import { AxeBuilder } from "@axe-core/playwright";
import type { Browser, Page, Route } from "playwright-core";
import { afterAll, beforeAll, expect, inject, onTestFinished, test } from "vitest";
import { DAY, MINUTE } from "../../../src/platform/time.ts";
import { launchBrowser } from "../../support/browser.ts";
import { createWorld } from "../../support/world.ts";

let browser: Browser;
beforeAll(async () => {
  browser = await launchBrowser();
});
afterAll(() => browser.close());

/** A phone. The test fails if a page breaks its content security policy or leaks the token as a referrer. */
async function openPhone(javaScriptEnabled: boolean) {
  const context = await browser.newContext({ viewport: { width: 360, height: 740 }, javaScriptEnabled });
  const page = await context.newPage();
  const faults: string[] = [];
  page.on("pageerror", ({ message }) => faults.push(message));
  page.on("console", (entry) => /Content Security Policy/.test(entry.text()) && faults.push(entry.text()));
  page.on(
    "request",
    (request) => /\/pay\/[0-9a-f]{56}/.test(request.headers().referer ?? "") && faults.push(request.url()),
  );
  onTestFinished(async () => {
    await context.close();
    expect(faults).toEqual([]);
  });
  return page;
}

const press = (page: Page, name: string | RegExp) => page.getByRole("button", { name, exact: true }).press("Enter");
const follow = (page: Page, name: string) => page.getByRole("link", { name }).press("Enter");
const see = (page: Page, name: string) => page.getByRole("heading", { name }).waitFor();

async function expectUsable(page: Page) {
  const { violations } = await new AxeBuilder({ page }).setLegacyMode().analyze();
  expect(violations.map(({ id, nodes }) => `${id}: ${nodes[0].html}`)).toEqual([]);
  expect(await page.evaluate("document.documentElement.scrollWidth")).toBe(360);
}

test.each([
  ["stripe", true],
  ["paystack", false],
] as const)("on %s (script: %s) a buyer chooses, is declined, tries again and pays once", async (provider, script) => {
  const world = await createWorld({ providers: ["stripe", "paystack"], shop: { name: "Fern", colour: "#ffe14d" } });
  const order = await world.order({ currency: "ZAR", customer: { id: "member" }, returnUrl: `${world.url}/thanks` });
  const page = await openPhone(script);
  await page.goto(order.payUrl);
  await page.getByLabel(world.accounts[provider].label).press("Space");
  expect(await page.getByLabel("Email").isVisible()).toBe(provider === "paystack");
  if (provider === "paystack") {
    await press(page, /^Pay /);
    expect(await page.getByRole("alert").innerText()).toContain("Enter an email address");
    await page.getByLabel("Email").fill("buyer@example.com");
  }
  await press(page, /^Pay /);
  await press(page, "Decline");
  await follow(page, "Back to shop");
  await see(page, "A try was declined");
  const [decline] = (await world.get(order)).attempts[0].declines;
  expect(await page.locator("main").innerText()).toContain(decline.message);
  if (script) await expectUsable(page);

  await press(page, /^Pay /);
  await press(page, "Pay");
  await see(page, "Payment received");
  expect(await page.getByRole("link", { name: "Back to Fern" }).getAttribute("href")).toBe(`${world.url}/thanks`);
  if (script) await expectUsable(page);
  await world.settle();
  expect(world.simulators[provider].books()).toHaveLength(1);
  expect(world.heardOf(order).sort()).toEqual(["order.confirmed", "order.paid"]);
  expect(await page.context().cookies()).toEqual([]);
});

test("a provider's form is posted by a button with no script, and its POST back needs no cookie", async () => {
  const world = await createWorld({ providers: ["razorpay"] });
  const page = await openPhone(false);
  await page.goto((await world.order()).payUrl);
  await press(page, /^Pay /);
  await press(page, "Continue");
  await press(page, "Pay");
  const returning = page.waitForRequest(/\/return$/);
  await press(page, "Continue to shop");
  expect((await returning).method()).toBe("POST");
  await see(page, "Payment received");
});

test("a provider's form is posted by script, and the confirming page updates itself", async () => {
  const world = await createWorld({ providers: ["payfast"], shop: { supportEmail: "help@shop.example" } });
  world.simulator.faults.lagMs = DAY;
  const page = await openPhone(true);
  const { payUrl } = await world.order();
  await page.goto(payUrl);
  // On a slow connection, the page's watcher hears of the new checkout before the form's answer comes.
  const answerLate = async (route: Route) => {
    const response = await route.fetch({ maxRedirects: 0 });
    for (const _ of [1, 2]) await page.waitForRequest(`${payUrl}/status?watching`);
    await route.fulfill({ response });
  };
  await page.route(payUrl, answerLate, { times: 1 });
  await press(page, /^Pay /);
  await press(page, "Pay");
  await see(page, "We are confirming your payment");
  await expectUsable(page);
  world.simulator.faults.lagMs = 0;
  await world.settle();
  await see(page, "Payment received");
});

test("a buyer who paid while the provider can't be asked is stopped before a second payable form", async () => {
  const world = await createWorld({ providers: ["payfast"] });
  const order = await world.order();
  const page = await openPhone(true);
  await page.goto(order.payUrl);
  await press(page, /^Pay /);
  await page.getByRole("button", { name: "Decline" }).waitFor();
  world.simulator.faults.api = () => "unauthorized";
  await press(page, "Pay");
  await see(page, "We are confirming your payment");
  world.clock.advance(MINUTE);
  await follow(page, "Return to PayFast");
  await see(page, "Have you already paid?");
  expect(await page.locator("main").innerText()).toContain("We can't check with PayFast");
  await expectUsable(page);
  world.simulator.faults.api = () => undefined;
  world.clock.advance(MINUTE);
  await follow(page, "Check your payment");
  await see(page, "Payment received");
  expect(world.simulator.books()).toHaveLength(1);
});

test("a mistyped email is corrected, after a warning that the first checkout stays open", async () => {
  const world = await createWorld({ providers: ["paystack"] });
  const order = await world.order({ customer: null });
  const page = await openPhone(true);
  await page.goto(order.payUrl);
  for (const typed of ["ada at example.com", "ada@exmaple.com"]) {
    await page.getByLabel("Email").fill(typed);
    await press(page, /^Pay /);
    await page.locator("[role=alert], button:text('Decline')").waitFor();
  }
  await page.getByRole("button", { name: "Decline" }).waitFor();
  await page.goto(order.payUrl);
  await follow(page, "Correct your email");
  await page.getByText("can't be closed").waitFor();
  expect(await page.content()).not.toContain("exmaple");
  await expectUsable(page);
  await page.getByLabel("Email").fill("ada@example.com");
  await press(page, /^Pay /);
  await press(page, "Pay");
  await see(page, "Payment received");
  expect(await world.get(order)).toMatchObject({
    customer: { email: "ada@example.com" },
    attempts: [{ status: "abandoned" }, { status: "succeeded" }],
  });
});

test("a forged return pays nothing and leads back to the same checkout, and the page updates with no script", async () => {
  const world = await createWorld({ providers: ["stripe"] });
  const order = await world.order();
  const attempt = await world.attempt(order);
  const [page, tab] = [await openPhone(false), await openPhone(false)];
  await page.goto(`${order.payUrl}/return?status=success&payment_status=paid&reference=${attempt.id}`);
  await see(page, "We are confirming your payment");
  expect(await world.get(order)).toMatchObject({ status: "pending", paidMinor: 0 });

  await tab.goto(page.url());
  await follow(tab, "Return to Stripe");
  await press(tab, "Pay");
  await see(page, "Payment received");
  expect((await world.get(order)).attempts).toMatchObject([{ id: attempt.id, status: "succeeded" }]);
});

test("a buyer who pays an order that was cancelled meanwhile is told so, and nothing ships", async () => {
  const world = await createWorld({ providers: ["paystack"] });
  const order = await world.order();
  const page = await openPhone(true);
  await page.goto((await world.attempt(order)).url);
  await world.payments.orders.cancel(order.id);
  await world.settle();
  await press(page, "Pay");
  await see(page, "Your payment arrived for a cancelled order");
  await world.settle();
  expect(world.heardOf(order)).not.toContain("order.confirmed");
  expect(await world.openCases()).toMatchObject([{ kind: "paid_after_cancel" }]);
});

test("a bank debit shows as on its way past the order's deadline, with no way to pay again", async () => {
  const world = await createWorld({ providers: ["stripe"] });
  const order = await world.order({ expiresAt: new Date(world.clock.now() + DAY) });
  const attempt = await world.attempt(order);
  const page = await openPhone(true);
  await page.goto(attempt.url);
  await press(page, "Pay slowly");
  await see(page, "Your payment is on its way");
  await world.pass(4 * DAY, 2 * DAY);
  await page.goto(attempt.url);
  await see(page, "Your payment is on its way");
  expect(await page.locator("main :is(a, button)").count()).toBe(0);
  world.simulator.clear(attempt.id, "succeeded");
  await world.settle();
  await see(page, "Payment received");
});

test("the built client follows an order from another origin", async () => {
  const world = await createWorld({ providers: ["stripe"] });
  const order = await world.order();
  const page = await openPhone(true);
  await page.goto((await world.attempt(order)).url);
  const client = readFileSync(`${inject("distDirectory")}/edges/client/index.js`, "utf8");
  const use = `const watcher = watchOrder("${order.payUrl}", { onChange: ({ state }) => (document.title = state) });`;
  await page.addScriptTag({ type: "module", content: `${client}\n${use} onclick = watcher.refresh;` });
  await expect.poll(() => page.title()).toBe("confirming");
  world.simulator.pay((await world.get(order)).attempts[0].id);
  await page.mouse.click(1, 1);
  await expect.poll(() => page.title()).toBe("paid");
});

test("markup in any field stays text, in a right-to-left page that fits a phone", async () => {
  const text = `"'><img src=x onerror=alert(1)></title>{amount}$&${"W".repeat(30)}`;
  const world = await createWorld({
    providers: ["paystack", "stripe"],
    account: { label: text },
    shop: { name: text, locale: "ar", colour: "#777777", wording: { payTitle: `ادفع ${text}` } },
  });
  const order = await world.order({
    customer: { id: text },
    description: text,
    reference: text,
    lines: [{ name: text, unitAmountMinor: 10_000 }],
    returnUrl: `${world.url}/?${text}`,
  });
  const page = await openPhone(true);
  await page.goto(order.payUrl);
  await page.getByLabel("Email").fill(text);
  await press(page, /^Pay /);
  await page.getByRole("alert").waitFor();
  expect(await page.getByLabel("Email").inputValue()).toBe(text);
  expect(await page.locator("img").count()).toBe(0);
  for (const place of ["header", ".summary > p", "dt", "dd", ".choice", ".consent", "footer"])
    expect((await page.locator(place).allInnerTexts()).join()).toContain(text);
  expect(await page.title()).toContain(text);
  expect(await page.locator("html").getAttribute("dir")).toBe("rtl");
  await expectUsable(page);
});
