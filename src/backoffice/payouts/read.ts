import { z } from "zod";
import type { Engine } from "../../core/engine/engine.ts";
import { PAYOUT_STATUSES, type Payout, type PayoutLine } from "../../core/shapes/payouts.ts";
import { required } from "../../platform/collections.ts";
import type { Sql } from "../../platform/database/database.ts";
import { listRows, type Page, pageQuery } from "../../platform/database/pages.ts";
import { timestamp } from "../../platform/database/table.ts";
import { notFound, validate } from "../../platform/errors.ts";
import { id, time } from "../../platform/input.ts";
import { isoTime } from "../../platform/time.ts";
import { arrivalsOf } from "./arrivals.ts";
import { PAYOUTS, type PayoutRow } from "./rows.ts";

/** A payout shows this many of its lines, and `payouts.lines` gives the rest. */
const LINES_SHOWN_MAX = 200;

// A standalone fee or tax is the shop's own, unless it names a payment that is not.
const OWNER = `case when l.payment_id is null and (l.kind in ('payment', 'refund', 'dispute')
  or l.kind in ('fee', 'tax') and coalesce(l.payment_reference, l.checkout_id) is not null) then 'other_system' else l.kind end`;

const LINES = `
  select wanted.id as "payoutId", l.number, ${OWNER} as kind, l.amount_minor as "amountMinor", l.fee_minor as "feeMinor",
    coalesce(l.reference, l.payment_reference) as "providerReference", l.description, l.inferred,
    (select order_id from paidonce.payments where id = l.payment_id) as "orderId", l.payment_id as "paymentId",
    case l.kind when 'refund' then l.subject_id end as "refundId", case l.kind when 'dispute' then l.subject_id end as "disputeId"
  from unnest($1::text[]) wanted(id) cross join lateral (
    select * from paidonce.payout_lines where payout_id = wanted.id and number > $2::bigint order by number limit $3) l
  order by l.number`;

const TOTALS = `
  select ${OWNER} as kind, count(*) as count, sum(amount_minor)::bigint as "amountMinor",
    coalesce(sum(fee_minor), 0)::bigint as "feeMinor"
  from paidonce.payout_lines l where payout_id = $1 group by 1 order by 3 desc, 1`;

async function linesOf(tx: Sql, ids: string[], after: number, limit: number): Promise<Map<string, PayoutLine[]>> {
  const rows = await tx.query<PayoutLine & { payoutId: string }>(LINES, [ids, after, limit]);
  const grouped = Map.groupBy(rows, (row) => row.payoutId);
  return new Map([...grouped].map(([payoutId, lines]) => [payoutId, lines.map(({ payoutId: _, ...line }) => line)]));
}

async function views({ accounts }: Engine, tx: Sql, rows: PayoutRow[]): Promise<Payout[]> {
  const ids = rows.map((row) => row.id);
  const lines = await linesOf(tx, ids, 0, LINES_SHOWN_MAX);
  const arrivals = await arrivalsOf(tx, rows);
  return rows.map((row) => ({
    id: row.id,
    account: accounts.nameOf(row.accountId),
    mode: row.mode,
    providerReference: row.source === "provider" ? row.reference : null,
    status: row.status,
    amountMinor: row.amountMinor,
    currency: row.currency,
    feeMinor: row.feeMinor,
    arrivedMinor: row.arrivedMinor,
    unexplainedMinor: row.differenceMinor + row.bankDifferenceMinor,
    lines: lines.get(row.id) ?? [],
    lineCount: row.lineCount,
    awaitsLines: row.lines !== "none" && row.linesReadAt === null && row.status !== "failed",
    arrivals: (arrivals.get(row.id) ?? []).map(({ statementLineId, bank, amountMinor, bookedAt }) => ({
      statementLineId,
      bank,
      amountMinor,
      bookedAt: isoTime(bookedAt),
    })),
    bankReferences: row.bankReferences,
    failureReason: row.failureReason,
    createdAt: isoTime(row.createdAt),
    expectedAt: isoTime(row.expectedAt),
    arrivedAt: isoTime(row.arrivedAt),
    failedAt: isoTime(row.failedAt),
  }));
}

async function readPayout(tx: Sql, payoutId: string): Promise<PayoutRow> {
  const [row] = await tx.query<PayoutRow>(`select ${PAYOUTS.fields} from paidonce.payouts where id = $1`, [
    validate(id, payoutId),
  ]);
  if (!row) throw notFound("payout", payoutId);
  return row;
}

export function getPayout(engine: Engine, payoutId: string): Promise<Payout> {
  return engine.db.snapshot(async (tx) => {
    const payout = required((await views(engine, tx, [await readPayout(tx, payoutId)]))[0], "the payout");
    return { ...payout, totals: await tx.query<NonNullable<Payout["totals"]>[number]>(TOTALS, [payoutId]) };
  });
}

export const payoutsQuery = z.strictObject({
  ...pageQuery,
  account: id.optional(),
  status: z.enum(PAYOUT_STATUSES).optional(),
  providerReference: id.optional(),
  /** Only those with a line of this order. */
  orderId: id.optional(),
  from: time.optional(),
  to: time.optional(),
});

export async function listPayouts(engine: Engine, query: z.input<typeof payoutsQuery> = {}): Promise<Page<Payout>> {
  const { account, status, providerReference, orderId, from, to, ...page } = validate(payoutsQuery, query);
  const ofOrder = `id in (select l.payout_id from paidonce.payments p join paidonce.payout_lines l on l.payment_id = p.id
    where p.order_id = ?)`;
  const { data, next } = await listRows<PayoutRow>(engine.db, {
    table: "payouts",
    fields: PAYOUTS.fields,
    bytes: `300 * least(line_count, ${LINES_SHOWN_MAX})`,
    filters: {
      "account_id = ?": account && engine.accounts.named(account).id,
      "status = ?": status,
      "reference = ?": providerReference,
      [ofOrder]: orderId,
      [`created_at >= ${timestamp("?")}`]: from,
      [`created_at < ${timestamp("?")}`]: to,
    },
    ...page,
  });
  return { data: await engine.db.snapshot((tx) => views(engine, tx, data)), next };
}

export const payoutLinesQuery = z.strictObject(pageQuery);

export function listPayoutLines(
  { db }: Engine,
  payoutId: string,
  query: z.input<typeof payoutLinesQuery> = {},
): Promise<Page<PayoutLine>> {
  const { cursor = "0", limit } = validate(payoutLinesQuery, query);
  return db.snapshot(async (tx) => {
    const { lineCount } = await readPayout(tx, payoutId);
    const data = (await linesOf(tx, [payoutId], Number(cursor), limit)).get(payoutId) ?? [];
    const last = data.at(-1)?.number ?? lineCount;
    return { data, next: last < lineCount ? String(last) : null };
  });
}
