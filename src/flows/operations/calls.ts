import type { Account } from "../../core/engine/accounts.ts";
import type { Engine } from "../../core/engine/engine.ts";
import { changeRecord } from "../../core/records/change.ts";
import { describeOrder } from "../../core/records/views.ts";
import { byId, orderOf } from "../../core/rules/draft.ts";
import type { OperationRow, OrderRecord } from "../../core/rules/record.ts";
import { capturedMinor } from "../../core/rules/reservations.ts";
import { type CallOptions, callProvider } from "../../core/settlement/provider-calls.ts";
import { foundAttempt } from "../../core/settlement/subjects.ts";
import { required } from "../../platform/collections.ts";
import type { ChargeRequest, ProviderIo } from "../../providers/contract/adapter.ts";
import { ProviderError, type ProviderErrorKind } from "../../providers/contract/provider-error.ts";
import type { RefundSnapshot, Snapshot } from "../../providers/contract/snapshot.ts";
import { findCard } from "../cards/cards.ts";

export interface Reply {
  refund?: RefundSnapshot | null;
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
  record: OrderRecord,
  operation: OperationRow,
  options: CallOptions,
): Promise<Call> {
  const { id: operationId, kind, amountMinor, currency } = operation;
  const { refunds, reservations } = account.adapter;
  if (kind === "charge") return prepareCharge(engine, account, record, operation, options);
  if (kind === "refund") {
    if (!refunds) return refusing(`"${account.name}" can't send refunds.`);
    const { reference: paymentReference, details: paymentDetails } = byId(record.payments, operation.paymentId);
    const { reason } = byId(record.refunds, operationId);
    return async (io) => ({
      refund: await refunds.send({ operationId, amountMinor, currency, paymentReference, paymentDetails, reason }, io),
    });
  }
  if (!reservations) return refusing(`"${account.name}" can't act on reservations.`);
  const attempt = byId(record.attempts, operation.attemptId);
  const request = {
    operationId,
    attempt: foundAttempt(attempt),
    reservationReference: required(attempt.reservation, "the reservation").reference,
    capturedMinor: capturedMinor(record, attempt),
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
  record: OrderRecord,
  operation: OperationRow,
  options: CallOptions,
): Promise<Call> {
  const { cards } = account.adapter;
  const order = orderOf(record);
  const attempt = byId(record.attempts, operation.id);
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
    const stored = await changeRecord(engine, { orderId: order.id }, { cause: "operation" }, (draft) => {
      const current = byId(draft.attempts, attempt.id);
      current.checkoutId ??= prepared ?? null;
      return current.checkoutId;
    });
    request.checkoutId = stored.result;
  }
  return async (io) => ({ snapshot: await cards.charge(request, io) });
}
