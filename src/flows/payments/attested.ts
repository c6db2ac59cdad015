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
import { PaidonceError, validate, wrongField } from "../../platform/errors.ts";
import { amountMinor, id, text } from "../../platform/input.ts";
import { DAY, type Instant } from "../../platform/time.ts";
import { withSlot } from "../attempts/slot.ts";
import { command } from "../operations/command.ts";
import { locatePayment } from "./read.ts";
import { assertRestIsPayable } from "./remainder.ts";

export const paymentInput = z.strictObject({
  method: z.enum(["bank_transfer", "cash_on_delivery", "balance"]),
  amountMinor: amountMinor(1),
  /** The bank's or courier's reference, or your own name for a spend of balance. Each is recorded once. */
  reference: text(255).regex(/\S/, "must not be blank"),
  /** The day on which bank or cash money arrived, which the books then count it in. The default is now. */
  valueDate: z.iso.date({ error: "must be a date such as 2027-01-31" }).optional(),
  /** Which of the config's `banks` a transfer reached. */
  bank: text(40).optional(),
});

/** What `payments.record` takes. */
export type PaymentInput = z.input<typeof paymentInput>;

/** Noon in the console's time zone, which falls on the same date in a report for any zone near it. */
export function valueTime({ settings }: Pick<Engine, "settings">, valueDate: string): Instant {
  const { timeZone } = settings.console;
  return Temporal.PlainDate.from(valueDate).toZonedDateTime({ timeZone, plainTime: "12:00" }).epochMilliseconds;
}

type Attested = Pick<rules.AttestedPayment, "source" | "reference" | "amountMinor" | "paidAt" | "bank">;

/** The record's payments that have this reference, reversed or not. */
function named(record: OrderRecord, { source, reference }: Attested): PaymentRow[] {
  const key = source === "balance" ? null : referenceKey(reference);
  return record.payments.filter((payment) =>
    payment.source === "provider" || payment.source === "balance"
      ? payment.source === source && payment.reference === reference
      : referenceKey(payment.reference) === key,
  );
}

function standing(record: OrderRecord, facts: Attested): PaymentRow | undefined {
  const unreversed = named(record, facts).filter(({ reversedAt }) => reversedAt === null);
  return unreversed.find((payment) => isSpeltAlike(payment, facts)) ?? unreversed[0];
}

function isSpeltAlike(payment: PaymentRow, { source, reference }: Attested): boolean {
  return payment.source === source && payment.reference === reference;
}

/** The rule that records money once for its reference. It gives the payment's id. */
export function attest(draft: Draft, facts: Attested): string {
  const { source, reference, amountMinor: amount } = facts;
  // A reference whose payment was reversed can be recorded again.
  const reversals = named(draft, facts).filter((payment) => isSpeltAlike(payment, facts)).length;
  const id = standing(draft, facts)?.id ?? draft.ids.derive("pay", source, orderOf(draft).id, reference, reversals);
  rules.recordPayment(draft, { ...facts, id, referenceKey: source === "balance" ? null : referenceKey(reference) });
  // Cash is collected at the door, so the goods have gone whether or not it is all there.
  const { status, amountMinor: total } = orderOf(draft);
  if (source === "cash_on_delivery" && status === "pending" && amount < total) confirmOrder(draft, source);
  return id;
}

/** An older value date is far more likely a slip in the year, and would change a month that was closed long ago. */
const VALUE_DATE_AGE_MAX_MS = 366 * DAY;

function factsOf(engine: Engine, orderId: string, input: PaymentInput): Attested {
  const { method: source, amountMinor, reference, valueDate, bank } = validate(paymentInput, input);
  const paidAt = valueDate === undefined ? undefined : valueTime(engine, valueDate);
  if (paidAt !== undefined) {
    const ageMs = engine.clock.now() - paidAt;
    if (source === "balance") throw wrongField("valueDate", "is only for bank and cash");
    // It may be tomorrow already where the bank is.
    if (ageMs < -DAY) throw wrongField("valueDate", "must not be in the future");
    if (ageMs > VALUE_DATE_AGE_MAX_MS) throw wrongField("valueDate", "must be within the last year");
  }
  if (bank !== undefined) {
    const names = Object.keys(engine.settings.banks);
    if (source !== "bank_transfer") throw wrongField("bank", "is only for a bank transfer");
    if (!names.includes(bank))
      throw wrongField("bank", `must be one of the config's banks: ${names.join(", ") || "it has none"}`);
  }
  // A balance's references are the shop's own, and need only be unique within the order.
  const scope = source === "balance" ? `${validate(id, orderId)}/` : "";
  return { source, amountMinor, reference: scope + reference.trim(), paidAt, bank };
}

/** Records bank or cash money on an operator's word, or spends the customer's balance. */
export async function recordPayment(
  engine: Engine,
  orderId: string,
  input: PaymentInput,
  by?: ActingOnOrder,
): Promise<Payment> {
  const facts = factsOf(engine, orderId, input);
  const { source, amountMinor: amount, bank } = facts;
  const apply = (draft: Draft): true => {
    const { currency } = orderOf(draft);
    if (bank !== undefined && engine.settings.banks[bank]?.currency !== currency)
      throw wrongField("bank", `is not in the order's currency, ${currency}`);
    attest(draft, facts);
    return true;
  };
  const changing =
    source === "balance"
      ? withSlot(engine, orderId, causeOf(by), {
          ifRevision: revisionSeen(by),
          repeated: (draft) => (named(draft, facts).length > 0 ? apply(draft) : undefined),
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
  return paymentView(engine, record, required(standing(record, facts) ?? named(record, facts).at(-1), "the payment"));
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
  ).catch((error) => {
    if (!isStatementError(error) || error.constraint !== "matched_payments_stand") throw error;
    throw new PaidonceError("not_supported", "The bank's statement shows this payment. Undo its line's match first.");
  });
  return paymentView(engine, record, byId(record.payments, paymentId));
}
