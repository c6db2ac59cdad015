import { expect, test } from "vitest";
import { DAY } from "../../../src/platform/time.ts";
import { creditsOf, importLines, payOut } from "../../backoffice/payouts/support.ts";
import { expectUsable, follow, openConsole, see } from "./browsing.ts";
import { chargeTwice, createShop, failAnEvent, SUPPORT } from "./support.ts";

test("support finds a double charge by the buyer's email, and refunds it with a double click", async () => {
  const world = await createShop({ providers: ["paystack"] });
  const order = await chargeTwice(world, { reference: "CS-1", customer: { email: "twice@example.com" } });
  const page = await openConsole(world, 1280);
  await expectUsable(page);
  await page.keyboard.press("/");
  await page.keyboard.type("Twice@example.com\n");
  await see(page, "CS-1");
  expect(await page.getByText(/^A payment of .* was recorded/).count()).toBe(2);
  await expectUsable(page);
  await follow(page, "Refund");
  await see(page, "Confirm: refund");
  await expectUsable(page);
  await page.getByRole("button", { name: `Refund 100.00 ${order.currency}` }).dblclick();
  await page.getByRole("status").getByText("The case is resolved").waitFor();
  await page.getByText('support chose "Refund"').waitFor();
  await world.settle();
  expect(world.simulator.books().flatMap(({ refunds }) => refunds)).toMatchObject([{ amountMinor: 10_000 }]);
  expect(await world.get(order)).toMatchObject({ covered: true, status: "confirmed" });
});

test("on a phone in the dark, an operator replays a failed event", async () => {
  const world = await createShop();
  const order = await failAnEvent(world);
  const page = await openConsole(world, 360, "dark");
  await follow(page, "Gateway log");
  await follow(page, "Failed");
  await page.waitForURL(/status=failed/);
  await expectUsable(page);
  await page.getByRole("row").getByRole("link").first().click();
  await see(page, "Failed");
  await page.getByRole("button", { name: "Replay" }).click();
  await see(page, "Applied");
  await page.getByText("support replayed event").waitFor();
  await expectUsable(page);
  expect([(await world.get(order)).refundedMinor, await world.openCases()]).toEqual([1500, []]);
});

test("an accountant goes from a cell of the report to its payments, and on to an event", async () => {
  const world = await createShop();
  const { payments } = await world.paidOrder({ amountMinor: 123_456 });
  await world.paidOrder();
  const page = await openConsole(world, 1280);
  await follow(page, "Report");
  await see(page, "Report");
  await expectUsable(page);
  await page.getByRole("row", { name: "1,334.56" }).getByRole("link", { name: "2", exact: true }).click();
  await see(page, "payments in USD");
  const csv = await page.request.get(world.url + (await page.getByRole("link", { name: "CSV" }).getAttribute("href")));
  expect(await csv.text()).toContain("1234.56");
  await follow(page, payments[0].providerReference);
  await see(page, "Payment of 1,234.56 USD");
  await page.getByRole("group", { name: "Events" }).getByRole("link").first().click();
  await see(page, "Event");
  expect(await page.locator("pre").innerText()).toContain('"object": "event"');
});

