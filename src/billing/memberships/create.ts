import { z } from "zod";
import type { Engine } from "../../core/engine/engine.ts";
import type { Acting } from "../../core/records/acting.ts";
import type { Membership } from "../../core/shapes/memberships.ts";
import { toJson } from "../../platform/database/table.ts";
import { PaidonceError, validate } from "../../platform/errors.ts";
import { emailAddress, id, idempotencyKey, isTimeZone, locale, metadata, text, time } from "../../platform/input.ts";
import { currencyCode, httpUrl } from "../../providers/adapter-kit/settings.ts";
import { addTo } from "./calendar.ts";
import { checkCard } from "./cards.ts";
import { command } from "./commands.ts";
import { MEMBERSHIPS, type MembershipRow } from "./membership.ts";
import { planFields } from "./plan.ts";
import { PAYABLE_DAYS } from "./rules/next.ts";

const isPlausible = (at: number): boolean => at >= Date.UTC(2000, 0) && at < Date.UTC(2200, 0);

export const membershipInput = z.strictObject({
  key: idempotencyKey,
  customerId: id,
  /** Without one, each period sends a pay link. */
  cardId: id.nullish(),
  ...planFields,
  currency: currencyCode,
  /** Says that it is meant if the customer already pays for this entitlement another way. */
  allowDuplicate: z.boolean().default(false),
  /** The zone whose calendar and clock the dates follow. */
  timeZone: text(64).refine(isTimeZone, "must be an IANA time zone, such as Africa/Lagos").default("UTC"),
  /** The default is now. With a time in the past, only the present period is billed. */
  startsAt: time.refine(isPlausible, "must be between the years 2000 and 2200").nullish(),
  /** Free days before the first period. */
  trialDays: z.int().min(0).max(730).default(0),
  /** How long access lasts while a renewal is unpaid. */
  graceDays: z.int().min(0).max(PAYABLE_DAYS).default(7),
  // The rest are copied to each period's order.
  email: emailAddress.nullish(),
  returnUrl: text(2000).pipe(httpUrl).nullish(),
  locale: locale.nullish(),
  metadata: metadata.nullish(),
  mode: z.enum(["test", "live"]).optional(),
});

/** What `memberships.create` takes. The same `key` always gives the same membership. */
export type MembershipInput = z.input<typeof membershipInput>;

const INSERT = `${MEMBERSHIPS.insert("$1")} on conflict do nothing`;
const EXISTS = "select from paidonce.memberships where id = $1";

export async function createMembership(engine: Engine, input: MembershipInput, by?: Acting): Promise<Membership> {
  const facts = validate(membershipInput, input);
  const asked = newMembership(engine, facts);
  return command(engine, asked.id, by, {
    async before(tx) {
      // A retry must find its membership even if the card has been removed since.
      if ((await tx.query(EXISTS, [asked.id])).length > 0) return;
      await checkCard(engine, tx, asked);
      await tx.query(INSERT, [toJson([asked])]);
    },
    request: ({ membership }) => refuseDifferences(membership, asked),
  });
}

function newMembership(engine: Engine, facts: z.output<typeof membershipInput>): MembershipRow {
  const { key, customerId, cardId = null, amountMinor, currency, interval, entitlement, timeZone, trialDays } = facts;
  const mode = facts.mode ?? engine.accounts.defaultMode;
  const terms = { customerId, cardId, amountMinor, currency, interval, entitlement, timeZone, mode };
  const { quantity = 1, intervalCount = 1, intro = null } = facts;
  const now = engine.clock.now();
  const startsAt = facts.startsAt ?? now;
  return {
    id: engine.ids.derive("mem", key),
    key,
    ...terms,
    request: {
      ...terms,
      trialDays,
      startsAt: facts.startsAt ?? null,
      ...(quantity > 1 && { quantity }),
      ...(intervalCount > 1 && { intervalCount }),
      ...(intro && { intro: `${intro.amountMinor} for ${intro.periods}` }),
    },
    quantity,
    intervalCount,
    intro,
    sku: facts.sku ?? null,
    taxPercent: facts.taxPercent ?? null,
    allowDuplicate: facts.allowDuplicate,
    creditMinor: 0,
    backing: [],
    scheduledChange: null,
    pendingChange: null,
    customerEmail: facts.email ?? null,
    description: facts.description ?? null,
    returnUrl: facts.returnUrl ?? null,
    metadata: facts.metadata ?? null,
    graceDays: facts.graceDays,
    locale: facts.locale ?? null,
    cardSavedBy: null,
    cardSetupId: null,
    told: null,
    status: "scheduled",
    startsAt,
    anchorAt: addTo(startsAt, trialDays, "day", timeZone),
    anchorNumber: 1,
    period: null,
    nextTryAt: null,
    cancelAtPeriodEnd: false,
    pausedAt: null,
    endedAt: null,
    endReason: null,
    noticeCount: 0,
    createdAt: now,
    dueAt: now,
  };
}

function refuseDifferences(stored: MembershipRow, asked: MembershipRow): void {
  const different = Object.keys({ ...stored.request, ...asked.request }).filter(
    (field) => stored.request[field] !== asked.request[field],
  );
  if (different.length === 0) return;
  throw new PaidonceError(
    "key_reused",
    `This key already names a membership with another ${different.join(", ")}. Use a new key for a new membership.`,
    different.map((field) => ({ field, message: "differs" })),
  );
}
