import { createHmac, X509Certificate } from "node:crypto";
import { existsSync, readFileSync } from "node:fs";
import * as fc from "fast-check";
import { describe, expect, it } from "vitest";
import { testClock } from "../../../kit/testing/clock.ts";
import { seededRandom } from "../../../kit/testing/random.ts";
import { DAY } from "../../../platform/time.ts";
import { APPLE_ROOT } from "./apple-root.ts";
import { appStore } from "./index.ts";
import { readSettings } from "./settings.ts";
import { appStoreSimulator } from "./simulator/index.ts";
import { newSigner } from "./simulator/signing.ts";

const VECTORS = new URL("../../../../../shared/providers/vectors/app-store/", import.meta.url);
const vector = (name: string) => JSON.parse(readFileSync(new URL(`${name}.json`, VECTORS), "utf8"));
const START = Date.parse("2027-01-01T00:00:00Z");
const customerId = "7e3fb20b-4cdb-47cc-936d-99d65f608138";
const seeded = { seed: 1, numRuns: 40 };

function rig(more: object = {}) {
  const clock = testClock({ start: START, frozen: true });
  const store = appStoreSimulator({ clock, random: seededRandom(1), mode: "live" });
  const adapter = appStore({ ...store.settings, ...more } as never);
  const io = { now: () => clock.now(), request: store.handle };
  const query = { known: null, thorough: false, deliveries: async () => [] };
  const look = async (reference: string, extra = {}, through = io) =>
    (await adapter.purchases?.lookUp({ ...query, reference, ...extra }, through))?.[0];
  const verify = (body = "") =>
    adapter.verify?.({ body: Buffer.from(body), header: () => undefined, url: "", peerAddress: "", now: START }, io);
  const bodies = () => store.webhooks.raised.map((webhook) => webhook.request().body ?? "");
  return { clock, store, adapter, io, look, verify, bodies };
}
const wrapped = (signedPayload: string) => JSON.stringify({ signedPayload });

/** For payloads that the simulator never makes. */
const signer = newSigner(seededRandom(2));
const handSigned = rig({ simulatorRoot: signer.root, durationDays: { season: 90 } });
const app = { bundleId: "com.example.shop", environment: "Production", signedDate: START };
const ROW = {
  ...app,
  transactionId: "1",
  originalTransactionId: "1",
  productId: "book",
  type: "Non-Consumable",
  purchaseDate: START,
  price: 9990,
  currency: "USD",
};
const answering = (status: number, body: object) => ({
  now: () => START,
  request: async () => ({ status, headers: {}, body: JSON.stringify(body) }),
});
const read = (fields: object) =>
  handSigned.look("1", {}, answering(200, { signedTransactionInfo: signer.sign({ ...ROW, ...fields }) }));
const notice = (data: object, notificationType = "ONE_TIME_CHARGE") =>
  signer.sign({
    notificationType,
    notificationUUID: "n",
    signedDate: START,
    data: { ...app, appAppleId: 1234567890, ...data },
  });

describe("settings", () => {
  const { settings } = handSigned.store;
  it.each([
    [{ privateKey: "hidden" }, "privateKey"],
    [{ appAppleId: undefined }, "appAppleId"],
    [{ apiUrl: undefined }, "simulatorRoot"],
    [{ simulatorRoot: "hidden" }, "simulatorRoot"],
    [{ mode: "Xcode" }, "mode"],
  ])("refuses %j, naming the field and never the value", (wrong, field) => {
    expect(() => appStore({ ...settings, ...wrong } as never)).toThrow(field);
    expect(() => appStore({ ...settings, ...wrong } as never)).not.toThrow("hidden");
  });

  it("checks certificates online by default, and never with a simulator", () => {
    expect(readSettings({ ...settings, onlineChecks: true } as never).onlineChecks).toBe(false);
    const real = { ...settings, apiUrl: undefined, simulatorRoot: undefined, appAppleId: "12" };
    expect(readSettings(real as never)).toMatchObject({ onlineChecks: true, appAppleId: 12 });
  });

  it("trusts Apple's root alone by default", async () => {
    expect(new X509Certificate(Buffer.from(APPLE_ROOT, "base64")).fingerprint256.replaceAll(":", "")).toBe(
      "63343ABFB89A6A03EBB57E9B3F5FA7BE7C4F5C756F3017B3A8C488C3653E9179",
    );
    const { store, verify, bodies } = rig({ simulatorRoot: undefined });
    store.buy({ customerId });
    expect(await verify(bodies()[0])).toMatchObject({ refused: "bad_signature" });
  });
});

