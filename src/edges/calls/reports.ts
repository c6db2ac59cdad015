import { z } from "zod";
import { exportBooks, exportQuery } from "../../backoffice/books/export.ts";
import { monthEnd, monthEndQuery } from "../../backoffice/books/month-end.ts";
import {
  invoicesCsv,
  journalCsv,
  journalQuery,
  reportCsv,
  rowPaymentsCsv,
  taxCsv,
} from "../../backoffice/reports/exports.ts";
import { rowPayments, rowPaymentsQuery } from "../../backoffice/reports/lines.ts";
import { paymentsReport, reportQuery } from "../../backoffice/reports/report.ts";
import { MonthEnd } from "../../core/shapes/month-end.ts";
import { Csv, pageOf } from "../../core/shapes/parts.ts";
import { Report, ReportPayment } from "../../core/shapes/reports.ts";
import { call } from "./call.ts";

const jsonOrCsv = { format: z.enum(["json", "csv"]).optional() };

/** The accountant's figures. Each CSV is a Web stream, fit to be the body of a `Response`. */
export const reports = {
  /** Takings by provider, method and currency, from the ledger. A period that has ended never changes. */
  payments: call(paymentsReport, {
    name: "getReport",
    address: "GET /v1/reports/payments",
    scope: "read",
    summary: "Report takings by provider, method and currency",
    takes: reportQuery.extend(jsonOrCsv),
    gives: Report,
    serve: (engine, { input: { format, ...query } }) =>
      format === "csv" ? reportCsv(engine, query) : paymentsReport(engine, query),
  }),
  /** The payments behind a row, oldest first. Give the row's `from`, `to`, provider, method, currency and mode. */
  rowPayments: call(rowPayments, {
    name: "listReportPayments",
    address: "GET /v1/reports/payments/items",
    scope: "read",
    summary: "List the payments behind a row of the report",
    takes: rowPaymentsQuery.extend(jsonOrCsv),
    gives: pageOf(ReportPayment),
    serve: (engine, { input: { format, cursor, limit, ...query } }) =>
      format === "csv" ? rowPaymentsCsv(engine, query) : rowPayments(engine, { ...query, cursor, limit }),
  }),
  paymentsCsv: call(reportCsv),
  rowPaymentsCsv: call(rowPaymentsCsv),
  /** Every ledger line in the interval. */
  journalCsv: call(journalCsv, {
    name: "getJournal",
    address: "GET /v1/reports/journal",
    scope: "read",
    summary: "Export every ledger line",
    takes: journalQuery.extend({ format: z.literal("csv").optional() }),
    gives: Csv,
    serve: (engine, { input: { format, ...query } }) => journalCsv(engine, query),
  }),
  /** The report's tax by rate. */
  taxCsv: call(taxCsv, {
    name: "getTaxCsv",
    address: "GET /v1/reports/tax",
    scope: "read",
    summary: "Export tax by rate",
    takes: reportQuery,
    gives: Csv,
  }),
  /** Every invoice and credit note in the interval, with a row for each of its rates. */
  invoicesCsv: call(invoicesCsv, {
    name: "getInvoicesCsv",
    address: "GET /v1/reports/invoices",
    scope: "read",
    summary: "Export every invoice and credit note",
    takes: journalQuery,
    gives: Csv,
  }),
  /** The money at each provider, in transit and in each bank at both ends of an interval, and what moved it. */
  monthEnd: call(monthEnd, {
    name: "getMonthEnd",
    address: "GET /v1/reports/month-end",
    scope: "read",
    summary: "Report each balance at both ends of an interval",
    takes: monthEndQuery,
    gives: MonthEnd,
  }),
  /** The books for hledger, beancount, Xero or QuickBooks, under the names in `books.accounts`. */
  export: call(exportBooks, {
    name: "exportBooks",
    address: "GET /v1/reports/export",
    scope: "read",
    summary: "Export the books for an accounting program",
    takes: exportQuery,
    gives: Csv,
  }),
};
