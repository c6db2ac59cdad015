import { execFileSync } from "node:child_process";
import { AxeBuilder } from "@axe-core/playwright";
import { expect, onTestFinished, test } from "vitest";
import { rotateLinks } from "../../../src/core/engine/links.ts";
import { systemRandom } from "../../../src/platform/random.ts";
import { SUPPORT, signedIn } from "../../edges/console/support.ts";
import { createMailWorld, HOSTILE } from "../../flows/mail/support.ts";
import { launchBrowser } from "../../support/browser.ts";
import { refund } from "../../support/money.ts";
import { BASKET, createShop, documents, INVOICES } from "./support.ts";

const bytesAt = async (url: string) => Buffer.from(await (await fetch(url)).arrayBuffer());

/** What Poppler reads in a PDF, without its marks of direction. */
const textOf = (pdf: Buffer) =>
  execFileSync("pdftotext", ["-layout", "-", "-"], { input: pdf, encoding: "utf8" })
    .replace(/[\u202a-\u202e]/g, "")
    .replace(/ +/g, " ");

const BUYER = { name: "محمد حسن", address: "श्री कृष्ण द्विवेदी\nشارع الخليج\nNguyễn Łukasz Жанна", taxId: "KW-77" };

test("the PDF has the parties in their own scripts, the lines and the tax, and is the same each time", async () => {
  const world = await createShop();
  await world.payments.customers.update("c", BUYER);
  const [invoice] = await documents(world, await world.paidOrder({ ...BASKET, customer: { id: "c" } }));
  const response = await fetch(invoice.pdfUrl);
  expect(response.headers.get("content-type")).toBe("application/pdf");
  expect(response.headers.get("content-disposition")).toContain("TEST-INV-000001.pdf");
  const pdf = Buffer.from(await response.arrayBuffer());
  for (const words of [
    ...["Tax invoice TEST-INV-000001", "Acme Ltd", "Tax ID: GB123456789", BUYER.name, ...BUYER.address.split("\n")],
    ...["Mug (mug) 3 $19.99 20% $59.97", "20% $49.97 $10.00 $59.97", "Tax $11.19", "Total (USD) $100.00"],
  ])
    expect(textOf(pdf)).toContain(words);
  expect(textOf(pdf)).not.toContain("could not be printed");

  await world.payments.customers.update("c", { name: "Somebody Else" });
  await world.pass(60_000);
  expect((await bytesAt(invoice.pdfUrl)).equals(pdf)).toBe(true);
});

test("the longest order runs over several pages and loses no line, and a letter with no font is owned up to", async () => {
  const world = await createShop();
  const lines = Array.from({ length: 200 }, (_, at) => ({
    name: [`Item-${at}-`.padEnd(250, "W"), `Item-${at}- 王 ${HOSTILE}`][at] ?? `Item-${at}-`,
    unitAmountMinor: 100,
  }));
  const [invoice] = await documents(world, await world.paidOrder({ amountMinor: 20_000, lines }));
  const text = textOf(await bytesAt(invoice.pdfUrl));
  expect(text.match(/Item-\d+-/g)).toEqual(lines.map((_, at) => `Item-${at}-`));
  expect(text.match(/W/g)).toHaveLength(243);
  const pages = text.split("\f").slice(0, -1);
  expect(pages.length).toBeGreaterThan(5);
  for (const [at, page] of pages.entries()) expect(page).toContain(`Page ${at + 1} of ${pages.length}`);
  expect(pages[2]).toContain("Item Quantity Unit price Amount");
  expect(text).toContain("Some letters could not be printed");
});

test("a buyer on a phone goes from the paid order to its invoice, and downloads the PDF", async () => {
  const world = await createShop({ shop: { name: "Acme" } });
  await world.payments.customers.update("c", BUYER);
  const order = await world.paidOrder({ ...BASKET, description: HOSTILE, customer: { id: "c" } });
  const browser = await launchBrowser();
  onTestFinished(() => browser.close());
  const page = await (await browser.newContext({ viewport: { width: 360, height: 740 } })).newPage();
  await page.goto(order.payUrl);
  await page.getByRole("link", { name: "Tax invoice TEST-INV-000001" }).click();
  await page.getByText(BUYER.name).waitFor();
  expect(await page.locator("main").innerText()).toMatch(/<img src=x.*20%\s+\$49\.97\s+\$10\.00\s+\$59\.97/s);
  expect(await page.evaluate("document.documentElement.scrollWidth")).toBe(360);
  expect((await new AxeBuilder({ page }).analyze()).violations).toEqual([]);
  const [download] = await Promise.all([page.waitForEvent("download"), page.getByText("Download PDF").click()]);
  expect(download.suggestedFilename()).toBe("TEST-INV-000001.pdf");
});

test("only a document's own, whole and current link opens it", async () => {
  const world = await createShop();
  const order = await world.paidOrder();
  const [{ id, url }] = await documents(world, order);
  const statusOf = async (address: string) => (await fetch(address)).status;
  const [token, payToken] = [url, order.payUrl].map((each) => each.split("/").at(-1));
  const wrong = [url.slice(0, -1), url.replace(token, payToken), order.payUrl.replace(payToken, token)];
  for (const address of wrong) expect([await statusOf(address), await statusOf(`${address}/pdf`)]).toEqual([404, 404]);
  await rotateLinks({ query: world.sql } as never, systemRandom, world.clock.now());
  expect([await statusOf(url), await statusOf((await world.payments.invoices.get(id)).url)]).toEqual([404, 200]);
});

test("the receipt links to the invoice, a refund's mail to its credit note, and the console to both", async () => {
  const { world, inbox } = await createMailWorld({ invoices: INVOICES, console: { operators: [SUPPORT] } });
  const order = await world.paidOrder(BASKET);
  await refund(world, order, 2500);
  await world.settle();
  const [invoice, note] = await documents(world, order);
  const [receipt, refunded] = inbox;
  expect(receipt.text).toContain(`Tax invoice TEST-INV-000001: ${invoice.url}`);
  expect(receipt.html).toContain(`href="${invoice.url}"`);
  expect(refunded.text).toContain(`Credit note TEST-INV-CN-000001: ${note.url}`);
  expect(refunded.text).not.toContain(invoice.url);
  expect(await (await fetch(note.url)).text()).toMatch(/Credits invoice.*TEST-INV-000001.*Total credited.*25\.00/s);
  const { text } = await (await signedIn(world)).send(`/console/orders/${order.id}`);
  for (const address of [invoice.url, note.pdfUrl]) expect(text).toContain(`href="${address}"`);
});
