import { createHmac } from "node:crypto";
import { existsSync, readFileSync } from "node:fs";
import * as fc from "fast-check";
import { describe, expect, it } from "vitest";
import { type PaystackSettings, paystack } from "./index.ts";

const VECTORS = new URL("../../../../../shared/providers/vectors/paystack/", import.meta.url);
const vector = (name: string) => JSON.parse(readFileSync(new URL(`${name}.json`, VECTORS), "utf8"));

const NOW = 1_800_000_000;
const secretKey = "sk_test_key";
const webhookSecret = "whsec_secret";
const BODY = '{"event":"charge.success","data":{"reference":"att-1"}}';

const hmac = (key: string, ...parts: (string | Uint8Array)[]) =>
  parts.reduce((mac, part) => mac.update(part), createHmac("sha512", key)).digest("hex");
const legacy = (body: string | Uint8Array, key = secretKey) => ({ "x-paystack-signature": hmac(key, body) });
const timestamped = (body: string | Uint8Array, key = webhookSecret, time = NOW) => ({
  "paystack-signature": `t=${time},v1=whk_1:${hmac(key, `${time}.`, body)}`,
});

function verify(
  settings: Partial<PaystackSettings>,
  body: string | Uint8Array,
  headers: Record<string, string>,
  unix = NOW,
) {
  const now = unix * 1000;
  return paystack({ secretKey, ...settings }).verify?.(
    { body: Buffer.from(body), header: (name) => headers[name], url: "", peerAddress: undefined, now },
    { now: () => now, request: () => Promise.reject(new Error("verifying needs no call")) },
  );
}
const read = (event: unknown) => verify({}, JSON.stringify(event), legacy(JSON.stringify(event)));

describe.each([
  { scheme: "legacy", settings: {}, sign: legacy, key: secretKey },
  { scheme: "timestamped", settings: { webhookSecret }, sign: timestamped, key: webhookSecret },
])("the $scheme signature", ({ settings, sign, key }) => {
  const bytes = fc.uint8Array({ minLength: 1, maxLength: 300 });
  const seeded = { seed: 1, numRuns: 200 };

  it("accepts any signed bytes, and refuses them once one bit differs", async () => {
    const property = fc.property(bytes, fc.nat(), fc.nat(7), (body, place, bit) => {
      expect(verify(settings, body, sign(body))).toHaveProperty("key");
      const changed = body.map((byte, index) => (index === place % body.length ? byte ^ (1 << bit) : byte));
      expect(verify(settings, changed, sign(body))).toMatchObject({ refused: "bad_signature" });
    });
    await fc.assert(property, seeded);
  });

  it("refuses another key, a cut signature and any made-up header", async () => {
    const property = fc.property(bytes, fc.string({ unit: "binary" }), fc.nat(127), (body, junk, cut) => {
      expect(verify(settings, body, sign(body, `${key}x${junk}`))).toMatchObject({ refused: "bad_signature" });
      for (const [name, value] of Object.entries(sign(body))) {
        expect(verify(settings, body, { [name]: value.slice(0, -1 - cut) })).toHaveProperty("refused");
        expect(verify(settings, body, { [name]: junk })).toHaveProperty("refused");
      }
    });
    await fc.assert(property, seeded);
  });

  it("reads any signed JSON without throwing", async () => {
    const names = fc.constantFrom("charge.success", "refund.failed", "charge.dispute.create", "constructor");
    const property = fc.property(names, fc.jsonValue(), (event, data) => {
      const body = JSON.stringify({ event, data });
      expect(verify(settings, body, sign(body))).toMatchObject({ type: event, keyIsSigned: false });
    });
    await fc.assert(property, seeded);
  });
});

