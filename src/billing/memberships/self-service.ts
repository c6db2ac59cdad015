import { hash } from "node:crypto";
import type { Account } from "../../core/engine/accounts.ts";
import type { Engine } from "../../core/engine/engine.ts";
import type { Sql } from "../../platform/database/database.ts";
import { PaidonceError } from "../../platform/errors.ts";
import { HOUR } from "../../platform/time.ts";
import { cardSetupKey, startCardSetup } from "../customers/customers.ts";
import { checkCard } from "./cards.ts";
import { command } from "./commands.ts";
import { shopsAddressOf } from "./letters.ts";
import type { MembershipRow } from "./membership.ts";
import { nextPlanOf } from "./plan.ts";
import type { MembershipDraft } from "./rules/draft.ts";
import * as requests from "./rules/requests.ts";

// What members do for themselves, on their own page.

export const THE_MEMBER = { actor: "the member" };

/** Changes with anything that a member's choice may have rested on. */
export function stampOf(membership: MembershipRow): string {
  const { id, status, cancelAtPeriodEnd, cardId, period, told, pendingChange } = membership;
  const facts = [id, status, cancelAtPeriodEnd, cardId, period?.endsAt, period?.renewalTold, told?.turns ?? 0];
  return hash("sha256", JSON.stringify([...facts, pendingChange?.orderId, nextPlanOf(membership)])).slice(0, 24);
}

/** Does the request only if the membership is still as the member saw it, which is checked under its lock. */
async function ifUnchanged(
  engine: Engine,
  seen: MembershipRow,
  action: string | undefined,
  request: (draft: MembershipDraft, tx: Sql) => void | Promise<void>,
): Promise<undefined> {
  await command(engine, seen.id, THE_MEMBER, {
    action,
    request(draft, tx) {
      if (stampOf(draft.membership) !== stampOf(seen))
        throw new PaidonceError("transition_refused", "The membership has changed since the member saw it.");
      return request(draft, tx);
    },
  });
}

export function cancelOwn(engine: Engine, seen: MembershipRow): Promise<undefined> {
  const action = "cancelled the membership from the end of its period";
  return ifUnchanged(engine, seen, action, (draft) => requests.cancel(draft, "period_end"));
}

/** Undoes a cancellation. A pause is the shop's doing, and stays. */
export function resumeOwn(engine: Engine, seen: MembershipRow): Promise<undefined> {
  return ifUnchanged(engine, seen, "resumed the membership", ({ membership }) => {
    if (membership.endedAt === null) membership.cancelAtPeriodEnd = false;
  });
}

export function chooseOwnCard(engine: Engine, seen: MembershipRow, cardId: string): Promise<undefined> {
  return ifUnchanged(engine, seen, "changed the membership's card", async (draft, tx) => {
    requests.changeCard(draft, cardId);
    await checkCard(engine, tx, draft.membership);
  });
}

/** The accounts that can save a card for this membership without a payment. */
export function accountsForNewCard({ accounts, settings }: Engine, membership: MembershipRow): Account[] {
  if (settings.shop.offerToSaveCard === false) return [];
  const { amountMinor, quantity } = nextPlanOf(membership);
  const price = { amountMinor: amountMinor * quantity, currency: membership.currency };
  return accounts.all.filter(
    ({ mode, adapter }) => mode === membership.mode && adapter.cards?.savesWithoutPayment && !adapter.refuses(price),
  );
}

const SETUPS_ENDED = `
  select count(*)::integer as count from paidonce.orders where customer_id = $1 and kind = 'card_setup' and status <> 'pending'`;

/** Gives the address where the member enters a card, which the membership takes as soon as it is saved. */
export async function startOwnCard(
  engine: Engine,
  seen: MembershipRow,
  choices: { account: string; consent: string },
): Promise<string> {
  const { db, ids, clock, links } = engine;
  const { id, customerId, currency, locale } = seen;
  const email = (await shopsAddressOf(engine, seen)) ?? undefined;
  const [ended] = await db.query<{ count: number }>(SETUPS_ENDED, [customerId]);
  // An hour's tries share one order, so that its limit on attempts keeps a link from being used to test stolen cards.
  const key = ids.derive("key", id, Math.floor(clock.now() / HOUR), ended?.count ?? 0, email ?? "");
  const setup = { ...choices, key, currency, email, locale, returnUrl: links.member() };
  const { url } = await startCardSetup(engine, customerId, setup);
  await ifUnchanged(engine, seen, undefined, ({ membership }) => {
    membership.cardSetupId = ids.derive("ord", cardSetupKey(key));
  });
  return url ?? links.member();
}
