import { z } from "zod";
import type { Engine } from "../../core/engine/engine.ts";
import { type Acting, causeOf } from "../../core/records/acting.ts";
import { keepAction } from "../../core/records/actions.ts";
import type { Membership } from "../../core/shapes/memberships.ts";
import { runPlanned } from "../../flows/operations/command.ts";
import { validate } from "../../platform/errors.ts";
import { amountMinor, id } from "../../platform/input.ts";
import { checkCard, checkPrice } from "./cards.ts";
import { changeMembership, type MembershipChange } from "./change.ts";
import { membershipView } from "./membership.ts";
import * as requests from "./rules/requests.ts";

/** A request commits, and then any charge that it led to is tried at once, so that the answer shows the outcome. */
export async function command(
  engine: Engine,
  membershipId: string,
  by: Acting | undefined,
  { action, ...steps }: Pick<MembershipChange, "before" | "request"> & { action?: string },
): Promise<Membership> {
  const target = { id: validate(id, membershipId), cause: causeOf(by) };
  const { membership, record, changeRecord } = await changeMembership(engine, { ...target, ...steps });
  if (action) await keepAction(engine, by, action, { subjectId: membershipId });
  const unpaid = changeRecord ?? record;
  const charged = unpaid !== null && (await runPlanned(engine, unpaid));
  return membershipView(engine, charged ? (await changeMembership(engine, target)).membership : membership);
}

export const cancelMembershipInput = z.strictObject({
  /** `period_end` lets what was paid for run out. `now` ends access at once, and refunds nothing. */
  when: z.enum(["period_end", "now"]).default("period_end"),
});

export function cancelMembership(
  engine: Engine,
  membershipId: string,
  input: z.input<typeof cancelMembershipInput> = {},
  by?: Acting,
): Promise<Membership> {
  const { when } = validate(cancelMembershipInput, input);
  const action = when === "now" ? "ended the membership" : "cancelled the membership from the end of its period";
  return command(engine, membershipId, by, { action, request: (draft) => requests.cancel(draft, when) });
}

export function pauseMembership(engine: Engine, membershipId: string, by?: Acting): Promise<Membership> {
  return command(engine, membershipId, by, { action: "paused the membership", request: requests.pause });
}

export function resumeMembership(engine: Engine, membershipId: string, by?: Acting): Promise<Membership> {
  return command(engine, membershipId, by, { action: "resumed the membership", request: requests.resume });
}

export const cardChangeInput = z.strictObject({
  /** Null sends a pay link each period. */
  cardId: id.nullable(),
});

export function changeCard(
  engine: Engine,
  membershipId: string,
  input: z.input<typeof cardChangeInput>,
  by?: Acting,
): Promise<Membership> {
  const { cardId } = validate(cardChangeInput, input);
  return command(engine, membershipId, by, {
    action: "changed the membership's card",
    async request(draft, tx) {
      requests.changeCard(draft, cardId);
      await checkCard(engine, tx, draft.membership);
    },
  });
}

export const priceChangeInput = z.strictObject({ amountMinor: amountMinor(0) });

export function changePrice(
  engine: Engine,
  membershipId: string,
  input: z.input<typeof priceChangeInput>,
  by?: Acting,
): Promise<Membership> {
  const price = validate(priceChangeInput, input);
  return command(engine, membershipId, by, {
    action: "changed the membership's price",
    async request(draft, tx) {
      requests.changePrice(draft, price.amountMinor);
      await checkPrice(engine, tx, draft.membership);
    },
  });
}