describe("notifications", () => {
  it("names the purchase, and the transaction only where money moved", async () => {
    const { store, verify, bodies } = rig();
    const reference = store.buy({ customerId });
    store.cancel(reference);
    store.refund(reference);
    const [bought, cancelled, refunded] = await Promise.all(bodies().map(verify));
    const purchase = { reference, hints: { environment: "live", kind: "subscription" } };
    expect(bought).toMatchObject({ keyIsSigned: true, subject: { purchase: { transaction: { id: reference } } } });
    expect(cancelled).toHaveProperty("subject", { purchase });
    expect(refunded).toMatchObject({ type: "REFUND", subject: { purchase: { transaction: { refunded: true } } } });
  });

  it("refuses a change to any byte of the payload or the signature", async () => {
    const parts = notice({}).split(".");
    const property = fc.asyncProperty(
      fc.constantFrom(1, 2),
      fc.nat(),
      fc.integer({ min: 1, max: 255 }),
      async (part, at, mask) => {
        const bytes = Buffer.from(parts[part] ?? "", "base64url");
        bytes.writeUInt8(bytes.readUInt8(at % bytes.length) ^ mask, at % bytes.length);
        const changed = parts.map((text, place) => (place === part ? bytes.toString("base64url") : text));
        expect(await handSigned.verify(wrapped(changed.join(".")))).toHaveProperty("refused");
      },
    );
    await fc.assert(property, seeded);
    expect(await handSigned.verify(wrapped(parts.join(".")))).toMatchObject({ key: "n", subject: null });
  });

  it("refuses any text or JSON without throwing", async () => {
    const body = fc.oneof(fc.string(), fc.json(), fc.string().map(wrapped));
    await fc.assert(
      fc.asyncProperty(body, async (text) => void expect(await handSigned.verify(text)).toHaveProperty("refused")),
      seeded,
    );
  });

  it.each(["none", "HS256"])("refuses the algorithm %s under a true chain", async (alg) => {
    const [header = "", payload] = notice({}).split(".");
    const { x5c } = JSON.parse(Buffer.from(header, "base64url").toString());
    const text = `${Buffer.from(JSON.stringify({ alg, x5c })).toString("base64url")}.${payload}`;
    const key = new X509Certificate(Buffer.from(x5c[0], "base64")).publicKey.export({ type: "spki", format: "pem" });
    const signature = alg === "none" ? "" : createHmac("sha256", key).update(text).digest("base64url");
    expect(await handSigned.verify(wrapped(`${text}.${signature}`))).toMatchObject({ refused: "bad_signature" });
  });

  it.each([{ environment: "Xcode" }, { environment: "LocalTesting" }, { bundleId: "com.other" }, { appAppleId: 1 }])(
    "refuses %j",
    async (data) => {
      expect(await handSigned.verify(wrapped(notice(data)))).toMatchObject({ refused: "wrong_source" });
    },
  );

  it("verifies the inner transaction too", async () => {
    const signedTransactionInfo = newSigner(seededRandom(3)).sign(ROW);
    expect(await handSigned.verify(wrapped(notice({ signedTransactionInfo })))).toMatchObject({
      subject: null,
      problem: expect.stringContaining("refused"),
    });
  });

  it("finds lost ones in the history, over pages and within Apple's limit", async () => {
    const { store, adapter, io, clock } = rig();
    const references = Array.from({ length: 21 }, () => store.buy({ customerId, product: "coins" }));
    await clock.advance(DAY);
    const found = [];
    for await (const page of adapter.purchases?.listChanged?.({ from: 0, to: io.now() }, io) ?? []) found.push(...page);
    expect(found.map(({ reference }) => reference)).toEqual(references);
  });
});

