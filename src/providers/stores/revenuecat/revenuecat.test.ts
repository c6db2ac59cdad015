import { createHmac } from "node:crypto";
import { existsSync, readFileSync } from "node:fs";
import * as fc from "fast-check";
import { describe, expect, it } from "vitest";
import { testClock } from "../../../kit/testing/clock.ts";
import { seededRandom } from "../../../kit/testing/random.ts";
import { formatAmount } from "../../../platform/money/amounts.ts";
import type { NetworkRequest } from "../../../platform/network.ts";
import { DAY, HOUR, MINUTE } from "../../../platform/time.ts";
import { revenuecat } from "./index.ts";
import { exactMoney } from "./money.ts";
import { revenuecatSimulator } from "./simulator/index.ts";

const VECTORS = new URL("../../../../../shared/providers/vectors/revenuecat/", import.meta.url);
const sample = (name: string) => JSON.parse(readFileSync(new URL(`${name}.json`, VECTORS), "utf8")).body;
const START = Date.parse("2027-01-01T00:00:00Z");
const customerId = "user 1?#";
const seeded = { seed: 1, numRuns: 200 };

function rig(more: object = {}) {
  const clock = testClock({ start: START, frozen: true });
  const store = revenuecatSimulator({ clock, random: seededRandom(1), mode: "live" });
  const adapter = revenuecat({ ...store.settings, ...more } as never);
  /** Changes to make in the simulator's answers, for what it never says itself. */
  const edits: [string | RegExp, string][] = [];
  const request = async (call: NetworkRequest) => {
    const answer = await store.handle(call);
    return { ...answer, body: edits.reduce((body, [from, to]) => body.replaceAll(from, to), answer.body) };
  };
  const io = { now: () => clock.now(), request };
  const sent = () => store.webhooks.raised.map((webhook) => webhook.request());
  const look = async (subject: object = { customerIds: [customerId] }, bodies: string[] = []) => {
    const deliveries = async () => bodies.map((body) => Buffer.from(body));
    return (await adapter.purchases?.lookUp({ known: null, thorough: false, deliveries, ...subject }, io)) ?? [];
  };
  const verify = ({ body = "", headers = {} }: Partial<NetworkRequest> = {}, now = clock.now()) =>
    adapter.verify?.({ body: Buffer.from(body), header: (name) => headers[name], url: "", peerAddress: "", now }, io);
  return { clock, store, adapter, io, edits, sent, look, verify };
}

const unsigned = rig({ webhookSecret: undefined });
const authorization = String(unsigned.store.settings.webhookAuthorization);
const verifyBody = (body: string) => unsigned.verify({ body, headers: { authorization } });

describe("settings", () => {
  it.each([
    [{ secretKey: "appl_hidden" }, "secretKey"],
    [{ v1SecretKey: undefined }, "v1SecretKey"],
    [{ webhookAuthorization: undefined }, "webhookAuthorization"],
    [{ webhookAuthorization: "hidden" }, "webhookAuthorization"],
    [{ projectId: "../hidden" }, "projectId"],
  ])("refuses %j, naming the field and never the value", (wrong, field) => {
    expect(() => rig(wrong)).toThrow(field);
    expect(() => rig(wrong)).not.toThrow("hidden");
  });

  it.each(["secretKey", "v1SecretKey", "projectId"])("finds a wrong %s", async (field) => {
    const { adapter, io, store } = rig({ [field]: "sk_wrong" });
    store.buy({ customerId });
    await expect(adapter.identify(io)).rejects.toMatchObject({
      kind: "credentials",
      message: expect.stringContaining(field),
    });
  });
});

