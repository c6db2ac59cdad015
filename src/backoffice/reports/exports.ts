import { z } from "zod";
import type { Engine } from "../../core/engine/engine.ts";
import type { TaxSum } from "../../core/shapes/invoices.ts";
import type { Figures, ReportPayment, ReportRow, RowKey, TaxRow } from "../../core/shapes/reports.ts";
import { validate } from "../../platform/errors.ts";
import { formatAmount } from "../../platform/money/amounts.ts";
import { isoTime } from "../../platform/time.ts";
import { type Cell, type Columns, csvStream } from "./csv.ts";
import { type JournalLine, journalPage, paymentsPage, rowQuery } from "./lines.ts";
import { intervalOf, intervalQuery, wallClock } from "./periods.ts";
import { paymentsReport, type reportQuery } from "./report.ts";
import { documentsPage, type ListedDocument } from "./tax.ts";

export const journalQuery = z.strictObject(intervalQuery);

const PAGE_SIZE = 2000;

type Csv = Promise<ReadableStream<Uint8Array>>;

function decimal(amountMinor: number | null, currency: string): Cell {
  return amountMinor === null ? "unknown" : { literal: formatAmount(amountMinor, currency) };
}

const KEY_COLUMNS: Columns<RowKey> = {
  provider: (row) => row.provider,
  method: (row) => row.method,
  currency: (row) => row.currency,
  mode: (row) => row.mode,
  indicative: (row) => (row.indicative ? "yes" : "no"),
};

const FIGURE_COLUMNS: Columns<RowKey & Figures> = {
  ...KEY_COLUMNS,
  payments: (row) => row.payments,
  gross: (row) => decimal(row.grossMinor, row.currency),
  surcharges: (row) => decimal(row.surchargesMinor, row.currency),
  refunds: (row) => decimal(row.refundsMinor, row.currency),
  disputes: (row) => decimal(row.disputesMinor, row.currency),
  fees: (row) => decimal(row.feesMinor, row.currency),
  net: (row) => decimal(row.netMinor, row.currency),
  fee_rate: (row) => row.feeRate,
  known_fees: (row) => decimal(row.knownFeesMinor, row.currency),
  known_net: (row) => decimal(row.knownNetMinor, row.currency),
  fees_unknown: (row) => row.feesUnknown,
  fees_in_other_currency: (row) => row.feesInOtherCurrency,
  suspense: (row) => decimal(row.suspenseMinor, row.currency),
  to_balance: (row) => decimal(row.toBalanceMinor, row.currency),
  from_balance: (row) => decimal(row.fromBalanceMinor, row.currency),
};

const PAYMENT_COLUMNS: Columns<Pick<JournalLine, "paymentId" | "providerReference" | "orderId" | "orderReference">> = {
  payment_id: (row) => row.paymentId,
  provider_reference: (row) => row.providerReference,
  order_id: (row) => row.orderId,
  order_reference: (row) => row.orderReference,
};

export async function reportCsv(engine: Engine, query: z.input<typeof reportQuery>): Csv {
  const { data, timeZone } = await paymentsReport(engine, query);
  const local = wallClock(timeZone);
  const columns: Columns<ReportRow> = {
    from: (row) => ({ literal: local(row.from) }),
    before: (row) => ({ literal: local(row.to) }),
    time_zone: () => timeZone,
    ...FIGURE_COLUMNS,
    failed_attempts: (row) => row.failedAttempts,
    written_off: (row) => decimal(row.writtenOffMinor, row.currency),
    agreed_fees: (row) => (row.agreedFeesMinor === null ? null : decimal(row.agreedFeesMinor, row.currency)),
    agreed_fee_rate: (row) => row.agreedFeeRate,
  };
  return csvStream(columns, async () => ({ data, next: null }));
}

export async function rowPaymentsCsv(engine: Engine, query: z.input<typeof rowQuery>): Csv {
  const row = validate(rowQuery, query);
  const interval = intervalOf(row);
  const local = wallClock(row.timeZone);
  const columns: Columns<ReportPayment> = {
    posted_at: ({ postedAt }) => ({ literal: local(postedAt) }),
    paid_at: ({ paidAt }) => ({ literal: local(paidAt) }),
    time_zone: () => row.timeZone,
    ...PAYMENT_COLUMNS,
    account: ({ account }) => account,
    ...FIGURE_COLUMNS,
    event_ids: ({ eventIds }) => eventIds.join(" "),
    written_off: ({ writtenOffMinor, currency }) => decimal(writtenOffMinor, currency),
    agreed_fee: ({ agreedFeeMinor, currency }) => (agreedFeeMinor === null ? null : decimal(agreedFeeMinor, currency)),
  };
  return csvStream(columns, (cursor) => paymentsPage(engine, { ...interval, cursor, limit: PAGE_SIZE }, row));
}

