import type { Engine } from "../../core/engine/engine.ts";
import { addressOf, buyerNotice, type MemberOccasion } from "../../core/records/mail.ts";
import type { NoticeRow } from "../../core/records/notices.ts";
import type { MemberMessageName } from "../../core/settings/mail-wording.ts";
import type { Sql } from "../../platform/database/database.ts";
import { HOUR } from "../../platform/time.ts";
import type { MembershipRow, Told } from "./membership.ts";
import type { MembershipDraft } from "./rules/draft.ts";
import { type CardExpiry, warningsOf } from "./rules/news.ts";
import { expiryOf, readCardOf, type ShownCard } from "./terms.ts";

/** Somebody who has just signed up is most likely on the pay page, so the mail that asks for payment waits this long. */
const SIGN_UP_MS = HOUR;

const MESSAGE_FOR: Record<string, MemberMessageName> = {
  "membership.trial_ending": "trialEnding",
  "membership.renewal_coming": "renewalComing",
  "membership.card_expiring": "cardExpiring",
  "membership.price_changed": "priceChanged",
  "membership.cancelled": "membershipCancelled",
  "membership.paused": "membershipPaused",
  "membership.resumed": "membershipResumed",
};

export function cardExpiry(card: ShownCard | null): CardExpiry | null {
  return card && { id: card.id, expiresAt: expiryOf(card) };
}

/** Null once the membership has ended, since nothing more is said about its card. */
export async function cardForNews(sql: Sql, membership: MembershipRow): Promise<ShownCard | null> {
  return membership.endedAt === null ? readCardOf(sql, membership) : null;
}

/**
 * What a message is about, or null if it would not be true. It is worked out when the mail is called for and again
 * when it is sent, and the mail is withheld if the two differ.
 */
export function subjectOf(
  message: MemberMessageName,
  membership: MembershipRow,
  card: ShownCard | null,
  now: number,
): string | null {
  const { told, endedAt } = membership;
  if (message === "memberLink") return "link";
  if (message === "membershipEnded" || message === "membershipUnpaid") return endedAt === null ? null : "end";
  if (endedAt !== null || !told) return null;
  switch (message) {
    case "membershipStarted":
      return told.course === "resumed" ? "start" : null;
    case "priceChanged":
      return told.course === "cancelled" ? null : `price ${told.prices}`;
    case "membershipCancelled":
    case "membershipPaused":
    case "membershipResumed":
      return `turn ${told.turns}`;
    default: {
      const warning = warningsOf(membership, cardExpiry(card)).find(({ type }) => MESSAGE_FOR[type] === message);
      return warning && now < warning.until ? warning.about : null;
    }
  }
}

const EARLIER_PERIOD = "select from paidonce.membership_periods where membership_id = $1 and number < $2 limit 1";

/** The mail to the member that goes with these notices to the shop. `known` is what they had been told before. */
export async function mailFor(
  engine: Engine,
  sql: Sql,
  { membership, record, now }: MembershipDraft,
  notices: NoticeRow[],
  { known, card }: { known: Told; card: ShownCard | null },
): Promise<NoticeRow[]> {
  const { id, told, period, endReason, createdAt } = membership;
  const mail: NoticeRow[] = [];
  const add = (place: Pick<NoticeRow, "id" | "stream" | "sequence">, message: MemberMessageName): void => {
    const occasion: MemberOccasion = { message, membershipId: id, about: subjectOf(message, membership, card, now) };
    if (occasion.about !== null) mail.push(buyerNotice(engine, place, occasion, now));
  };
  // It takes number 0, because the shop's notices are numbered from 1.
  if (told?.started && !known.started) add({ id: `${id} welcome`, stream: id, sequence: 0 }, "membershipStarted");
  for (const notice of notices) {
    const message = MESSAGE_FOR[notice.type];
    if (message) add(notice, message);
    // Somebody who never paid to join has no membership to lose.
    if (notice.type === "membership.ended" && told?.started)
      add(notice, endReason === "unpaid" ? "membershipUnpaid" : "membershipEnded");
    const order = record?.order;
    if (notice.type !== "membership.payment_due" || !order || !addressOf(order)) continue;
    const isFirst = (await sql.query(EARLIER_PERIOD, [id, period?.number])).length === 0;
    const asking = buyerNotice(
      engine,
      notice,
      { message: isFirst ? "firstPayment" : "renewal", orderId: order.id },
      now,
    );
    mail.push(told?.started ? asking : { ...asking, dueAt: Math.max(now, createdAt + SIGN_UP_MS) });
  }
  return mail;
}
