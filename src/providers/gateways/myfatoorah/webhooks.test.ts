import { createHmac } from "node:crypto";
import { existsSync, readFileSync } from "node:fs";
import * as fc from "fast-check";
import { describe, expect, it } from "vitest";
import type { Message } from "../../contract/messages.ts";
import { myfatoorah } from "./index.ts";

const VECTORS = new URL("../../../../../shared/providers/vectors/myfatoorah/", import.meta.url);
const vector = (name: string) => JSON.parse(readFileSync(new URL(`${name}.json`, VECTORS), "utf8"));

const SECRET = "c2VjcmV0IGluIGJhc2U2NA==";
const hmac = (text: string, secret: string | Buffer = SECRET) =>
  createHmac("sha256", secret).update(text).digest("base64");

function verify(body: unknown, headers: Record<string, string>, webhookSecret: string | string[] = SECRET) {
  const named = new Headers(headers);
  const bytes = Buffer.from(typeof body === "string" ? body : JSON.stringify(body));
  return myfatoorah({ apiKey: "key-for-tests", webhookSecret, mode: "test", apiUrl: "http://127.0.0.1:0" }).verify?.(
    { body: bytes, header: (name) => named.get(name) ?? undefined, url: "", peerAddress: undefined, now: 0 },
    { now: () => 0, request: () => Promise.reject(new Error("verifying needs no call")) },
  );
}
const signedAs = (text: string) => ({ "MyFatoorah-Signature": hmac(text), "MyFatoorah-Webhook-Version": "v2" });

const PAID = ["77", "PAID", "SUCCESS", "07077712345678901273", "att-1"];
function paymentEvent([Id, Status, tryStatus, PaymentId, ExternalIdentifier]: (string | null)[] = PAID) {
  const Data = { Invoice: { Id, Status, ExternalIdentifier }, Transaction: { Status: tryStatus, PaymentId } };
  const text = `Invoice.Id=${Id},Invoice.Status=${Status},Transaction.Status=${tryStatus},Transaction.PaymentId=${PaymentId},Invoice.ExternalIdentifier=${ExternalIdentifier ?? ""}`;
  return { body: { Event: { Code: 1, Reference: "WH-1" }, Data }, text, headers: signedAs(text) };
}

describe.runIf(existsSync(VECTORS))("MyFatoorah's published events", () => {
  const reference = "07076409988323998875";
  it.each([
    [
      "webhook-payment-success",
      { attemptId: "asdqwd-f13sdf-fasjkz", checkoutId: "6409988", paymentReference: reference },
      { kind: "payment", reference },
    ],
    ["webhook-refund", { checkoutId: "5620277" }, { kind: "refund", reference: "111147", status: "succeeded" }],
    ["webhook-deposit", null, undefined],
  ])("%s", (name, subject, claim) => {
    const { body, headers, secret } = vector(name);
    const expected = { type: body.Event.Name, key: expect.any(String), keyIsSigned: false, subject, claim };
    expect(verify(body, headers, secret)).toEqual(expected);
    expect(verify(body, headers)).toMatchObject({ refused: "bad_signature" });
  });
});

describe("the signature", () => {
  const values = fc.array(fc.string({ unit: "grapheme" }), { minLength: 5, maxLength: 5 });

  it("holds for any text, and breaks when any signed field changes", async () => {
    const property = fc.property(values, fc.nat(4), fc.string({ minLength: 1 }), (fields, index, extra) => {
      const { body, headers } = paymentEvent(fields);
      expect(verify(body, headers)).toHaveProperty("type", "PAYMENT_STATUS_CHANGED");
      const altered = paymentEvent(fields.with(index, fields[index] + extra)).body;
      expect(verify(altered, headers)).toMatchObject({ refused: "bad_signature" });
    });
    await fc.assert(property, { seed: 1 });
  });

  it("refuses any other body, and never throws", async () => {
    const { headers } = paymentEvent();
    const shaped = fc.record({
      Event: fc.record({ Code: fc.nat(8) }),
      Data: fc.dictionary(fc.constantFrom("Invoice", "Refund"), fc.jsonValue()),
    });
    const property = fc.property(fc.oneof(fc.string(), fc.json(), shaped), (body) => {
      expect(verify(body, headers)).toHaveProperty("refused");
    });
    await fc.assert(property, { seed: 2, examples: [["[".repeat(100_000)]] });
  });

  it("is not over the raw body, nor by the decoded secret", () => {
    const { body, text } = paymentEvent();
    for (const signature of [hmac(JSON.stringify(body)), hmac(text, Buffer.from(SECRET, "base64"))]) {
      expect(verify(body, { "MyFatoorah-Signature": signature })).toMatchObject({ refused: "bad_signature" });
    }
  });

  it("takes null as empty, and either secret of a rotation", () => {
    const { body, headers } = paymentEvent([...PAID.slice(0, 4), null]);
    expect(verify(body, headers, ["a-newer-secret", SECRET])).toHaveProperty("subject", {
      checkoutId: "77",
      paymentReference: PAID[3],
    });
  });

  it("covers a dispute's numeric id digit for digit", () => {
    const { body, text } = paymentEvent();
    const id = "9007199254740993";
    const event = { Event: { Code: 6 }, Data: { ...body.Data, Dispute: { DisputeTransactionId: 0, Status: "LOST" } } };
    const raw = JSON.stringify(event).replace('Id":0', `Id":${id}`);
    const message = verify(raw, signedAs(`Dispute.DisputeTransactionId=${id},Dispute.Status=LOST,${text}`));
    expect(message).toHaveProperty("claim", { kind: "dispute", reference: id, status: "lost" });
  });

  it("refuses version 1 and an unsigned delivery, but does without the version header", () => {
    const { body, headers, text } = paymentEvent();
    expect(verify(body, { ...headers, "MyFatoorah-Webhook-Version": "v1" })).toMatchObject({
      refused: "malformed",
      detail: expect.stringContaining("version 2"),
    });
    expect(verify(body, {})).toMatchObject({ refused: "missing_signature" });
    expect(verify(body, { "MyFatoorah-Signature": hmac(text) })).toHaveProperty("claim.kind", "payment");
  });
});

describe("a message", () => {
  it("is the same when replayed with a new id and sum", () => {
    const { body, headers } = paymentEvent();
    const Amount = { BaseCurrency: "KWD", ValueInBaseCurrency: "999" };
    const replay = { Event: { Code: 1, Reference: "WH-2" }, Data: { ...body.Data, Amount } };
    expect(verify(replay, headers)).toEqual(verify(body, headers));
  });

  it("has another key when one transaction is reported with another result", () => {
    const [failed, paid] = [PAID.with(2, "FAILED"), PAID]
      .map(paymentEvent)
      .map(({ body, headers }) => verify(body, headers) as Message);
    expect([failed?.claim?.kind, paid?.claim?.kind]).toEqual(["decline", "payment"]);
    expect(failed?.key).not.toBe(paid?.key);
  });

  it("is kept with a problem if it verifies and names nothing", () => {
    const { body, headers } = paymentEvent(PAID.with(0, ""));
    expect(verify(body, headers)).toMatchObject({ subject: null, problem: expect.stringContaining("lacks an id") });
  });
});
