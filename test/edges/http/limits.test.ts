import { getRequestListener } from "@hono/node-server";
import { expect, test, vi } from "vitest";
import { testClock } from "../../../src/kit/testing/clock.ts";
import { SECOND } from "../../../src/platform/time.ts";
import { BEARER, createShop, expectProblem, key, ORDER, openRequest, read, serve, signedWebhook } from "./support.ts";

const MEGABYTE = 1024 * 1024;
const DOORS = [
  ["POST /webhooks/stripe", MEGABYTE],
  ["POST /v1/orders", MEGABYTE],
  ["POST /pay/token", 64 * 1024],
] as const;

const until = (check: () => void) => vi.waitFor(check, { timeout: 20 * SECOND, interval: 5 });

async function bothHosts() {
  const { world, api } = await createShop();
  const web = await serve(getRequestListener(world.payments.fetch, { overrideGlobalObjects: false }));
  return { world, api, urls: [world.url, web] };
}

test("a body past its limit gets a 413 before it ends, whether declared or streamed", async () => {
  const { api, urls } = await bothHosts();
  for (const url of urls) {
    for (const [address, limit] of DOORS) {
      const declared = await openRequest(url, address, { "content-length": limit + 1 });
      const streamed = await openRequest(url, address, { "transfer-encoding": "chunked" });
      streamed.socket.write(`${(limit + 1).toString(16)}\r\n${"x".repeat(limit + 1)}\r\n`);
      for (const request of [declared, streamed]) {
        await until(() => expect(request.answer).toMatch(/^HTTP\/1.1 413.*"too_large"/s));
        request.socket.destroy();
      }
    }
  }
  expectProblem(await api("POST /webhooks/stripe", "x".repeat(8 * MEGABYTE)), 413, "too_large");
  expectProblem(await api("POST /webhooks/stripe", "x".repeat(MEGABYTE)), 400, "webhook_refused");
  expect((await api("POST /v1/orders", JSON.stringify(ORDER).padEnd(MEGABYTE), key("k"))).status).toBe(200);
});

test("a slow sender gets a 408, and one that hangs up leaves nothing behind", async () => {
  const { world, urls } = await bothHosts();
  const start = () =>
    Promise.all(urls.flatMap((url) => DOORS.map(([address]) => openRequest(url, address, { "content-length": 100 }))));
  const [slow, gone] = [await start(), await start()];
  for (const { socket } of gone) socket.end("{");
  await until(() => {
    world.clock.advance(SECOND);
    for (const { answer } of slow) expect(answer).toMatch(/^HTTP\/1.1 408.*"request_timeout"/s);
  });
  await until(() => expect(slow.every(({ socket }) => socket.destroyed)).toBe(true));
  expect(await world.sql("select from paidonce.events")).toEqual([]);
  expect(world.logged).toEqual([]);
});

test("stalled bodies give way to new ones once memory is spent", async () => {
  const { world } = await createShop();
  const webhook = await signedWebhook(world);
  const url = await serve(world.open({ clock: testClock({ frozen: true }) }).listener);
  const most = Buffer.alloc(MEGABYTE - 1);
  const stalled = [];
  for (let count = 0; count < 70; count++) {
    stalled.push(await openRequest(url, "POST /webhooks/stripe", { "content-length": MEGABYTE }));
    stalled.at(-1).socket.write(most);
  }
  await until(() => {
    for (const { answer } of stalled.slice(0, 6))
      expect(answer).toMatch(/^HTTP\/1.1 503.*retry-after: 5.*"overloaded"/s);
  });
  expect((await fetch(`${url}/webhooks/stripe`, webhook)).status).toBe(200);
  expect(stalled.at(-1).answer).toBe("");
  for (const { socket } of stalled) socket.destroy();
});

test("past the number that may wait the API answers 503, while webhooks go on", async () => {
  const { world, api } = await createShop();
  const webhook = await signedWebhook(world);
  // With the library's call held, requests pile up as they do behind a slow database.
  let release: (page) => void;
  const held = new Promise((resolve) => {
    release = resolve;
  });
  vi.spyOn(world.payments.orders, "list").mockReturnValue(held as never);
  const waiting = Array.from({ length: 2000 }, () =>
    world.payments.fetch(new Request(`${world.url}/v1/orders`, { headers: BEARER })),
  );

  const refused = await api("GET /v1/cases");
  expectProblem(refused, 503, "overloaded");
  expect(refused.headers.get("retry-after")).toBe("5");
  expect((await fetch(`${world.url}/webhooks/stripe`, webhook).then(read)).status).toBe(200);
  expect((await api("GET /healthz")).status).toBe(200);
  release({ data: [], next: null });
  expect(new Set((await Promise.all(waiting)).map(({ status }) => status))).toEqual(new Set([200]));
  expect((await api("GET /v1/cases")).status).toBe(200);
});

test("past the bytes that may wait to be stored, a webhook gets a 503", async () => {
  const { world } = await createShop();
  const verdicts: ((verdict) => void)[] = [];
  const verify = () => new Promise((resolve) => verdicts.push(resolve));
  const url = await serve(
    world.open({ accounts: { stripe: { ...world.accounts.stripe, verify: verify as never } } }).listener,
  );
  const body = Buffer.alloc(MEGABYTE);
  const send = () => fetch(`${url}/webhooks/stripe`, { method: "POST", body }).then(read);
  const waiting = [];
  for (const total of [32, 64]) {
    waiting.push(...Array.from({ length: 32 }, send));
    await until(() => expect(verdicts).toHaveLength(total));
  }
  expectProblem(await send(), 503, "overloaded");
  for (const resolve of verdicts) resolve({ refused: "bad_signature", detail: "Forged." });
  await Promise.all(waiting);
});
