import { DAY, type Instant } from "../../../platform/time.ts";
import { type MembershipRow, type Told, willRenew } from "../membership.ts";
import { nextPlanOf, seatMinor } from "../plan.ts";
import type { MembershipDraft, NewsType } from "./draft.ts";
import { standingOf } from "./standing.ts";

/** Card schemes ask for a week's warning before a trial or an introductory price turns into the usual charge. */
const OFFER_WARNING_MS = 7 * DAY;

/** They, and laws on automatic renewal, ask for one before a period of half a year or more renews. This suits both. */
const RENEWAL_WARNING_MS = 30 * DAY;
const LONG_PERIOD_MS = 180 * DAY;

/** About when the bank sends the new card. */
const EXPIRY_WARNING_MS = 30 * DAY;

function courseOf({ cancelAtPeriodEnd, pausedAt }: MembershipRow): Told["course"] {
  if (cancelAtPeriodEnd) return "cancelled";
  return pausedAt === null ? "resumed" : "paused";
}

/** An intro is left out, because it runs out as the member was told it would. */
function priceOf(membership: MembershipRow): string {
  const { amountMinor, quantity, intervalCount, interval } = nextPlanOf(membership);
  return `${amountMinor * quantity} every ${intervalCount} ${interval}`;
}

/** What is taken as known about a membership that nothing has yet been told of: how it stands now. */
export function knownOf(membership: MembershipRow): Told {
  const { status, period } = membership;
  const started = status !== "scheduled" && (status !== "pending" || (period?.number ?? 1) > 1);
  return { started, course: courseOf(membership), turns: 0, price: priceOf(membership), prices: 0, warnings: {} };
}

/** Something that is worth telling from one time until another. `about` tells it from the last of its type. */
interface Warning {
  type: NewsType;
  about: string;
  from: Instant;
  until: Instant;
}

export interface CardExpiry {
  id: string;
  expiresAt: Instant | null;
}

/** The warnings that hold for a membership as it stands, whether or not their time has come. */
export function warningsOf(membership: MembershipRow, card: CardExpiry | null): Warning[] {
  const { period } = membership;
  if (!willRenew(membership)) return [];
  const warnings: Warning[] = [];
  if (card?.expiresAt) {
    const { id, expiresAt: until } = card;
    warnings.push({
      type: "membership.card_expiring",
      about: `${id} ${until}`,
      from: until - EXPIRY_WARNING_MS,
      until,
    });
  }
  if (!period) return warnings;
  const { number, startsAt, endsAt: until, intro, seatMinor: billedMinor = Infinity } = period;
  const about = String(until);
  // A short trial has only just been described by the welcome.
  const beforeOfferEnds = until - Math.min(OFFER_WARNING_MS, (until - startsAt) / 2);
  if (number === 0) warnings.push({ type: "membership.trial_ending", about, from: beforeOfferEnds, until });
  else if (until - startsAt >= LONG_PERIOD_MS)
    warnings.push({ type: "membership.renewal_coming", about, from: until - RENEWAL_WARNING_MS, until });
  else if (intro && seatMinor(nextPlanOf(membership)) > billedMinor)
    warnings.push({ type: "membership.renewal_coming", about, from: beforeOfferEnds, until });
  return warnings;
}

/** Compares a membership with what has been told of it, calls for the notices, and sets when the next warning is due. */
export function noteNews(draft: MembershipDraft, known: Told, card: CardExpiry | null): void {
  const { membership, record, now, ids } = draft;
  const told = structuredClone(known);
  membership.told = told;
  if (membership.endedAt !== null) return;
  const tell = (type: NewsType, about: string): void => {
    draft.notices.push({ type, id: ids.derive("ntc", type, membership.id, about) });
  };
  told.started ||= membership.period !== null && standingOf(record) === "covered";

  const course = courseOf(membership);
  if (course !== told.course) tell(`membership.${course}`, String(++told.turns));
  told.course = course;
  const price = priceOf(membership);
  // The price is in the id, so that another price after a restore is not taken for a repeat.
  if (price !== told.price) tell("membership.price_changed", `${++told.prices} ${price}`);
  told.price = price;

  // A member whose period is unpaid is being asked for that, and hears the rest once it is paid.
  if (standingOf(record) === "unpaid" || standingOf(record) === "cancelled") return;
  for (const { type, about, from, until } of warningsOf(membership, card)) {
    const given = told.warnings[type] ?? [];
    if (given.includes(about) || now >= until) continue;
    if (now < from) membership.dueAt = Math.min(membership.dueAt ?? Infinity, from);
    else {
      tell(type, about);
      // A card can be changed and changed back, but a period never returns.
      told.warnings[type] = type === "membership.card_expiring" ? [...given, about] : [about];
    }
  }
}
