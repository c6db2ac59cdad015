// A provider's lists hold the shop's other checkouts and cards. Their tokens open pay pages and charge cards, yet an
// adapter matches replies by them. So each is replaced by one stand-in of the same shape, wherever it appears.
import { systemRandom } from "../../platform/random.ts";

/** The token of a pay link, which follows a slash that may be escaped. */
const PAY_TOKEN = /(?<=pay(?:\\*\/|%2F|%252F))[0-9a-f]{56,88}/gi;

/** An id that is a type and a UUID in base64. Such an id may be a card's token, or lead from /pay/return to a pay link. */
const BASE64 = /(?<![A-Za-z\d])(?:(?<=%[\dA-F]{2})|(?<!%))[A-Za-z\d]{52,120}/g;
const TYPED_UUID = /^([a-z]+\/)([\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12})$/i;

/** Keeps a prefix such as `pm_`, and the separators. */
function standIn(token: string): string {
  const [prefix = ""] = /^[a-z]+_|^[A-Z]+[_-]/.exec(token) ?? [];
  return prefix + token.slice(prefix.length).replace(/[a-z\d]+/gi, ({ length }) => systemRandom(length));
}

/** Replaces these tokens, and those that can be told by their shape. */
export function withStandIns(text: string, tokens: Set<string>): string {
  const standIns = new Map<string, string>();
  const of = (token: string): string => standIns.getOrInsertComputed(token, standIn);
  for (const token of text.match(PAY_TOKEN) ?? []) of(token);
  for (const token of tokens) {
    const unpadded = token.replace(/=+$/, "");
    standIns.set(encodeURIComponent(unpadded), of(unpadded));
  }
  for (const encoded of text.match(BASE64) ?? []) {
    const [, type, uuid] = TYPED_UUID.exec(Buffer.from(encoded, "base64").toString()) ?? [];
    if (uuid) standIns.set(encoded, Buffer.from(type + of(uuid)).toString("base64url"));
  }
  if (standIns.size === 0) return text;
  const longestFirst = [...standIns.keys()].sort((a, b) => b.length - a.length);
  return text.replace(new RegExp(longestFirst.map(RegExp.escape).join("|"), "g"), of);
}
