import { createECDH, createPrivateKey, createPublicKey, type KeyObject, sign } from "node:crypto";
import type { Random } from "../../../../platform/random.ts";

/** A P-256 key that the seed decides. The first byte keeps it within the curve's order. */
export function newKey(random: Random): KeyObject {
  const secret = Buffer.from(`01${random(62)}`, "hex");
  const curve = createECDH("prime256v1");
  curve.setPrivateKey(secret);
  const point = curve.getPublicKey();
  const [d, x, y] = [secret, point.subarray(1, 33), point.subarray(33)].map((part) => part.toString("base64url"));
  return createPrivateKey({ format: "jwk", key: { kty: "EC", crv: "P-256", d, x, y } });
}

const TAG = { bits: 0x03, sequence: 0x30, set: 0x31, text: 0x0c, utcTime: 0x17, time: 0x18, extensions: 0xa3 };

/** The parts of a certificate that never vary, in DER. */
const FIXED = {
  version3: "a003020102",
  serial: "020101",
  ecdsaWithSha256: "300a06082a8648ce3d040302",
  commonName: "0603550403",
  isAuthority: "300f0603551d130101ff040530030101ff",
  /** 1.2.840.113635.100.6.2.1 and 1.2.840.113635.100.6.11.1, by which Apple's library knows Apple's own two. */
  appleIntermediate: "3010060a2a864886f7636406020104020500",
  appleLeaf: "3010060a2a864886f76364060b0104020500",
};

/** Text is hex. `node:crypto` reads certificates and can't issue them. */
function der(tag: number, ...parts: (Buffer | string)[]): Buffer {
  const content = Buffer.concat(parts.map((part) => (typeof part === "string" ? Buffer.from(part, "hex") : part)));
  const size = content.length;
  const long = size < 256 ? [0x81, size] : [0x82, size >> 8, size & 255];
  return Buffer.concat([Buffer.from([tag, ...(size < 128 ? [size] : long)]), content]);
}

interface Party {
  name: string;
  key: KeyObject;
}

function certificate(subject: Party, issuer: Party, ...extensions: string[]): string {
  const nameOf = ({ name }: Party): Buffer =>
    der(TAG.sequence, der(TAG.set, der(TAG.sequence, FIXED.commonName, der(TAG.text, Buffer.from(name)))));
  // Wide enough for any clock that a test sets.
  const validity = [der(TAG.utcTime, Buffer.from("700101000000Z")), der(TAG.time, Buffer.from("99991231235959Z"))];
  const signed = der(
    TAG.sequence,
    FIXED.version3,
    FIXED.serial,
    FIXED.ecdsaWithSha256,
    nameOf(issuer),
    der(TAG.sequence, ...validity),
    nameOf(subject),
    createPublicKey(subject.key).export({ type: "spki", format: "der" }),
    der(TAG.extensions, der(TAG.sequence, ...extensions)),
  );
  const signature = der(TAG.bits, "00", sign("sha256", signed, issuer.key));
  return der(TAG.sequence, signed, FIXED.ecdsaWithSha256, signature).toString("base64");
}

export interface Signer {
  /** Base64 DER. */
  root: string;
  /** Gives a JWS. ECDSA draws chance of its own, so a seed decides all but the bytes of signatures. */
  sign(payload: object): string;
}

/** A chain shaped like Apple's, under a root that exists only in this process. */
export function newSigner(random: Random): Signer {
  const party = (role: string): Party => ({ name: `Simulated App Store ${role}`, key: newKey(random) });
  const [authority, intermediate, leaf] = [party("root"), party("intermediate"), party("signer")];
  const root = certificate(authority, authority, FIXED.isAuthority);
  const x5c = [
    certificate(leaf, intermediate, FIXED.appleLeaf),
    certificate(intermediate, authority, FIXED.isAuthority, FIXED.appleIntermediate),
    root,
  ];
  const encoded = (part: object): string => Buffer.from(JSON.stringify(part)).toString("base64url");
  const header = encoded({ alg: "ES256", x5c });
  return {
    root,
    sign(payload) {
      const text = `${header}.${encoded(payload)}`;
      return `${text}.${sign("sha256", Buffer.from(text), { key: leaf.key, dsaEncoding: "ieee-p1363" }).toString("base64url")}`;
    },
  };
}
