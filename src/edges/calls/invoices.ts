import { getInvoice, invoicesQuery, listInvoices } from "../../billing/invoices/read.ts";
import { Invoice } from "../../core/shapes/invoices.ts";
import { pageOf } from "../../core/shapes/parts.ts";
import { call } from "./call.ts";

/** Invoices and credit notes, which the `invoices` setting turns on. */
export const invoices = {
  /** Newest first. With `orderId` or `customerId` it includes those that were about to be issued. */
  list: call(listInvoices, {
    name: "listInvoices",
    address: "GET /v1/invoices",
    scope: "read",
    summary: "List or find invoices and credit notes",
    takes: invoicesQuery,
    gives: pageOf(Invoice),
  }),
  get: call(getInvoice, {
    name: "getInvoice",
    address: "GET /v1/invoices/:id",
    scope: "read",
    summary: "Read an invoice or credit note",
    gives: Invoice,
  }),
};
