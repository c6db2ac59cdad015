import type { Engine } from "../../core/engine/engine.ts";
import type { Sql } from "../../platform/database/database.ts";
import { instant, timestamp } from "../../platform/database/table.ts";
import { DAY, type Instant } from "../../platform/time.ts";
import { type Line, noonOf } from "./lines.ts";

/** Money that the bank has yet to show: a payout, or a transfer or refund that an operator recorded. */
export interface Expected {
  kind: "payout" | "payment" | "refund";
  id: string;
  orderId: string | null;
  /** Money in is positive. */
  amountMinor: number;
  currency: string;
  /** What the bank's text may quote of it. */
  references: string[];
  /** When a line of its sum is likely to be it. */
  from: Instant;
  to: Instant;
  /** A payout that failed is expected only as the debit that takes it back, and is otherwise only suggested. */
  isDoubtful: boolean;
}

export interface QuotedOrder {
  id: string;
  currency: string;
  isOfOtherMode: boolean;
  outstandingMinor: number;
  revision: number;
  /** The lines that have paid it, with each format that has shown them. */
  lines: (Pick<Line, "bank" | "bookedOn" | "amountMinor"> & { formats: string[] })[];
}

/** All that some lines could be. */
export interface Candidates {
  expected: Expected[];
  orders: Map<string, QuotedOrder>;
}

/** Banks take a few working days over a transfer, and operators as long to record one. */
const NEAR_DAYS = 10;

/** A payout that is quoted by its reference is matched this long after it was due. */
const PAYOUT_LATE_MS = 90 * DAY;

const around = (at: string): string =>
  `${instant(at)} - ${NEAR_DAYS * DAY} as "from", ${instant(at)} + ${NEAR_DAYS * DAY} as "to", false as "isDoubtful"`;

// `offset 0` keeps it a look-up. As a join, planned while the table was empty, it reads every match for each candidate.
const unmatched = (id: string): string => `not exists (
  select from paidonce.statement_matches m where m.target_id = ${id} and m.undone_at is null and m.kind in ('payment', 'refund') offset 0)`;

const NEAR = `between ${timestamp("$3")} - interval '${NEAR_DAYS} days' and ${timestamp("$4")} + interval '${NEAR_DAYS} days'`;

// Those of the quoted orders ($1), and those of the lines' sums ($2) near their days ($3 to $4), in the shop's mode ($5).
const RECORDED = `
  select 'payment' as kind, id, order_id as "orderId", amount_minor as "amountMinor", currency,
    json_build_array(reference) as "references", ${around("paid_at")}
  from paidonce.payments p where source = 'bank_transfer' and reversed_at is null and mode = $5 and id = any(array(
    select id from paidonce.payments where order_id = any($1)
    union select id from paidonce.payments where source = 'bank_transfer' and amount_minor = any($2) and paid_at ${NEAR}))
    and ${unmatched("p.id")}
  union all
  select 'refund', r.id, p.order_id, -r.amount_minor, p.currency, json_build_array(r.reference), ${around("r.created_at")}
  from paidonce.refunds r join paidonce.payments p on p.id = r.payment_id
  where r.paid_from = 'bank' and r.status = 'succeeded' and p.mode = $5 and r.id = any(array(
    select r.id from paidonce.payments p join paidonce.refunds r on r.payment_id = p.id where p.order_id = any($1)
    union select id from paidonce.refunds
    where paid_from = 'bank' and amount_minor = any(array(select -unnest($2::bigint[]))) and created_at ${NEAR}))
    and ${unmatched("r.id")}`;

// A day's margin before it was made allows for time zones.
const PAYOUTS = `
  select 'payout' as kind, id, null as "orderId", currency, bank_references || to_jsonb(reference) as "references",
    case when status = 'failed' and arrived_minor <> 0 then 0 else amount_minor end - arrived_minor as "amountMinor",
    ${instant("created_at")} - ${1.5 * DAY} as "from",
    ${instant("greatest(expected_at, failed_at)")} + ${NEAR_DAYS * DAY} as "to",
    status = 'failed' and arrived_minor = 0 as "isDoubtful"
  from paidonce.payouts where status <> 'arrived' and mode = $3
    and created_at <= ${timestamp("$2")} + interval '${NEAR_DAYS} days' and greatest(expected_at, failed_at) >= ${timestamp("$1")}
  order by created_at`;

const ORDERS = `
  select id, currency, mode <> $2 as "isOfOtherMode", revision,
    case when status in ('cancelled', 'refunded') then 0 else greatest(due_minor - paid_minor + credited_minor, 0) end as "outstandingMinor",
    case when paid_minor = 0 then '[]' else (
      select coalesce(json_agg(json_build_object('bank', bank, 'bookedOn', booked_on, 'amountMinor', l.amount_minor,
        'formats', array(select split_part(unnest(fingerprints), ':', 1)))), '[]')
      from paidonce.statement_matches m join paidonce.statement_lines l on l.id = m.line_id
      where m.order_id = o.id and m.undone_at is null) end as lines
  from paidonce.orders o where id = any($1)`;

/** Three statements, however many the lines. */
export async function candidatesFor({ accounts }: Engine, sql: Sql, lines: Line[]): Promise<Candidates> {
  if (lines.length === 0) return { expected: [], orders: new Map() };
  const mode = accounts.defaultMode;
  const orderIds = [...new Set(lines.flatMap((line) => line.orderIds))];
  const unquoted = lines.filter((line) => line.orderIds.length === 0);
  const sums = [...new Set(unquoted.map(({ amountMinor }) => amountMinor))];
  const days = lines.map(({ bookedOn }) => bookedOn).sort();
  const [first, last] = [days[0], days.at(-1)].map((day = "") => noonOf(day));
  const recorded = await sql.query<Expected>(RECORDED, [orderIds, sums, first, last, mode]);
  const payouts = await sql.query<Expected>(PAYOUTS, [Number(first) - PAYOUT_LATE_MS, last, mode]);
  const orders = await sql.query<QuotedOrder>(ORDERS, [orderIds, mode]);
  return { expected: [...recorded, ...payouts], orders: new Map(orders.map((order) => [order.id, order])) };
}