export async function journalCsv(engine: Engine, query: z.input<typeof journalQuery>): Csv {
  const bounds = validate(journalQuery, query);
  const interval = intervalOf(bounds);
  const local = wallClock(bounds.timeZone);
  const columns: Columns<JournalLine> = {
    posted_at: (line) => ({ literal: local(isoTime(line.postedAt)) }),
    time_zone: () => bounds.timeZone,
    ...PAYMENT_COLUMNS,
    line: (line) => line.sequence,
    kind: (line) => line.kind,
    debit: (line) => line.debit,
    credit: (line) => line.credit,
    amount: (line) => decimal(line.amountMinor, line.currency),
    account: (line) => engine.accounts.nameOf(line.accountId),
    ...KEY_COLUMNS,
    refund_or_dispute_id: (line) => (line.subjectKind === "payment" ? line.subjectId : null),
    customer_id: (line) => line.customerId,
    cause: (line) => line.cause,
    event_id: (line) => line.eventId,
    operator: (line) => line.actor,
    subject: (line) => line.subjectKind,
    subject_id: (line) => line.paymentId ?? line.subjectId,
  };
  return csvStream(columns, (cursor) => journalPage(engine, { ...interval, cursor, limit: PAGE_SIZE }));
}

const rate = (taxPercent: string | null): Cell => (taxPercent === null ? null : { literal: taxPercent });

export async function taxCsv(engine: Engine, query: z.input<typeof reportQuery>): Csv {
  const { tax, timeZone } = await paymentsReport(engine, query);
  const local = wallClock(timeZone);
  const columns: Columns<TaxRow> = {
    from: (row) => ({ literal: local(row.from) }),
    before: (row) => ({ literal: local(row.to) }),
    time_zone: () => timeZone,
    currency: (row) => row.currency,
    mode: (row) => row.mode,
    tax_percent: (row) => rate(row.taxPercent),
    invoices: (row) => row.invoices,
    credit_notes: (row) => row.creditNotes,
    net: (row) => decimal(row.netMinor, row.currency),
    tax: (row) => decimal(row.taxMinor, row.currency),
    total: (row) => decimal(row.totalMinor, row.currency),
    invoiced_tax: (row) => decimal(row.invoicedTaxMinor, row.currency),
    credited_tax: (row) => decimal(row.creditedTaxMinor, row.currency),
  };
  return csvStream(columns, async () => ({ data: tax, next: null }));
}

/** A row for each rate of each document. A credit note's sums are negative, so that a column adds up. */
export async function invoicesCsv(engine: Engine, query: z.input<typeof journalQuery>): Csv {
  const bounds = validate(journalQuery, query);
  const interval = intervalOf(bounds);
  const local = wallClock(bounds.timeZone);
  type Row = ListedDocument & TaxSum;
  const signed = ({ kind, currency }: Row, amountMinor: number): Cell =>
    decimal(kind === "invoice" ? amountMinor : 0 - amountMinor, currency);
  const columns: Columns<Row> = {
    issued_at: (row) => ({ literal: local(isoTime(row.issuedAt)) }),
    time_zone: () => bounds.timeZone,
    date: (row) => ({ literal: row.particulars.issuedOn }),
    number: (row) => row.number,
    kind: (row) => row.kind,
    reason: (row) => row.reason,
    credits: (row) => row.particulars.credits?.number,
    order_id: (row) => row.orderId,
    order_reference: (row) => row.particulars.reference,
    buyer: (row) => row.particulars.buyer?.name,
    buyer_tax_id: (row) => row.particulars.buyer?.taxId,
    currency: (row) => row.currency,
    mode: (row) => row.mode,
    tax_percent: (row) => rate(row.taxPercent),
    net: (row) => signed(row, row.netMinor),
    tax: (row) => signed(row, row.taxMinor),
    total: (row) => signed(row, row.totalMinor),
  };
  return csvStream(columns, async (cursor) => {
    const { data, next } = await documentsPage(engine, interval, cursor);
    return { data: data.flatMap((document) => document.taxes.map((sum) => ({ ...document, ...sum }))), next };
  });
}