test.each([
  [1280, "light"],
  [360, "dark"],
] as const)(
  "at %i pixels, an accountant goes from a short payout's case to an order in it, and back",
  async (width, scheme) => {
    const world = await createShop({ banks: { main: { currency: "USD" } } });
    const start = world.clock.now();
    const order = await world.paidOrder({ reference: "PO-1" });
    await world.payments.refunds.create({ key: "r", paymentId: order.payments[0].id, amountMinor: 2500 });
    await world.settle();
    world.simulator.payElsewhere({ amountMinor: 7000, currency: "USD" });
    const { providerReference, amountMinor } = await payOut(world, { shortMinor: 123, feeMinor: 25 });
    world.clock.advance(2 * DAY);
    await importLines(world, start, creditsOf(world.simulator, providerReference));

    const page = await openConsole(world, width, scheme);
    await follow(page, "Payout unexplained");
    await see(page, "Payout unexplained");
    await follow(page, /^po_/);
    await see(page, providerReference);
    await expectUsable(page);
    const row = (name: string) => page.getByRole("row", { name }).first().innerText();
    expect(await row("Not in its lines")).toContain("1.23");
    expect(await row("Paid out")).toContain((amountMinor / 100).toFixed(2));
    await page
      .getByRole("row", { name: /^Refund.*PO-1/ })
      .getByRole("link")
      .press("Enter");
    await see(page, "PO-1");
    await follow(page, "Its payouts");
    await see(page, "Payouts");
    expect(await row(providerReference)).toMatch(/Arrived.*Doesn't add up/s);
    await expectUsable(page);
  },
);

test("hostile text in every field stays text on every page", async () => {
  const hostile = (field: string) => `"'></title></pre><i-x id=${field}>&lt;\u202e`;
  const operator = { ...SUPPORT, name: hostile("operator") };
  const world = await createShop({
    shop: { name: hostile("shop") },
    console: { operators: [operator] },
    on: { "order.paid": () => Promise.reject(new Error(hostile("error"))) },
  });
  const { payments } = world;
  const customerId = hostile("customer");
  const by = { actor: hostile("actor") };
  const order = await world.paidOrder({
    key: hostile("key"),
    reference: hostile("reference"),
    description: hostile("description"),
    customer: { id: customerId, email: "'&lt{x}@example.com" },
    lines: [{ name: hostile("line"), quantity: 1, unitAmountMinor: 10_000 }],
    metadata: { [hostile("name")]: hostile("value") },
  });
  await payments.refunds.create(
    { key: "r", paymentId: order.payments[0].id, amountMinor: 1, reason: hostile("reason") },
    by,
  );
  const bank = await payments.payments.record(order.id, {
    method: "bank_transfer",
    amountMinor: 50,
    reference: hostile("slip"),
  });
  const [surplus] = await world.openCases();
  await payments.cases.resolve(surplus.id, { remedy: "dismiss", note: hostile("note") }, by);
  const onTerms = await payments.orders.confirm((await world.order()).id, { terms: hostile("terms") });
  await payments.orders.cancel(onTerms.id, { reason: hostile("why") });
  const plan = { key: "m", customerId, amountMinor: 900, currency: "USD", description: hostile("plan") };
  const membership = await payments.memberships.create({ ...plan, interval: "month", entitlement: "club" });
  await world.sql("update paidonce.events set type = $1, detail = $1", [hostile("type")]);
  await world.sql("update paidonce.event_bodies set body = $1", [Buffer.from(hostile("body"))]);

  const page = await openConsole(world, 360, "light", operator);
  const q = encodeURIComponent(customerId);
  const lists = [
    "",
    "/orders",
    "/refunds",
    "/cases?status=resolved",
    "/events",
    "/notices",
    "/customers",
    "/memberships",
  ];
  const paths = [
    ...lists,
    ...[order, onTerms].map(({ id }) => `/orders/${id}?detail=all`),
    ...[`/payments/${bank.id}`, `/do/refund?id=${bank.id}`, `/do/cancel?id=${order.id}`, `/cases/${surplus.id}`],
    ...["/events/1", `/memberships/${membership.id}`, `/customer?id=${q}`, `/search?q=${q}`, `/orders/${q}`],
    ...[`/report?timeZone=${q}`, "/report/payments", `/report/payments?method=${q}&provider=${q}`],
  ];
  let shown = "";
  for (const path of paths) {
    await page.goto(`${world.url}/console${path}`);
    const [planted, fits, text] = await page.evaluate<[number, boolean, string]>(
      "[document.querySelectorAll('i-x').length, document.documentElement.scrollWidth <= innerWidth, document.body.textContent]",
    );
    expect([planted, fits], path).toEqual([0, true]);
    shown += text;
  }
  const fields =
    "operator shop error customer actor key reference description line reason slip note terms why plan type body";
  for (const field of fields.split(" ")) expect(shown.includes(hostile(field)), field).toBe(true);
});
