import type { Page } from "playwright-core";
import { expect, test } from "vitest";
import { HOUR } from "../../../src/platform/time.ts";
import { creditsOf, payOut } from "../../backoffice/payouts/support.ts";
import { createBankWorld } from "../../backoffice/statements/support.ts";
import { expectUsable, follow, openConsole, see } from "./browsing.ts";
import { AUDITOR, hiddenOf, SUPPORT, signedIn, visitor } from "./support.ts";

const createShop = (options = {}) =>
  createBankWorld({ reconcileDaily: false, console: { operators: [SUPPORT, AUDITOR] }, ...options });

const press = (page: Page, name: string | RegExp) => page.getByRole("button", { name }).press("Enter");

async function upload(page: Page, text: string) {
  await see(page, "Import a statement");
  await page.getByLabel("File").setInputFiles({ name: "export.csv", mimeType: "text/csv", buffer: Buffer.from(text) });
  await press(page, "Preview");
}

test("an accountant uploads a file, answers its questions, previews it and imports it with a double click", async () => {
  const world = await createShop();
  const order = await world.order({ reference: "WEB-7" });
  const page = await openConsole(world, 1280);
  await follow(page, "Bank");
  await see(page, "Bank");
  await follow(page, "Import a statement");
  await upload(page, "%PDF-1.7");
  await see(page, "The file can't be read");
  await page.getByRole("alert").getByText("This is a PDF").waitFor();
  await follow(page, "Choose another file or bank");
  await see(page, "Import a statement");
  await expectUsable(page);

  // It is larger than any other form may be.
  const rows = `03/04/2026,<b>A Buyer</b> ${order.transferReference},100.00\n05/04/2026,Interest,0.12${" ".repeat(70_000)}`;
  await upload(page, `Date,Text,Amount\n${rows}`);
  await see(page, "A question about the file");
  await expectUsable(page);
  await page.getByLabel("Order of dates").selectOption("Day first");
  await press(page, "Preview");
  await page.getByLabel("A sum with no sign is").selectOption("Money in");
  await press(page, "Preview");
  await see(page, "Preview");
  await page.getByRole("row", { name: /3 Apr 2026 .*<b>A Buyer<\/b>/ }).waitFor();
  await page.getByText("Read it another way").click();
  await expectUsable(page);
  expect(await world.lines()).toEqual([]);

  await page.getByRole("button", { name: "Import 2 lines" }).dblclick();
  await page.getByText("Added 2 lines: 1 matched and 1 unmatched.").waitFor();
  await expectUsable(page);
  // The imported file goes at once, and the one that could not be read at the next reconciliation.
  expect(await world.sql("select from paidonce.statement_uploads")).toHaveLength(1);
  world.clock.advance(2 * HOUR);
  await world.payments.reconcile();
  expect(await world.sql("select from paidonce.statement_uploads")).toEqual([]);
  await page.getByRole("link", { name: order.id.slice(0, 12) }).press("Enter");
  await see(page, "WEB-7");
  await follow(page, "Its bank lines");
  await see(page, "Bank");
  expect(await page.locator("tbody tr").count()).toBe(1);
});

test("on a phone, a line is split between two orders, undone and ignored", async () => {
  const world = await createShop();
  const orders = [await world.order({ reference: "A-1" }), await world.order({ reference: "B-2", amountMinor: 4000 })];
  const paid = async () => Promise.all(orders.map(async (order) => (await world.get(order)).paidMinor));
  await world.importRows([[0, 13_850, "Two invoices"]]);
  const page = await openConsole(world, 360, "dark");
  await follow(page, "Bank");
  await see(page, "Bank");
  await expectUsable(page);
  await follow(page, "Two invoices");
  await page.getByLabel("Find an order").fill("A-1, B-2");
  await press(page, "Find");
  for (const name of ["Order A-1", "Order B-2"]) await page.getByRole("checkbox", { name }).check();
  await expectUsable(page);
  await press(page, "Match what is ticked");
  await press(page, "Review");
  await page.getByText("The parts leave −1.50 EUR").waitFor();
  await expectUsable(page);
  await page.getByLabel("What the rest is").fill("Bank charge");
  await press(page, "Review");
  await page.getByRole("button", { name: "Match 138.50 EUR" }).dblclick();
  await page.getByText("The line is matched.").waitFor();
  await expectUsable(page);
  expect(await paid()).toEqual([10_000, 4000]);

  await follow(page, "Undo");
  await press(page, "Undo");
  await page.getByText("The line is unmatched.").waitFor();
  expect(await paid()).toEqual([0, 0]);
  await follow(page, "Ignore");
  await page.getByLabel("What it is").fill("A loan");
  await press(page, "Ignore");
  await page.getByRole("cell", { name: "A loan" }).waitFor();
});

