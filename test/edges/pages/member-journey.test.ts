import { readFileSync } from "node:fs";
import { AxeBuilder } from "@axe-core/playwright";
import { expect, onTestFinished, test } from "vitest";
import { launchBrowser } from "../../support/browser.ts";
import { createMemberWorld } from "./members.ts";

test("a member on a phone signs up, upgrades, changes card, downloads an invoice and cancels", async () => {
  const club = await createMemberWorld({
    shop: { name: "Fern", colour: "#0a7d55" },
    invoices: { seller: { name: "Fern Ltd", address: "1 Mill Lane" } },
  });
  const browser = await launchBrowser();
  onTestFinished(() => browser.close());
  const page = await (await browser.newContext({ viewport: { width: 360, height: 740 } })).newPage();
  const faults: string[] = [];
  page.on("pageerror", ({ message }) => faults.push(message));
  page.on("console", (entry) => /Content Security Policy/.test(entry.text()) && faults.push(entry.text()));
  page.on(
    "request",
    (request) => request.headers().referer?.startsWith(`${club.url}/pay/`) && faults.push(request.url()),
  );
  const press = (name: string) => page.getByRole("button", { name, exact: true }).press("Enter");
  const follow = (name: string | RegExp) => page.getByRole("link", { name }).press("Enter");
  /** Waits for a page, checks it in the light and in the dark, and gives its words. */
  async function see(name: string) {
    await page.getByRole("heading", { name }).waitFor();
    for (const colorScheme of ["dark", "light"] as const) {
      await page.emulateMedia({ colorScheme });
      const { violations } = await new AxeBuilder({ page }).setLegacyMode().analyze();
      expect(violations.map(({ id, nodes }) => `${id}: ${nodes[0].html}`)).toEqual([]);
    }
    expect(await page.evaluate("document.documentElement.scrollWidth")).toBe(360);
    return (await page.locator("main").innerText()).replace(/\s+/g, " ");
  }

  const { id, payUrl } = await club.create({ taxPercent: "20" });
  await page.goto(payUrl);
  expect(await see("Start your membership")).toContain("save your card and charge it $9.00 a month from February 10");
  const byLink = page.getByText("You will pay each renewal by a link");
  expect(await byLink.isVisible()).toBe(false);
  await page.getByLabel("Don't save my card").check();
  expect([await byLink.isVisible(), await page.getByText("By paying").isVisible()]).toEqual([true, false]);
  await page.getByLabel("Don't save my card").uncheck();
  await press("Pay $9.00");
  await press("Pay");
  await page.getByRole("heading", { name: "Payment received" }).waitFor();
  await club.settle();

  // Half of the 31 days are left, and the bank wants the member present for the difference.
  await club.goTo("2030-01-26T00:00Z");
  club.simulator.cardOutcome = "needs_buyer";
  await club.memberships.change(id, {
    key: "up",
    amountMinor: 2900,
    entitlement: "pro",
    description: "Pro",
    when: "now",
  });
  await club.settle();
  await page.goto(await club.home());
  expect(await see("Your account")).toContain("Your change to Pro takes effect once $10.00 is paid");
  expect(await club.customers.can("ada", "pro")).toBe(false);
  await follow("Pay $10.00");
  await page.getByText("After this change your membership renews at $29.00 a month").waitFor();
  await page.getByRole("button").press("Enter");
  await press("Pay");
  await page.getByRole("heading", { name: "Payment received" }).waitFor();
  await club.settle();
  expect(await club.customers.can("ada", "pro")).toBe(true);

  await page.goto(await club.home());
  await follow("Change card");
  await see("Change your card");
  await press("Agree and continue");
  await press("Pay");
  await page.getByRole("heading", { name: "Your card is saved" }).waitFor();
  await club.settle();
  await follow("Go to your account");
  const { last4 } = (await club.customers.get("ada")).cards[1];
  expect(await see("Your account")).toContain(`$29.00 on February 10, 2030 Paid with Visa ending ${last4}`);

  const downloading = page.waitForEvent("download");
  await follow(/PDF of TEST-INV-000002/);
  expect(readFileSync(await (await downloading).path(), "latin1")).toMatch(/^%PDF-.*%%EOF\s*$/s);

  await follow("Cancel membership");
  expect(await see("Cancel your membership?")).toContain("It will end on February 10, 2030");
  await press("Yes, cancel it");
  expect(await see("Your account")).toContain("Pro Cancelled Ends February 10, 2030");
  await club.goTo("2030-02-11T00:00Z");
  await page.reload();
  await see("This link has expired");
  expect(await club.customers.can("ada", "pro")).toBe(false);
  expect(club.simulator.books().map(({ amountMinor }) => amountMinor)).toEqual([900, 1000]);
  expect(faults).toEqual([]);
});
