import type { Account } from "../../core/engine/accounts.ts";
import type { Engine } from "../../core/engine/engine.ts";
import { mayYetBePaid } from "../../core/rules/doubts.ts";
import type { AttemptRow } from "../../core/rules/record.ts";
import { accountsFor } from "../../flows/attempts/start.ts";
import type { Visit } from "./status.ts";

/** One way to pay, with what the form must ask for it. */
export interface Offer {
  account: Account;
  asksEmail: boolean;
  maySaveCard: boolean;
  reserve: boolean;
}

/** Where the shop asked for a hold on the card, a second try must not take the money outright. */
export function wantsHold({ accounts }: Engine, { record }: Visit): boolean {
  return record.attempts.some(
    (attempt) => attempt.reserve && !accounts.all.find(({ id }) => id === attempt.accountId)?.guaranteesReservations,
  );
}

/** The accounts through which the buyer can pay this order. */
export function offersFor(engine: Engine, visit: Visit): Offer[] {
  const { order } = visit;
  const { settings } = engine;
  const reserve = wantsHold(engine, visit);
  const hasOwner = order.customerId !== null && order.kind !== "card_setup";
  return accountsFor(engine, order)
    .filter(({ adapter }) => !reserve || adapter.reservations)
    .map((account) => ({
      account,
      asksEmail: account.adapter.checkouts.needsEmail && order.customerEmail === null,
      maySaveCard: hasOwner && account.adapter.cards !== undefined && settings.shop.offerToSaveCard !== false,
      reserve,
    }));
}

/** The latest checkout that would stay payable beside a new one, because its provider can't close it. */
export function unclosableCheckout({ accounts }: Engine, { record }: Visit): AttemptRow | undefined {
  return record.attempts.findLast(
    (attempt) =>
      mayYetBePaid(attempt) && attempt.payable && !accounts.all.find(({ id }) => id === attempt.accountId)?.canClose,
  );
}
