import { existsSync, readFileSync } from "node:fs";
import * as fc from "fast-check";
import { SignJWT, UnsecuredJWT } from "jose";
import { describe, expect, it } from "vitest";
import type { NetworkRequest } from "../../../platform/network.ts";
import { HOUR, MINUTE } from "../../../platform/time.ts";
import { type GooglePlaySettings, googlePlay } from "./index.ts";
import { readPush } from "./notifications.ts";
import { voidedPage } from "./objects.ts";
import { keysOf } from "./simulator/identity.ts";

const VECTORS = new URL("../../../../../shared/providers/vectors/google-play/", import.meta.url);
const vector = (name: string) => JSON.parse(readFileSync(new URL(`${name}.json`, VECTORS), "utf8"));

const NOW = 1_800_000_000;
const URL_OF_HOOK = "https://shop.example/webhooks/android";
const packageName = "com.some.thing";
const [google, shop] = [keysOf("google"), keysOf("shop")];
const settings = {
  packageName,
  apiUrl: "http://127.0.0.1:0",
  serviceAccountKey: { client_email: "api@shop.example", private_key: shop.pem },
  pushServiceAccount: "push@shop.example",
};
const claims = {
  iss: "https://accounts.google.com",
  aud: URL_OF_HOOK,
  email: "push@shop.example",
  email_verified: true,
  iat: NOW,
  exp: NOW + 3600,
};
const seeded = { seed: 1, numRuns: 100 };

const signed = (changes: object = {}, kid = "one", key = google.privateKey) =>
  new SignJWT({ ...claims, ...changes }).setProtectedHeader({ alg: "RS256", kid }).sign(key);
const pushOf = (fields: object, messageId = "1") =>
  JSON.stringify({
    message: { messageId, data: Buffer.from(JSON.stringify({ packageName, ...fields })).toString("base64") },
  });
const read = (body: string, app = packageName) => readPush(Buffer.from(body), app);

function door(more: Partial<GooglePlaySettings> = {}) {
  const adapter = googlePlay({ ...settings, ...more });
  const state = { now: NOW * 1000, kid: "one", status: 200, requests: [] as NetworkRequest[] };
  const request = async (sent: NetworkRequest) => {
    state.requests.push(sent);
    const body = JSON.stringify({ keys: [{ ...google.publicKey.export({ format: "jwk" }), kid: state.kid }] });
    return { status: state.status, headers: { "cache-control": "public, max-age=1800" }, body };
  };
  const knock = async (token?: string) => {
    const header = (name: string) => (name === "authorization" && token !== undefined ? `Bearer ${token}` : undefined);
    const body = Buffer.from(pushOf({ testNotification: {} }));
    return adapter.verify?.(
      { body, header, url: URL_OF_HOOK, peerAddress: undefined, now: state.now },
      { now: () => state.now, request },
    );
  };
  return { state, knock };
}

describe("the push token", () => {
  it.each([{}, { iss: "accounts.google.com" }, { iat: NOW - 3590, exp: NOW + 10 }])("takes %j", async (changes) => {
    expect(await door().knock(await signed(changes))).toEqual({
      type: "TEST",
      subject: null,
      key: "1",
      keyIsSigned: false,
    });
  });

  it.each([
    [{ email: "someone@else.example" }, "wrong_source", 0],
    [{ email_verified: false }, "wrong_source", 0],
    [{ aud: "https://else.example" }, "wrong_source", 0],
    [{ aud: undefined }, "wrong_source", 0],
    [{ iss: "https://else.example" }, "bad_signature", 1],
    [{ iat: NOW - 4000, exp: NOW - 400 }, "stale_timestamp", 1],
    [{ iat: NOW + 400 }, "stale_timestamp", 1],
    [{ exp: undefined }, "stale_timestamp", 1],
  ])("refuses %j as %s after %i requests, without quoting it", async (changes, refused, requests) => {
    const { knock, state } = door();
    const token = await signed(changes);
    const verdict = await knock(token);
    expect(verdict).toMatchObject({ refused });
    expect(JSON.stringify(verdict)).not.toContain(token);
    expect(state.requests).toHaveLength(requests);
  });

  it("refuses no token, an unsigned one, another algorithm and another key", async () => {
    const { knock } = door();
    const hmac = new SignJWT(claims).setProtectedHeader({ alg: "HS256", kid: "one" });
    expect(await knock()).toMatchObject({ refused: "missing_signature" });
    expect(await knock(new UnsecuredJWT(claims).encode())).toMatchObject({ refused: "malformed" });
    expect(await knock(await hmac.sign(Buffer.alloc(32)))).toMatchObject({ refused: "malformed" });
    expect(await knock(await signed({}, "one", shop.privateKey))).toMatchObject({ refused: "bad_signature" });
  });

  it("refuses any text, and a genuine token once one bit differs", async () => {
    const { knock, state } = door();
    const parts = (await signed()).split(".").map((part) => Buffer.from(part, "base64url"));
    const property = fc.asyncProperty(fc.string(), fc.nat(2), fc.nat(), fc.nat(7), async (text, which, place, bit) => {
      const changed = parts.map((part, index) =>
        Buffer.from(part.map((byte, at) => (index === which && at === place % part.length ? byte ^ (1 << bit) : byte))),
      );
      expect(await knock(changed.map((part) => part.toString("base64url")).join("."))).toHaveProperty("refused");
      expect(await knock(text)).toHaveProperty("refused");
    });
    await fc.assert(property, seeded);
    expect(state.requests).toHaveLength(1);
  });

  it("asks for keys once however many unknown ones are named, and still follows a rotation", async () => {
    const { knock, state } = door();
    const tokens = await Promise.all(["a", "b", "two"].map((kid) => signed({}, kid)));
    for (const verdict of await Promise.all(tokens.map(knock))) expect(verdict).toHaveProperty("refused");
    expect(state.requests).toMatchObject([{ url: `${settings.apiUrl}/oauth2/v3/certs` }]);
    Object.assign(state, { now: state.now + 5 * MINUTE, kid: "two" });
    expect(await knock(tokens[2])).toHaveProperty("key");
    Object.assign(state, { now: state.now + HOUR / 2, kid: "three" });
    expect(await knock(tokens[2])).toMatchObject({ refused: "bad_signature" });
  });

  it("fails, without asking again at once, while the keys can't be had", async () => {
    const { knock, state } = door();
    const token = await signed();
    state.status = 503;
    await expect(knock(token)).rejects.toMatchObject({ kind: "unavailable" });
    await expect(knock(token)).rejects.toMatchObject({ kind: "unavailable" });
    expect(state.requests).toHaveLength(1);
    Object.assign(state, { now: state.now + MINUTE, status: 200 });
    expect(await knock(token)).toHaveProperty("key");
  });
});