test("a short deposit is matched from its suggestion, and two clicks then reach an order in it", async () => {
  const world = await createShop({ banks: { main: { currency: "USD" } } });
  await world.paidOrder({ reference: "IN-PAYOUT" });
  const payout = await payOut(world);
  const [{ amountMinor }] = creditsOf(world.simulator, payout.providerReference);
  await world.importRows([[-1, amountMinor - 25, "Deposit"]]);
  const page = await openConsole(world, 1280);
  await follow(page, "Bank");
  await follow(page, "Deposit");
  await page.getByText("It is close to").waitFor();
  await expectUsable(page);
  await press(page, "Match what is ticked");
  await page.getByLabel("If that is not all of it").selectOption("No more is coming");
  await press(page, "Review");
  await press(page, /^Match/);
  await page.getByText("The line is matched.").waitFor();
  expect(await world.payments.payouts.get(payout.id)).toMatchObject({ status: "arrived", unexplainedMinor: -25 });

  await follow(page, "Payout");
  await page.getByRole("link", { name: "IN-PAYOUT" }).first().press("Enter");
  await see(page, "IN-PAYOUT");
});

test("a form that was opened before a colleague decided the line does nothing, and says who did", async () => {
  const world = await createShop({ providers: ["ikhokha"], banks: { main: { currency: "ZAR" } } });
  await world.importRows([[0, 9700, "IKHOKHA"]]);
  const [{ id }] = await world.lines();
  const { send } = await signedIn(world);
  const record = async (revision: number, meanwhile?: () => Promise<unknown>) => {
    const path = `/console/do/payout-from-line?id=${id}&revision=${revision}`;
    const form = hiddenOf(await send(path));
    await meanwhile?.();
    return send(path, { ...form, account: "ikhokha" });
  };
  const stale = await record(0, () => world.statements.ignore(id, {}, { actor: "a colleague" }));
  expect([stale.status, stale.text.includes("ignored by a colleague")]).toEqual([409, true]);
  await world.statements.undo(id);
  expect((await record(2)).status).toBe(303);
  expect((await world.payments.payouts.list()).data).toMatchObject([{ amountMinor: 9700, status: "arrived" }]);
});

test("only an operator who may act can upload a file, or see one that was uploaded", async () => {
  const world = await createShop();
  const post = ({ cookies }, origin = world.url) => {
    const body = new FormData();
    body.set("bank", "main");
    body.set("file", new File([world.csv([[0, 100, "Interest"]])], "export.csv"));
    const headers = { origin, cookie: [...cookies.values()].join("; ") };
    return fetch(`${world.url}/console/bank/import`, { method: "POST", body, headers, redirect: "manual" });
  };
  const [support, auditor] = [await signedIn(world), await signedIn(world, AUDITOR)];
  expect(await (await post(visitor(world.url))).text()).toContain("Password");
  expect([(await post(auditor)).status, (await post(support, "null")).status]).toEqual([403, 403]);
  expect((await support.send("/console/bank/import", { bank: "main" })).status).toBe(400);
  expect(await world.sql("select from paidonce.statement_uploads")).toEqual([]);
  const preview = (await post(support)).headers.get("location");
  expect([(await auditor.send(preview)).status, (await support.send(preview)).status]).toEqual([403, 200]);
});

test("matching warns of more than is owed, and undoing says what it reverses", async () => {
  const world = await createShop();
  const order = await world.order({ reference: "A-1" });
  await world.importRows([
    [1, 10_000, order.transferReference],
    [0, 10_000, "Again"],
  ]);
  await world.settle();
  const lineOf = async (status) => (await world.payments.statements.lines({ status })).data[0].id;
  const page = await openConsole(world, 1280);
  await page.goto(`${world.url}/console/do/match-line?id=${await lineOf("unmatched")}&order:${order.id}=on`);
  await press(page, "Review");
  await page.getByText("More than is owed on order A-1").waitFor();

  const matched = `${world.url}/console/bank/lines/${await lineOf("matched")}`;
  await page.goto(matched);
  await follow(page, "Undo");
  await page.getByText(/Its payment of 100.00 \w+ is reversed. It is already confirmed/).waitFor();
  const byHand = { paidFrom: "bank", reference: "OUT-1" } as const;
  const paymentId = (await world.get(order)).payments[0].id;
  await world.payments.refunds.create({ key: "r", paymentId, amountMinor: 1000, byHand });
  await page.goto(matched);
  expect(await page.getByRole("link", { name: "Undo" }).count()).toBe(0);
  const today = new Date(world.clock.now()).toISOString().slice(0, 10);
  const { data: balances } = await world.payments.reports.monthEnd({ from: today, to: today });
  expect(balances.filter(({ ledgerAccount }) => ledgerAccount === "bank")).toMatchObject([
    { name: "main", closingMinor: 9000 },
  ]);
});
