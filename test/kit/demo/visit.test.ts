import { AxeBuilder } from "@axe-core/playwright";
import { expect, onTestFinished, test } from "vitest";
import { launchBrowser } from "../../support/browser.ts";
import { runCli, spawnCli } from "../../support/cli.ts";
import { createDatabase, queryOnce } from "../../support/database.ts";

async function start(DATABASE_URL: string) {
  const demo = spawnCli(["demo"], { env: { DATABASE_URL, PORT: "0" } });
  const [url] = await demo.waitFor(/http:\/\/127\.0\.0\.1:\d+(?=\s)/);
  return { ...demo, url };
}

test("a visitor on a phone causes trouble, pays, watches the order ship once and plays a story", async () => {
  const { url } = await start(await createDatabase());
  const browser = await launchBrowser();
  onTestFinished(() => browser.close());
  const page = await (await browser.newContext({ viewport: { width: 360, height: 740 } })).newPage();
  const errors: Error[] = [];
  page.on("pageerror", (error) => errors.push(error));
  const press = (name: string | RegExp) => page.getByRole("button", { name }).click();
  async function expectUsable() {
    expect((await new AxeBuilder({ page }).analyze()).violations).toEqual([]);
    expect(await page.evaluate("document.documentElement.scrollWidth")).toBe(360);
  }

  await page.goto(url);
  for (const name of ["Duplicate", "Fail"]) {
    await page.getByRole("switch", { name }).click();
    await page.getByRole("switch", { name, checked: true }).waitFor();
  }
  await expectUsable();
  await page.getByLabel("Kettle").check();
  await page.getByLabel("PayFast").check();
  await press("Buy it");
  await press(/^Pay$/);
  await page.getByRole("link", { name: /^Back to/ }).click();
  await page.getByRole("heading", { name: "Order of 85.00 ZAR pending" }).waitFor();

  await page.getByRole("switch", { name: "Fail" }).click();
  await page.getByRole("switch", { name: "Fail", checked: false }).waitFor();
  await press("Skip");
  await page.locator('[data-shipments="1"]').waitFor();
  await press("Send its webhooks again");
  await expect.poll(() => page.locator(".log .tag").allTextContents()).toEqual([...Array(5).fill("duplicated"), "ok"]);
  expect(await page.locator("[data-shipments]").getAttribute("data-shipments")).toBe("1");
  await expectUsable();

  await press("Pay it out to the bank");
  await page.goto(`${url}/payments/console/payouts`);
  await page.getByRole("row", { name: /payfast.*arrived/i }).waitFor();
  await page.goto(url);

  await page.getByRole("link", { name: "Stories" }).click();
  await press("The buyer pays twice");
  await page.getByRole("heading", { name: "What happened passed" }).waitFor();
  expect(await page.locator("main").textContent()).toContain("surplus_payment");
  await expectUsable();
  expect(errors).toEqual([]);
});

test("it keeps out of the given database, refuses bad input, and clears up after a demo that was killed", async () => {
  const DATABASE_URL = await createDatabase();
  const existing = async (names: string[]) =>
    (await queryOnce(DATABASE_URL, "select datname from pg_database")).filter(({ datname }) => names.includes(datname));
  const ownDatabases = async () => {
    const sql = "select application_name from pg_stat_activity where datname = current_database()";
    return (await queryOnce(DATABASE_URL, sql)).map((row) => row.application_name).filter(Boolean);
  };

  const killed = await start(DATABASE_URL);
  const left = await ownDatabases();
  expect(await existing(left)).toHaveLength(2);
  const post = (path: string, body: string, origin = killed.url) =>
    fetch(killed.url + path, {
      method: "POST",
      body: new URLSearchParams(body),
      headers: { origin },
      redirect: "manual",
    });
  const basket = "key=0123456789ab&product=lamp&provider=stripe";
  const answers = await Promise.all([
    post("/buy", basket),
    post("/buy", basket),
    post("/buy", "key=0123456789ab&product=lamp&provider=nobody"),
    post("/buy", basket, "http://elsewhere.invalid"),
    post("/skip", "back=//elsewhere.invalid"),
    post("/stories/nothing", ""),
  ]);
  expect(answers.map(({ status }) => status)).toEqual([303, 303, 400, 403, 400, 404]);
  expect((await (await fetch(killed.url)).text()).match(/href="\/orders\//g)).toHaveLength(1);
  expect(await (await fetch(`${killed.url}/payments/console/orders`)).text()).toMatch(/Demo operator.*Desk lamp/s);

  const busy = await runCli(["demo", "--port", new URL(killed.url).port], { env: { DATABASE_URL } });
  expect([busy.code, busy.stderr]).toEqual([1, expect.stringContaining("already in use")]);
  expect(await existing(left)).toHaveLength(2);

  await killed.kill("SIGKILL");
  const restarted = await start(DATABASE_URL);
  const names = [...left, ...(await ownDatabases())];
  expect(await (await fetch(restarted.url)).text()).toContain("No orders yet");
  expect((await restarted.kill()).code).toBe(0);
  expect(await existing(names)).toEqual([]);
  expect(await queryOnce(DATABASE_URL, "select from pg_namespace where nspname in ('paidonce', 'drill')")).toEqual([]);
});

test("a visitor saves a card, pays by transfer, and joins and upgrades a membership", async () => {
  const { url } = await start(await createDatabase());
  const browser = await launchBrowser();
  onTestFinished(() => browser.close());
  const page = await browser.newPage();
  const press = (name: string | RegExp) => page.getByRole("button", { name }).click();
  const goBack = () => page.getByRole("link", { name: /^Back to/ }).click();

  await page.goto(url);
  await page.getByLabel("Choose on the page").check();
  await press("Buy it");
  await page.getByLabel("Save this card").waitFor();
  await page.getByText("Pay by bank transfer").click();
  await press("I will pay by transfer");
  await goBack();
  await press("Pay it by bank transfer");
  await page.locator('[data-shipments="1"]').waitFor();

  await page.goto(url);
  await press("Join");
  await press("Pay $9.00");
  await press(/^Pay$/);
  await page.getByRole("heading", { name: "Payment received" }).waitFor();
  await expect.poll(async () => (await fetch(url)).text()).toContain("Upgrade");
  await goBack();
  await press("Upgrade");
  await press("Open your member's page");
  expect(await page.locator("main").innerText()).toMatch(/Club Pro.*\$29.00 a month.*Visa ending.*INV-000003/s);
});
