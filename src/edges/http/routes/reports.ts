import { z } from "zod";
import { journalQuery } from "../../../backoffice/reports/exports.ts";
import { rowPaymentsQuery } from "../../../backoffice/reports/lines.ts";
import { reportQuery } from "../../../backoffice/reports/report.ts";
import { type Route, route } from "./route.ts";

const either = { format: z.enum(["json", "csv"]).optional() };
const csvOnly = { format: z.literal("csv").optional() };

// biome-ignore format: a table, with each route's address and call kept together
export const REPORT_ROUTES: Route[] = [
  route("getReport", "GET /v1/reports/payments", "read", "Report takings by provider, method and currency",
    [reportQuery.extend(either), "Report"], ({ reports }, { input: { format, ...query } }) =>
      format === "csv" ? reports.paymentsCsv(query) : reports.payments(query)),
  route("listReportPayments", "GET /v1/reports/payments/items", "read", "List the payments behind a row of the report",
    [rowPaymentsQuery.extend(either), "ReportPaymentPage"], ({ reports }, { input: { format, cursor, limit, ...query } }) =>
      format === "csv" ? reports.rowPaymentsCsv(query) : reports.rowPayments({ ...query, cursor, limit })),
  route("getJournal", "GET /v1/reports/journal", "read", "Export every ledger line",
    [journalQuery.extend(csvOnly), "Csv"], ({ reports }, { input: { format, ...query } }) => reports.journalCsv(query)),
];
