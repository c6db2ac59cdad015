import type { Invoice } from "../shapes/invoices.ts";

/** Every word of ours on an invoice or a credit note, as a page or as a PDF. They are part of `WORDING`. */
export const INVOICE_WORDING = {
  invoiceTitle: "Invoice {number}",
  taxInvoiceTitle: "Tax invoice {number}",
  creditNoteTitle: "Credit note {number}",
  invoiceSeller: "From",
  invoiceBuyer: "To",
  invoiceTaxId: "Tax ID: {taxId}",
  invoiceDate: "Date of issue",
  invoiceOrder: "Order",
  invoiceFor: "For",
  invoicePeriod: "Period",
  invoicePeriodDates: "{from} to {to}",
  invoiceTerms: "Terms",
  invoiceCredits: "Credits invoice",
  invoiceCreditsWhich: "{number} of {date}",
  invoiceReason: "Reason",
  invoiceReasonRefund: "Refund",
  invoiceReasonCancellation: "The order was cancelled",
  invoiceReasonAmendment: "The order was changed",
  invoiceReasonReduction: "Less was due than was invoiced",
  invoiceItem: "Item",
  invoiceQuantity: "Quantity",
  invoiceUnitPrice: "Unit price",
  invoiceRate: "Tax rate",
  invoiceNoRate: "None",
  invoiceAmount: "Amount",
  invoicePartOf: "Part of: {item}",
  invoiceWholeOrder: "Order",
  invoiceOtherCharges: "Other charges",
  invoiceDiscount: "Discount",
  invoiceNet: "Before tax",
  invoiceTax: "Tax",
  invoiceGross: "With tax",
  invoiceTotal: "Total ({currency})",
  invoiceTotalCredited: "Total credited ({currency})",
  invoicePricesIncludeTax: "Prices include tax.",
  invoiceReplaces: "If you already have this document under another number, this one replaces it.",
  invoiceTest: "This is a test. No real money moved.",
  invoiceUnprintable: "Some letters could not be printed here. The page that this PDF came from shows them.",
  invoicePageNumber: "Page {page} of {pages}",
  invoiceDownload: "Download PDF",
};

/** The words for the lines that an order doesn't have itself. */
export const ADDED_LINE_WORDS = {
  order: "invoiceWholeOrder",
  other: "invoiceOtherCharges",
  discount: "invoiceDiscount",
} as const;

/** Several countries want the words "tax invoice" from a seller who charges tax. */
export function titleKey({ kind, seller, taxes }: Invoice): keyof typeof INVOICE_WORDING {
  if (kind === "credit_note") return "creditNoteTitle";
  return seller.taxId && taxes.some(({ taxPercent }) => taxPercent !== null) ? "taxInvoiceTitle" : "invoiceTitle";
}
