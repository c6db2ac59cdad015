import { createHash } from "node:crypto";

export type Field<Value = string> = [name: string, value: Value];

/** PHP's `urlencode`. JavaScript's own encoders leave some of `~ * ! ' ( )` alone. */
function encode(value: string | Buffer): string {
  return Buffer.from(value)
    .toString("latin1")
    .replace(/[^\w.-]/g, (byte) =>
      byte === " " ? "+" : `%${byte.charCodeAt(0).toString(16).toUpperCase().padStart(2, "0")}`,
    );
}

/** The text that is signed, which is also a form body. */
export function encodeFields(fields: Field<string | Buffer>[]): string {
  return fields.map(([name, value]) => `${encode(name)}=${encode(value)}`).join("&");
}

/** Values stay bytes, so that a buyer's name which is not UTF-8 is encoded again as it was signed. */
export function decodeFields(body: Buffer): Field<Buffer>[] {
  const decode = (text: string): Buffer => {
    const unescaped = text
      .replaceAll("+", " ")
      .replace(/%([0-9a-f]{2})/gi, (_escape, hex: string) => String.fromCharCode(Number.parseInt(hex, 16)));
    return Buffer.from(unescaped, "latin1");
  };
  return body
    .toString("latin1")
    .split("&")
    .map((pair) => {
      const [name = "", ...value] = pair.split("=");
      return [decode(name).toString(), decode(value.join("="))];
    });
}

function md5(fields: Field<string | Buffer>[]): string {
  return createHash("md5").update(encodeFields(fields)).digest("hex");
}

/** A notification is signed in the order received, with its blank fields. */
export function notificationSignature(fields: Field<string | Buffer>[], passphrase: string): string {
  return md5([...fields, ["passphrase", passphrase]]);
}

/** A checkout form is signed in the order given, trimmed and without blanks. Gives the very fields to post. */
export function signedForm(fields: Field[], passphrase: string): Field[] {
  const posted = fields.map(([name, value]): Field => [name, value.trim()]).filter(([, value]) => value !== "");
  return [...posted, ["signature", md5([...posted, ["passphrase", passphrase]])]];
}

/** An API call is signed by name in byte order, with the passphrase sorted in. */
export function apiSignature(fields: Record<string, string>, passphrase: string): string {
  return md5(Object.entries({ ...fields, passphrase }).sort(([one], [other]) => (one < other ? -1 : 1)));
}
