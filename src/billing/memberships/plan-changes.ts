import { z } from "zod";
import type { Engine } from "../../core/engine/engine.ts";
import type { Acting } from "../../core/records/acting.ts";
import type { ChangePreview, Membership } from "../../core/shapes/memberships.ts";
import type { Sql } from "../../platform/database/database.ts";
import { timestamp, toJson } from "../../platform/database/table.ts";
import { PaidonceError, validate } from "../../platform/errors.ts";
import { id, idempotencyKey } from "../../platform/input.ts";
import { HOUR, type Instant, isoTime } from "../../platform/time.ts";
import { acceptedSums, checkPrice } from "./cards.ts";
import { perform } from "./change.ts";
import { command } from "./commands.ts";
import { loadMembership } from "./load.ts";
import { nextChargeMinor, nextPeriodAt, willRenew } from "./membership.ts";
import { changedPlan, planInput, priceMinor } from "./plan.ts";
import type { MembershipDraft } from "./rules/draft.ts";
import { afterOnePeriod } from "./rules/paid.ts";
import { type ChangeOutcome, type ChangeRequest, changePlan } from "./rules/proration.ts";

export const previewInput = planInput.extend({
  /** `now` prorates what is left of the period. `period_end` waits for the next one. */
  when: z.enum(["now", "period_end"]),
  /** Says that it is meant if the customer already pays for this entitlement another way. */
  allowDuplicate: z.boolean().optional(),
});

export const planChangeInput = previewInput.extend({
  key: idempotencyKey,
  /** From `preview`. The member then pays exactly what that showed, or the change is refused. */
  quote: z
    .string()
    .regex(/^\d{1,15}-[0-9a-f]{24}$/, "must be the `quote` of a preview")
    .optional(),
});

/** What `memberships.change` takes. What is left out stays as it is. */
export type PlanChangeInput = z.input<typeof planChangeInput>;

/** Long enough to read a preview and decide. The member gets or gives this much time at the old plan's price. */
const QUOTE_MS = HOUR;

const EARLIER = "select request from paidonce.membership_changes where id = $1";
const KEEP = `
  insert into paidonce.membership_changes (id, membership_id, request, order_id, created_at)
  values ($1, $2, $3, $4, ${timestamp("$5")})`;

export async function previewChange(
  engine: Engine,
  membershipId: string,
  input: z.input<typeof previewInput>,
): Promise<ChangePreview> {
  const { when, allowDuplicate: _, ...asked } = validate(previewInput, input);
  return engine.db.transaction(async (tx) => {
    const draft = await loadMembership(engine, tx, validate(id, membershipId));
    return (await workOut(engine, tx, draft, { id: "preview", asked, when, at: draft.now })).preview;
  });
}

export function changeMembershipPlan(
  engine: Engine,
  membershipId: string,
  input: PlanChangeInput,
  by?: Acting,
): Promise<Membership> {
  const { key, quote, when, allowDuplicate, ...asked } = validate(planChangeInput, input);
  const changeId = engine.ids.derive("key", "plan change", membershipId, key);
  const digest = engine.ids.derive("key", toJson({ when, asked }));
  return command(engine, membershipId, by, {
    action: `asked to change the plan ${when === "now" ? "at once" : "from the next period"}`,
    async request(draft, tx, cause) {
      const [earlier] = await tx.query<{ request: string }>(EARLIER, [changeId]);
      if (earlier?.request === digest) return;
      if (earlier)
        throw new PaidonceError("key_reused", "This key already names another change. Use a new key for a new change.");
      const { membership, now } = draft;
      const at = quote ? Number.parseInt(quote, 10) : now;
      if (Math.abs(now - at) > QUOTE_MS) throw quoteExpired("is more than an hour old");
      const { outcome, preview } = await workOut(engine, tx, draft, { id: changeId, asked, when, at });
      if (quote && quote !== preview.quote)
        throw quoteExpired("does not match this change as the membership now stands");
      membership.allowDuplicate = allowDuplicate ?? membership.allowDuplicate;
      for (const action of outcome.actions) await perform(engine, tx, draft, action, { cause, card: null });
      const orderId = membership.pendingChange?.id === changeId ? membership.pendingChange.orderId : null;
      await tx.query(KEEP, [changeId, membership.id, digest, orderId, now]);
    },
  });
}

function quoteExpired(why: string): PaidonceError {
  return new PaidonceError("quote_expired", `The preview ${why}, so nothing was changed. Preview the change again.`);
}

/** Writes the request on the draft, which a preview then throws away. */
async function workOut(
  engine: Engine,
  tx: Sql,
  draft: MembershipDraft,
  request: ChangeRequest,
): Promise<{ outcome: ChangeOutcome; preview: ChangePreview }> {
  const { membership } = draft;
  const plan = changedPlan(membership, request.asked);
  await checkPrice(engine, tx, membership, plan);
  draft.accepts = await acceptedSums(engine, tx, membership, plan);
  const outcome = changePlan(draft, request);
  const { renewsAt, ...sums } = { dueNowMinor: outcome.bill?.amountMinor ?? 0, ...oncePaid(draft) };
  const digest = engine.ids.derive("key", membership.id, request.at, request.when, toJson({ plan, sums }));
  const preview = {
    ...sums,
    currency: membership.currency,
    lines: outcome.bill?.lines ?? [],
    plan,
    effectiveAt: isoTime(outcome.effectiveAt),
    renewsAt: isoTime(renewsAt),
    quote: `${request.at}-${digest.slice("key_".length)}`,
  };
  return { outcome, preview };
}

function oncePaid({ membership }: MembershipDraft): {
  creditMinor: number;
  renewsAt: Instant | null;
  nextChargeMinor: number | null;
} {
  const { pendingChange: change, period } = membership;
  const unpaid = change ?? (period?.renewalTold || membership.pausedAt !== null ? null : period);
  const creditMinor = membership.creditMinor + (unpaid?.creditChangeMinor ?? 0);
  if (!willRenew(membership)) return { creditMinor, renewsAt: null, nextChargeMinor: null };
  if (!change) return { creditMinor, renewsAt: nextPeriodAt(membership), nextChargeMinor: nextChargeMinor(membership) };
  const { plan, newPeriodEndsAt } = change;
  const nextMinor = priceMinor(newPeriodEndsAt === null ? plan : afterOnePeriod(plan));
  const renewsAt = newPeriodEndsAt ?? nextPeriodAt(membership);
  return { creditMinor, renewsAt, nextChargeMinor: Math.max(nextMinor - creditMinor, 0) };
}
