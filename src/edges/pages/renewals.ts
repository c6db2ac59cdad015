import { hash } from "node:crypto";
import { html } from "hono/html";
import type { Bill } from "../../billing/memberships/bills.ts";
import { willRenew } from "../../billing/memberships/membership.ts";
import { describeCard, describeUsualPrice, renewalBlanks } from "../../billing/memberships/terms.ts";
import type { Wording } from "../../core/settings/page-wording.ts";
import { describeTime } from "../../platform/time.ts";
import type { Visit } from "./status.ts";
import type { Markup, Translator } from "./translator.ts";

// How an order's page differs when the order is a membership's.

const TITLES = { joining: "joinTitle", renewal: "renewTitle", change: "changePlanTitle" } as const;

/** The sentences that speak of a basket, and what a member reads in their place. */
const FOR_MEMBERS: Partial<Record<keyof Wording, keyof Wording>> = {
  paidText: "membershipPaidText",
  confirmedText: "membershipPaidText",
  failedText: "membershipFailedText",
  cancelledTitle: "notDueTitle",
  cancelledText: "notDueText",
  expiredTitle: "notDueTitle",
  expiredText: "notDueText",
  transferLapsedText: "notDueText",
  paidAfterCancelTitle: "paidWhenNotDueTitle",
  paidAfterCancelText: "paidWhenNotDueText",
};

/** For a card that is saved from the member's page. */
const FOR_OWN_CARD: typeof FOR_MEMBERS = { cardSavedText: "memberCardSavedText", backToShop: "backToAccount" };

export function wordsFor(translator: Translator, { bill, order }: Visit): Translator {
  const isOwnCard = order.kind === "card_setup" && order.returnUrl?.endsWith("/pay/member");
  const others = bill ? { ...FOR_MEMBERS, payTitle: TITLES[bill.purpose] } : isOwnCard && FOR_OWN_CARD;
  if (!others) return translator;
  const own = (key: keyof Wording): keyof Wording => others[key] ?? key;
  return {
    ...translator,
    say: (key, blanks) => translator.say(own(key), blanks),
    plainText: (key, blanks) => translator.plainText(own(key), blanks),
  };
}

/** The bill, if paying it leads to renewals and so makes any card that is saved the membership's. */
export function recurringBill({ bill }: Visit): Bill | null {
  return bill?.isCurrent && willRenew(bill.membership) ? bill : null;
}

/** A member who has been paying by link has chosen to, and goes on that way unless they tick the box. */
export function savesCardByDefault(visit: Visit): boolean {
  const bill = recurringBill(visit);
  return bill !== null && (bill.purpose === "joining" || bill.membership.cardId !== null);
}

/** Tells whether a form was drawn with today's terms. */
export function termsStamp(translator: Translator, visit: Visit): string | null {
  const bill = recurringBill(visit);
  return bill && hash("sha256", JSON.stringify(renewalBlanks(translator, bill.membership))).slice(0, 16);
}

/** That it recurs, how much and when. */
export function renewalTerms(translator: Translator, visit: Visit): Markup | null {
  const { say } = translator;
  const bill = recurringBill(visit);
  if (bill) return html`<p class="terms">${say("renewalTerms", renewalBlanks(translator, bill.membership))}</p>`;
  const membership = visit.bill?.membership;
  if (membership?.pendingChange?.orderId !== visit.order.id || !willRenew(membership)) return null;
  const price = describeUsualPrice(translator, membership.pendingChange.plan, membership.currency);
  return html`<p class="terms">${say("changeTerms", { price })}</p>`;
}

/** Which card failed, and when access ends. */
export function overdueAlert(translator: Translator, bill: Bill | null, now: number): Markup | null {
  if (!bill) return null;
  const { say, language } = translator;
  const { card, cardFailed, accessUntil, membership } = bill;
  const date = accessUntil === null ? undefined : describeTime(accessUntil, membership.timeZone, language);
  const failure = card && cardFailed && say("renewalCardFailed", { card: describeCard(translator, card) });
  const access = accessUntil !== null && say(accessUntil > now ? "renewalAccessEnds" : "renewalAccessEnded", { date });
  return failure || access ? html`<p class="alert mild">${failure} ${access}</p>` : null;
}
