import { describe, expect, test } from "vitest";
import { type OrderStatus, watchOrder } from "../../../src/edges/client/index.ts";
import { createPayments } from "../../../src/index.ts";
import { testClock } from "../../../src/kit/testing/clock.ts";
import { DAY, MINUTE, SECOND } from "../../../src/platform/time.ts";
import { queryOnce } from "../../support/database.ts";
import { createWorld, type World } from "../../support/world.ts";
import { nextStop, pageOf, SITUATIONS, statusOf, submit, wordsOf } from "./support.ts";

const callsOf = ({ simulators }: World) => Object.values(simulators).flatMap(({ calls }) => calls).length;

async function rowsOf(world: World) {
  const tables = await world.sql("select tablename from pg_tables where schemaname = 'paidonce'");
  const counts = tables.map(({ tablename }) => `(select count(*) from paidonce.${tablename})`);
  return Number((await world.sql(`select ${counts.join(" + ")} as rows`))[0].rows);
}

describe("what the buyer is told", () => {
  test("every situation has its page and its status, and only some invite a payment", async () => {
    const world = await createWorld({ providers: ["paystack", "stripe"] });
    const input = { metadata: { note: "a private note" }, returnUrl: "https://shop.example/thanks" };
    for (const { name, state, says, invites, arrange } of SITUATIONS) {
      const order = await arrange(world, input);
      const [status, page] = [await statusOf(order), await pageOf(order)];
      expect.soft(status, name).toMatchObject({ state, canPay: invites });
      expect.soft(wordsOf(page), name).toContain(says);
      expect.soft(/<form|\/attempts\/|\/back"/.test(page), name).toBe(invites);
      expect.soft(page, name).toContain(`href="${input.returnUrl}"`);
      expect.soft(page + JSON.stringify(status), name).not.toMatch(/private note|buyer@example|email you/);
      if (invites) continue;
      const before = await rowsOf(world);
      expect.soft((await submit(order, { account: "stripe" })).headers.get("location"), name).toBe(order.payUrl);
      expect.soft(await rowsOf(world), name).toBe(before);
    }
  });

  test("a paid order that the shop's check refuses is under review, and the reason stays private", async () => {
    const world = await createWorld({ providers: ["stripe"], confirm: () => ({ refuse: "suspected fraud" }) });
    const order = await world.paidOrder();
    expect(await statusOf(order)).toMatchObject({ state: "under_review", review: "refused", canPay: false });
    expect(await pageOf(order)).not.toContain("fraud");
  });

  test.each(["is down", "lags"])("an old decline is not shown on a return while the provider %s", async (fault) => {
    const world = await createWorld({ providers: ["stripe"], clock: testClock({ frozen: true }) });
    const { order, attempt } = await world.checkout({}, { outcome: "declined" });
    await world.settle();
    const comeBack = async () => wordsOf(await (await fetch(`${order.payUrl}/return`)).text());
    expect(await comeBack()).toContain("A try was declined");
    world.clock.advance(20 * SECOND);
    world.simulator.pay(attempt.id);
    if (fault === "lags") world.simulator.faults.lagMs = 5 * SECOND;
    else world.simulator.faults.api = () => "unauthorized";
    expect(await comeBack()).toContain("We are confirming your payment");
  });

  test("sums are exact, with ISO digits, in the buyer's locale", async () => {
    const world = await createWorld({ providers: ["stripe"] });
    const sums: [number, string, string, string][] = [
      [123456, "EUR", "de-DE,en;q=0.5", "1.234,56 €"],
      [123456, "EUR", "en;q=0.1,de;q=0.9", "1.234,56 €"],
      [5000, "JPY", "en-US", "¥5,000"],
      [12345, "KWD", "ar-KW", "١٢٫٣٤٥"],
      [1001, "IQD", "en", "1.001"],
      [999_999_999_999, "USD", "*, not a tag, en_US", "$9,999,999,999.99"],
    ];
    for (const [amountMinor, currency, language, text] of sums) {
      const order = await world.order({ amountMinor, currency });
      expect(wordsOf(await pageOf(order, { "accept-language": language }))).toContain(text);
    }
  });

  test("a wrong link is a 404 that tells nothing", async () => {
    const world = await createWorld({ providers: ["stripe"] });
    const { payUrl } = await world.order();
    const forged = payUrl.slice(0, -1) + (payUrl.endsWith("0") ? "1" : "0");
    for (const url of [forged, `${forged}/return`, payUrl.slice(0, -9), `${payUrl}/more`, `${world.url}/pay/%00`]) {
      const response = await fetch(url);
      expect([response.status, wordsOf(await response.text())]).toEqual([404, expect.stringContaining("doesn't work")]);
    }
    expect(await (await fetch(`${forged}/status`)).json()).toMatchObject({ status: 404, code: "not_found" });
  });

  test("with the database down the page says so, and recovers", async () => {
    const world = await createWorld({ providers: ["stripe"], shop: { supportEmail: "help@shop.example" } });
    const order = await world.order();
    const server = new URL("/postgres", world.database).href;
    const name = new URL(world.database).pathname.slice(1);
    await queryOnce(server, `alter database ${name} allow_connections false`);
    await queryOnce(server, `select pg_terminate_backend(pid, 5000) from pg_stat_activity where datname = '${name}'`);
    const response = await fetch(order.payUrl);
    expect([response.status, response.headers.get("refresh")]).toEqual([503, "10"]);
    expect(wordsOf(await response.text())).toMatch(/can't show your order.*help@shop.example/);
    expect(await (await fetch(`${order.payUrl}/status`)).json()).toMatchObject({ code: "database_unavailable" });
    expect((await world.open().fetch(new Request(order.payUrl))).status).toBe(503);
    await queryOnce(server, `alter database ${name} allow_connections true`);
    expect((await fetch(order.payUrl)).status).toBe(200);
  });

  test("no answer is cached, names the token as a referrer or sets a cookie", async () => {
    const world = await createWorld({ providers: ["stripe"] });
    const order = await world.order();
    const { url } = await world.attempt(order);
    for (const address of [url, ...["", "/return", "/back", "/status", "x"].map((path) => order.payUrl + path)]) {
      const headers = Object.fromEntries((await fetch(address, { redirect: "manual" })).headers);
      expect(headers).toMatchObject({ "cache-control": "no-store", "referrer-policy": "no-referrer" });
      expect(headers).not.toHaveProperty("set-cookie");
    }
    const policy = (await fetch(order.payUrl)).headers.get("content-security-policy");
    expect(policy).toMatch(/^default-src 'none';.*frame-ancestors 'none'/);
    expect(policy).not.toContain("unsafe");
    const preflight = await fetch(`${order.payUrl}/refresh`, { method: "OPTIONS" });
    expect([preflight.status, preflight.headers.get("access-control-allow-origin")]).toEqual([204, "*"]);
  });

  test.each([
    [{ colour: "red;}body{display:none" }, "shop.colour"],
    [{ logo: "https://cdn.example/logo.png" }, "shop.logo"],
    [{ logo: "//cdn.example/logo.png" }, "shop.logo"],
    [{ locale: "en_US" }, "shop.locale"],
    [{ wording: { paidTittle: "Thanks" } }, "paidTittle"],
    [{ wording: { paidTitle: "Thanks, {name}" } }, "shop.wording.paidTitle"],
  ])("the setting %j is refused", (shop, named) => {
    const options = { database: "postgres://127.0.0.1/unused", publicUrl: "https://shop.example", accounts: {}, shop };
    expect(() => createPayments(options)).toThrow(named);
  });
});

describe("starting a payment", () => {
  test("a double tap gives one checkout, and a replaced or cancelled one leads back to the order", async () => {
    const world = await createWorld({ providers: ["stripe", "paystack"] });
    const order = await world.order({ currency: "ZAR" });
    const first = (await submit(order, { account: "stripe" })).headers.get("location") as string;
    expect((await submit(order, { account: "stripe" })).headers.get("location")).toBe(first);
    expect(await nextStop(first)).toContain(world.simulator.url);
    const second = (await submit(order, { account: "paystack" })).headers.get("location") as string;
    expect(await nextStop(first)).toBe(order.payUrl);
    expect(await nextStop(second)).toContain(world.simulators.paystack.url);
    await world.payments.orders.cancel(order.id);
    expect(await nextStop(second)).toBe(order.payUrl);
  });

  test("a checkout that can't be closed is looked up before the buyer is sent to it again", async () => {
    const world = await createWorld({ providers: ["paystack"] });
    const { order, attempt } = await world.checkout();
    world.clock.advance(30 * SECOND);
    expect(await nextStop(attempt.url)).toBe(order.payUrl);
    expect((await statusOf(order)).state).toBe("paid");
  });

  test("a card is saved only with consent, whose words are kept", async () => {
    const world = await createWorld({ providers: ["stripe"], shop: { name: "Fern & Clay" } });
    expect(await pageOf(await world.order())).not.toContain('name="saveCard"');
    for (const fields of [{}, { saveCard: "yes" }]) {
      expect((await world.payments.customers.get("member")).cards).toEqual([]);
      const order = await world.order({ customer: { id: "member" } });
      expect(await pageOf(order)).toContain('name="saveCard"');
      await submit(order, fields);
      world.simulator.pay((await world.get(order)).attempts[0].id);
      await world.settle();
    }
    const consent = { text: "Save this card, so that Fern & Clay can charge it for later payments." };
    expect((await world.payments.customers.get("member")).cards).toMatchObject([{ consent }]);
  });

  test("a second try keeps the hold that the shop asked for", async () => {
    const world = await createWorld({ providers: ["stripe", "paystack"] });
    const order = await world.order({ currency: "ZAR" });
    await world.attempt(order, { reserve: true });
    await world.pass(DAY);
    expect((await submit(order, { account: "paystack" })).status).toBe(400);
    await submit(order);
    world.simulator.pay((await world.get(order)).attempts[1].id);
    await world.settle();
    expect(await statusOf(order)).toMatchObject({ state: "reserved", paidMinor: 0 });
  });

  test("a provider that is down is named, and the form comes back", async () => {
    const world = await createWorld({ providers: ["stripe"] });
    const order = await world.order();
    world.simulator.faults.api = () => "unauthorized";
    const response = await submit(order);
    expect(response.status).toBe(503);
    expect(wordsOf(await response.text())).toMatch(/can't open the checkout at Stripe just now.*Pay \$100.00/);
  });

  test("a form that is too large is refused, however it is sent", async () => {
    const world = await createWorld({ providers: ["stripe"] });
    const order = await world.order();
    const streamed = (text: string) =>
      fetch(order.payUrl, { method: "POST", body: new Blob([text]).stream(), duplex: "half", redirect: "manual" });
    expect((await submit(order, { email: "x".repeat(70_000) })).status).toBe(413);
    expect((await streamed("x".repeat(70_000))).status).toBe(413);
    expect((await streamed("account=stripe")).status).toBe(303);
  });
});

describe("the cost of a public link", () => {
  test("reading makes no attempt and no call, and reloading a return costs a few look-ups", async () => {
    const world = await createWorld({ providers: ["paystack"], clock: testClock({ frozen: true }) });
    const order = await world.order();
    const visitAll = async (more: string[] = []) => {
      const urls = ["", "?choose", "/status", "/return", "/back"].map((path) => order.payUrl + path);
      await Promise.all([...urls, ...more].map(nextStop));
      await fetch(`${order.payUrl}/refresh`, { method: "POST" });
    };
    const untouched = [callsOf(world), await rowsOf(world)];
    await visitAll();
    expect([callsOf(world), await rowsOf(world)]).toEqual(untouched);

    const { url } = await world.attempt(order);
    world.clock.advance(MINUTE);
    const [calls, rows] = [callsOf(world), await rowsOf(world)];
    for (let round = 0; round < 15; round++) await visitAll([url]);
    expect(callsOf(world) - calls).toBe(3);
    expect(await rowsOf(world)).toBe(rows);
  });

  test.each(["up", "down"])("switching accounts over and over stops costing, with the providers %s", async (health) => {
    const world = await createWorld({ providers: ["stripe", "paystack"], clock: testClock({ frozen: true }) });
    const order = await world.order({ currency: "ZAR" });
    await submit(order, { account: "stripe" });
    if (health === "down") world.simulator.faults.api = () => "unauthorized";
    const switchAccounts = async (times: number) => {
      for (let turn = 1; turn <= times; turn++) await submit(order, { account: turn % 2 ? "paystack" : "stripe" });
      return [callsOf(world), await rowsOf(world)];
    };
    const spent = await switchAccounts(22);
    expect(await switchAccounts(10)).toEqual(spent);
    expect((await world.get(order)).attempts).toHaveLength(health === "up" ? 20 : 1);
    expect((await submit(order, { account: "paystack" })).status).toBe(429);
  });
});

describe("paidonce/client", () => {
  test("reports each change once, and a widget's callback asks for a look-up", async () => {
    const world = await createWorld({ providers: ["stripe"] });
    const order = await world.order();
    const seen: OrderStatus["state"][] = [];
    const watcher = watchOrder(order.payUrl, { intervalMs: 5, onChange: ({ state }) => seen.push(state) });
    await expect.poll(() => seen).toEqual(["pay"]);
    const attempt = await world.attempt(order, { kind: "widget" });
    await expect.poll(() => seen).toEqual(["pay", "confirming"]);
    world.simulator.pay(attempt.id);
    await watcher.refresh();
    expect(seen).toEqual(["pay", "confirming", "paid"]);
  });

  test("reports a wrong link", async () => {
    const world = await createWorld({ providers: ["stripe"] });
    const failure = new Promise((onError) => watchOrder(`${world.url}/pay/wrong`, { onChange() {}, onError }));
    expect(await failure).toMatchObject({ message: "No order has this payUrl." });
  });
});
