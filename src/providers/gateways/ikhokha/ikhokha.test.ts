import { existsSync, readFileSync } from "node:fs";
import * as fc from "fast-check";
import { describe, expect, it } from "vitest";
import { conformanceChecks } from "../../../kit/conformance/index.ts";
import { AMOUNT_MINOR, allPages, Rig, START } from "../../../kit/conformance/rig.ts";
import { type NetworkRequest, systemNetwork } from "../../../platform/network.ts";
import { DAY, HOUR } from "../../../platform/time.ts";
import { ikhokha } from "./index.ts";
import { sign } from "./signature.ts";
import { type IkhokhaQuirks, ikhokhaSimulator } from "./simulator/index.ts";
import { type State, signatureOf } from "./simulator/state.ts";

const VECTORS = new URL("../../../../../shared/providers/vectors/ikhokha/", import.meta.url);
const vector = (name: string) => JSON.parse(readFileSync(new URL(`${name}.json`, VECTORS), "utf8"));
const SEEDED = { seed: 1, numRuns: 200 };
const keys = { appId: "IK1", appSecret: "a-made-up-secret" };

const subject = (quirks: Partial<IkhokhaQuirks> = {}, settings = {}) => ({
  adapter: (given: never) => ikhokha({ ...(given as typeof keys), ...settings }),
  simulator: (options: object) => ikhokhaSimulator({ ...options, quirks }),
});
const rigWith = (quirks: Partial<IkhokhaQuirks> = {}, settings = {}) => new Rig(subject(quirks, settings));
const answer = (body: unknown, status = 200) => ({ status, headers: {}, body: JSON.stringify(body) });
const stranger = { attempt: null, thorough: false, deliveries: async () => [] };

function verify(body: string, signature: string | undefined, { url = "https://shop.example/hook", ...more } = {}) {
  const rig = rigWith({}, { ...keys, ...more });
  const headers = { "ik-appid": keys.appId, ...(signature && { "ik-sign": signature }) };
  return rig.verify({ ...rig.delivery({ body, headers }), url });
}

describe("conformance, if iKhokha behaves the other way", () => {
  const checks = conformanceChecks(
    subject({
      unpaidStatus: "PENDING",
      missingStatus: 400,
      repeatedReference: "refused",
      signsQuery: true,
      callbackText: true,
      wrapsHistory: true,
      includesEndDate: false,
    }),
  );
  for (const { name, run } of checks) it(name, run);
});

describe("settings", () => {
  it.each([
    [{}, "live"],
    [{ apiUrl: "https://api.ikhokha.com" }, "live"],
    [{ apiUrl: "https://127.0.0.1.example" }, "live"],
    [{ apiUrl: "http://127.0.0.1:9000" }, "test"],
    [{ apiUrl: "http://127.0.0.1:9000", mode: "live" }, "live"],
    [{ apiUrl: "http://simulator:9000", mode: "test" }, "test"],
  ] as const)("%j is %s money", (settings, mode) => {
    expect(ikhokha({ ...keys, ...settings })).toMatchObject({ mode, experimental: true });
  });

  it.each([
    [{ mode: "test" }, /no working test mode/],
    [{ mode: "test", apiUrl: "https://API.ikhokha.com./" }, /no working test mode/],
    [{ apiUrl: "nowhere", mode: "test" }, /apiUrl/],
    [{ appSecret: " " }, /appSecret/],
    [{ currencies: ["USD"] }, /only ZAR/],
  ])("refuses %j", (settings, message) => {
    expect(() => ikhokha({ ...keys, ...settings } as never)).toThrow(message);
  });

  it("trims pasted keys, and declares no refunds, cards, holds or closing", () => {
    const { secrets, refunds, cards, reservations, checkouts } = ikhokha({ ...keys, appSecret: " secret\n" });
    expect(secrets).toEqual(["secret"]);
    expect([refunds, cards, reservations, checkouts.close].filter(Boolean)).toEqual([]);
  });
});

