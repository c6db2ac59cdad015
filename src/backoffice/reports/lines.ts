import { z } from "zod";
import type { Engine } from "../../core/engine/engine.ts";
import type { LedgerRow } from "../../core/rules/record.ts";
import type { Figures, ReportPayment, RowKey } from "../../core/shapes/reports.ts";
import {
  figuresOf,
  LINE_JOINS,
  LINE_METHOD,
  LINE_SUMS,
  providerOf,
  type Sums,
  within,
} from "../../core/totals/figures.ts";
import { type Page, pageQuery } from "../../platform/database/pages.ts";
import { instant, timestamp } from "../../platform/database/table.ts";
import { validate } from "../../platform/errors.ts";
import { id } from "../../platform/input.ts";
import { type Instant, isoTime } from "../../platform/time.ts";
import { agreedByPayment } from "./agreed-fees.ts";
import { type Interval, intervalOf, intervalQuery } from "./periods.ts";
import { reading } from "./report.ts";

/** A row's own `from`, `to` and key select its payments. Whatever is left out is not narrowed. */
export const rowQuery = z.strictObject({
  ...intervalQuery,
  provider: id.optional(),
  method: id.optional(),
  currency: id.toUpperCase().optional(),
  mode: z.enum(["test", "live"]).optional(),
  indicative: z.union([z.boolean(), z.stringbool()]).optional(),
});

export const rowPaymentsQuery = rowQuery.extend({
  limit: pageQuery.limit,
  cursor: z
    .string()
    .regex(/^[\w-]{1,100}\.\d{1,9}$/, "must be the `next` of an earlier page")
    .optional(),
});

export interface JournalLine extends Omit<LedgerRow, "postedAt"> {
  postedAt: Instant;
  provider: string;
  providerReference: string | null;
  orderId: string | null;
  orderReference: string | null;
  indicative: boolean;
}

export interface Slice {
  cursor?: string | undefined;
  limit: number;
}

/** The lines from `$1` to `$2`, after the line `$3`, `$4`. The last condition lets the index skip the earlier pages. */
const AFTER_CURSOR = `
  ${within("posted_at", "$1", "$2")} and ($3::text is null or
    (posted_at, payment_id, sequence) > ((select posted_at from paidonce.ledger where payment_id = $3 and sequence = $4), $3, $4))
  and posted_at >= coalesce((select posted_at from paidonce.ledger where payment_id = $3 and sequence = $4), '-infinity')`;

const IN_ORDER = "order by l.posted_at, l.payment_id, l.sequence";

const ABOUT_PAYMENT = `
  l.payment_id as "paymentId", l.sequence, coalesce(p.account_id, l.account_id) as "accountId", l.currency, l.mode,
  coalesce(p.indicative, false) as indicative,
  ${providerOf("l.account_id")} as provider, p.reference as "providerReference", p.order_id as "orderId",
  (select reference from paidonce.orders where id = p.order_id) as "orderReference", ${instant("l.posted_at")} as "postedAt"`;

const KNOWN_BY = `${timestamp("$2")} as known_by`;

/** Reads only one row's lines, however rare. A line whose method was unknown may have learnt it since. */
const ROW_LINES = `(${["method = $7", "method = 'unknown' and $7 <> 'unknown'"]
  .map(
    (method) => `(select * from paidonce.ledger l where currency = $8 and ${method} and ${AFTER_CURSOR} ${IN_ORDER})`,
  )
  .join(" union all ")})`;

const paymentsIn = (lines: string): string => `
  select page.*, sums.*, array(
    select event_id::text from (
      select event_id from paidonce.ledger where payment_id = page."paymentId" and event_id is not null
      union select id from paidonce.events where order_id = page."orderId" and account_id = page."accountId") e
    order by e.event_id) as "eventIds"
  from (
    select ${ABOUT_PAYMENT}, ${LINE_METHOD} as method, ${instant("p.paid_at")} as "paidAt"
    from (
      select *, ${KNOWN_BY} from ${lines} l where ${AFTER_CURSOR}
        and ($6::text is null or coalesce(account_id, 0) = any(array(
          select id from paidonce.accounts where provider = $6 union all select 0 where $6 = 'direct')))
        and ($7::text is null or method in ($7, 'unknown'))
        and ($8::text is null or currency = $8) and ($9::text is null or mode = $9)
      ${IN_ORDER} offset 0) l ${LINE_JOINS}
    where ($7::text is null or ${LINE_METHOD} = $7) and ($10::boolean is null or p.indicative = $10)
      and l.sequence = (
        select min(sequence) from (select * from paidonce.ledger where payment_id = l.payment_id offset 0) own
        where currency = l.currency and ${within("posted_at", "$1", "$2")})
    ${IN_ORDER} limit $5) page
  cross join lateral (
    select ${Object.entries(LINE_SUMS).map(([name, sum]) => `sum(${sum}) as ${name}`)}
    from (select *, ${KNOWN_BY} from paidonce.ledger where payment_id = page."paymentId" offset 0) l ${LINE_JOINS}
    where l.currency = page.currency and ${within("l.posted_at", "$1", "$2")}) sums
  order by page."postedAt", page."paymentId", page.sequence`;

