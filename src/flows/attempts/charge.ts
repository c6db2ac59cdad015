import type { Engine } from "../../core/engine/engine.ts";
import { type ActingOnOrder, causeOf, revisionSeen } from "../../core/records/acting.ts";
import { readRecord } from "../../core/records/load.ts";
import { planCharge } from "../../core/rules/charges.ts";
import { byId, type Draft, orderOf } from "../../core/rules/draft.ts";
import { confirmOrder } from "../../core/rules/order-status.ts";
import type { AttemptRow } from "../../core/rules/record.ts";
import { needsPaying, outstandingMinor } from "../../core/rules/sums.ts";
import { notFound, PaidonceError } from "../../platform/errors.ts";
import { findCard } from "../cards/cards.ts";
import { runPlanned } from "../operations/command.ts";
import { withSlot } from "./slot.ts";

export interface ChargeChoices {
  cardId: string;
  key?: string | undefined;
  terms?: string | undefined;
  account?: string | undefined;
  reserve?: boolean;
}

/** Charges a saved card. The plan commits first, and the provider's own answer settles it. */
export async function chargeCard(
  engine: Engine,
  orderId: string,
  { cardId, key, terms, account: accountName, reserve }: ChargeChoices,
  by?: ActingOnOrder,
): Promise<AttemptRow> {
  if (reserve) {
    throw new PaidonceError("not_supported", "A saved card is charged at once. To reserve, leave `cardId` out.");
  }
  const card = await findCard(engine.db, cardId);
  if (!card) throw notFound("card", cardId);
  const account = engine.accounts.withId(card.accountId);
  if (accountName !== undefined && accountName !== account.name) {
    throw new PaidonceError("not_supported", `The card was saved with "${account.name}". Leave \`account\` out.`);
  }
  const charges = (draft: Draft): AttemptRow[] => draft.attempts.filter(({ kind }) => kind === "card");
  const idFor = (draft: Draft): string =>
    engine.ids.carried("charge", orderId, key === undefined ? charges(draft).length : `key ${key}`);

  const { record, result: attemptId } = await withSlot(engine, orderId, causeOf(by), {
    runsOperations: true,
    ifRevision: revisionSeen(by),
    repeated(draft) {
      // Without a key, a charge is followed by another only when it has ended and the order still needs money.
      const earlier = charges(draft).find((attempt) =>
        key === undefined
          ? attempt.cardId === cardId &&
            (attempt.status === "processing" || (attempt.status === "succeeded" && !needsPaying(orderOf(draft))))
          : attempt.id === idFor(draft),
      );
      if (earlier && earlier.cardId !== cardId)
        throw new PaidonceError("key_reused", "This key was used to charge another card. Use a new key.");
      if (earlier && terms && orderOf(draft).status === "pending") confirmOrder(draft, terms);
      if (earlier) return earlier.id;
      if (card.customerId !== orderOf(draft).customerId) {
        throw new PaidonceError(
          "forbidden",
          "A card pays only its owner's orders. Create the order with the same `customer.id`.",
        );
      }
      if (card.removed) throw notFound("card", cardId);
      return undefined;
    },
    take(draft) {
      const order = orderOf(draft);
      const refused = account.adapter.refuses({ amountMinor: outstandingMinor(order), currency: order.currency });
      if (refused)
        throw new PaidonceError("amount_not_accepted", `"${account.name}" can't take this order. ${refused}`);
      const id = idFor(draft);
      planCharge(draft, account, id, cardId);
      if (terms) confirmOrder(draft, terms);
      return id;
    },
  });
  return byId(
    ((await runPlanned(engine, record)) ? await readRecord(engine.db, { orderId }) : record).attempts,
    attemptId,
  );
}
