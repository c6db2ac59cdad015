import type { Invariant } from "./invariant.ts";
import { NET } from "./orders.ts";

const UNFINISHED = "('planned', 'sent', 'unknown')";

/** Cases that are open, or that a person has decided. */
const CASES = "(select * from paidonce.cases where status = 'open' or decided)";

function lackingCase(kind: string, evidence: string, value: string): string {
  return `not exists (select from ${CASES} c where c.kind = '${kind}' and c.evidence->>'${evidence}' = ${value})`;
}

const PAYMENTS_WITH_WHAT_IS_LEFT = `(
  select p.id, p.order_id, p.currency, p.surcharge_minor, p.amount_minor - p.credited_minor - coalesce(gone.minor, 0) as left_minor
  from paidonce.payments p left join (
    select payment_id, sum(amount_minor) as minor from (
      select payment_id, amount_minor from paidonce.refunds where status <> 'failed'
      union all select payment_id, amount_minor from paidonce.disputes where status <> 'won' and not inquiry) returns
    group by 1) gone on gone.payment_id = p.id
  where p.reversed_at is null)`;

export const WORK_INVARIANTS: Invariant[] = [
  {
    name: "refunds_match_operations",
    description: "A refund that we ask a provider for has one operation, for the same payment and sum, and they agree.",
    brokenBy: `
      select coalesce(r.id, op.id) as id, r.status as refund, op.status as operation
      from (
        select r.* from paidonce.refunds r join paidonce.payments p on p.id = r.payment_id
        where r.origin = 'requested' and p.source = 'provider') r
      full join (select * from paidonce.operations where kind = 'refund') op on op.id = r.id
      where r.payment_id is distinct from op.payment_id
        or op.status in ${UNFINISHED} and r.status <> 'pending'
        or r.reference is null and (r.amount_minor <> op.amount_minor or op.status = 'refused' and r.status <> 'failed')`,
  },
  {
    name: "unfinished_work_is_due",
    description: "Whatever is unfinished has a time at which a worker will come back to it.",
    brokenBy: `
      select id, 'attempt' as what from paidonce.attempts a
      where due_at is null and (ended_at is null or reservation->>'status' = 'held')
        and not exists (select from paidonce.operations op where op.id = a.id and op.status in ${UNFINISHED})
      union all
      select id, 'order' from paidonce.orders where due_at is null and awaits_check
      union all
      select id, 'expiring order' from paidonce.orders o
      where due_at is null and status = 'pending' and expires_at is not null
        and not exists (select from paidonce.payments p where p.order_id = o.id)
        and not exists (select from paidonce.attempts a where a.order_id = o.id and (a.due_at is not null or a.ended_at is null))
      union all
      select r.id, 'refund' from paidonce.refunds r join paidonce.payments p on p.id = r.payment_id
      where r.status = 'pending' and p.due_at is null
        and not exists (select from paidonce.operations op where op.id = r.id and op.status in ${UNFINISHED})
      union all
      select d.id, 'dispute' from paidonce.disputes d join paidonce.payments p on p.id = d.payment_id
      where d.status = 'open' and p.due_at is null
      union all
      select id, 'operation' from paidonce.operations where due_at is null and status in ${UNFINISHED}
      union all
      select id::text, 'event' from paidonce.events where due_at is null and status = 'received'
      union all
      select id, 'notice' from paidonce.notices n where due_at is null and (status = 'pending'
        or status = 'withheld' and destination = 'shop' and not exists (select from paidonce.orders o where o.id = n.stream and o.shipment_held))`,
  },
  {
    name: "failed_events_have_cases",
    description: "An event that failed has a case.",
    brokenBy: `
      select id::text, type, detail from paidonce.events e
      where status = 'failed' and ${lackingCase("event_failed", "eventId", "e.id::text")}`,
  },
  {
    name: "parked_notices_have_cases",
    description: "A parked notice has a case, unless it is itself about one.",
    brokenBy: `
      select id, type from paidonce.notices n
      where status = 'parked' and type <> 'case.opened' and ${lackingCase("notice_parked", "noticeId", "n.id")}`,
  },
  {
    name: "odd_money_has_cases",
    description: "Money that is unmatched, foreign, late, short, surplus, disputed or overdrawn has a case.",
    // Money that is only here because its refund failed has that case in place of its own.
    brokenBy: `
      select id, lacks from (
        select p.id, p.left_minor, p.surcharge_minor, case
          when p.left_minor + p.surcharge_minor < 0 then 'over_refunded'
          when p.left_minor > 0 and o.id is null then 'unmatched_payment'
          when p.left_minor > 0 and p.currency <> o.currency then 'wrong_currency' end as lacks
        from ${PAYMENTS_WITH_WHAT_IS_LEFT} p left join paidonce.orders o on o.id = p.order_id) odd
      where lacks is not null
        and not exists (select from ${CASES} c where c.payment_id = odd.id and c.kind in (lacks, 'refund_failed'))
      union all
      select id, lacks from (
        select o.id, case
          when o.status = 'cancelled' then 'paid_after_cancel'
          when ${NET} > o.paid_minor - p.surplus_minor then 'surplus_payment'
          when o.status = 'pending' and p.all_by_provider and o.reserved_minor + o.disputed_minor = 0
            and o.amendments is null then 'short_payment'
          end as lacks
        from paidonce.orders o join (
          select order_id, currency, sum(surplus_minor) as surplus_minor, bool_and(source = 'provider') as all_by_provider
          from paidonce.payments where reversed_at is null group by 1, 2) p on (p.order_id, p.currency) = (o.id, o.currency)
        where ${NET} > 0) odd
      where lacks is not null
        and not exists (select from ${CASES} c where c.order_id = odd.id and c.kind in (lacks, 'refund_failed'))
      union all
      select id, 'dispute_open' from paidonce.disputes d
      where status = 'open' and ${lackingCase("dispute_open", "disputeId", "d.id")}
      union all
      select customer_id collate "C", 'balance_overdrawn' from paidonce.balances b
      where amount_minor < 0 and ${lackingCase("balance_overdrawn", "customerId", "b.customer_id")}`,
  },
];
