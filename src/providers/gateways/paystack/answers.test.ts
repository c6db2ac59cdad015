import { existsSync, readFileSync } from "node:fs";
import { describe, expect, it } from "vitest";
import { paystack } from "./index.ts";

const VECTORS = new URL("../../../../../shared/providers/vectors/paystack/", import.meta.url);
const sample = (name: string) => JSON.parse(readFileSync(new URL(`${name}.json`, VECTORS), "utf8")).body;

const secretKey = "sk_test_key";
const adapter = paystack({ secretKey, apiUrl: "http://127.0.0.1:0" });

type Reply = { status: number; body: string };
const reply = (status: number, body: unknown): Reply => ({ status, body: JSON.stringify(body) });
const ok = (data: unknown, meta?: object) => reply(200, { status: true, data, meta });
const list = (...rows: object[]) => ok(rows, { page: 1, pageCount: 1 });
const no = (status: number, message: string, more = {}) => reply(status, { status: false, message, ...more });
const MISSING = no(400, "Transaction reference not found.");

/** Gives these answers in turn. */
const answering = (...replies: Reply[]) => ({
  now: () => Date.parse("2027-01-01T12:00:00Z"),
  request: async () => ({ headers: {}, ...(replies.shift() ?? expect.unreachable("one call too many")) }),
});

const money = { amountMinor: 5000, currency: "NGN" };
const BARE = { id: 7, reference: "att-1", status: "success", amount: 5000, currency: "NGN" };
const REVERSED = ok({ ...BARE, status: "reversed", paid_at: "2027-01-01T00:00:00.000Z" });
const REFUND = { id: "8", transaction: 7, status: "processed", amount: "1000" };

const lookUp = (...replies: Reply[]) =>
  adapter.lookUp(
    { attemptId: "att-1", attempt: null, thorough: false, deliveries: async () => [] },
    answering(...replies),
  );
const refund = (...replies: Reply[]) =>
  adapter.refunds?.send(
    { ...money, operationId: "op-1", paymentReference: "att-1", paymentDetails: {}, reason: null },
    answering(...replies),
  );
const charge = (...replies: Reply[]) =>
  adapter.cards?.charge(
    {
      ...money,
      operationId: "op-1",
      attemptId: "att-1",
      checkoutId: null,
      card: { token: "AUTH_1", details: { email: "buyer@example.com" }, providerCustomerId: null },
      customer: { id: "c", email: null },
      description: "",
      webhookUrl: "",
      returnUrl: "",
    },
    answering(...replies),
  );

describe("settings", () => {
  it.each([
    [{}, "secretKey"],
    [{ secretKey: "pk_test_hidden" }, "secretKey"],
    [{ secretKey: "sk_test_hidden\n" }, "secretKey"],
    [{ secretKey: "rk_test_hidden" }, "secretKey"],
    [{ secretKey, webhookSecret: "sk_test_hidden" }, "webhookSecret"],
    [{ secretKey, signatureScheme: "timestamped" }, "webhookSecret"],
    [{ secretKey, previousSecretKeys: ["sk_live_hidden"] }, "previousSecretKeys"],
    [{ secretKey, currencies: ["EUR"] }, "currencies"],
    [{ secretKey, publicKey: "hidden" }, "publicKey"],
  ])("refuses %j, naming the field and never the value", (settings, field) => {
    expect(() => paystack(settings as never)).toThrow(field);
    expect(() => paystack(settings as never)).toThrow(
      expect.objectContaining({ code: "invalid_config", message: expect.not.stringContaining("hidden") }),
    );
  });

  it("takes its mode from the key and declares every secret", () => {
    const live = paystack({ secretKey: "sk_live_a", previousSecretKeys: ["sk_live_b"], webhookSecret: "whsec_c" });
    expect(live).toMatchObject({ mode: "live", secrets: ["sk_live_a", "sk_live_b", "whsec_c"] });
  });

  it("refuses sums that the account can't take", () => {
    expect(adapter.refuses(money)).toBeNull();
    expect(adapter.refuses({ ...money, amountMinor: 4999 })).toContain("50.00 NGN");
    expect(adapter.refuses({ ...money, currency: "KWD" })).toContain("not KWD");
    expect(paystack({ secretKey, currencies: ["ZAR"] }).refuses(money)).toContain("not NGN");
  });
});

