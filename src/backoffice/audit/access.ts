import type { Invariant } from "./invariant.ts";
import { NET } from "./orders.ts";

const periodTime = (field: string): string => `to_timestamp((m.period->>'${field}')::float8 / 1000)`;

/** Each membership, its latest period's order as `o`, and its grant for that period as `g`. */
const MEMBERSHIPS = `paidonce.memberships m
  left join paidonce.orders o on o.id = m.period->>'orderId'
  left join paidonce.grants g on (g.source, g.source_id) = ('membership', m.id)
    and g.name = coalesce(m.period #>> '{grants,entitlement}', m.entitlement)`;

const COVERED = `(o.status in ('paid', 'confirmed') and (${NET} > 0 or o.paid_minor = 0 and (o.due_minor = 0 or o.terms is not null)))`;

export const ACCESS_INVARIANTS: Invariant[] = [
  {
    name: "periods_match_orders",
    description:
      "Each membership order is one period or one change of plan, in its membership's name, mode and currency.",
    brokenBy: `
      select coalesce(o.id, p.order_id) as id, p.membership_id as "membershipId", p.number
      from (select * from paidonce.orders where kind = 'membership') o
      full join (
        select order_id, membership_id, number from paidonce.membership_periods
        union all select order_id, membership_id, null from paidonce.membership_changes where order_id is not null) p on p.order_id = o.id
      left join paidonce.memberships m on m.id = p.membership_id
      where (o.customer_id, o.mode, o.currency, o.reference) is distinct from (m.customer_id, m.mode, m.currency, m.id)`,
  },
  {
    name: "periods_are_billed_once",
    description: "No stretch of a membership's time has two orders, unless the earlier one was cancelled.",
    brokenBy: `
      select id, "membershipId", number from (
        select p.order_id as id, p.membership_id as "membershipId", p.number, p.starts_at,
          max(p.ends_at) filter (where o.status <> 'cancelled') over (
            partition by p.membership_id order by p.number rows between unbounded preceding and 1 preceding) as paid_to
        from paidonce.membership_periods p join paidonce.orders o on o.id = p.order_id
        where not exists (select from paidonce.cases c where c.order_id = o.id and c.kind = 'paid_after_cancel')) periods
      where starts_at < paid_to`,
  },
  {
    name: "memberships_are_due",
    description: "A membership that is neither paused nor ended will be looked at again, or waits for an unpaid order.",
    brokenBy: `
      select m.id, m.status from ${MEMBERSHIPS}
      where m.due_at is null and m.ended_at is null and m.paused_at is null and o.status is distinct from 'pending'`,
  },
  {
    name: "access_matches_money",
    description: "A membership grants its period exactly if the period is paid, unless it is due to be looked at.",
    // A change to its order makes it due at once, which is neither of the times that it sets for itself.
    brokenBy: `
      select m.id, m.status, o.id as "orderId", o.status as "orderStatus", g.until from ${MEMBERSHIPS}
      where o.id is not null and m.end_reason is distinct from 'cancelled' and (m.due_at is null or m.due_at in (${periodTime("endsAt")}, m.next_try_at))
        and ${COVERED} <> coalesce(g.customer_id = m.customer_id and g.until = ${periodTime("endsAt")}, false)
        and (${COVERED} or g.leeway_ms > 0)`,
  },
  {
    name: "access_notices_alternate",
    description: "For each customer and entitlement, notices go started, ended, started, with none repeated.",
    brokenBy: `
      select id, type from (
        select id, type, row_number() over (
          partition by stream, destination, body::json #>> '{data,entitlement,name}' order by sequence) as place
        from paidonce.notices where type like 'access.%') notices
      where (type = 'access.started') <> (place % 2 = 1)`,
  },
  {
    name: "access_ends_are_due",
    description: "Access that the shop was told of has a grant for good, or a time at which a worker will look at it.",
    brokenBy: `
      select a.id, heard->>'name' as name from paidonce.access a, json_array_elements(a.told) heard
      where (heard->>'active')::boolean and a.due_at is null and not exists (
        select from paidonce.grants g where g.customer_id = a.id and g.name = heard->>'name' and g.until is null)`,
  },
];
