import { existsSync, readFileSync } from "node:fs";
import * as fc from "fast-check";
import { describe, expect, it } from "vitest";
import { allPages, Rig } from "../../../kit/conformance/rig.ts";
import { AMOUNT_MINOR_MAX } from "../../../platform/money/amounts.ts";
import type { NetworkRequest } from "../../../platform/network.ts";
import { type MyFatoorahSettings, myfatoorah } from "./index.ts";
import { myfatoorahSimulator } from "./simulator/index.ts";

const VECTORS = new URL("../../../../../shared/providers/vectors/myfatoorah/", import.meta.url);
const vector = (name: string) => JSON.parse(readFileSync(new URL(`${name}.json`, VECTORS), "utf8"));

const KEYS = { apiKey: "key-for-tests", webhookSecret: "secret-for-tests", mode: "test" } as const;
const ok = (Data: unknown) => ({ IsSuccess: true, Data });

/** An adapter whose calls are answered by the first entry that their address holds. Nothing leaves the process. */
function answering(answers: Record<string, unknown>, status = 200, settings: Partial<MyFatoorahSettings> = {}) {
  const rig = new Rig({ adapter: myfatoorah, simulator: myfatoorahSimulator });
  const sent: NetworkRequest[] = [];
  const request = async (each: NetworkRequest) => {
    sent.push(each);
    const answer = Object.entries(answers).find(([part]) => each.url.includes(part))?.[1] ?? { IsSuccess: false };
    return { status, headers: {}, body: typeof answer === "string" ? answer : JSON.stringify(answer) };
  };
  rig.io.request = request;
  const adapter = myfatoorah({ ...KEYS, savedCards: "fastpay", ...settings });
  const { io } = rig;
  const query = { checkoutId: "7", attempt: null, deliveries: async () => [] };
  const money = { operationId: "op-1", currency: "KWD", amountMinor: 1000 };
  const card = { token: "TKN-1", details: {}, providerCustomerId: null };
  const charge = { ...money, attemptId: "att-1", checkoutId: null, card, customer: { id: "c", email: null } };
  return {
    rig,
    adapter,
    sent,
    look: (thorough = false) => adapter.lookUp({ ...query, thorough }, io),
    refund: (changes = {}) =>
      adapter.refunds?.send({ ...money, paymentReference: "0701", paymentDetails: {}, reason: null, ...changes }, io),
    charge: () => adapter.cards?.charge({ ...charge, description: "", webhookUrl: "", returnUrl: "" }, io),
    list: () => allPages(adapter.listActivity?.({ from: 0, to: 1 }, io)),
  };
}

const SUCCESS = { PaymentId: "0701", Status: "SUCCESS" };
const invoice = (Transactions: object[] = [SUCCESS], Status = "PAID", amount = {}) =>
  ok({
    Invoice: { Id: "7", Status },
    Transactions,
    Amount: { BaseCurrency: "KWD", ValueInBaseCurrency: "10", ...amount },
  });
const see = (...parts: Parameters<typeof invoice>) => answering({ "/invoices/": invoice(...parts) }).look();
const log = (...Items: object[]) => ok({ Items, Pagination: { PagesCount: 1 } });

