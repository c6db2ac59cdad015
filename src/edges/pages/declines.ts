import { WORDING, type Wording } from "../../core/settings/page-wording.ts";
import type { DeclineSnapshot } from "../../providers/contract/snapshot.ts";
import type { OrderStatus } from "../client/index.ts";
import type { Translator } from "./translator.ts";

/**
 * Providers put banks' reasons and errors for developers in the same field. No list of the second kind could be
 * complete, so a sentence reaches the buyer only if all its words are those of a plain decline.
 */
const PLAIN_WORDS = new Set(
  `a account allow allowed an and another answer approve as authentication authorisation authorization back balance bank
  bank's be by can can't cancelled card card's cardholder choose code complete completed confirm contact could cvc cvv
  date declined did didn't do does due enough exceeded expiration expired expiry failed for funds go has honor honour in
  incorrect insufficient is issuer it its later limit longer method money no not number of on or out pay payment pin
  please purchase requires saved security support supported that the there this through timed to transaction try type
  use used wants was way with wrong you your again`.split(/\s+/),
);

/** Card schemes ask that a cardholder is never told of these. */
const SUSPICION = /stolen|lost|fraud|pick.?up|risk|blacklist|blocklist/i;

/** A decline as a buyer may read it. */
export function declineForBuyer({ code, message }: DeclineSnapshot): NonNullable<OrderStatus["decline"]> {
  const words = message.toLowerCase().split(/[\s.,]+/);
  const isPlain = words.every((word) => word === "" || PLAIN_WORDS.has(word));
  return {
    code: code !== null && /^[\w-]{1,60}$/.test(code) && !SUSPICION.test(code) ? code : null,
    message: isPlain && message.trim() !== "" ? message : WORDING.declineReason,
  };
}

const REASONS: [RegExp, keyof Wording][] = [
  [/funds|balance|enough/i, "fundsDecline"],
  [/expired.card|card.(has |is )?expired/i, "expiredDecline"],
  [
    /(incorrect|invalid|wrong).*(cv[cv]|number|expir|pin|code)|(cv[cv]|number|pin|code|date).*(incorrect|wrong)/i,
    "detailsDecline",
  ],
  [/limit|velocity/i, "limitDecline"],
  [/authentication|3.?d.?s/i, "authenticationDecline"],
  [/support|not.allowed/i, "unsupportedDecline"],
];

/** Providers write in English, so their sentence gives way to the shop's for that kind of decline, where it has one. */
export function declineSentence(
  { shop, language, plainText }: Translator,
  decline: NonNullable<OrderStatus["decline"]>,
): string {
  const [, key] = REASONS.find(([pattern]) => pattern.test(`${decline.code} ${decline.message}`)) ?? [];
  if (key && shop.wording?.[key]) return plainText(key);
  const isReadable = /^en\b/i.test(language) && decline.message !== WORDING.declineReason;
  return isReadable ? decline.message : plainText("declineReason");
}
