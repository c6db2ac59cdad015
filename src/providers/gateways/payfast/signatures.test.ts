import { createHash } from "node:crypto";
import { existsSync, readFileSync } from "node:fs";
import * as fc from "fast-check";
import { describe, expect, test } from "vitest";
import { Rig } from "../../../kit/conformance/rig.ts";
import { payfast } from "./index.ts";
import { apiSignature, decodeFields, encodeFields, notificationSignature, signedForm } from "./signatures.ts";
import { payfastSimulator } from "./simulator/index.ts";

const VECTORS = new URL("../../../../../shared/providers/vectors/payfast/", import.meta.url);
const cases = (name) => JSON.parse(readFileSync(new URL(`${name}.json`, VECTORS), "utf8")).cases;
const seeded = { seed: 7, numRuns: 100 };
const anyText = fc.string({ unit: "binary", maxLength: 300 });

const ACCOUNT = { merchantId: "10000100", merchantKey: "key", passphrase: "open sesame", mode: "test" } as const;
const PAID =
  "m_payment_id=a-1&pf_payment_id=7&payment_status=COMPLETE&amount_gross=8.20&custom_str1=&merchant_id=10000100";
const sign = (text) => `${text}&signature=${createHash("md5").update(`${text}&passphrase=open+sesame`).digest("hex")}`;

/** With no `io`, so that any call from `verify` would throw. */
function verify(body, settings = {}, peerAddress = undefined, forwardedFor = undefined) {
  const header = (name) => (name === "x-forwarded-for" ? forwardedFor : undefined);
  const delivery = { body: Buffer.from(body), header, url: "", peerAddress, now: 0 };
  return payfast({ ...ACCOUNT, ...settings }).verify(delivery, undefined);
}

describe.runIf(existsSync(VECTORS))("published notifications, and signatures made by PayFast's PHP code", () => {
  test("forms", () => {
    const signed = cases("checkout-signatures").filter(({ passphrase }) => passphrase);
    expect(signed).toHaveLength(4);
    for (const { fields, passphrase, signature } of signed) {
      expect(signedForm(fields, passphrase).at(-1)).toEqual(["signature", signature]);
    }
  });

  test("API calls", () => {
    expect.assertions(4);
    for (const { headers, query, body, passphrase, signature } of cases("api-signatures")) {
      const { testing: _unsigned, ...fields } = { ...headers, ...query, ...body };
      expect(apiSignature(fields, passphrase)).toBe(signature);
    }
  });

  test("notifications, of which one made without a passphrase is refused", () => {
    const results = cases("itn-signatures").map(({ body, passphrase }) => {
      const merchantId = new URLSearchParams(body).get("merchant_id");
      const result = verify(body, { merchantId, passphrase: passphrase ?? "any" });
      return result.refused ?? result.problem ?? result.subject?.paymentReference ?? result.type;
    });
    expect(results).toEqual(["1221576", "bad_signature", "1847925", "2000001", "CANCELLED"]);
  });
});

describe("properties", () => {
  test("encoding is PHP's, and any bytes survive it", async () => {
    expect(encodeFields([["a", "O'Brien ~*!()é"]])).toBe("a=O%27Brien+%7E%2A%21%28%29%C3%A9");
    const roundTrip = fc.property(fc.uint8Array(), (bytes) => {
      const fields = [["name_first", Buffer.from(bytes)]];
      expect(decodeFields(Buffer.from(encodeFields(fields)))).toEqual(fields);
      const all = [...decodeFields(Buffer.from(PAID)), ...fields];
      const body = encodeFields([...all, ["signature", notificationSignature(all, ACCOUNT.passphrase)]]);
      expect(verify(body).type).toBe("COMPLETE");
    });
    await fc.assert(roundTrip, seeded);
  });

  test("any text gets through a form, its notification, the history and a refund", async () => {
    const property = fc.asyncProperty(fc.oneof(anyText, fc.constant('a\\"b\r\n&amp; ')), async (text) => {
      const rig = new Rig({ adapter: payfast, simulator: payfastSimulator });
      const { attempt, payment } = await rig.paid({ description: text, reference: text });
      expect((await rig.message(rig.deliveries(attempt.id)[0])).claim.reference).toBe(payment.reference);
      await rig.adapter.refunds.send({ paymentReference: payment.reference, amountMinor: 1, reason: text }, rig.io);
      expect((await rig.payment(attempt)).refunds).toHaveLength(1);
    });
    await fc.assert(property, { ...seeded, numRuns: 40 });
  });

  test("unsigned bytes are refused", async () => {
    const property = fc.property(anyText, (text) => "refused" in verify(`${text}&signature=${"0".repeat(32)}`));
    await fc.assert(property, seeded);
  });
});