describe.runIf(existsSync(VECTORS))("samples", () => {
  it("signs requests as iKhokha's own sample does, in the adapter and in the simulator", () => {
    for (const { secret, url, body, signature } of vector("request-signatures").cases) {
      const { pathname } = new URL(url);
      expect(sign(secret, pathname, body)).toBe(signature);
      expect(signatureOf({ appSecret: secret } as State, pathname + body)).toBe(signature);
    }
  });

  it("verifies callbacks, with or without their unsigned text", async () => {
    for (const { secret, url, body, signature } of vector("webhook-signatures").cases) {
      const message = await verify(body, signature, { url, appSecret: secret } as object);
      expect(message).toMatchObject({ claim: { kind: "payment", reference: JSON.parse(body).paylinkID } });
    }
  });

  it("reads a new link and a status", async () => {
    const { createResponse, statusResponse } = vector("samples");
    const rig = rigWith();
    rig.intercept = ({ method }) => answer(method === "POST" ? createResponse : statusResponse);
    expect((await rig.open()).checkout.action).toEqual({ kind: "redirect", url: createResponse.paylinkUrl });
    expect(await rig.adapter.lookUp({ ...stranger, checkoutId: statusResponse.paylinkID }, rig.io)).toMatchObject({
      attemptId: null,
      payments: [{ amountMinor: 100, currency: "ZAR", paidAt: null, fee: null, method: null }],
    });
  });
});

describe("callbacks", () => {
  const body = '{"paylinkID":"link","status":"SUCCESS","externalTransactionID":"att-1","responseCode":"00"}';
  const signed = (text: string, path = "/hook") => sign(keys.appSecret, path, text);

  it("are checked against the configured path alone, and our application id", async () => {
    expect(await verify(body, signed(body), { url: "https://shop.example/hook?a=1" })).toHaveProperty("claim");
    expect(await verify(JSON.stringify(JSON.parse(body), null, 2), signed(body))).toHaveProperty("claim");
    for (const path of ["/hook/", "/payments/hook", "/hook?a=1", ""]) {
      expect(await verify(body, signed(body, path))).toMatchObject({ refused: "bad_signature" });
    }
    expect(await verify(body, undefined)).toMatchObject({ refused: "missing_signature" });
    expect(await verify(body, signed(body), { appId: "IK2" } as object)).toMatchObject({ refused: "wrong_source" });
  });

  it("refuse deep nesting without throwing, and keep a signed body that makes no sense", async () => {
    const deep = `{"a":${"[".repeat(30_000)}${"]".repeat(30_000)}}`;
    expect(await verify(deep, signed(body))).toMatchObject({ refused: "bad_signature" });
    expect(await verify("{}", signed("{}"))).toMatchObject({ subject: null, problem: expect.any(String) });
  });

  it("verify for any link, and for no other", async () => {
    const text = fc.string({ unit: fc.constantFrom("\\", '"', "'", "\0", "0", "é", "😀"), minLength: 1 });
    const property = fc.asyncProperty(text, text, async (paylinkID, other) => {
      const bodyFor = (id: string) => JSON.stringify({ paylinkID: id, status: "SUCCESS" });
      const signature = signatureOf(keys as State, `/hook${bodyFor(paylinkID)}`);
      expect(await verify(bodyFor(paylinkID), signature)).toMatchObject({ subject: { checkoutId: paylinkID } });
      expect("refused" in (await verify(bodyFor(other), signature))).toBe(other !== paylinkID);
    });
    await fc.assert(property, { ...SEEDED, numRuns: 50 });
  });

  it("are no money until the status says PAID", async () => {
    const rig = rigWith();
    const { attempt } = await rig.open();
    rig.simulator.faults.lagMs = 500;
    rig.simulator.pay(attempt.id);
    expect(rig.deliveries(attempt.id)).toHaveLength(1);
    expect(await rig.snapshotOf(attempt)).toMatchObject({ state: "open", payments: [] });
  });

  it("count declines once, remember them, and leave the link payable for ever", async () => {
    const rig = rigWith();
    const { attempt } = await rig.open();
    rig.simulator.pay(attempt.id, { outcome: "declined" });
    rig.simulator.pay(attempt.id, { outcome: "declined" });
    const [first, second] = await Promise.all(rig.deliveries(attempt.id).map((each) => rig.message(each)));
    expect(second).toEqual(first);
    const declined = { state: "failed", payable: true, declines: [{ reference: first?.claim?.reference }] };
    expect(await rig.snapshotOf(attempt)).toMatchObject(declined);
    expect(await rig.lookUp(attempt, { deliveries: async () => [] })).toMatchObject(declined);
    rig.clock.advance(400 * DAY);
    expect((await rig.pay(attempt)).payment.amountMinor).toBe(AMOUNT_MINOR);
    expect(rig.simulator.pay(attempt.id)).toBeNull();
  });
});

