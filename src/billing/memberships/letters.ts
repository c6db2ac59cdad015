import type { Engine } from "../../core/engine/engine.ts";
import { readCustomerDetails } from "../../core/records/customers.ts";
import type { MemberOccasion } from "../../core/records/mail.ts";
import type { OrderRecord } from "../../core/rules/record.ts";
import { type Language, languageOf, shopIn } from "../../core/settings/language.ts";
import type { BuyerLetter } from "../../flows/mail/letter.ts";
import { describeTime } from "../../platform/time.ts";
import { createMailedLink } from "../customers/links.ts";
import { readBill } from "./bills.ts";
import { type MembershipRow, membershipView, nextChargeMinor, willRenew } from "./membership.ts";
import { cardForNews, subjectOf } from "./news.ts";
import { nameOf } from "./plan.ts";
import { readMembership } from "./read.ts";
import {
  describeCard,
  describeDay,
  describeExpiry,
  describePrice,
  describeSpan,
  expiryOf,
  type Fact,
  pauseFacts,
  renewalBlanks,
  renewalFacts,
} from "./terms.ts";

const TYPED_EMAIL = `
  select o.buyer_email as email from paidonce.membership_periods p join paidonce.orders o on o.id = p.order_id
  where p.membership_id = $1 and o.paid_at is not null and o.buyer_email is not null order by p.number desc limit 1`;

/** The address that the shop gave. Once a membership has ended, its own no longer follows the customer's. */
export async function shopsAddressOf({ db }: Engine, membership: MembershipRow): Promise<string | null> {
  const { customerId, customerEmail, endedAt } = membership;
  if (customerEmail !== null && endedAt === null) return customerEmail;
  return (await readCustomerDetails(db, customerId)).email ?? customerEmail;
}

/** Null if it has stopped being true, or there is nobody to send it to. */
export async function memberLetter(engine: Engine, occasion: MemberOccasion): Promise<BuyerLetter | null> {
  const { db, clock, settings } = engine;
  const { message, membershipId, about } = occasion;
  const membership = await readMembership(db, membershipId);
  const card = await cardForNews(db, membership);
  if (subjectOf(message, membership, card, clock.now()) !== about) return null;
  const shops = await shopsAddressOf(engine, membership);
  const to = shops ?? (await db.query<{ email: string }>(TYPED_EMAIL, [membershipId]))[0]?.email;
  if (!to || (message === "memberLink" && !shops)) return null;

  const { mode, locale } = membership;
  const words = languageOf(shopIn(settings.shop, locale));
  const { price, date } = renewalBlanks(words, membership);
  const expiresAt = card && expiryOf(card);
  return {
    ...{ message, to, mode, locale },
    about: { membership: membershipView(engine, membership) },
    blanks: {
      plan: nameOf(membership),
      price,
      amount: words.money(nextChargeMinor(membership), membership.currency),
      date: message === "cardExpiring" && expiresAt ? describeExpiry(words, expiresAt) : date,
      card: card ? describeCard(words, card) : words.plainText("unnamedCard"),
    },
    facts: [
      [words.plainText("planLabel"), nameOf(membership)],
      ...renewalFacts(words, membership, card),
      ...pauseFacts(words, membership, clock.now()),
    ],
    // Anyone with a pay link can type an address, so only one that the shop gave is let into the member's page.
    link: async () =>
      shops ? { label: words.plainText("manageMembership"), url: await createMailedLink(engine, membership) } : null,
  };
}

export async function billFacts({ db, clock }: Engine, record: OrderRecord, words: Language): Promise<Fact[]> {
  const bill = await readBill(db, record);
  if (!bill) return [];
  const { plainText, language } = words;
  const { membership, period, isCurrent, card, cardFailed, accessUntil } = bill;
  const { timeZone, nextTryAt } = membership;
  const facts: Fact[] = [];
  if (period) facts.push([plainText("periodLabel"), describeSpan(words, period, timeZone)]);
  if (card && cardFailed) facts.push([plainText("failedCardLabel"), describeCard(words, card)]);
  if (cardFailed && nextTryAt !== null)
    facts.push([plainText("nextTryLabel"), describeDay(words, nextTryAt, timeZone)]);
  if (accessUntil !== null) {
    const label = accessUntil > clock.now() ? "accessEndsLabel" : "accessEndedLabel";
    facts.push([plainText(label), describeTime(accessUntil, timeZone, language)]);
  }
  if (isCurrent && willRenew(membership)) facts.push([plainText("priceLabel"), describePrice(words, membership)]);
  return facts;
}