describe("statuses", () => {
  it.each([
    ["abandoned", "open", true],
    ["ongoing", "open", true],
    ["pending", "processing", false],
    ["processing", "processing", false],
    ["queued", "processing", false],
    ["failed", "failed", true],
  ])("reads %s as %s and unpaid, although the call worked", async (status, state, payable) => {
    expect(await lookUp(ok({ ...BARE, status }))).toMatchObject({ state, payable, payments: [] });
  });

  it("needs five fields for a payment, and ignores nonsense in the rest", async () => {
    const snapshot = await lookUp(ok({ ...BARE, log: 0, plan: {}, authorization: "", paid_at: "soon", metadata: 0 }));
    expect(snapshot).toMatchObject({ state: "succeeded", payments: [{ ...money, fee: null, paidAt: null }] });
    expect(snapshot).not.toHaveProperty("renewal");
  });

  it("asks for a person on what it doesn't know", async () => {
    const oddly = (words: string) => ({ oddities: [expect.stringContaining(words)] });
    expect(await lookUp(ok({ ...BARE, status: "novel" }))).toMatchObject({ state: "open", ...oddly("novel") });
    expect(await lookUp(REVERSED, list(), list())).toMatchObject({ state: "succeeded", ...oddly("no cause") });
    expect(await lookUp(REVERSED, list({ ...REFUND, status: "needs-attention" }), list())).toMatchObject({
      payments: [{ refunds: [{ status: "pending" }] }],
      ...oddly("bank details"),
    });
    const dispute = { id: 9, transaction: { id: 7 }, status: "resolved", resolution: "novel" };
    expect(await lookUp(REVERSED, list(), list(dispute))).toMatchObject({
      payments: [{ disputes: [{ status: "open", amountMinor: 5000, unclear: expect.stringContaining("novel") }] }],
    });
  });

  it("takes a declined dispute that was paid out after all as lost", async () => {
    const dispute = { id: 9, transaction: { id: 7 }, status: "resolved", resolution: "declined" };
    expect(await lookUp(REVERSED, list({ ...REFUND, dispute: 9 }), list(dispute))).toMatchObject({
      payments: [{ refunds: [], disputes: [{ status: "lost", withdrawnMinor: 1000 }] }],
    });
  });

  it("gives an unfinished charge of a saved card time before it asks for the buyer", async () => {
    const begun = (created_at: string) =>
      lookUp(ok({ ...BARE, status: "abandoned", created_at, metadata: '{"paidonce_unattended":"yes"}' }));
    expect(await begun("2027-01-01T11:59:00Z")).toMatchObject({ state: "processing" });
    expect(await begun("2027-01-01T11:00:00Z")).toMatchObject({ state: "failed", declines: [{ retry: "with_buyer" }] });
  });
});

