import { existsSync, readFileSync } from "node:fs";
import * as fc from "fast-check";
import Stripe from "stripe";
import { describe, expect, test } from "vitest";
import { verify } from "./webhooks.ts";

const VECTORS = new URL("../../../../../shared/providers/vectors/stripe/", import.meta.url);
const SEEDED = { seed: 20270104, numRuns: 300 };
const SECRET = "whsec_current";
const SIGNED_AT = 1_800_000_000;

function sign(payload: string, secret = SECRET) {
  return Stripe.webhooks.generateTestHeaderString({ payload, secret, timestamp: SIGNED_AT });
}

function deliver(body: string | Buffer, signature: string | undefined, { secrets = [SECRET], at = SIGNED_AT } = {}) {
  const header = (name: string) => (name === "stripe-signature" ? signature : undefined);
  return verify({ body: Buffer.from(body), header, url: "", peerAddress: undefined, now: at * 1000 }, secrets);
}

function read(event: object) {
  const body = JSON.stringify({ id: "evt_1", livemode: false, ...event });
  return deliver(body, sign(body));
}

const BODY = JSON.stringify({ id: "evt_1", type: "payment_intent.succeeded", data: { object: { id: "pi_1" } } });

describe.runIf(existsSync(VECTORS))("Stripe's own signature vector", () => {
  test("is accepted while fresh, and refused when stale", () => {
    const vector = JSON.parse(readFileSync(new URL("signature-webhook.json", VECTORS), "utf8"));
    const check = (at: number) => deliver(vector.rawBody, vector.header, { secrets: [vector.secret], at });
    expect(check(vector.acceptAtUnix)).toMatchObject({ key: "evt_123", type: "customer.created", subject: null });
    expect(check(vector.rejectAsStaleAtUnix)).toMatchObject({ refused: "stale_timestamp" });
  });
});

describe("signatures", () => {
  test("whatever the SDK signs is accepted", async () => {
    const text = fc.string({ unit: "grapheme", minLength: 1 });
    await fc.assert(
      fc.property(
        text,
        text,
        (body, secret) => !("refused" in deliver(body, sign(body, secret), { secrets: [secret] })),
      ),
      SEEDED,
    );
  });

  test("any changed byte of the body or the header is refused", async () => {
    const change = (text: string, index: number, mask: number) =>
      Buffer.from(Buffer.from(text).map((byte, at) => (at === index % text.length ? byte ^ mask : byte)));
    await fc.assert(
      fc.property(fc.nat(), fc.integer({ min: 1, max: 255 }), (index, mask) => {
        expect(deliver(change(BODY, index, mask), sign(BODY))).toMatchObject({ refused: "bad_signature" });
        expect(deliver(BODY, change(sign(BODY), index, mask).toString("latin1"))).toHaveProperty("refused");
      }),
      SEEDED,
    );
  });

  test("the same JSON with other spacing is refused", () => {
    expect(deliver(JSON.stringify(JSON.parse(BODY), null, 2), sign(BODY))).toMatchObject({ refused: "bad_signature" });
  });

  test("any v1 may match any secret during a rotation", () => {
    const both = `${sign(BODY, "whsec_old")},${sign(BODY).split(",")[1]},v0=00`;
    expect(deliver(BODY, both)).toMatchObject({ key: "evt_1" });
    expect(deliver(BODY, sign(BODY), { secrets: ["whsec_old", SECRET] })).toMatchObject({ key: "evt_1" });
  });

  test.each([
    [undefined, "missing_signature"],
    [sign(BODY).replace("v1", "v0"), "malformed"],
    [`t=1,${sign(BODY)}`, "malformed"],
    [sign(BODY).slice(0, -1), "bad_signature"],
    [`t=${SIGNED_AT},v1=`, "bad_signature"],
  ])("the header %s is %s", (header, refused) => {
    expect(deliver(BODY, header)).toMatchObject({ refused, detail: expect.stringContaining("Stripe-Signature") });
  });

  test("five minutes are allowed on either side", () => {
    const refused = (offset: number) => "refused" in deliver(BODY, sign(BODY), { at: SIGNED_AT + offset });
    expect([-301, -300, 300, 301].map(refused)).toEqual([true, false, false, true]);
  });
});

describe("events", () => {
  const session = { id: "cs_1", payment_intent: "pi_1", metadata: { attempt_id: "a1" } };
  const ofSession = { attemptId: "a1", checkoutId: "cs_1", paymentReference: "pi_1" };
  const ofIntent = { paymentReference: "pi_1" };
  const part = { payment_intent: "pi_1" };

  test.each([
    [
      "checkout.session.completed",
      { ...session, payment_status: "paid" },
      ofSession,
      { kind: "payment", reference: "pi_1" },
    ],
    ["checkout.session.completed", { ...session, payment_status: "unpaid" }, ofSession, undefined],
    ["checkout.session.completed", { id: "cs_1", client_reference_id: "a1" }, { checkoutId: "cs_1" }, undefined],
    ["checkout.session.completed", { id: "cs_1", mode: "subscription", payment_status: "paid" }, null, undefined],
    [
      "payment_intent.payment_failed",
      { id: "pi_1", status: "requires_payment_method", last_payment_error: { charge: "ch_1" } },
      ofIntent,
      { kind: "decline", reference: "ch_1" },
    ],
    ["payment_intent.payment_failed", { id: "pi_1", status: "requires_payment_method" }, ofIntent, undefined],
    ["charge.updated", { ...part, id: "ch_1" }, ofIntent, undefined],
    ["charge.succeeded", { id: "ch_1", payment_intent: null }, null, undefined],
    ["refund.created", { ...part, id: "re_1", status: "pending" }, ofIntent, { kind: "refund", reference: "re_1" }],
    ["refund.failed", { ...part, id: "re_1" }, ofIntent, { kind: "refund", reference: "re_1", status: "failed" }],
    ["refund.created", { ...part, id: "re_1", reason: "expired_uncaptured_charge" }, ofIntent, undefined],
    [
      "charge.dispute.closed",
      { ...part, id: "du_1", status: "warning_closed" },
      ofIntent,
      { kind: "dispute", reference: "du_1", status: "won" },
    ],
    ["payout.paid", { id: "po_1" }, null, undefined],
  ])("%s about %j", (type, object, subject, claim) => {
    expect(read({ type, data: { object } })).toEqual({
      type,
      key: "evt_1",
      keyIsSigned: true,
      mode: "test",
      subject,
      claim,
    });
  });

  test("a signed body that can't be understood is kept, with its problem", () => {
    expect(deliver("<xml/>", sign("<xml/>"))).toMatchObject({ keyIsSigned: false, problem: expect.any(String) });
    expect(read({ type: "refund.created", data: {} })).toMatchObject({ key: "evt_1", problem: expect.any(String) });
  });
});