describe.runIf(existsSync(VECTORS))("MyFatoorah's published answers", () => {
  it("a new invoice", async () => {
    const { hostedPage } = vector("create-payment-responses");
    const { checkout } = await answering({ "/payments": hostedPage }, 201).rig.open();
    expect(checkout).toEqual({ checkoutId: "6309730", action: { kind: "redirect", url: hostedPage.Data.PaymentURL } });
  });

  it("a charge that wants the cardholder", async () => {
    const snapshot = await answering({ "/payments": vector("create-payment-responses").tokenNeeding3ds }).charge();
    expect(snapshot).toMatchObject({ state: "failed", checkoutId: "6389809", declines: [{ retry: "with_buyer" }] });
  });

  it("a paid invoice and its refunds", async () => {
    const { getRefundStatus, makeRefund } = vector("refund-responses");
    const { response } = vector("get-invoice-by-external-identifier");
    const { look, refund } = answering({
      "/invoices/": response,
      GetRefundStatus: getRefundStatus,
      MakeRefund: makeRefund,
    });
    expect((await look(true))?.payments).toMatchObject([
      {
        reference: "07076551997335090173",
        amountMinor: 10_000,
        currency: "KWD",
        fee: { amountMinor: 126, currency: "KWD" },
        method: { type: "card", brand: "mastercard", last4: "0008" },
        paidAt: Date.UTC(2026, 2, 1, 8, 20, 47, 890),
        refunds: [
          { reference: "275988", operationId: null, amountMinor: 1000, status: "succeeded" },
          { reference: "275990", operationId: null, amountMinor: 1000, status: "pending" },
        ],
      },
    ]);
    expect(await refund()).toEqual({ reference: "246275", operationId: "op-1", amountMinor: 1000, status: "pending" });
  });

  it("a payment whose sums don't add up, with a saved card", async () => {
    const { Data } = vector("webhook-payment-success").body;
    expect(
      await answering({
        "/payments": ok({ InvoiceId: "6409988", PaymentCompleted: true, TransactionDetails: Data }),
      }).charge(),
    ).toMatchObject({
      payments: [{ amountMinor: 1000, fee: { amountMinor: 23 }, details: { receivableAmount: "0.51" } }],
      card: { token: Data.Transaction.Card.Token, expiryMonth: 12, expiryYear: 2036 },
    });
  });
});

describe("sums", () => {
  const fils = fc.oneof(fc.integer({ min: 1, max: 20_000 }), fc.integer({ min: 1, max: AMOUNT_MINOR_MAX }));
  const dinars = (minor: number) => `${BigInt(minor) / 1000n}.${String(BigInt(minor) % 1000n).padStart(3, "0")}`;

  it("go out and come back as JSON numbers, digit for digit", async () => {
    const property = fc.asyncProperty(fils, async (amountMinor) => {
      const { refund, sent } = answering({
        MakeRefund: `{"IsSuccess":true,"Data":{"RefundId":1,"Amount":${dinars(amountMinor)}}}`,
      });
      expect(await refund({ amountMinor })).toHaveProperty("amountMinor", amountMinor);
      expect(sent[0]?.body).toContain(`"Amount":${dinars(amountMinor)},`);
    });
    await fc.assert(property, { seed: 1, examples: [[1005], [Number.MAX_SAFE_INTEGER]] });
  });

  it("are read padded, unpadded or with separators", async () => {
    const property = fc.asyncProperty(fils, async (minor) => {
      const padded = dinars(minor);
      for (const ValueInBaseCurrency of [
        padded,
        padded.replace(/\.?0{1,3}$/, ""),
        padded.replace(/\B(?=(\d{3})+\.)/g, ","),
      ]) {
        expect((await see([SUCCESS], "PAID", { ValueInBaseCurrency }))?.payments[0]?.amountMinor).toBe(minor);
      }
    });
    await fc.assert(property, { seed: 2, numRuns: 50 });
  });

  it.each(["1.0005", "1,5", "-1", "1e3", " 1"])("%j is never rounded or guessed", async (ValueInBaseCurrency) => {
    await expect(see([SUCCESS], "PAID", { ValueInBaseCurrency })).rejects.toMatchObject({ kind: "unavailable" });
  });

  it("are the invoice's, whatever the card was charged", async () => {
    const paid = async (PayCurrency: string, ValueInPayCurrency: string) =>
      (await see([SUCCESS], "PAID", { ServiceCharge: "0.25", PayCurrency, ValueInPayCurrency }))?.payments[0];
    expect(await paid("KWD", "10.25")).toMatchObject({ amountMinor: 10_000, surchargeMinor: 250 });
    expect(await paid("SAR", "101.2")).not.toHaveProperty("surchargeMinor");
  });

  it("are not refunded in another currency", async () => {
    const { refund, sent } = answering({});
    await expect(refund({ currency: "SAR" })).rejects.toMatchObject({ kind: "rejected" });
    expect(sent).toEqual([]);
  });
});

