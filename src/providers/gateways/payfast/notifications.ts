import { z } from "zod";
import type { Money } from "../../../platform/money/amounts.ts";
import { bodyHash, refuseIfLarge, signatureMatches } from "../../adapter-kit/signatures.ts";
import type { Claim, Delivery, Message, Refusal } from "../../contract/messages.ts";
import type { Account } from "./settings.ts";
import { decodeFields, encodeFields, type Field, notificationSignature } from "./signatures.ts";
import type { SourceCheck } from "./source.ts";
import { fee, paymentId, rand } from "./values.ts";

/** An ITN (Instant Transaction Notification), which is PayFast's webhook. */
export interface Notification {
  reference: string;
  attemptId: string | null;
  status: string;
  /** Zero unless it is complete. Zero also where a card was saved and nothing paid. */
  amountMinor: number;
  fee: Money | null;
  token: string | null;
  /** What PayFast is asked to confirm. */
  signedText: string;
}

const common = z.object({
  m_payment_id: z.string().optional(),
  pf_payment_id: paymentId,
  payment_status: z.string().min(1).max(50),
  token: z.string().optional(),
});
const sums = z.object({ amount_gross: rand.pipe(z.number().nonnegative()), amount_fee: fee });
const NO_SUMS = { data: { amount_gross: 0, amount_fee: null }, error: undefined };

/** About a subscription or a saved card, never a payment. */
const CANCELLED = "CANCELLED";

/** A notification has about 25. */
const FIELDS_MAX = 200;

function valuesOf(fields: Field<Buffer>[]): Record<string, string> {
  return Object.fromEntries(fields.map(([name, value]) => [name, value.toString()]));
}

function readNotification(fields: Field<Buffer>[]): Notification | z.ZodError {
  const values = valuesOf(fields);
  const { data, error } = common.safeParse(values);
  if (error) return error;
  const paid = data.payment_status === "COMPLETE" ? sums.safeParse(values) : NO_SUMS;
  if (paid.error) return paid.error;
  return {
    reference: data.pf_payment_id,
    attemptId: data.m_payment_id || null,
    status: data.payment_status,
    amountMinor: paid.data.amount_gross,
    fee: paid.data.amount_fee,
    token: data.token || null,
    signedText: encodeFields(fields.filter(([name]) => name !== "signature")),
  };
}

/** The distinct notifications about payments among bodies that have been verified. */
export function notificationsIn(bodies: Buffer[], merchantId: string): Notification[] {
  const notifications = new Map<string, Notification>();
  for (const fields of bodies.map(decodeFields)) {
    const notification = readNotification(fields);
    // PayFast confirms any merchant's notification, so the merchant id must be checked too.
    if (notification instanceof z.ZodError || valuesOf(fields).merchant_id !== merchantId) continue;
    if (notification.status !== CANCELLED) notifications.set(notification.signedText, notification);
  }
  return [...notifications.values()];
}

function signatureRefusal(fields: Field<Buffer>[], { passphrase, merchantId }: Account): Refusal | null {
  const values = valuesOf(fields);
  if (!values.signature) {
    return {
      refused: "missing_signature",
      detail: "The form has no signature field. Pass on PayFast's body untouched.",
    };
  }
  if (fields.at(-1)?.[0] !== "signature" || Object.keys(values).length !== fields.length) {
    return {
      refused: "malformed",
      detail: "A field is repeated or follows the signature. Pass on the body untouched.",
    };
  }
  if (!signatureMatches(values.signature, notificationSignature(fields.slice(0, -1), passphrase))) {
    const detail = "The signature field doesn't match. Check that passphrase is this account's, for this mode.";
    return { refused: "bad_signature", detail };
  }
  if (values.merchant_id === merchantId) return null;
  const detail =
    "The merchant_id field names another PayFast account. Give each its own passphrase and webhook address.";
  return { refused: "wrong_source", detail };
}

function claimOf({ status, reference, amountMinor }: Notification): Claim | undefined {
  if (status === "FAILED") return { kind: "decline", reference };
  if (status !== "COMPLETE") return undefined;
  return amountMinor === 0 ? { kind: "payment" } : { kind: "payment", reference };
}

/** Makes no call: a slow confirmation must not hold up the answer or lose the delivery. The look-up confirms it. */
export function verifyDelivery(
  account: Account,
  source: SourceCheck | undefined,
  delivery: Delivery,
): Message | Refusal {
  const tooLarge = refuseIfLarge(delivery.body);
  if (tooLarge) return tooLarge;
  if (delivery.body.toString("latin1").split("&", FIELDS_MAX + 1).length > FIELDS_MAX)
    return { refused: "malformed", detail: `The form has over ${FIELDS_MAX} fields. PayFast did not send this.` };
  const fields = decodeFields(delivery.body);
  const refusal = signatureRefusal(fields, account) ?? source?.(delivery);
  if (refusal) return refusal;
  const notification = readNotification(fields);
  if (notification instanceof z.ZodError) {
    const problem = `PayFast's notification can't be read at "${notification.issues[0]?.path}": ${notification.issues[0]?.message}`;
    return { type: "unreadable", key: bodyHash(delivery.body), keyIsSigned: false, subject: null, problem };
  }
  const { status, reference, attemptId } = notification;
  return {
    type: status,
    key: `${account.merchantId}:${reference}:${status}`,
    keyIsSigned: false,
    subject: status === CANCELLED ? null : { attemptId: attemptId ?? undefined, paymentReference: reference },
    claim: claimOf(notification),
  };
}