describe("notifications", () => {
  test("the key is PayFast's id and status, never our id", () => {
    expect(verify(sign(PAID))).toMatchObject({
      key: "10000100:7:COMPLETE",
      claim: { kind: "payment", reference: "7" },
    });
  });

  test.each([
    ["no signature", PAID, "missing_signature"],
    ["a blank field dropped", sign(PAID).replace("&custom_str1=", ""), "bad_signature"],
    ["sorted fields", `${PAID.split("&").sort().join("&")}${sign(PAID).slice(PAID.length)}`, "bad_signature"],
    ["a field after the signature", `${sign(PAID)}&token=x`, "malformed"],
    ["a repeated field", sign(`${PAID}&amount_gross=9.00`), "malformed"],
    ["another merchant", sign(PAID.replace("10000100", "10000101")), "wrong_source"],
  ])("refuses %s", (_what, body, refused) => {
    expect(verify(body)).toMatchObject({ refused });
  });

  test("a cancelled token needs no amounts and concerns no payment", () => {
    const message = verify(sign("m_payment_id=a-1&pf_payment_id=7&payment_status=CANCELLED&merchant_id=10000100"));
    expect(message).toEqual({ type: "CANCELLED", key: "10000100:7:CANCELLED", keyIsSigned: false, subject: null });
  });

  test("a signed one that can't be read is kept, with the field at fault", () => {
    expect(verify(sign(PAID.replace("8.20", "8.205"))).problem).toContain("amount_gross");
  });
});

describe("the source check", () => {
  const PAYFAST = "197.97.145.150";
  const proxied = { trustedProxies: ["10.0.0.0/8", "::1"] };
  test.each([
    ["is off by default", undefined, "10.0.0.1", undefined, null],
    ["takes PayFast", {}, PAYFAST, undefined, null],
    ["takes PayFast on a dual-stack socket", {}, `::ffff:${PAYFAST}`, undefined, null],
    ["stops at the end of a range", {}, "197.97.145.160", undefined, /197.97.145.160/],
    ["names a proxy that it wasn't told of", {}, "10.0.0.1", PAYFAST, /10\.0\.0\.1.*trustedProxies/],
    ["looks behind trusted proxies", proxied, "::1", `${PAYFAST}:4431, 10.2.3.4`, null],
    ["ignores what a stranger wrote in the header", proxied, "10.0.0.1", `${PAYFAST}, 203.0.113.9`, /203.0.113.9/],
    ["needs the proxy to give an address", proxied, "10.0.0.1", undefined, /X-Forwarded-For/],
    ["needs the host to give an address", {}, undefined, PAYFAST, /Remove sourceCheck/],
    ["takes a list of one's own", { addresses: ["2001:db8::/32"], ...proxied }, "::1", "[2001:db8::5]:80", null],
  ])("%s", (_what, sourceCheck, peer, forwardedFor, detail) => {
    expect(verify(sign(PAID), { sourceCheck }, peer, forwardedFor)).toMatchObject(
      detail ? { refused: "wrong_source", detail: expect.stringMatching(detail) } : { type: "COMPLETE" },
    );
  });
});

test.each([
  [{ passphrase: undefined }, /passphrase/],
  [{ passphrase: "" }, /passphrase/],
  [{ mode: undefined }, /mode/],
  [{ mode: "live" }, /public sandbox/],
  [{ currencies: ["USD"] }, /currencies/],
  [{ sourceCheck: { addresses: ["www.payfast.co.za"] } }, /IP address/],
])("refuses the settings %j", (change, message) => {
  expect(() => payfast({ ...ACCOUNT, ...change })).toThrow(message);
});