describe("webhooks", () => {
  const { store, sent, verify } = rig();
  store.buy({ customerId });
  const [{ body = "", headers = {} } = {}] = sent();
  const signedWith = (value: string) =>
    verify({ body, headers: { ...headers, "x-revenuecat-webhook-signature": value } });

  it("needs the header value, and a fresh signature over the time and the body", () => {
    expect(verify({ body, headers })).toMatchObject({
      keyIsSigned: true,
      subject: { purchase: { customerIds: [customerId] } },
    });
    expect(verify({ body })).toMatchObject({ refused: "missing_signature" });
    expect(verify({ body, headers: { authorization } })).toMatchObject({ refused: "missing_signature" });
    expect(verify({ body, headers }, START + 6 * MINUTE)).toMatchObject({ refused: "stale_timestamp" });
    const ofBodyAlone = createHmac("sha256", String(store.settings.webhookSecret)).update(body).digest("hex");
    expect(signedWith(`t=${START / 1000},v1=${ofBodyAlone}`)).toMatchObject({ refused: "bad_signature" });
    expect(verifyBody(body)).toMatchObject({ type: "INITIAL_PURCHASE", keyIsSigned: false });
  });

  it("refuses any change to the body or a header", async () => {
    const property = fc.property(fc.nat(body.length), fc.string({ minLength: 1 }), (at, text) => {
      expect(verify({ headers, body: body.slice(0, at) + text + body.slice(at) })).toHaveProperty("refused");
      expect(verify({ body, headers: { ...headers, authorization: authorization + text } })).toHaveProperty("refused");
      expect(signedWith(text)).toHaveProperty("refused");
    });
    await fc.assert(property, seeded);
  });

  it("keeps whatever it can't understand, and logs what is new", async () => {
    const odd = fc
      .jsonValue()
      .map((aliases) => JSON.stringify({ event: { id: "e", type: "RENEWAL", app_user_id: "u", aliases } }));
    await fc.assert(
      fc.property(fc.json(), (text) => void expect(verifyBody(text)).toHaveProperty("problem")),
      seeded,
    );
    await fc.assert(
      fc.property(odd, (text) => void expect(verifyBody(text)).toHaveProperty("subject.purchase.customerIds.0", "u")),
      seeded,
    );
    expect(verifyBody('{"event":{"id":"e","type":"NOVEL"}}')).toEqual({
      type: "NOVEL",
      key: "e",
      keyIsSigned: false,
      subject: null,
    });
  });
});