describe("an invoice", () => {
  it("counts each success once, in any order and among any other results", async () => {
    const row = fc.record({
      PaymentId: fc.constantFrom("01", "02", "03"),
      Status: fc.constantFrom("SUCCESS", "FAILED", "INPROGRESS", "CANCELED"),
    });
    const property = fc.asyncProperty(fc.array(row), async (rows) => {
      const paid = new Set(rows.filter(({ Status }) => Status === "SUCCESS").map(({ PaymentId }) => PaymentId));
      expect((await see(rows, "PENDING"))?.payments.map(({ reference }) => reference).sort()).toEqual([...paid].sort());
    });
    await fc.assert(property, { seed: 3 });
  });

  it.each([
    ["DuplicatePayment", [SUCCESS, { ...SUCCESS, PaymentId: "0702" }], "succeeded", 0],
    ["DuplicatePayment", [SUCCESS], "succeeded", 1],
    ["PAID", [{ ...SUCCESS, Status: "FAILED" }], "processing", 1],
    ["PENDING", [{ ...SUCCESS, Status: "REVIEW" }], "processing", 1],
    ["ARCHIVED", [], "open", 1],
    ["CANCELED", [], "closed", 0],
  ])("that reads %s with %j is %s, with %i oddities", async (status, rows, state, oddities) => {
    expect(await see(rows, status)).toMatchObject({ state, oddities: { length: oddities } });
  });

  it.each([
    ["KNET", { type: "knet" }],
    ["VISA/MASTER (SAR)", { type: "card" }],
    ["APPLEPAY", { type: "wallet", brand: "apple_pay" }],
    ["Apple Pay", { type: "wallet", brand: "apple_pay" }],
    ["GooglePay", { type: "wallet", brand: "google_pay" }],
    ["Benefit", { type: "benefit" }],
  ])("paid by %s", async (PaymentMethod, method) => {
    expect((await see([{ ...SUCCESS, PaymentMethod }]))?.payments).toMatchObject([
      { method, details: { paymentMethod: PaymentMethod } },
    ]);
  });

  it("has times in UTC, with or without a Z and with up to seven decimals", async () => {
    const property = fc.asyncProperty(
      fc.nat(2_000_000_000),
      fc.nat(7),
      fc.constantFrom("", "Z"),
      async (seconds, digits, zone) => {
        const TransactionDate =
          new Date(seconds * 1000).toISOString().slice(0, 19) + (digits ? `.${"0".repeat(digits)}` : "") + zone;
        expect((await see([{ ...SUCCESS, TransactionDate }]))?.payments[0]?.paidAt).toBe(seconds * 1000);
      },
    );
    await fc.assert(property, { seed: 4, numRuns: 50 });
  });

  it.each([200, 400, 404])("is missing only where a %i says so", async (status) => {
    const look = (Message: string) => answering({ "/": { IsSuccess: false, Message } }, status).look();
    expect(await look("No invoices match this InvoiceId!")).toBeNull();
    await expect(look("An error has occurred")).rejects.toMatchObject({ kind: "unavailable" });
  });
});