describe("choosing a scheme", () => {
  const either = { webhookSecret, signatureScheme: "either" } as const;
  const sha256 = { "x-paystack-signature": createHmac("sha256", secretKey).update(BODY).digest("hex") };
  const twoTimes = { "paystack-signature": `t=1,${timestamped(BODY)["paystack-signature"]}` };

  it.each([
    ["SHA-256", {}, sha256, "bad_signature"],
    ["no header", {}, {}, "missing_signature"],
    ["legacy, where a signing secret is set", { webhookSecret }, legacy(BODY), "missing_signature"],
    ["two timestamps", { webhookSecret }, twoTimes, "malformed"],
    [
      "a bad timestamped one beside a good legacy",
      either,
      { ...legacy(BODY), ...timestamped(BODY, "x") },
      "bad_signature",
    ],
    ["a restricted key's", { ...either, secretKey: "rk_test_a" }, legacy(BODY, "rk_test_a"), "bad_signature"],
  ])("refuses %s", (_name, settings, headers, refused) => {
    expect(verify(settings, BODY, headers)).toMatchObject({ refused });
  });

  it.each([
    ["legacy, by opting in", either, legacy(BODY)],
    ["the previous key's", { previousSecretKeys: ["sk_test_old"] }, legacy(BODY, "sk_test_old")],
    ["the previous secret's", { webhookSecret: ["whsec_new", webhookSecret] }, timestamped(BODY)],
  ])("accepts %s", (_name, settings, headers) => {
    expect(verify(settings, BODY, headers)).toMatchObject({ subject: { attemptId: "att-1" } });
  });

  it("allows five minutes either way", async () => {
    const property = fc.property(fc.integer({ min: -600, max: 600 }), (offset) => {
      const result = verify({ webhookSecret }, BODY, timestamped(BODY, webhookSecret, NOW + offset));
      expect(result).toMatchObject(
        Math.abs(offset) > 300 ? { refused: "stale_timestamp" } : { type: "charge.success" },
      );
    });
    await fc.assert(property, { seed: 1 });
  });
});

describe("reading events", () => {
  it("keeps a verified body that it can't read, with the problem", () => {
    expect(verify({}, "<html>", legacy("<html>"))).toMatchObject({ subject: null, problem: expect.any(String) });
    expect(read({ event: "charge.success", data: {} })).toMatchObject({ subject: null, problem: expect.any(String) });
  });

  it("takes a ping and charge.failed, and relies on neither", () => {
    expect(read({ event: "ping" })).not.toHaveProperty("problem");
    const failed = read({ event: "charge.failed", data: { reference: "att-1" } });
    expect(failed).toMatchObject({ subject: { attemptId: "att-1" } });
    expect(failed).not.toHaveProperty("claim");
  });
});

describe.runIf(existsSync(VECTORS))("sample webhooks", () => {
  it("verifies the raw bytes, and not the same JSON written again", () => {
    const { rawBody, legacy } = vector("signature-webhook-derived");
    const check = (body: string) => verify({ secretKey: legacy.secret }, body, { [legacy.headerName]: legacy.header });
    expect(check(rawBody)).toMatchObject({ type: "charge.success", mode: "test" });
    expect(check(JSON.stringify(JSON.parse(rawBody)))).toMatchObject({ refused: "bad_signature" });
  });

  it("verifies with either secret of a rotation, up to the edges of the tolerance", () => {
    const { rawBody, timestamped } = vector("signature-webhook-derived");
    for (const secret of timestamped.secrets) {
      const at = (unix: number) =>
        verify({ webhookSecret: secret }, rawBody, { "paystack-signature": timestamped.header }, unix);
      for (const unix of timestamped.acceptAtUnix) expect(at(unix)).toMatchObject({ type: "charge.success" });
      for (const unix of timestamped.rejectAtUnix) expect(at(unix)).toMatchObject({ refused: "stale_timestamp" });
    }
  });

  it.each([
    ["charge-success-card", "qTPrJoy9Bx", { kind: "payment", reference: "qTPrJoy9Bx" }],
    ["charge-success-ussd", "2ofkbk0yie6dvzb", { kind: "payment", reference: "2ofkbk0yie6dvzb" }],
    ["charge-success-bank-transfer", "zuz8ggd1ro", { kind: "payment", reference: "zuz8ggd1ro" }],
    ["refund-pending", "tvunjbbd_412829_4b18075d_c7had", { kind: "refund" }],
    ["refund-processed", "T2154954_412829_3be32076_6lcg3", { kind: "refund", status: "succeeded" }],
    ["refund-needs-attention", "88bfa94509eb96aa9785641c26cc57cc", { kind: "refund", reference: "123456" }],
    ["charge-dispute-create", "v3mjfgbnc19v97x", { kind: "dispute", reference: "358950" }],
  ])("reads %s", (name, paymentReference, claim) => {
    expect(read(vector(`webhook-${name}`).body)).toMatchObject({ subject: { paymentReference }, claim });
  });

  it.each([
    "bank-transfer-rejected",
    "invoice-created",
    "invoice-updated",
    "subscription-created",
    "subscription-disabled",
    "subscription-expiring-card",
  ])("has nothing to look at for %s", (name) => {
    const { body } = vector(`webhook-${name}`);
    expect(read(body)).toMatchObject({ type: body.event, subject: null });
    expect(read(body)).not.toHaveProperty("problem");
  });
});