describe("look-ups", () => {
  it("keeps access through a cancellation and a billing issue", async () => {
    const { store, clock, look } = rig();
    const reference = store.buy({ customerId, trial: true });
    store.failBilling(reference);
    await clock.advance(31 * DAY);
    expect(await look()).toMatchObject([
      { state: "grace", accessUntil: START + 36 * DAY, transactions: [{ price: { amountMinor: 0 } }] },
    ]);
    await clock.advance(6 * DAY);
    expect(await look({ reference })).toMatchObject([{ state: "on_hold" }]);
    store.recover(reference);
    store.upgrade(reference);
    store.cancel(reference);
    expect(await look()).toMatchObject([
      { state: "active", renews: false, productId: "monthly_plus", entitlements: ["pro", "plus"] },
    ]);
    store.refund(reference);
    expect(await look()).toMatchObject([{ state: "revoked", transactions: [{}, {}, { refundedMinor: "all" }] }]);
    store.reverseRefund(reference);
    expect(await look()).toMatchObject([{ state: "active", transactions: [{}, {}, { refundedMinor: 0 }] }]);
  });

  it("prices old periods from their events, and never guesses", async () => {
    const { store, clock, look, sent } = rig();
    store.buy({ customerId });
    await clock.advance(61 * DAY);
    const [purchase] = await look(undefined, [sent()[0]?.body ?? ""]);
    expect(purchase?.transactions.map(({ price }) => price?.amountMinor)).toEqual([999, undefined, 999]);
  });

  it("reads one-offs over pages, with their environment", async () => {
    const { store, look } = rig();
    for (let count = 0; count < 100; count++) store.buy({ customerId, product: "coins" });
    const reference = store.buy({ customerId, product: "lifetime", sandbox: true });
    store.refund(reference);
    expect(await look()).toHaveLength(101);
    expect(await look({ reference })).toMatchObject([
      {
        environment: "test",
        state: "revoked",
        productId: "lifetime",
        transactions: [{ price: { amountMinor: 4999 }, refundedMinor: "all" }],
      },
    ]);
  });

  it("follows a transfer from an anonymous buyer", async () => {
    const { store, look, sent, verify } = rig();
    const reference = store.buy({ customerId: null });
    expect(await look({ reference })).toMatchObject([{ customerId: null }]);
    store.transfer(reference, customerId);
    const customerIds = [`$RCAnonymousID:${reference}`, customerId];
    expect(verify(sent().at(-1))).toHaveProperty("subject", { purchase: { customerIds } });
    expect(await look({ customerIds })).toMatchObject([{ reference, customerId }]);
  });

  it("finds our customer among an anonymous buyer's aliases", async () => {
    const { store, look, edits } = rig();
    edits.push(['{"object":"customer.alias"', '{"id":"later","created_at":9},{"id":"ours","created_at":5},{"a":1']);
    expect(await look({ reference: store.buy({ customerId: null }) })).toMatchObject([{ customerId: "ours" }]);
  });

  it.each([
    ['"status":"active"', '"status":"novel"', { state: "active" }],
    ['"gives_access":true', '"gives_access":false', { state: "expired" }],
    [`${START + 30 * DAY}`, `${START - 1}`, { accessUntil: START + HOUR }],
    ['"ownership":"purchased"', '"ownership":"family_shared"', { transactions: [{ price: { amountMinor: 0 } }] }],
    ['"app_store"', '"mac_app_store"', { store: "app_store" }],
    ['"app_store"', '"promotional"', { state: "active", transactions: [] }],
    ['"app_store"', '"amazon"', { transactions: [{ price: { amountMinor: 999 } }] }],
  ])("reads %s changed to %s", async (from, to, expected) => {
    const { store, look, edits } = rig();
    store.buy({ customerId });
    edits.push([from, to]);
    expect(await look()).toMatchObject([expected]);
  });

  it("never creates a customer, takes a failure for nothing, or follows a page elsewhere", async () => {
    const { store, look, edits } = rig();
    expect(await look({ customerIds: ["nobody", ".."] })).toEqual([]);
    expect(store.calls.map(({ path }) => path.slice(0, 3))).toEqual(["/v2", "/v2"]);
    store.buy({ customerId });
    edits.push(['"next_page":null', '"next_page":"/elsewhere"']);
    await expect(look()).rejects.toThrow("can't be followed");
    store.faults.api = () => "error";
    await expect(look()).rejects.toMatchObject({ kind: "unavailable" });
  });

  it("reads decimal prices exactly", async () => {
    const property = fc.property(fc.nat(), fc.constantFrom("USD", "JPY", "KWD"), (amountMinor, currency) => {
      expect(exactMoney(Number(formatAmount(amountMinor, currency)), currency)).toEqual({ amountMinor, currency });
    });
    await fc.assert(property, seeded);
    expect([exactMoney(25.487, "USD"), exactMoney(-1, "USD"), exactMoney(1, "??")]).toEqual([null, null, null]);
  });
});

describe.runIf(existsSync(VECTORS))("RevenueCat's published events", () => {
  const paid = { customerIds: ["1234567890"], transaction: { id: "123456789012345" } };
  const anonymous = { customerIds: ["$RCAnonymousID:12345678-1234-1234-1234-123456789123"] };
  it.each([
    ["initial-purchase", paid],
    ["renewal", paid],
    ["trial-started", paid],
    ["non-renewing-purchase", paid],
    ["billing-issue", anonymous],
    ["product-change", anonymous],
    ["expiration", { customerIds: ["1234567890"] }],
    ["cancellation-unsubscribe", { customerIds: ["user_1234"] }],
    ["cancellation-refund", { customerIds: ["user_1234"], transaction: { id: "100000000000000", refunded: true } }],
    ["temporary-entitlement-grant", { customerIds: ["41234567890"] }],
    ["transfer", { customerIds: ["00005A1C-6091-4F81-BE77-F0A83A271AB6", "4BEDB450-8EF2-11E9-B475-0800200C9A66"] }],
  ])("reads %s", (name, purchase) => {
    expect(verifyBody(JSON.stringify(sample(name)))).toHaveProperty("subject", { purchase });
  });

  it("books what the buyer paid, and not the dollar figure or a later event's zero", async () => {
    const { store, look, edits } = rig();
    store.buy({ customerId });
    edits.push([store.purchases()[0]?.transactionIdAt(0) ?? "", paid.transaction.id]);
    const [purchase] = await look(
      undefined,
      ["renewal", "expiration"].map((name) => JSON.stringify(sample(name))),
    );
    expect(purchase?.transactions[0]?.price).toEqual({ amountMinor: 799, currency: "EUR" });
  });
});
