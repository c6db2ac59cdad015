import { AxeBuilder } from "@axe-core/playwright";
import type { Page } from "playwright-core";
import { expect, onTestFinished } from "vitest";
import { launchBrowser } from "../../support/browser.ts";
import type { World } from "../../support/world.ts";
import { SUPPORT } from "./support.ts";

/** Signs in. The test fails if a page breaks its policy, throws, or asks any other host for anything. */
export async function openConsole(
  world: World,
  width: number,
  colorScheme: "light" | "dark" = "light",
  operator = SUPPORT,
) {
  const browser = await launchBrowser();
  const context = await browser.newContext({ viewport: { width, height: 800 }, colorScheme });
  const page = await context.newPage();
  const faults: string[] = [];
  page.on("pageerror", ({ message }) => faults.push(message));
  page.on("console", (entry) => /Content Security Policy/.test(entry.text()) && faults.push(entry.text()));
  page.on("request", (request) => !request.url().startsWith(`${world.url}/console`) && faults.push(request.url()));
  onTestFinished(async () => {
    await browser.close();
    expect(faults).toEqual([]);
  });
  await page.goto(`${world.url}/console`);
  await page.getByLabel("Name").fill(operator.name);
  await page.getByLabel("Password").fill(operator.password);
  await page.keyboard.press("Enter");
  await see(page, "Overview");
  return page;
}

export async function see(page: Page, name: string) {
  await page.getByRole("heading", { level: 1, name }).waitFor();
  await page.waitForLoadState();
}

export const follow = (page: Page, name: string | RegExp) =>
  page.getByRole("link", { name, exact: true }).first().press("Enter");

export async function expectUsable(page: Page) {
  const { violations } = await new AxeBuilder({ page })
    .setLegacyMode()
    .options({ resultTypes: ["violations"] })
    .analyze();
  expect(violations.map(({ id, nodes }) => `${id}: ${nodes[0].html}`)).toEqual([]);
  expect(await page.evaluate("document.documentElement.scrollWidth <= innerWidth")).toBe(true);
}
