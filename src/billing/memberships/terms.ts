import type { Language } from "../../core/settings/language.ts";
import type { Plan } from "../../core/shapes/memberships.ts";
import type { Sql } from "../../platform/database/database.ts";
import type { Instant } from "../../platform/time.ts";
import { addTo, periodAt } from "./calendar.ts";
import { type MembershipRow, nextChargeMinor, nextPeriodAt, willRenew } from "./membership.ts";
import { nameOf, nextPlanOf, priceMinor, sameInterval } from "./plan.ts";

// A membership in a member's words. Pay pages, consents, mail and the member's page all take them from here.

const PRICE_PER = { week: "pricePerWeek", month: "pricePerMonth", year: "pricePerYear" } as const;

export function describeDay({ language }: Language, at: Instant, timeZone: string): string {
  return new Date(at).toLocaleDateString(language, { dateStyle: "long", timeZone });
}

export function describeSpan(
  { language }: Language,
  { startsAt, endsAt }: { startsAt: Instant; endsAt: Instant },
  timeZone: string,
): string {
  return new Intl.DateTimeFormat(language, { dateStyle: "medium", timeZone }).formatRange(startsAt, endsAt);
}

function pricePer(words: Language, { interval, intervalCount }: Plan, amount: string): string {
  if (intervalCount === 1) return words.plainText(PRICE_PER[interval], { amount });
  const period = intervalCount.toLocaleString(words.language, { style: "unit", unit: interval, unitDisplay: "long" });
  return words.plainText("pricePerPeriod", { amount, period });
}

/** Such as "$9.00 a month": the price of all the seats, once any intro is over. */
export function describeUsualPrice(words: Language, plan: Plan, currency: string): string {
  return pricePer(words, plan, words.money(plan.amountMinor * plan.quantity, currency));
}

/** What renewals will cost, and when an introductory price gives way to the usual one. */
export function describePrice(words: Language, membership: MembershipRow): string {
  const { currency, timeZone } = membership;
  const plan = nextPlanOf(membership);
  const price = describeUsualPrice(words, plan, currency);
  if (!plan.intro || plan.intro.amountMinor >= plan.amountMinor) return price;
  const from = nextPeriodAt(membership);
  const endsAt = sameInterval(plan, membership)
    ? periodAt(membership, from, periodAt(membership, from).index + plan.intro.periods).startsAt
    : addTo(from, plan.intro.periods * plan.intervalCount, plan.interval, timeZone);
  const intro = pricePer(words, plan, words.money(priceMinor(plan), currency));
  return words.plainText("introPrice", { intro, date: describeDay(words, endsAt, timeZone), price });
}

/** The blanks of every sentence that says how much, and from when. */
export function renewalBlanks(words: Language, membership: MembershipRow): { price: string; date: string } {
  const date = describeDay(words, nextPeriodAt(membership), membership.timeZone);
  return { price: describePrice(words, membership), date };
}

export interface ShownCard {
  id: string;
  brand: string | null;
  last4: string | null;
  expiryMonth: number | null;
  expiryYear: number | null;
}

const CARD = `
  select id, brand, last4, expiry_month as "expiryMonth", expiry_year as "expiryYear" from paidonce.cards
  where id = $1 and removed_at is null`;

/** Null where it has no card, or the card has been removed. */
export async function readCardOf(sql: Sql, { cardId }: MembershipRow): Promise<ShownCard | null> {
  return cardId === null ? null : ((await sql.query<ShownCard>(CARD, [cardId]))[0] ?? null);
}

/** A card works until the end of the month that it shows. */
export function expiryOf({ expiryMonth, expiryYear }: ShownCard): Instant | null {
  return expiryMonth && expiryYear ? Date.UTC(expiryYear, expiryMonth) : null;
}

export function describeExpiry({ language }: Language, expiresAt: Instant): string {
  return new Date(expiresAt - 1).toLocaleDateString(language, { month: "long", year: "numeric", timeZone: "UTC" });
}

export function describeCard({ plainText }: Language, { brand, last4 }: ShownCard): string {
  if (!last4) return plainText("unnamedCard");
  const name = brand?.replaceAll("_", " ").replace(/\b\p{Ll}/gu, (letter) => letter.toUpperCase());
  return plainText("cardName", { brand: name ?? plainText("genericBrand"), last4 });
}

export type Fact = [label: string, value: string];

/** What a membership that renews costs, when it is next paid, and how. */
export function renewalFacts(words: Language, membership: MembershipRow, card: ShownCard | null): Fact[] {
  if (!willRenew(membership)) return [];
  const { plainText, money, language } = words;
  const { price, date } = renewalBlanks(words, membership);
  const amount = money(nextChargeMinor(membership), membership.currency);
  const next = nextPlanOf(membership);
  const facts: Fact[] = [];
  if (nameOf(next) !== nameOf(membership)) facts.push([plainText("nextPlanLabel"), nameOf(next)]);
  if (next.quantity !== (membership.period?.grants ?? membership).quantity)
    facts.push([plainText("nextSeatsLabel"), next.quantity.toLocaleString(language)]);
  return [
    ...facts,
    [plainText("priceLabel"), price],
    [plainText("nextChargeLabel"), plainText("nextCharge", { amount, date })],
    [plainText("paidWithLabel"), card ? describeCard(words, card) : plainText("paidByLink")],
  ];
}

/** When a paused membership's access stops. A pause ends the grace of an unpaid period. */
export function pauseFacts(
  words: Language,
  { pausedAt, endedAt, period, timeZone }: MembershipRow,
  now: Instant,
): Fact[] {
  if (pausedAt === null || endedAt !== null || !period) return [];
  const until =
    period.renewalTold || period.orderId === null ? period.endsAt : Math.min(pausedAt, period.graceUntil ?? pausedAt);
  return [[words.plainText(until > now ? "accessEndsLabel" : "accessEndedLabel"), describeDay(words, until, timeZone)]];
}
