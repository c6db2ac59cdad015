import { z } from "zod";
import { flag, int, maybeText, maybeTime, mode, object, shape, text, time } from "./parts.ts";

export const INVOICE_KINDS = ["invoice", "credit_note"] as const;

const party = object({ name: maybeText, address: maybeText, taxId: maybeText });
/** The seller or the buyer, as they were when the document was issued. */
export interface InvoiceParty extends z.output<typeof party> {}
export const InvoiceParty = shape<InvoiceParty>("InvoiceParty", party);

const invoiceLine = object({
  name: text,
  sku: maybeText,
  quantity: int,
  unitAmountMinor: int,
  /** The quantity times the unit amount, tax included. */
  totalMinor: int,
  /** Null where the order gave none. */
  taxPercent: maybeText,
  /** It is for a share of the order's line that is no whole number of its units, so its quantity is 1. */
  partial: flag,
  /** Set on a line that the order doesn't have: for an order with no lines or description, or to make its lines add up. */
  added: z.enum(["order", "other", "discount"]).nullable(),
});
/** One line of an invoice or credit note. */
export interface InvoiceLine extends z.output<typeof invoiceLine> {}
export const InvoiceLine = shape<InvoiceLine>("InvoiceLine", invoiceLine);

const taxSum = object({
  /** Null for lines that have no rate. */
  taxPercent: maybeText,
  netMinor: int,
  taxMinor: int,
  totalMinor: int,
});
/** All of a document's lines that have one rate. */
export interface TaxSum extends z.output<typeof taxSum> {}
export const TaxSum = shape<TaxSum>("TaxSum", taxSum);

const invoice = object({
  id: text,
  kind: z.enum(INVOICE_KINDS),
  /** It ends in its place in the series. Each kind has its own series, and so does test mode. */
  number: text,
  mode,
  /** An invoice is for a `sale` or a `capture`. The rest are a credit note's. */
  reason: z.enum(["sale", "capture", "refund", "cancellation", "amendment", "reduction"]),
  orderId: text,
  /** The capture that it bills. */
  paymentId: maybeText,
  refundId: maybeText,
  /** The invoice that a credit note reduces. */
  credits: object({ id: text, number: text, issuedOn: text }).nullable(),
  seller: InvoiceParty,
  buyer: InvoiceParty,
  /** The shop's own order number. */
  reference: maybeText,
  description: maybeText,
  /** Its order's. */
  locale: maybeText,
  /** The terms of an order that was not yet paid. */
  terms: maybeText,
  /** The days on which a membership's period starts and ends. */
  period: object({ from: text, to: text }).nullable(),
  lines: z.array(InvoiceLine),
  taxes: z.array(TaxSum),
  currency: text,
  netMinor: int,
  taxMinor: int,
  /** Tax included. A credit note's is positive too. */
  totalMinor: int,
  issuedAt: time,
  /** The date on the document, in the time zone of `console.timeZone`. */
  issuedOn: text,
  /** It takes the place of any document for the same sale or refund that was issued before this time and lost in a restore. */
  replacesBefore: maybeTime,
  /** The page for the buyer. Anyone with the link can open it. */
  url: text,
  pdfUrl: text,
});
/** An invoice or a credit note. Apart from its links, it never changes. */
export interface Invoice extends z.output<typeof invoice> {}
export const Invoice = shape<Invoice>("Invoice", invoice);
