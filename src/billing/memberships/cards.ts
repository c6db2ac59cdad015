import type { Account } from "../../core/engine/accounts.ts";
import type { Engine } from "../../core/engine/engine.ts";
import type { OrderRow } from "../../core/rules/record.ts";
import { outstandingMinor } from "../../core/rules/sums.ts";
import type { Plan } from "../../core/shapes/memberships.ts";
import { findCard } from "../../flows/cards/cards.ts";
import type { Sql } from "../../platform/database/database.ts";
import { instant } from "../../platform/database/table.ts";
import { notFound, PaidonceError, wrongField } from "../../platform/errors.ts";
import { AMOUNT_MINOR_MAX } from "../../platform/money/amounts.ts";
import type { Instant } from "../../platform/time.ts";
import type { MembershipRow } from "./membership.ts";
import { nextPlanOf, priceMinor } from "./plan.ts";

/** Refuses at once a card that could never pay this membership, so that it isn't found out at the renewal. */
export async function checkCard(engine: Engine, sql: Sql, membership: MembershipRow): Promise<void> {
  const { cardId, customerId, mode } = membership;
  await checkPrice(engine, sql, { ...membership, cardId: null });
  if (cardId === null) return;
  const card = await findCard(sql, cardId);
  if (!card || card.removed) throw notFound("card", cardId);
  if (card.customerId !== customerId)
    throw new PaidonceError("forbidden", "A card pays only its owner's memberships. Use one of this customer's cards.");
  const { name, mode: cardMode } = engine.accounts.withId(card.accountId);
  if (cardMode !== mode)
    throw new PaidonceError("not_supported", `"${name}" is a ${cardMode} account and can't pay a ${mode} membership.`);
  await checkPrice(engine, sql, membership);
}

async function accountOfCard({ accounts }: Engine, sql: Sql, cardId: string | null): Promise<Account | undefined> {
  const card = cardId === null ? undefined : await findCard(sql, cardId);
  return accounts.all.find(({ id }) => id === card?.accountId && !card.removed);
}

/** Refuses prices that are past our limit, or that the card's provider would not take. */
export async function checkPrice(
  engine: Engine,
  sql: Sql,
  membership: MembershipRow,
  plan: Plan = nextPlanOf(membership),
): Promise<void> {
  const wholeMinor = plan.amountMinor * plan.quantity;
  if (wholeMinor > AMOUNT_MINOR_MAX)
    throw wrongField("quantity", `times the price must be at most ${AMOUNT_MINOR_MAX}`);
  const account = await accountOfCard(engine, sql, membership.cardId);
  for (const amountMinor of [wholeMinor, priceMinor(plan)]) {
    const refused = amountMinor > 0 && account?.adapter.refuses({ amountMinor, currency: membership.currency });
    if (account && refused)
      throw new PaidonceError("amount_not_accepted", `"${account.name}" can't take this price. ${refused}`);
  }
}

/** Tells which sums can be asked for on the way that would pay this plan. Where no provider takes its price, all can. */
export async function acceptedSums(
  engine: Engine,
  sql: Sql,
  { cardId, mode, currency }: MembershipRow,
  plan: Plan,
): Promise<(amountMinor: number) => boolean> {
  const ofCard = await accountOfCard(engine, sql, cardId);
  const takes = (amountMinor: number) => (account: Account) => !account.adapter.refuses({ amountMinor, currency });
  const ways = (ofCard ? [ofCard] : engine.accounts.all.filter((each) => each.mode === mode)).filter(
    takes(plan.amountMinor * plan.quantity),
  );
  return (amountMinor) => ways.length === 0 || ways.some(takes(amountMinor));
}

// A decline that forbids retries, or a dispute, bars the card for every order until it is saved again.
const CHARGEABLE = `
  select c.id, c.account_id as "accountId", ${instant("c.consent_at")} as "savedAt" from paidonce.cards c
  where c.id = $1 and c.removed_at is null and not exists (
    select from paidonce.orders o join paidonce.attempts a on a.order_id = o.id
    where o.customer_id = c.customer_id and a.card_id = c.id and (
      a.kind = 'card' and a.created_at >= c.consent_at and a.declines::jsonb @> '[{"retry": "never"}]'
      or o.disputed_minor > 0 and exists (
        select from paidonce.payments p join paidonce.disputes d on d.payment_id = p.id
        where p.order_id = o.id and p.attempt_id = a.id and d.status <> 'won' and not d.inquiry
          and d.created_at >= c.consent_at)))`;

export interface ChargeableCard {
  id: string;
  savedAt: Instant;
  account: Account;
}

/** Null unless the card may be charged for this order with nobody present. */
export async function chargeableCard(
  { accounts }: Engine,
  sql: Sql,
  cardId: string,
  order: OrderRow,
): Promise<ChargeableCard | null> {
  const [card] = await sql.query<{ id: string; accountId: number; savedAt: Instant }>(CHARGEABLE, [cardId]);
  const account = accounts.all.find(({ id }) => id === card?.accountId);
  if (!card || !account?.adapter.cards) return null;
  const refused = account.adapter.refuses({ amountMinor: outstandingMinor(order), currency: order.currency });
  return refused ? null : { id: card.id, savedAt: card.savedAt, account };
}
