import { expect, test } from "vitest";
import { ACTIONS } from "../../../src/edges/console/actions/list.ts";
import { SCREENS } from "../../../src/edges/console/screens/list.ts";
import { HOUR, MINUTE } from "../../../src/platform/time.ts";
import { serve } from "../http/support.ts";
import { AUDITOR, createShop, SUPPORT, signedIn, visitor } from "./support.ts";

const KEY = "0".repeat(32);

test("it is closed until configured, and every page and action needs a sign-in", async () => {
  const world = await createShop();
  const closed = visitor(await serve(world.open({ console: {} }).listener), world.url);
  expect(await closed.send("/console")).toMatchObject({ status: 403, text: expect.stringContaining("is closed") });
  expect((await closed.signIn(SUPPORT)).status).toBe(403);

  const stranger = visitor(world.url);
  for (const path of Object.keys(SCREENS)) expect((await stranger.send(`/console${path}`)).status, path).toBe(401);
  for (const name of Object.keys(ACTIONS))
    expect((await stranger.send(`/console/do/${name}?id=1`, { key: KEY })).status, name).toBe(401);

  expect(() => world.open({ console: { operators: [{ name: "a", password: "short" }] } })).toThrow("12 characters");
  expect(() => world.open({ console: { operators: [SUPPORT, SUPPORT] } })).toThrow("a name of their own");
});

test("a session is a signed cookie that works in any process, expires, and ends when the password changes", async () => {
  const world = await createShop();
  const client = visitor(world.url);
  for (const wrong of [{ password: AUDITOR.password }, { name: "nobody" }, { password: "" }]) {
    const reply = await client.signIn({ ...SUPPORT, ...wrong });
    expect([reply.status, reply.text.includes("The name or the password is wrong.")]).toEqual([401, true]);
  }
  expect((await client.signIn(SUPPORT, "//elsewhere.example")).location).toBe("/console");
  const { location, headers } = await client.signIn(SUPPORT, "/orders?status=paid");
  expect(location).toBe("/console/orders?status=paid");
  expect(headers.getSetCookie()[0]).toMatch(
    /^paidonce_session=.*Max-Age=43200; Path=\/console; HttpOnly; SameSite=Lax$/,
  );
  const page = await client.send("/console");
  expect(page.status).toBe(200);
  expect(page.headers.get("content-security-policy")).toMatch(/^default-src 'none'; script-src 'sha256-[^']+'; /);

  const statusWith = async (operators: (typeof AUDITOR)[]) =>
    (await client.send(`${await serve(world.open({ console: { operators } }).listener)}/console`)).status;
  expect(await statusWith([SUPPORT])).toBe(200);
  expect(await statusWith([{ ...SUPPORT, password: "another-password" }])).toBe(401);
  expect(await statusWith([AUDITOR])).toBe(401);

  const [session, browser] = [...client.cookies.values()];
  for (const cookie of [session.replace("%3A1", "%3A9"), browser.replace("_browser", "_session")])
    expect((await client.send("/console", undefined, { cookie })).status).toBe(401);
  world.clock.advance(12 * HOUR);
  expect((await client.send("/console")).status).toBe(401);
  await client.signIn(SUPPORT);
  await client.send("/console/sign-out", {});
  expect((await client.send("/console")).status).toBe(401);
});

test("signing out ends every copy of that cookie in every process, and no other session", async () => {
  const world = await createShop();
  const [client, elsewhere] = [await signedIn(world), await signedIn(world)];
  const other = visitor(await serve(world.open().listener), world.url);
  const copy = () => [...client.cookies.values()].join("; ");
  const statusOf = async (cookie: string) => (await other.send("/console", undefined, { cookie })).status;
  const earlier = copy();
  await client.signIn(SUPPORT);
  const cookie = copy();
  expect(await statusOf(cookie)).toBe(200);
  await client.send("/console/sign-out", {});
  expect([await statusOf(cookie), await statusOf(earlier)]).toEqual([401, 401]);
  expect((await elsewhere.send("/console")).status).toBe(200);
});

