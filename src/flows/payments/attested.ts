import { z } from "zod";
import type { Engine } from "../../core/engine/engine.ts";
import { type ActingOnOrder, causeOf, revisionSeen } from "../../core/records/acting.ts";
import { paymentView } from "../../core/records/views.ts";
import * as rules from "../../core/rules/balances.ts";
import { byId, type Draft, orderOf } from "../../core/rules/draft.ts";
import { confirmOrder } from "../../core/rules/order-status.ts";
import type { OrderRecord, PaymentRow } from "../../core/rules/record.ts";
import { referenceKey } from "../../core/rules/references.ts";
import type { Payment } from "../../core/shapes/orders.ts";
import { required } from "../../platform/collections.ts";
import { isStatementError } from "../../platform/database/database.ts";
import { PaidonceError, validate } from "../../platform/errors.ts";
import { amountMinor, id, text } from "../../platform/input.ts";
import { withSlot } from "../attempts/slot.ts";
import { command } from "../operations/command.ts";
import { locatePayment } from "./read.ts";
import { assertRestIsPayable } from "./remainder.ts";

export const paymentInput = z.strictObject({
  method: z.enum(["bank_transfer", "cash_on_delivery", "balance"]),
  amountMinor: amountMinor(1),
  /** The bank's or courier's reference, or your own name for a spend of balance. Each is recorded once. */
  reference: text(255).regex(/\S/, "must not be blank"),
});

/** What `payments.record` takes. */
export type PaymentInput = z.input<typeof paymentInput>;

/** Records bank or cash money on an operator's word, or spends the customer's balance. */
export async function recordPayment(
  engine: Engine,
  orderId: string,
  input: PaymentInput,
  by?: ActingOnOrder,
): Promise<Payment> {
  const { method: source, amountMinor: amount, reference: given } = validate(paymentInput, input);
  // A balance's references are the shop's own, and need only be unique within the order.
  const reference = source === "balance" ? `${validate(id, orderId)}/${given.trim()}` : given.trim();
  const key = source === "balance" ? null : referenceKey(reference);
  const named = (record: OrderRecord): PaymentRow[] =>
    record.payments.filter((payment) =>
      payment.source === "provider" || payment.source === "balance"
        ? payment.source === source && payment.reference === reference
        : referenceKey(payment.reference) === key,
    );
  const standing = (record: OrderRecord): PaymentRow | undefined => {
    const unreversed = named(record).filter(({ reversedAt }) => reversedAt === null);
    return unreversed.find((payment) => payment.source === source && payment.reference === reference) ?? unreversed[0];
  };
  const apply = (draft: Draft): true => {
    // A reference whose payment was reversed can be recorded again.
    const reversals = named(draft).filter(
      (payment) => payment.source === source && payment.reference === reference,
    ).length;
    rules.recordPayment(draft, {
      id: standing(draft)?.id ?? draft.ids.derive("pay", source, orderId, reference, reversals),
      source,
      reference,
      referenceKey: key,
      amountMinor: amount,
    });
    // Cash is collected at the door, so the goods have gone whether or not it is all there.
    const { status, amountMinor: total } = orderOf(draft);
    if (source === "cash_on_delivery" && status === "pending" && amount < total) confirmOrder(draft, source);
    return true;
  };
  const changing =
    source === "balance"
      ? withSlot(engine, orderId, causeOf(by), {
          ifRevision: revisionSeen(by),
          repeated: (draft) => (named(draft).length > 0 ? apply(draft) : undefined),
          take(draft) {
            assertRestIsPayable(engine, orderOf(draft), amount);
            return apply(draft);
          },
        }).then(({ record }) => record)
      : command(engine, { orderId: validate(id, orderId) }, by, apply);
  const record = await changing.catch((error) => {
    if (!isStatementError(error) || !error.constraint?.startsWith("one_payment_a_reference")) throw error;
    throw new PaidonceError(
      "key_reused",
      "This reference is recorded on another order. Reverse it there, or give each part of a shared transfer its own reference.",
    );
  });
  return paymentView(engine, record, required(standing(record) ?? named(record).at(-1), "the payment"));
}

export const reversalInput = z.strictObject({ reason: text(500) });

export async function reversePayment(
  engine: Engine,
  paymentId: string,
  input: z.input<typeof reversalInput>,
  by?: ActingOnOrder,
): Promise<Payment> {
  const { reason } = validate(reversalInput, input);
  const record = await command(engine, await locatePayment(engine, paymentId), by, (draft) =>
    rules.reversePayment(draft, paymentId, reason),
  );
  return paymentView(engine, record, byId(record.payments, paymentId));
}
