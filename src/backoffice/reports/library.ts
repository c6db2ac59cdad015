import type { z } from "zod";
import type { Page } from "../../platform/database/pages.ts";
import type { journalQuery } from "./exports.ts";
import type { ReportPayment, rowPaymentsQuery, rowQuery } from "./lines.ts";
import type { Report, reportQuery } from "./report.ts";

/** The accountant's figures. Each CSV is a Web stream, fit to be the body of a `Response`. */
export interface ReportCalls {
  /** Takings by provider, method and currency, from the ledger. A period that has ended never changes. */
  payments(query: z.input<typeof reportQuery>): Promise<Report>;
  /** The payments behind a row, oldest first. Give the row's `from`, `to`, provider, method, currency and mode. */
  rowPayments(query: z.input<typeof rowPaymentsQuery>): Promise<Page<ReportPayment>>;
  paymentsCsv(query: z.input<typeof reportQuery>): Promise<ReadableStream<Uint8Array>>;
  rowPaymentsCsv(query: z.input<typeof rowQuery>): Promise<ReadableStream<Uint8Array>>;
  /** Every ledger line in the interval. */
  journalCsv(query: z.input<typeof journalQuery>): Promise<ReadableStream<Uint8Array>>;
}
