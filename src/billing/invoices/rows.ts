import type { Invoice, InvoiceLine, TaxSum } from "../../core/shapes/invoices.ts";
import { bigint, json, nullable, oneOf, type RowOf, text, time } from "../../platform/columns.ts";
import { Table } from "../../platform/database/table.ts";

export interface StoredLine extends InvoiceLine {
  /** Its place among the order's lines, which ties a credit note's line to its invoice's. */
  item: number;
}

/** What a document says apart from its sums. A field that is null is left out, as every document stores these. */
export type Particulars = Pick<Invoice, "seller" | "issuedOn"> &
  Partial<
    Pick<Invoice, "buyer" | "credits" | "reference" | "description" | "locale" | "terms" | "period" | "replacesBefore">
  >;

const COLUMNS = {
  fixed: {
    id: text,
    kind: oneOf<Invoice["kind"]>(),
    mode: oneOf<Invoice["mode"]>(),
    place: bigint,
    number: text,
    reason: oneOf<Invoice["reason"]>(),
    orderId: text,
    orderVersion: text,
    paymentId: nullable(text),
    refundId: nullable(text),
    invoiceId: nullable(text),
    currency: text,
    totalMinor: bigint,
    taxMinor: bigint,
    taxes: json<TaxSum[]>(),
    lines: json<StoredLine[]>(),
    particulars: json<Particulars>(),
    issuedAt: time,
  },
};
export interface InvoiceRow extends RowOf<typeof COLUMNS> {}

export const INVOICES = new Table<InvoiceRow>("invoices", COLUMNS);
