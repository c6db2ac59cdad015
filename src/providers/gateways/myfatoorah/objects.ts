import { z } from "zod";
import { isCurrency } from "../../../platform/money/currencies.ts";
import { lenient, optionalText, text } from "../../adapter-kit/fields.ts";

/** Reads every JSON number as its own text, since sums are decimals and ids outgrow a float. Undefined if not JSON. */
export function parseBody(body: string): unknown {
  try {
    return JSON.parse(body, (_key, value, { source }) => (typeof value === "number" ? source : value));
  } catch {
    return undefined;
  }
}

export const id = z.string().regex(/^\w{1,64}$/);
export const count = z
  .string()
  .regex(/^\d{1,9}$/)
  .transform(Number);
export const flag = z.union([z.boolean(), z.stringbool()]);
const status = text.toUpperCase();

/** Times are UTC, even where the Z is missing. */
const instant = text
  .transform((iso) => Date.parse(/(Z|[+-]\d\d:\d\d)$/.test(iso) ? iso : `${iso}Z`))
  .refine(Number.isFinite);
const time = lenient(instant);

const currency = z
  .string()
  .transform((code) => (code === "KD" ? "KWD" : code))
  .refine(isCurrency, "not an ISO 4217 currency");

const invoice = z.object({
  Id: id,
  Status: status,
  CreationDate: time,
  ExpirationDate: time,
  ExternalIdentifier: optionalText,
});

const transaction = z.object({
  PaymentId: id,
  Status: status,
  PaymentMethod: optionalText,
  ReferenceId: optionalText,
  TrackId: optionalText,
  AuthorizationId: optionalText,
  TransactionDate: time,
  Error: lenient(z.object({ Code: optionalText })),
  Card: lenient(
    z.object({
      Number: optionalText,
      Brand: optionalText,
      Token: optionalText,
      PanHash: optionalText,
      ExpiryMonth: lenient(count),
      ExpiryYear: lenient(count),
    }),
  ),
});
export type Transaction = z.output<typeof transaction>;

const amount = z.object({
  BaseCurrency: currency,
  ValueInBaseCurrency: text,
  ServiceCharge: optionalText,
  ServiceChargeVAT: optionalText,
  ReceivableAmount: optionalText,
  PayCurrency: lenient(currency),
  ValueInPayCurrency: optionalText,
});
export type Amount = z.output<typeof amount>;

/** An invoice with one of its tries. */
export const payment = z.object({ Invoice: invoice, Transaction: transaction, Amount: amount });

/** An invoice with every try. */
export const fullInvoice = z.object({ Invoice: invoice, Transactions: z.array(transaction), Amount: amount });
export type FullInvoice = z.output<typeof fullInvoice>;

export const refund = z.object({ RefundId: id, RefundStatus: status, Amount: text, ExternalIdentifier: optionalText });

export const paymentEvent = z.object({
  Invoice: z.object({ Id: id, ExternalIdentifier: optionalText }),
  Transaction: z.object({ PaymentId: id, Status: status }),
  Amount: lenient(amount),
});

export const recurringEvent = z.object({
  Recurring: z.object({ InitialInvoiceId: id }),
  Payment: z.unknown().optional(),
});

/** A whole delivery that tells of a renewal's payment. */
export const renewalDelivery = z.object({ Data: recurringEvent.extend({ Payment: paymentEvent }) });

export const refundEvent = z.object({
  Refund: z.object({ Id: id, Status: status }),
  ReferencedInvoice: z.object({ Id: id }),
});

export const disputeEvent = paymentEvent.extend({
  Dispute: z.object({ DisputeTransactionId: id, Status: status, Type: lenient(status), Reason: optionalText }),
});
export type Dispute = z.output<typeof disputeEvent>["Dispute"];

export const depositEvent = z.object({
  Deposit: z.object({
    Reference: id,
    BaseCurrency: currency,
    ValueInBaseCurrency: text,
    NumberOfTransactions: lenient(count),
    DepositDate: instant,
  }),
  Supplier: z.object({ Code: optionalText }).nullish(),
});