describe("look-ups", () => {
  it("follows a subscription through grace, billing retry, recovery, an upgrade and its end", async () => {
    const { store, clock, look, adapter, io } = rig();
    expect(await adapter.identify(io)).toBe("com.example.shop");
    store.buy({ customerId, product: "monthly_plus" });
    const reference = store.buy({ customerId: customerId.toUpperCase(), trial: true });
    store.failBilling(reference);
    await clock.advance(31 * DAY);
    expect(await look(reference)).toMatchObject({ state: "grace", accessUntil: START + 36 * DAY, customerId });
    await clock.advance(6 * DAY);
    expect(await look(reference)).toMatchObject({ state: "on_hold", renews: true });
    store.recover(reference);
    store.upgrade(reference);
    store.cancel(reference);
    const purchase = await look(reference);
    expect(purchase).toMatchObject({ state: "active", renews: false, entitlements: ["pro", "plus"] });
    expect(purchase?.transactions.map(({ price }) => price?.amountMinor)).toEqual([0, 999, 1999]);
    await clock.advance(30 * DAY);
    expect(await look(reference)).toMatchObject({ state: "expired" });
  });

  it("keeps access when an old period is refunded, and leaves the buyer's other subscriptions out", async () => {
    const { store, clock, look } = rig();
    store.buy({ customerId, product: "monthly_plus" });
    const reference = store.buy({ customerId });
    await clock.advance(31 * DAY);
    store.refund(reference, reference);
    const transactions = [{ id: reference, refundedMinor: "all" }, { refundedMinor: 0 }];
    expect(await look(reference)).toMatchObject({ productId: "monthly", state: "active", transactions });
    store.reverseRefund(reference, reference);
    store.revoke(reference);
    expect(await look(reference)).toMatchObject({
      state: "revoked",
      transactions: [{ refundedMinor: 0 }, { refundedMinor: 0 }],
    });
  });

  it("reads the sandbox on a live account, and nothing real on a test account", async () => {
    const { store, look, verify, bodies } = rig();
    const reference = store.buy({ customerId, sandbox: true });
    expect(await verify(bodies()[0])).toMatchObject({ subject: { purchase: { hints: { environment: "test" } } } });
    expect(await look(reference)).toMatchObject({ environment: "test" });
    const testing = rig({ mode: "test" });
    expect(await testing.look(testing.store.buy({ customerId }))).toBeUndefined();
    expect(await testing.verify(testing.bodies()[0])).toMatchObject({ refused: "wrong_source" });
  });

  it("takes an app's proof only as where to look", async () => {
    const { store, adapter, io } = rig();
    const reference = store.buy({ customerId });
    const hand = (proof: string | null) => adapter.purchases?.readProof?.({ customerId: "other", proof }, io);
    expect(await hand(store.proof(reference))).toEqual({
      reference,
      hints: { environment: "live", kind: "subscription" },
    });
    for (const proof of [null, "x", signer.sign(ROW)]) expect(await hand(proof)).toContain("jwsRepresentation");
  });

  it.each([
    [{ price: 300_000, currency: "JPY" }, { transactions: [{ price: { amountMinor: 300 } }] }],
    [{ price: 9995 }, { transactions: [{ price: null }] }],
    [{ inAppOwnershipType: "FAMILY_SHARED" }, { state: "active", transactions: [{ price: { amountMinor: 0 } }] }],
    [
      { revocationDate: START, revocationReason: 0 },
      { state: "revoked", transactions: [{ refundedMinor: "all" }] },
    ],
    [
      { revocationDate: START, revocationType: "REFUND_PRORATED", revocationPercentage: 50_000 },
      { transactions: [{ refundedMinor: 500 }] },
    ],
    [{}, { entitlements: ["book"], accessUntil: null, customerId: null }],
    [{ type: "Consumable" }, { entitlements: [] }],
    [
      { type: "Non-Renewing Subscription", productId: "season" },
      { accessUntil: START + 90 * DAY, oddities: [] },
    ],
    [{ type: "Non-Renewing Subscription" }, { oddities: [expect.stringContaining("durationDays")] }],
  ])("reads %j", async (fields, expected) => {
    expect(await read(fields)).toMatchObject(expected);
  });

  it("reads milliunits exactly in any currency", async () => {
    const scale = fc.constantFrom(["JPY", 1000] as const, ["USD", 10] as const, ["KWD", 1] as const);
    const property = fc.asyncProperty(fc.nat(), scale, async (amountMinor, [currency, factor]) => {
      expect((await read({ price: amountMinor * factor, currency }))?.transactions[0]?.price).toEqual({
        amountMinor,
        currency,
      });
    });
    await fc.assert(property, seeded);
  });

  it.each([
    [404, { errorCode: 4040002 }, "unavailable"],
    [404, { errorCode: 4040003 }, "unavailable"],
    [404, {}, "unavailable"],
    [401, {}, "credentials"],
    [200, {}, "unavailable"],
    [200, { signedTransactionInfo: newSigner(seededRandom(3)).sign(ROW) }, "unavailable"],
  ])("never takes a failure for an unknown purchase (%#)", async (status, body, kind) => {
    await expect(handSigned.look("1", {}, answering(status, body))).rejects.toMatchObject({ kind });
  });

  it("is refused with another key", async () => {
    const { privateKey } = appStoreSimulator().settings;
    await expect(rig({ privateKey }).look("1")).rejects.toMatchObject({ kind: "credentials" });
  });
});