describe("the webhook log", () => {
  const dispute = (number: number, Type: string, Status: string, PaymentId = "0701") => ({
    EventCode: 6,
    WebhookReference: `WH-${number}`,
    Data: {
      Invoice: { Id: "7" },
      Transaction: { ...SUCCESS, PaymentId },
      Dispute: { DisputeTransactionId: 5, Type, Status },
    },
  });
  const disputed = (...items: object[]) =>
    answering({ "/invoices/": invoice(), GetWebhooks: log(...items) }).look(true);

  it("gives a dispute's latest status, and only for its own payment", async () => {
    const snapshot = await disputed(
      dispute(100, "CHARGEBACK", "LOST"),
      dispute(99, "CHARGEBACK", "PENDING"),
      dispute(101, "CHARGEBACK", "RESOLVED", "0999"),
    );
    expect(snapshot).toMatchObject({
      oddities: [],
      payments: [{ disputes: [{ status: "lost", withdrawnMinor: 10_000 }] }],
    });
  });

  it.each([
    ["DOCUMENTREQUEST", true],
    ["FRAUDALERT", true],
    ["CHARGEBACK", false],
  ])("tells whether a pending %s is an inquiry", async (type, inquiry) => {
    expect(await disputed(dispute(1, type, "PENDING"))).toMatchObject({ payments: [{ disputes: [{ inquiry }] }] });
  });

  it("books no loss for a lost inquiry, and asks for a person", async () => {
    const snapshot = await disputed(dispute(1, "DOCUMENTREQUEST", "LOST"));
    expect(snapshot).toMatchObject({ payments: [{ disputes: [{ withdrawnMinor: 0, unclear: expect.any(String) }] }] });
  });

  it("fails a reconciliation on a version 1 entry, where skipping it would hide a payment", async () => {
    const entry = { EventCode: 1, WebhookReference: "WH-1", Data: { InvoiceId: 7, TransactionStatus: "SUCCESS" } };
    await expect(answering({ GetWebhooks: log(entry) }).list()).rejects.toThrow(/WH-1.*version 2/);
  });
});

it.each([
  [400, { IsSuccess: false, ValidationErrors: [{ Name: "Amount", Error: "" }] }, "rejected", /Amount/],
  [
    200,
    { IsSuccess: "false", FieldsErrors: [{ Name: "Key", Error: "Wrong key-for-tests" }] },
    "rejected",
    /Wrong \[API key]/,
  ],
  [400, { IsSuccess: false, Data: { ErrorMessage: "Gateway timed out" } }, "unavailable", /Gateway timed out/],
  [400, { IsSuccess: false, Message: "An error has occurred" }, "unavailable", /has occurred/],
  [200, { Message: "No HTTP resource", MessageDetail: "No route" }, "unavailable", /No HTTP resource/],
  [403, "<h1>Forbidden</h1>", "unavailable", /403/],
  [401, "", "credentials", /permissions/],
])("a refund answered %i %j is %s", async (status, body, kind, message) => {
  await expect(answering({ "/": body }, status).refund()).rejects.toMatchObject({
    kind,
    message: expect.stringMatching(message),
  });
});

describe("settings", () => {
  it.each([
    ["test", "SAU", "apitest", "KWD"],
    ["live", undefined, "api", "KWD"],
    ["live", "OMN", "api", "OMR"],
    ["live", "SAU", "api-sa", "SAR"],
    ["live", "EGY", "api-eg", "EGP"],
  ] as const)("%s in %s means %s and %s", async (mode, country, host, currency) => {
    const { adapter, look, sent } = answering({ "/": invoice() }, 200, { mode, country });
    await look();
    expect(sent[0]?.url).toBe(`https://${host}.myfatoorah.com/v3/invoices/7`);
    expect(adapter.refuses({ amountMinor: 1, currency })).toBeNull();
    expect(adapter.refuses({ amountMinor: 1, currency: "QAR" })).toContain(currency);
  });

  it.each([
    { mode: undefined },
    { webhookSecret: undefined },
    { apiKey: "Bearer abcdefgh" },
    { country: "KW" },
    { currencies: ["SAR"] },
  ])("%j is refused by name", (change) => {
    expect(() => myfatoorah({ ...KEYS, ...change } as never)).toThrow(Object.keys(change)[0]);
  });

  it("leave saved cards and holds off until they are asked for", () => {
    expect(myfatoorah(KEYS)).not.toHaveProperty("cards");
    expect(myfatoorah(KEYS)).not.toHaveProperty("reservations");
  });
});
