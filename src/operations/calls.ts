import type { Account } from "../accounts/accounts.ts";
import { type CallOptions, callProvider } from "../accounts/calls.ts";
import { describeOrder } from "../attempts/start.ts";
import { changeBook } from "../books/change.ts";
import { findCard } from "../customers/cards.ts";
import type { Engine } from "../engine/engine.ts";
import { required } from "../platform/collections.ts";
import type { ChargeRequest, ProviderIo } from "../providers/adapter.ts";
import { ProviderError, type ProviderErrorKind } from "../providers/provider-error.ts";
import type { SeenRefund, Snapshot } from "../providers/snapshot.ts";
import type { Book, OperationRow } from "../rules/book.ts";
import { byId, orderOf } from "../rules/draft.ts";
import { capturedMinor } from "../rules/reservations.ts";
import { foundAttempt } from "../settlement/subjects.ts";

export interface Reply {
  refund?: SeenRefund | null;
  snapshot?: Snapshot | null;
}

export type Call = (io: ProviderIo) => Promise<Reply>;

function refusing(problem: string, kind: ProviderErrorKind = "rejected"): Call {
  return () => Promise.reject(new ProviderError(kind, problem));
}

/** Gathers all that an operation's call needs. Nothing here moves money. */
export async function prepareCall(
  engine: Engine,
  account: Account,
  book: Book,
  operation: OperationRow,
  options: CallOptions,
): Promise<Call> {
  const { id: operationId, kind, amountMinor, currency } = operation;
  const { refunds, reservations } = account.adapter;
  if (kind === "charge") return prepareCharge(engine, account, book, operation, options);
  if (kind === "refund") {
    if (!refunds) return refusing(`"${account.name}" can't send refunds.`);
    const { reference: paymentReference, details: paymentDetails } = byId(book.payments, operation.paymentId);
    const { reason } = byId(book.refunds, operationId);
    return async (io) => ({
      refund: await refunds.send({ operationId, amountMinor, currency, paymentReference, paymentDetails, reason }, io),
    });
  }
  if (!reservations) return refusing(`"${account.name}" can't act on reservations.`);
  const attempt = byId(book.attempts, operation.attemptId);
  const request = {
    operationId,
    attempt: foundAttempt(attempt),
    reservationReference: required(attempt.reservation, "the reservation").reference,
    capturedMinor: capturedMinor(book, attempt),
  };
  return async (io) => {
    await (kind === "capture"
      ? reservations.capture({ ...request, amountMinor, currency }, io)
      : reservations.release(request, io));
    return {};
  };
}

async function prepareCharge(
  engine: Engine,
  account: Account,
  book: Book,
  operation: OperationRow,
  options: CallOptions,
): Promise<Call> {
  const { cards } = account.adapter;
  const order = orderOf(book);
  const attempt = byId(book.attempts, operation.id);
  const card = await findCard(engine.db, required(attempt.cardId, "the card"));
  if (!cards) return refusing(`"${account.name}" can't charge saved cards.`);
  if (!card || card.removed) return refusing("The card has been removed.", "unusable_card");
  const request: ChargeRequest = {
    operationId: operation.id,
    attemptId: attempt.id,
    checkoutId: attempt.checkoutId,
    amountMinor: operation.amountMinor,
    currency: operation.currency,
    card,
    customer: { id: card.customerId, email: order.customerEmail ?? order.buyerEmail },
    description: describeOrder(engine, order),
    webhookUrl: engine.links.webhook(account.name),
    returnUrl: engine.links.lastingReturn(order.id),
  };
  if (cards.prepareCharge && request.checkoutId === null) {
    let prepared: string | undefined;
    try {
      prepared = await callProvider(engine, account, options, async (io) => cards.prepareCharge?.(request, io));
    } catch (error) {
      if (error instanceof ProviderError && (error.kind === "rejected" || error.kind === "unusable_card"))
        return refusing(error.message, error.kind);
      throw error;
    }
    // Whoever stores one first wins, so that every send charges the same object.
    const stored = await changeBook(engine, { orderId: order.id }, { cause: "operation" }, (draft) => {
      const current = byId(draft.attempts, attempt.id);
      current.checkoutId ??= prepared ?? null;
      return current.checkoutId;
    });
    request.checkoutId = stored.result;
  }
  return async (io) => ({ snapshot: await cards.charge(request, io) });
}