describe("notifications", () => {
  const change = (notificationType: number) => ({ subscriptionNotification: { notificationType, purchaseToken: "t" } });

  it("tells two renewals of one token apart, and looks up a type that it doesn't know", () => {
    expect(read(pushOf(change(2), "1")).key).not.toBe(read(pushOf(change(2), "2")).key);
    expect(read(pushOf(change(99)))).toMatchObject({
      type: "SUBSCRIPTION_99",
      subject: { purchase: { reference: "t" } },
    });
  });

  it("reports another app's notification and a chargeback under review, and follows neither", () => {
    expect(read(pushOf(change(4)), "com.other")).toMatchObject({
      subject: null,
      problem: expect.stringContaining("packageName"),
    });
    const review = pushOf({ pendingRefundReviewNotification: { orderId: "GPA.1" } });
    expect(read(review)).toMatchObject({ subject: null, problem: expect.stringContaining("GPA.1") });
  });

  it("keeps whatever it can't read, with a problem", async () => {
    const wrapped = fc.jsonValue().map((subscriptionNotification) => pushOf({ subscriptionNotification }));
    const property = fc.property(fc.oneof(fc.string(), fc.json(), wrapped), (body) => {
      expect(read(body)).toMatchObject({ type: "UNREADABLE", subject: null, problem: expect.any(String) });
    });
    await fc.assert(property, seeded);
  });
});

it.each([
  ["packageName", "../other"],
  ["pushServiceAccount", undefined],
  ["serviceAccountKey", undefined],
  ["serviceAccountKey", '{"client_email":"api@shop.example","private_key":"hush"}'],
])("names a wrong %s without quoting it", (field, value) => {
  expect(() => googlePlay({ ...settings, [field]: value })).toThrow(new RegExp(`^(?!.*hush).*${field}.*must be`, "s"));
});

describe.runIf(existsSync(VECTORS))("Google's published samples", () => {
  it("takes the token's claims", async () => {
    const sample = vector("push-token-claims");
    const { knock, state } = door({ pushAudience: sample.claims.aud, pushServiceAccount: sample.claims.email });
    Object.assign(state, { now: sample.claims.iat * 1000, kid: sample.header.kid });
    expect(await knock(await signed(sample.claims, sample.header.kid))).toHaveProperty("key");
  });

  it("reads a purchase, a voiding and the voided list", () => {
    expect(read(JSON.stringify(vector("rtdn-subscription-purchased").pushBody))).toMatchObject({
      type: "SUBSCRIPTION_PURCHASED",
      key: "136969346945",
      subject: { purchase: { reference: "PURCHASE_TOKEN" } },
    });
    expect(read(JSON.stringify(vector("rtdn-voided").pushBody), "com.some.app").subject).toMatchObject({
      purchase: { reference: "PURCHASE_TOKEN", transaction: { id: "GS.0000-0000-0000", refunded: true } },
    });
    expect(voidedPage.parse(vector("voided-purchases-list").response)).toMatchObject({
      voidedPurchases: [{ orderId: "some_order_id" }, { purchaseToken: "some_other_purchase_token" }],
      tokenPagination: { nextPageToken: "next_page_token" },
    });
  });
});