describe("errors", () => {
  it("gives null only where Paystack says that the transaction is unknown", async () => {
    expect(await lookUp(MISSING)).toBeNull();
    expect(await lookUp(no(404, "", { code: "transaction_not_found" }))).toBeNull();
    await expect(lookUp(no(400, "Invalid key"))).rejects.toMatchObject({ kind: "credentials" });
    await expect(lookUp(no(404, "Route not found"))).rejects.toThrow("Route not found");
  });

  it.each([
    [no(400, "Transaction has been fully reversed"), "rejected"],
    [no(403, "Missing scope"), "credentials"],
    [no(409, "Conflict"), "unavailable"],
    [no(400, "Duplicate refund reference"), "unavailable"],
    [no(400, "Timed out", { type: "processor_error" }), "unavailable"],
    [no(200, "Hmm"), "unavailable"],
    [{ status: 403, body: "<html>" }, "unavailable"],
    [{ status: 502, body: "<html>" }, "unavailable"],
    [ok({}), "unavailable"],
  ])("takes a refund answered with %j as %s", async (answer, kind) => {
    await expect(refund(answer)).rejects.toMatchObject({ kind });
  });

  it("keeps the key out of an error that repeats it", async () => {
    await expect(lookUp(no(401, `Bad ${secretKey}`))).rejects.toThrow("Bad [secret key]");
  });

  it("never takes a used reference, or a failed look, for a refused charge", async () => {
    expect(await charge(MISSING, no(400, "Duplicate Transaction Reference"))).toBeNull();
    await expect(charge(no(400, "Try again"))).rejects.toMatchObject({ kind: "unavailable" });
  });

  it("fails on a list that doesn't say where it ends, or never does", async () => {
    await expect(lookUp(REVERSED, ok([]))).rejects.toMatchObject({ kind: "unavailable" });
    await expect(lookUp(REVERSED, ok([], { next: "a" }), ok([], { next: "a" }))).rejects.toThrow("repeats a page");
  });
});

describe.runIf(existsSync(VECTORS))("Paystack's published answers", () => {
  const published = (name: string) => reply(200, sample(`api-${name}`));

  it("reads a payment whose fee was passed on", async () => {
    expect(await lookUp(published("verify"))).toMatchObject({
      attemptId: "re4lyvq3s3",
      mode: "test",
      payments: [
        {
          amountMinor: 30050,
          surchargeMinor: 10283,
          fee: { amountMinor: 10283, currency: "NGN" },
          method: { type: "card", brand: "visa", last4: "4081" },
          paidAt: Date.parse("2024-08-22T09:15:02.000Z"),
        },
      ],
      card: { token: "AUTH_fake000000", expiryYear: 2030, details: { email: "customer@example.com" } },
    });
  });

  it.each([
    ["bank-transfer", "bank"],
    ["ussd", "ussd"],
  ])("finds no card in the filler of a payment by %s", async (name, type) => {
    const snapshot = await lookUp(ok(sample(`webhook-charge-success-${name}`).data));
    expect(snapshot?.payments[0]?.method).toEqual({ type });
    expect(snapshot).not.toHaveProperty("card");
  });

  it("reads charges and a new refund", async () => {
    expect(await charge(MISSING, published("charge-authorization"))).toMatchObject({
      payments: [{ amountMinor: 35247, paidAt: Date.parse("2024-08-22T10:53:49.000Z") }],
    });
    expect(await charge(MISSING, published("charge-authorization-paused"))).toMatchObject({
      state: "failed",
      declines: [{ retry: "with_buyer" }],
    });
    expect(await refund(published("refund-create"))).toEqual({
      reference: "3018284",
      operationId: "op-1",
      amountMinor: 10000,
      status: "pending",
      at: Date.parse("2021-12-07T09:21:17.122Z"),
    });
  });

  it("reads the lists", async () => {
    const io = answering(
      published("transaction-list"),
      published("settlement-transactions"),
      published("refund-by-reference"),
      published("verify"),
      list(sample("webhook-charge-dispute-create").data),
    );
    const found = [];
    for await (const page of adapter.listActivity?.({ from: 0, to: io.now() }, io) ?? []) found.push(...page);
    expect(found).toMatchObject([
      { claim: { kind: "payment", reference: "re4lyvq3s3" }, amountMinor: 30050 },
      { claim: { kind: "payment", reference: "da8ed5u8sz6yn95" }, amountMinor: 10000 },
      { claim: { kind: "refund", reference: "747680", status: "succeeded" }, subject: { attemptId: "re4lyvq3s3" } },
      { claim: { kind: "dispute", reference: "358950", status: "open" }, subject: { attemptId: "v3mjfgbnc19v97x" } },
    ]);
  });
});
