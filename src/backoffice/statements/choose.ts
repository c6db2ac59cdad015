import type { StatementSuggestion } from "../../core/shapes/statements.ts";
import { describeAmount, sumOf } from "../../platform/money/amounts.ts";
import { DAY } from "../../platform/time.ts";
import type { Candidates, Expected, QuotedOrder } from "./candidates.ts";
import { type Line, noonOf } from "./lines.ts";
import { bareText } from "./repeats.ts";

export interface Suggestion extends StatementSuggestion {
  /** `named`: the line quotes it, and the sum fits. `alike`: only its sum and date do. `weak`: a person must judge. */
  strength: "named" | "alike" | "weak";
  expected?: Expected;
}

const STRENGTHS: Suggestion["strength"][] = ["named", "alike", "weak"];

const NOUNS = { payout: "payout", payment: "recorded transfer", refund: "refund paid by hand" };

/** A reference this long does not turn up by chance, even across spaces. A shorter one must be whole words. */
const DISTINCTIVE_LENGTH = 12;

const spaced = (text: string): string => ` ${text.toLowerCase().replace(/[^a-z0-9]+/g, " ")} `;

interface Key {
  bare: string;
  words: string;
}

export function keyOf(text: string): Key {
  return { bare: bareText(text), words: spaced(text) };
}

/** Gives a function that tells whether the text quotes a reference. */
export function quoter(text: string): (reference: Key) => boolean {
  const own = keyOf(text);
  return ({ bare, words }) =>
    bare.length >= DISTINCTIVE_LENGTH
      ? own.bare.includes(bare)
      : bare.length >= 5 && /\d/.test(bare) && own.words.includes(words);
}

/** Gives a function that lists what a line may be, likeliest first. It is pure. */
export function suggester({ expected, orders }: Candidates): (line: Line) => Suggestion[] {
  const payouts = expected.filter(({ kind }) => kind === "payout");
  const recorded = expected.filter(({ kind }) => kind !== "payout");
  const bySum = Map.groupBy(recorded, ({ amountMinor }) => amountMinor);
  const byOrder = Map.groupBy(recorded, ({ orderId }) => orderId);
  const keys = new Map(expected.map((each) => [each, each.references.map(keyOf)]));

  return (line) => {
    const { amountMinor, currency } = line;
    const [quotes, at] = [quoter(line.text), noonOf(line.bookedOn)];
    const ofOrders = line.orderIds.flatMap((id) => byOrder.get(id) ?? []);
    const ofSum = line.orderIds.length === 0 ? (bySum.get(amountMinor) ?? []) : [];
    const found = [...ofOrders, ...ofSum, ...payouts].flatMap((each): Suggestion[] => {
      if (each.currency !== currency || Math.sign(each.amountMinor) !== Math.sign(amountMinor)) return [];
      const isNamed = ofOrders.includes(each) || (keys.get(each) ?? []).some(quotes);
      const isNear = each.from <= at && at <= each.to && line.orderIds.length === 0;
      const [strength, reason] = judge(line, each, isNamed, isNear) ?? [];
      const { kind, id, orderId } = each;
      return strength && reason
        ? [{ kind, id, orderId, amountMinor: each.amountMinor, reason, strength, expected: each }]
        : [];
    });
    const quoted = line.orderIds.flatMap((id) => orders.get(id) ?? []);
    const wasRecorded = ofOrders.some(({ kind }) => kind === "payment");
    if (amountMinor > 0) found.push(...ordersPaid(line, quoted, wasRecorded));
    return STRENGTHS.flatMap((strength) => found.filter((each) => each.strength === strength));
  };
}

/** A bank's charge on the way is rarely more than this share of a payout. */
const CHARGE_SHARE_MAX = 0.05;

function judge(
  line: Line,
  { kind, amountMinor, currency, isDoubtful }: Expected,
  isNamed: boolean,
  isNear: boolean,
): [Suggestion["strength"], string] | undefined {
  const noun = NOUNS[kind];
  const share = line.amountMinor / amountMinor;
  if (!isNamed && !(isNear && Math.abs(share - 1) <= (kind === "payout" ? CHARGE_SHARE_MAX : 0))) return undefined;
  if (isDoubtful && !isNamed) return ["weak", "It is like a payout that the provider says failed."];
  if (share === 1)
    return isNamed
      ? ["named", `It quotes the ${noun}, and has its sum.`]
      : ["alike", `It has the sum of the ${noun}, at about its date.`];
  const sum = describeAmount(Math.abs(amountMinor), currency);
  if (!isNamed) return ["weak", `It is close to the ${sum} of the payout, at about its date.`];
  if (kind === "payout" && share < 1) return ["named", `It quotes the payout, and is a part of its ${sum}.`];
  return ["weak", `It quotes the ${noun}, but that is of ${sum}.`];
}

/** One bank's formats can date a transfer differently, by up to a long weekend. */
const DATES_DIFFER_MS = 5 * DAY;

/** A real second transfer comes in the same files as the first. One under another bank or format may be the first again. */
function mayRepeat(line: Line, { lines }: QuotedOrder): boolean {
  return lines.some(
    ({ bank, bookedOn, amountMinor, formats }) =>
      amountMinor === line.amountMinor &&
      Math.abs(noonOf(bookedOn) - noonOf(line.bookedOn)) <= DATES_DIFFER_MS &&
      (bank !== line.bank || !formats.includes(line.format)),
  );
}

function ordersPaid(line: Line, quoted: QuotedOrder[], wasRecorded: boolean): Suggestion[] {
  const payable = quoted.filter(({ currency, isOfOtherMode }) => currency === line.currency && !isOfOtherMode);
  const addsUp =
    payable.every(({ outstandingMinor }) => outstandingMinor > 0) &&
    sumOf(payable, ({ outstandingMinor }) => outstandingMinor) === line.amountMinor;
  let doubt: string | undefined;
  if (wasRecorded) doubt = "a transfer is recorded on it already, which may be this one";
  else if (quoted.some((order) => mayRepeat(line, order)))
    doubt = "a line of another bank or format has paid it this sum, and may be the same transfer";
  else if (payable.length < quoted.length) doubt = "an order that it quotes is in another currency or mode";
  else if (quoted.length > 1 && !addsUp) doubt = "the orders that it quotes don't add up to it";
  return quoted.map(({ id, outstandingMinor }) => ({
    kind: "order",
    id,
    orderId: id,
    amountMinor: outstandingMinor,
    strength: doubt ? "weak" : "named",
    reason: `It quotes the order's reference${doubt ? `, but ${doubt}` : ""}.`,
  }));
}

/** The line's one best candidate, or the several orders that it pays. Empty where a person must choose. */
export function soleChoice(suggestions: Suggestion[]): Suggestion[] {
  const strength = suggestions[0]?.strength;
  const best = suggestions.filter((each) => each.strength === strength);
  return strength !== "weak" && (best.length === 1 || best.every(({ kind }) => kind === "order")) ? best : [];
}

/** Whether another line, with these suggestions, has as good a claim to the choice. */
export function isContested({ id, strength }: Suggestion, suggestions: Suggestion[]): boolean {
  const best = suggestions[0]?.strength;
  if (best === "weak" || (strength === "named" && best !== "named")) return false;
  return suggestions.some((each) => each.id === id && each.strength === best);
}
