import { afterEach, describe, expect, test } from "vitest";
import { z } from "zod";
import { testClock } from "../../kit/testing/clock.ts";
import { systemNetwork } from "../../platform/network.ts";
import { browserGet, buildSimulator, formPost, json, readJson } from "./index.ts";

const opened = [];
afterEach(() => Promise.all(opened.splice(0).map((simulator) => simulator.close())));

/** The smallest provider: it keeps notes, and announces each. */
function notary() {
  const clock = testClock({ frozen: true, start: 0 });
  const shop = { status: 200, heard: [] };
  const network = async ({ body }) => {
    shop.heard.push(body);
    return { status: shop.status, headers: {}, body: "" };
  };
  const simulator = buildSimulator({ clock, network }, (world) => {
    const notes = world.table();
    const write = (call) => {
      const note = notes.put({
        id: String(notes.all().length),
        ...readJson(call.body, z.object({ text: z.string() })),
      });
      world.raise({ type: "note", attemptId: null, sign: (now) => ({ body: `${note.text}@${now}` }) });
      return json(note);
    };
    const returns = {
      succeeded: browserGet("https://shop.example/back?a=1", { b: "é" }),
      slow: formPost("https://shop.example/back", { note: '"><b>' }),
      declined: null,
    };
    const page = {
      description: "<script>Tea",
      amountMinor: 1250,
      currency: "USD",
      payable: true,
      backUrl: "https://shop.example/",
      pay: ({ outcome }) => ({ paymentReference: null, browserReturn: returns[outcome] }),
    };
    return {
      provider: "notary",
      label: "Notary",
      currency: "USD",
      settings: () => ({}),
      routes: [
        { method: "POST", path: "/notes", kind: "write", answer: write },
        { method: "GET", path: "/notes", kind: "read", answer: () => json(notes.lagged.all()) },
      ],
      authorized: (call) => call.headers.authorization === "key",
      failure: ({ status, field }) => json({ field }, status),
      keys: { keyOf: (call) => call.headers.key, lifetimeMs: 1000 },
      webhooks: { retryDelaysMs: [10, 20], timeoutMs: 1000 },
      payPage: (token) => (token === "a b" ? page : null),
    };
  });
  simulator.webhookUrl = "http://127.0.0.1:0/webhooks";
  opened.push(simulator);
  const request = (method, body, headers) => ({
    method,
    url: `${simulator.url}/notes`,
    headers: { Authorization: "key", ...headers },
    body,
  });
  const write = (text, headers) => simulator.handle(request("POST", JSON.stringify({ text }), headers));
  const read = async () => JSON.parse((await simulator.handle(request("GET"))).body).map(({ text }) => text);
  return { simulator, clock, shop, request, write, read };
}