test("only an operator who may act sees a pay link", async () => {
  const world = await createShop();
  const { id, payUrl } = await world.order();
  const page = async (operator: typeof AUDITOR) =>
    (await (await signedIn(world, operator)).send(`/console/orders/${id}`)).text;
  expect(await page(SUPPORT)).toContain(payUrl);
  expect(await page(AUDITOR)).toContain("/pay/withheld");
  expect(await page(AUDITOR)).not.toContain(payUrl);
});

test("tries are limited across processes, and a stranger can't lock out a browser that has signed in before", async () => {
  const world = await createShop();
  const operator = await signedIn(world);
  const strangers = [visitor(world.url), visitor(await serve(world.open().listener), world.url)];
  const guesses = await Promise.all(
    Array.from({ length: 12 }, (_, index) => strangers[index % 2].signIn({ ...SUPPORT, password: `guess ${index}` })),
  );
  expect(guesses.map(({ status }) => status).sort()).toEqual([...Array(5).fill(401), ...Array(7).fill(429)]);
  expect((await strangers[0].signIn(SUPPORT)).status).toBe(429);
  expect((await operator.signIn(SUPPORT)).status).toBe(303);
  world.clock.advance(MINUTE);
  expect((await strangers[0].signIn(SUPPORT)).status).toBe(303);

  expect((await strangers[1].signIn({ name: `${"x".repeat(9000)}\0`, password: "guess" })).status).toBe(401);
  for (const { bucket } of await world.sql("select bucket from paidonce.sign_in_tries"))
    expect(bucket).toMatch(/^([0-9a-f]{3}|known support)$/);
  expect(world.logged.join()).not.toMatch(/guess|password-1/);
});

test("a read-only operator can't act, and nor can another site", async () => {
  const world = await createShop();
  const order = await world.paidOrder();
  const [auditor, support] = [await signedIn(world, AUDITOR), await signedIn(world)];
  expect((await auditor.send(`/console/orders/${order.id}`)).text).not.toContain("/console/do/");
  for (const name of Object.keys(ACTIONS))
    expect((await auditor.send(`/console/do/${name}?id=1`, { key: KEY })).status, name).toBe(403);

  const refund = `/console/do/refund?id=${order.payments[0].id}`;
  const form = { key: KEY, amountMinor: "5", agreed: "Refund 5.00 USD" };
  for (const headers of [
    {},
    { origin: "https://elsewhere.example" },
    { origin: "null" },
    { "sec-fetch-site": "cross-site" },
    { "sec-fetch-site": "same-site", origin: world.url },
  ]) {
    expect((await support.send(refund, form, headers)).status).toBe(403);
    expect((await support.send("/console/sign-in", SUPPORT, headers)).status).toBe(403);
  }
  await support.send(`${refund}&${new URLSearchParams(form)}`);
  expect((await world.get(order)).refunds).toEqual([]);
  expect((await support.send(refund, form, { "sec-fetch-site": "same-origin" })).status).toBe(303);
  expect((await world.get(order)).refunds).toHaveLength(1);
});

test("the host app can supply the identity, and links and cookies follow the mount", async () => {
  const identify = ({ headers }: Request) => {
    if (headers.has("x-broken")) throw new Error("the session store is down");
    return headers.has("x-staff") ? { name: headers.get("x-staff") } : null;
  };
  const world = await createShop({
    publicUrl: "https://shop.example/payments",
    console: { identify, operators: [SUPPORT], signInUrl: "https://shop.example/login" },
  });
  const client = visitor(world.url, "https://shop.example");
  const get = (headers: Record<string, string>) => client.send("/payments/console/orders", undefined, headers);
  expect(await get({})).toMatchObject({ status: 401, text: expect.stringContaining("https://shop.example/login") });
  const { status, text } = await get({ "x-staff": "night desk" });
  expect(status).toBe(200);
  for (const part of ["night desk", "Read-only", 'href="/payments/console/cases"']) expect(text).toContain(part);
  expect(await get({ "x-broken": "1" })).toMatchObject({ status: 500, text: expect.not.stringContaining("store") });
  expect((await client.signIn(SUPPORT)).headers.getSetCookie()[0]).toContain(
    "Path=/payments/console; HttpOnly; Secure",
  );
});
