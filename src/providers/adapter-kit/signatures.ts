import { createHash, createHmac, timingSafeEqual } from "node:crypto";
import { type Instant, MINUTE, SECOND } from "../../platform/time.ts";
import type { Delivery, Message, Refusal } from "../contract/messages.ts";

/** Compares in constant time. Only the length, which is no secret, can be learnt from how long it takes. */
export function signatureMatches(given: string, expected: string): boolean {
  const givenBytes = Buffer.from(given);
  const expectedBytes = Buffer.from(expected);
  return givenBytes.length === expectedBytes.length && timingSafeEqual(givenBytes, expectedBytes);
}

/** Whether one of the given signatures is what `sign` makes with one of the secrets, as during a rotation. */
export function signedByAny(
  given: readonly string[],
  secrets: readonly string[],
  sign: (secret: string) => string,
): boolean {
  return secrets.some((secret) => {
    const expected = sign(secret);
    return given.some((signature) => signatureMatches(signature, expected));
  });
}

/** The parts of a `t=…,v1=…` header. */
export interface SignatureHeader {
  /** Unix seconds, as the very text that was signed. */
  timestamp: string;
  signatures: string[];
}

/** Reads `t=…,v1=…[,v1=…]` and ignores other items. Null without exactly one timestamp and at least one signature. */
export function readSignatureHeader(header: string, scheme = "v1"): SignatureHeader | null {
  const timestamps: string[] = [];
  const signatures: string[] = [];
  for (const part of header.split(",")) {
    const item = part.trim();
    if (item.startsWith("t=")) timestamps.push(item.slice(2));
    else if (item.startsWith(`${scheme}=`)) signatures.push(item.slice(scheme.length + 1));
  }
  const [timestamp = ""] = timestamps;
  if (timestamps.length !== 1 || !/^\d{1,12}$/.test(timestamp) || signatures.length === 0) return null;
  return { timestamp, signatures };
}

/** Outlasts a drifting clock and a slow proxy. Providers sign each retry afresh. */
export const TIMESTAMP_TOLERANCE_MS = 5 * MINUTE;

/** Whether a signed time in Unix seconds is near enough to now, on either side. */
export function isFresh(unixSeconds: string | number, now: Instant, toleranceMs = TIMESTAMP_TOLERANCE_MS): boolean {
  return Math.abs(now - Number(unixSeconds) * SECOND) <= toleranceMs;
}

/** Several times the largest message of any provider whose body has to be parsed before its signature can be checked. */
const UNVERIFIED_BYTES_MAX = 64 * 1024;

/** Call it before parsing a body that is not verified yet, since anyone can send one and parsing costs far more than hashing. */
export function refuseIfLarge(body: Buffer): Refusal | null {
  if (body.length <= UNVERIFIED_BYTES_MAX) return null;
  return { refused: "malformed", detail: "The body is over 64 kB, which is more than this provider sends." };
}

/** The key of a message whose provider gives it no id: SHA-256, in hex. */
export function bodyHash(body: Buffer | string): string {
  return createHash("sha256").update(body).digest("hex");
}

/** The refusal of a signature that no secret in `setting` makes. */
export function badSignature(header: string, setting: string): Refusal {
  const detail = `${header} does not match. Check ${setting}, and that the body reaches us unchanged.`;
  return { refused: "bad_signature", detail };
}

/** Refuses a signed time that is too far from now, as that of a replay is. */
export function refuseIfStale(header: string, unixSeconds: string, now: Instant): Refusal | null {
  if (isFresh(unixSeconds, now)) return null;
  return { refused: "stale_timestamp", detail: `${header} is over 5 minutes off. Check this server's clock.` };
}

/** Checks the common scheme of a hex HMAC over `<timestamp>.<body>`, and then the time. Null if both hold. */
export function checkTimestampedHmac(
  { body, now }: Pick<Delivery, "body" | "now">,
  { timestamp, signatures }: SignatureHeader,
  { header, algorithm, secrets }: { header: string; algorithm: "sha256" | "sha512"; secrets: string[] },
): Refusal | null {
  const sign = (secret: string): string =>
    createHmac(algorithm, secret).update(`${timestamp}.`).update(body).digest("hex");
  if (!signedByAny(signatures, secrets, sign)) return badSignature(header, "webhookSecret");
  return refuseIfStale(header, timestamp, now);
}

/** A delivery that verified but can't be understood. The engine keeps it, and opens a case with `problem`. */
export function unreadableMessage(body: Buffer, problem: string): Message {
  return { type: "unknown", key: bodyHash(body), keyIsSigned: false, subject: null, problem };
}