/** Every entry from `$1` to `$2`, whatever its subject, after entry number `$4` of the subject `$3`. */
const JOURNAL = `
  with last_read as (
    select posted_at from paidonce.ledger where (payment_id = $3 or payment_id is null and subject_id = $3) and sequence = $4)
  select ${ABOUT_PAYMENT}, l.subject_kind as "subjectKind", l.subject_id as "subjectId", l.kind, l.debit, l.credit, l.bank,
    l.amount_minor as "amountMinor", l.method, l.customer_id as "customerId", l.cause, l.event_id as "eventId", l.actor
  from (
    select *, coalesce(payment_id, subject_id) as subject from paidonce.ledger
    where ${within("posted_at", "$1", "$2")} and posted_at >= coalesce((select posted_at from last_read), '-infinity')
      and ($3::text is null or (posted_at, coalesce(payment_id, subject_id), sequence) > ((select posted_at from last_read), $3, $4))
    order by posted_at, subject, sequence limit $5) l
  left join paidonce.payments p on p.id = l.payment_id
  order by l.posted_at, l.subject, l.sequence`;

/** Each page is a transaction of its own, so nothing is held while its reader is slow. */
async function pageOf<Row extends { paymentId: string | null; subjectId?: string | null; sequence: number }>(
  engine: Engine,
  statement: string,
  { from, to, cursor, limit }: Interval & Slice,
  filters: unknown[] = [],
): Promise<Page<Row>> {
  const [subject, sequence] = cursor?.split(".") ?? [];
  const rows = await reading(engine, async (tx) => {
    // For a small row the planner would read the whole interval and sort it, rather than stop when the page is full.
    await tx.query("set local enable_sort = off");
    return tx.query<Row>(statement, [from, to, subject, sequence, limit + 1, ...filters]);
  });
  const last = rows.length > limit ? rows[limit - 1] : undefined;
  return { data: rows.slice(0, limit), next: last ? `${last.paymentId ?? last.subjectId}.${last.sequence}` : null };
}

export function journalPage(engine: Engine, slice: Interval & Slice): Promise<Page<JournalLine>> {
  return pageOf(engine, JOURNAL, slice);
}

type StoredShare = Omit<ReportPayment, keyof Figures | "account" | "postedAt" | "paidAt" | "agreedFeeMinor"> &
  Sums & { sequence: number; accountId: number | null; postedAt: Instant; paidAt: Instant };

export async function paymentsPage(
  engine: Engine,
  slice: Interval & Slice,
  { provider, method, currency, mode, indicative }: Partial<RowKey>,
): Promise<Page<ReportPayment>> {
  const statement = paymentsIn(method && currency ? ROW_LINES : "paidonce.ledger");
  const page = await pageOf<StoredShare>(engine, statement, slice, [provider, method, currency, mode, indicative]);
  const agreed = await agreedByPayment(
    engine,
    page.data.map(({ paymentId }) => paymentId),
  );
  const data = page.data.map((row) => ({
    paymentId: row.paymentId,
    orderId: row.orderId,
    orderReference: row.orderReference,
    account: engine.accounts.nameOf(row.accountId),
    providerReference: row.providerReference,
    postedAt: isoTime(row.postedAt),
    paidAt: isoTime(row.paidAt),
    provider: row.provider,
    method: row.method,
    currency: row.currency,
    mode: row.mode,
    indicative: row.indicative,
    ...figuresOf(row),
    agreedFeeMinor: agreed.get(row.paymentId) ?? null,
    eventIds: row.eventIds,
  }));
  return { data, next: page.next };
}

export async function rowPayments(
  engine: Engine,
  query: z.input<typeof rowPaymentsQuery>,
): Promise<Page<ReportPayment>> {
  const { cursor, limit, ...row } = validate(rowPaymentsQuery, query);
  return paymentsPage(engine, { ...intervalOf(row), cursor, limit }, row);
}
