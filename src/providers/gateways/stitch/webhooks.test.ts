import { createHmac } from "node:crypto";
import { existsSync, readFileSync } from "node:fs";
import * as fc from "fast-check";
import { Webhook } from "svix";
import { describe, expect, test } from "vitest";
import { Rig } from "../../../kit/conformance/rig.ts";
import { stitch } from "./index.ts";
import { readSettings } from "./settings.ts";
import { stitchSimulator } from "./simulator/index.ts";
import { verifyDelivery } from "./webhooks.ts";

const VECTORS = new URL("../../../../../shared/providers/vectors/stitch/webhook-signatures.json", import.meta.url);
const SECRET = `whsec_${Buffer.alloc(24, 7).toString("base64")}`;
const OTHER_SECRET = `whsec_${Buffer.alloc(24, 8).toString("base64")}`;
const NOW = 1_799_050_530_000;

function verify(body: string | Buffer, headers: Record<string, string>, secret: string | string[] = SECRET, now = NOW) {
  const account = readSettings({ clientId: "test-1", clientSecret: "hush", webhookSecret: secret });
  const header = (name: string) => headers[name];
  return verifyDelivery(account, { body: Buffer.from(body), header, url: "", peerAddress: undefined, now });
}

function signed(body: string, { id = "msg_1", at = NOW, prefix = "svix" } = {}) {
  const signature = new Webhook(SECRET).sign(id, new Date(at), body);
  return { [`${prefix}-id`]: id, [`${prefix}-timestamp`]: String(at / 1000), [`${prefix}-signature`]: signature };
}

function read(event: unknown) {
  const body = JSON.stringify(event);
  return verify(body, signed(body));
}

describe("signatures", () => {
  test("what Svix signs verifies, and no longer once a byte or the id changes", async () => {
    const bodies = fc.string({ unit: "grapheme", minLength: 1 });
    const property = fc.property(bodies, fc.stringMatching(/^msg_\w{1,20}$/), fc.nat(), (body, id, place) => {
      const headers = signed(body, { id });
      expect(verify(body, headers)).toMatchObject({ key: id, keyIsSigned: true });
      const altered = Buffer.from(body);
      altered.writeUInt8(altered.readUInt8(place % altered.length) ^ 1, place % altered.length);
      expect(verify(altered, headers)).toMatchObject({ refused: "bad_signature" });
      expect(verify(body, { ...headers, "svix-id": `${id}x` })).toMatchObject({ refused: "bad_signature" });
    });
    await fc.assert(property, { seed: 1, numRuns: 100 });
  });

  test("the simulator signs as Svix does", async () => {
    const rig = new Rig({ adapter: stitch, simulator: stitchSimulator });
    const deliveries = rig.deliveries((await rig.paid()).attempt.id);
    expect(deliveries).toHaveLength(2);
    const svix = new Webhook(String(rig.settings.webhookSecret));
    for (const { body, header, now } of deliveries) {
      expect(header("svix-signature")).toBe(svix.sign(header("svix-id") ?? "", new Date(now), body));
    }
  });

  test("takes webhook-… headers, and any secret of a rotation", () => {
    expect(verify("{}", signed("{}", { prefix: "webhook" }), [OTHER_SECRET, SECRET])).toMatchObject({ key: "msg_1" });
  });

  test.each([-301, -300, 300, 301])("a time %i seconds away", (seconds) => {
    const result = verify("{}", signed("{}", { at: NOW + seconds * 1000 }));
    expect(result).toMatchObject(Math.abs(seconds) > 300 ? { refused: "stale_timestamp" } : { key: "msg_1" });
  });

  test("refuses a plain HMAC, the secret's text as key, another version, and a padded time", () => {
    const hmac = (message: string) => createHmac("sha256", SECRET).update(message);
    const good = signed("{}");
    expect(verify("{}", { "x-stitch-signature": hmac("{}").digest("hex") })).toMatchObject({
      refused: "missing_signature",
    });
    for (const signature of [
      `v1,${hmac(`msg_1.${NOW / 1000}.{}`).digest("base64")}`,
      `v2${good["svix-signature"]?.slice(2)}`,
    ]) {
      expect(verify("{}", { ...good, "svix-signature": signature })).toMatchObject({ refused: "bad_signature" });
    }
    expect(verify("{}", { ...good, "svix-timestamp": `${NOW / 1000}x` })).toMatchObject({ refused: "malformed" });
  });
});

describe("events", () => {
  test("a bank payment and its confirmation are two messages, and only the second claims money", async () => {
    const rig = new Rig({
      adapter: stitch,
      simulator: (options) => stitchSimulator({ ...options, quirks: { payer: "bank" } }),
    });
    const { attempt } = await rig.paid();
    const [begun, arrived] = await Promise.all(rig.deliveries(attempt.id).map((each) => rig.message(each)));
    expect([begun?.type, begun?.claim]).toEqual(["payment", undefined]);
    expect(arrived).toMatchObject({ type: "payment.confirmation", claim: { kind: "payment" } });
    expect(arrived?.key).not.toBe(begun?.key);
  });

  test.each(["CARD_REFUND", "WALLET_REFUND"])("a successful %s is no payment", (type) => {
    const message = read({ type: "transaction", data: { id: "r1", type, status: "SUCCESS", externalReference: "x" } });
    expect(message).toMatchObject({ claim: { kind: "refund", reference: "r1", status: "succeeded" } });
    expect(message).toHaveProperty("subject", { paymentReference: "r1" });
  });

  test("a dispute needs a person, and an event that we don't follow doesn't", () => {
    expect(read({ type: "dispute.created", data: {} })).toMatchObject({ problem: expect.stringMatching(/dashboard/) });
    expect(read({ type: "disbursement", data: {} })).toEqual({
      type: "disbursement",
      key: "msg_1",
      keyIsSigned: true,
      subject: null,
    });
  });

  test("any signed JSON is a message, and claims nothing without a subject", async () => {
    const node = fc.oneof(
      fc.jsonValue(),
      fc.record({ id: fc.string(), state: fc.jsonValue(), status: fc.jsonValue() }),
    );
    const events = fc.oneof(
      fc.jsonValue(),
      fc.record({ type: fc.constantFrom("transaction", "refund", "payment", "payment-consent-request"), data: node }),
      node.map((each) => ({ data: { client: { paymentInitiationRequests: { node: each } } } })),
      node.map((each) => ({ data: { client: { refunds: { node: each } } } })),
    );
    const property = fc.property(events, (event) => {
      const message = read(event);
      return "key" in message && (message.subject ? Object.values(message.subject).every(Boolean) : !message.claim);
    });
    await fc.assert(property, { seed: 1, numRuns: 300 });
  });
});

describe.runIf(existsSync(VECTORS))("sample webhooks", () => {
  test("all verify, and each is read for what it is", () => {
    const { cases }: { cases: { secret: string; body: string; headers: Record<string, string> }[] } = JSON.parse(
      readFileSync(VECTORS, "utf8"),
    );
    const messages = cases.map(({ body, headers, secret }) =>
      verify(body, headers, secret, Number(headers["svix-timestamp"]) * 1000),
    );
    expect(messages).toMatchObject([
      { key: "msg_p5jXN8AQM9LWM0D4loKWxJek", subject: null },
      { type: "payment", subject: { attemptId: "att_01" } },
      { type: "transaction", subject: { attemptId: "att_02" }, claim: { kind: "payment" } },
      { subject: null, problem: expect.stringMatching(/no event of the Stitch API/) },
    ]);
    expect(messages[1]).not.toHaveProperty("claim");
  });
});
