import { z } from "zod";
import type { ReportPayment } from "../../../backoffice/reports/lines.ts";
import type { Report, ReportRow } from "../../../backoffice/reports/report.ts";
import { flag, int, maybeText, mode, page, text, time, view } from "./parts.ts";

const figures = {
  provider: text,
  method: text,
  currency: text,
  mode,
  indicative: flag,
  payments: int,
  grossMinor: int,
  surchargesMinor: int,
  refundsMinor: int,
  disputesMinor: int,
  feesMinor: int.nullable(),
  netMinor: int.nullable(),
  knownFeesMinor: int,
  knownNetMinor: int,
  feesUnknown: int,
  feesInOtherCurrency: int,
  feeRate: z.number().nullable(),
  suspenseMinor: int,
  toBalanceMinor: int,
  fromBalanceMinor: int,
};

export const REPORT_RESPONSES = {
  Report: view<Report>({
    from: time,
    to: time,
    timeZone: text,
    data: z.array(view<ReportRow>({ period: maybeText, from: time, to: time, ...figures, failedAttempts: int })),
  }),
  ReportPaymentPage: page(
    view<ReportPayment>({
      paymentId: text,
      orderId: maybeText,
      orderReference: maybeText,
      account: maybeText,
      providerReference: text,
      postedAt: time,
      paidAt: time,
      ...figures,
      eventIds: z.array(text),
    }),
  ),
  Csv: text,
};