describe("the API", () => {
  test.each([
    ["unreachable", "UND_ERR_SOCKET", []],
    ["error", 503, []],
    ["throttled", 429, []],
    ["unauthorized", 401, []],
    ["lost_reply", "UND_ERR_SOCKET", ["a"]],
    ["error_after", 500, ["a"]],
  ])("%s gives %s over a socket", async (fault, result, kept) => {
    const { simulator, request, read } = notary();
    await simulator.listen();
    simulator.faults.api = ({ kind }) => (kind === "write" ? fault : undefined);
    const answer = await systemNetwork(request("POST", '{"text":"a"}'), 30_000).catch((error) => error);
    expect([answer.status ?? answer.code, await read()]).toEqual([result, kept]);
  });

  test("refuses bad input, wrong credentials and unknown paths", async () => {
    const { simulator, request, write } = notary();
    expect(await write(1)).toMatchObject({ status: 400, body: '{"field":"text"}' });
    expect((await simulator.handle(request("POST", "{"))).status).toBe(400);
    expect((await write("a", { Authorization: "other" })).status).toBe(401);
    expect((await simulator.handle(request("DELETE"))).status).toBe(404);
  });

  test("keeps an answer under its key until that expires, but not a refusal of bad input", async () => {
    const { clock, write, read } = notary();
    for (const text of [1, "a", "b"]) await write(text, { key: "k" });
    clock.advance(1000);
    await write("c", { key: "k" });
    expect(await read()).toEqual(["a", "c"]);
  });

  test("limits the calls in each second", async () => {
    const { simulator, clock, write } = notary();
    simulator.faults.requestsPerSecond = 1;
    await write("a");
    expect(await write("b")).toMatchObject({ status: 429, headers: { "retry-after": "1" } });
    clock.advance(1000);
    expect((await write("c")).status).toBe(200);
  });

  test("lets reads lag", async () => {
    const { simulator, clock, write, read } = notary();
    await write("a");
    clock.advance(5);
    await write("b");
    simulator.faults.lagMs = 5;
    expect(await read()).toEqual(["a"]);
  });

  test("logs only the latest calls", async () => {
    const { simulator, write, read } = notary();
    for (let count = 0; count < 10_000; count++) await read();
    await write("a");
    expect(simulator.calls.length).toBeLessThan(10_000);
    expect(simulator.calls.at(-1)).toEqual({ at: 0, method: "POST", path: "/notes", kind: "write" });
  });
});

describe("webhooks", () => {
  test("are dropped, doubled, delayed and reordered", async () => {
    const { simulator, clock, shop, write } = notary();
    const fates = [0, 2, 1, 1].map((copies, index) => ({ copies, delayMs: index === 3 ? 7 : 0 }));
    Object.assign(simulator.faults, { webhook: () => fates.shift(), reorder: true });
    for (const text of "abcd") await write(text);
    expect([await simulator.webhooks.deliverDue(), simulator.webhooks.nextDueAt()]).toEqual([3, 7]);
    clock.advance(7);
    await simulator.webhooks.deliverDue();
    expect([shop.heard, simulator.webhooks.raised.length]).toEqual([["c@0", "b@0", "b@0", "d@7"], 4]);
  });

  test("wait for an address, then go by themselves and follow the retry schedule", async () => {
    const { simulator, clock, shop, write } = notary();
    simulator.webhookUrl = undefined;
    shop.status = 302;
    await simulator.listen();
    await write("a");
    expect(await simulator.webhooks.deliverDue()).toBe(0);
    simulator.webhookUrl = "http://127.0.0.1:0/webhooks";
    for (const dueAt of [10, 30]) {
      await expect.poll(() => clock.nextWakeAt()).toBe(dueAt);
      clock.advance(dueAt - clock.now());
    }
    await expect.poll(() => shop.heard).toEqual(["a@0", "a@10", "a@30"]);
    await simulator.close();
    expect([simulator.webhooks.nextDueAt(), clock.nextWakeAt()]).toEqual([null, null]);
  });
});

test("the pay page escapes text, and follows each kind of return", async () => {
  const { simulator } = notary();
  const url = `${simulator.url}/simulator/pay/a%20b`;
  const choose = (outcome) => simulator.handle(formPost(url, { outcome }));
  const { body } = await simulator.handle({ method: "GET", url });
  expect([...body.matchAll(/>([^<]+)<\/(?:h1|button|a)>/g)].map(([, text]) => text)).toEqual([
    "&lt;script&gt;Tea",
    "Pay",
    "Decline",
    "Pay slowly",
    "Back to shop",
  ]);
  expect((await choose("succeeded")).headers.location).toBe("https://shop.example/back?a=1&b=%C3%A9");
  expect((await choose("slow")).body).toContain('name="note" value="&quot;&gt;&lt;b&gt;"');
  expect((await choose("declined")).body).toContain("The payment was declined.");
  expect((await choose("other")).status).toBe(400);
  await expect(simulator.visit({ url: `${url}c` })).rejects.toThrow("404");
});