it("takes a notification that is about the app and has no data", async () => {
  const appData = { ...app, appAppleId: 1234567890, signedAppTransactionInfo: "a.b.c" };
  const jws = signer.sign({ notificationType: "RESCIND_CONSENT", notificationUUID: "n", signedDate: START, appData });
  expect(await handSigned.verify(wrapped(jws))).toEqual({
    type: "RESCIND_CONSENT",
    key: "n",
    keyIsSigned: true,
    subject: null,
  });
});

describe.runIf(existsSync(VECTORS))("Apple's published samples", () => {
  it("verifies the signed ones as Apple's library does", async () => {
    const { verifier, jws, expect: expected } = vector("signed-test-notification");
    const { verify } = rig({ bundleId: verifier.bundleId, simulatorRoot: verifier.rootCertificateDerBase64 });
    expect(await verify(wrapped(jws))).toMatchObject({
      type: "TEST",
      key: expected.decoded.notificationUUID,
      subject: null,
    });
    expect(await verify(wrapped(vector("signed-missing-x5c").jws))).toMatchObject({ refused: "bad_signature" });
    expect(await verify(wrapped(vector("signed-transaction").jws))).toHaveProperty("refused");
  });

  it("reads the decoded ones", async () => {
    const signed = (name: string) => signer.sign({ ...vector(name).payload, ...app });
    const statuses = vector("subscription-statuses-response").payload;
    Object.assign(statuses.data[0].lastTransactions[1], {
      originalTransactionId: "12345",
      signedTransactionInfo: signed("decoded-transaction"),
      signedRenewalInfo: signed("decoded-renewal-info"),
    });
    const known = { kind: "subscription", environment: "live", transactionIds: ["23456"] };
    expect(await handSigned.look("12345", { known }, answering(200, statuses))).toMatchObject({
      state: "revoked",
      customerId,
      transactions: [{ id: "23456", price: { amountMinor: 1099, currency: "USD" }, refundedMinor: "all" }],
    });
  });
});