describe("links", () => {
  it("carry the attempt id and plain text, whatever the description", async () => {
    const rig = rigWith();
    const sent: NetworkRequest[] = [];
    rig.intercept = (request) => void sent.push(request);
    const property = fc.asyncProperty(fc.string({ unit: "binary" }), fc.string(), async (description, reference) => {
      const { attempt } = await rig.open({ description, reference });
      expect(sent.at(-1)?.body).toMatch(/^[ -&(-[\]-~]+$/);
      expect((await rig.snapshotOf(attempt)).attemptId).toBe(attempt.id);
    });
    await fc.assert(property, SEEDED);
  });

  it("take a refusal that comes with HTTP 200 as one, and refuse what iKhokha can't do", async () => {
    const rig = rigWith({ repeatedReference: "refused" });
    await rig.open({ attemptId: "att-1" });
    for (const changes of [{ attemptId: "att-1" }, { reserve: true }, { saveCard: true }]) {
      await rig.fails(rig.open(changes), "rejected");
    }
  });

  it.each([false, true])("are found from any one id, when the query is signed: %s", async (signsQuery) => {
    const rig = rigWith({ signsQuery });
    const { attempt, payment } = await rig.paid();
    const { reference } = payment;
    for (const id of [{ attemptId: attempt.id }, { checkoutId: reference }, { paymentReference: reference }]) {
      const snapshot = await rig.adapter.lookUp({ ...stranger, ...id }, rig.io);
      expect(snapshot).toMatchObject({ attemptId: attempt.id, payments: [payment] });
    }
  });

  it("are bound by their own id if no description comes back", async () => {
    const rig = rigWith({ returnsDescription: false });
    const { attempt } = await rig.paid();
    expect(await rig.snapshotOf(attempt)).toMatchObject({ attemptId: null, checkoutId: attempt.checkoutId });
  });

  it("stay open under an unknown status, with an oddity until the account names it", async () => {
    for (const [unpaidStatuses, count] of [
      [[], 1],
      [["success"], 0],
    ] as const) {
      const rig = rigWith({ unpaidStatus: "SUCCESS" }, { unpaidStatuses });
      const { state, payments, oddities = [] } = await rig.snapshotOf((await rig.open()).attempt);
      expect([state, payments, oddities.length]).toEqual(["open", [], count]);
    }
  });

  it("give money only for PAID with whole cents, and fail on a 500 or another link's status", async () => {
    const rig = rigWith({ missingStatus: 500 });
    const look = () => rig.adapter.lookUp({ ...stranger, checkoutId: "link" }, rig.io);
    await rig.fails(look(), "unavailable");
    rig.intercept = () => answer({ paylinkID: "other", status: "PAID", amount: 1 });
    await rig.fails(look(), "unavailable");
    const status = fc.oneof(fc.constant("PAID"), fc.string());
    const property = fc.asyncProperty(status, fc.oneof(fc.integer(), fc.jsonValue()), async (status, amount) => {
      rig.intercept = () => answer({ paylinkID: "link", status, amount });
      if (status !== "PAID") expect((await look())?.payments).toEqual([]);
      else if (Number.isSafeInteger(amount) && Number(amount) > 0) {
        expect((await look())?.payments[0]?.amountMinor).toBe(amount);
      } else await rig.fails(look(), "unavailable");
    });
    await fc.assert(property, SEEDED);
  });

  it.each([true, false])("are listed once around midnight, when endDate is included: %s", async (includesEndDate) => {
    const rig = rigWith({ includesEndDate });
    rig.clock.advance(13 * HOUR);
    const { payment } = await rig.paid();
    const listed = await allPages(rig.adapter.listActivity?.({ from: START, to: rig.clock.now() }, rig.io));
    expect(listed.map(({ claim }) => claim.reference)).toEqual([payment.reference]);
  });

  it("are paid on the simulator's page, over HTTP", async () => {
    const rig = rigWith();
    await rig.simulator.listen({ manualWebhooks: true });
    try {
      const io = { now: () => START, request: (request: NetworkRequest) => systemNetwork(request, 5000) };
      Object.assign(rig, { io, adapter: ikhokha(rig.simulator.settings as never) });
      const { attempt, checkout } = await rig.open();
      const { url } = checkout.action as { url: string };
      expect((await io.request({ method: "POST", url, body: "outcome=succeeded" })).status).toBe(303);
      expect((await rig.snapshotOf(attempt)).state).toBe("succeeded");
    } finally {
      await rig.simulator.close();
    }
  });
});
