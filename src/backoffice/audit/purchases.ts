import type { Invariant } from "./invariant.ts";

/** Each transaction as `x`, with its purchase as `p`. */
const TRANSACTIONS = "paidonce.purchase_transactions x join paidonce.purchases p on p.id = x.purchase_id";

const IN_FORCE = `(p.honoured and p.state in ('active', 'grace')
  and not exists (select from paidonce.purchases later where later.replaces = p.id))`;

export const PURCHASE_INVARIANTS: Invariant[] = [
  {
    name: "purchases_count_once",
    description: "A store's transaction has one order, by however many accounts it was reported.",
    brokenBy: `
      select x.id, p.store, array_agg(distinct x.order_id) as "orderIds" from ${TRANSACTIONS}
      group by x.id, p.store, p.environment having count(distinct x.order_id) > 1`,
  },
  {
    name: "purchase_orders_are_paid",
    description: "A purchase's order is one of its transactions, in its environment, with the payment that it is for.",
    brokenBy: `
      select o.id, o.amount_minor as "amountMinor", o.paid_minor as "paidMinor" from paidonce.orders o
      where o.kind = 'purchase' and (o.paid_minor <> o.amount_minor
        or not exists (select from ${TRANSACTIONS} where x.order_id = o.id and p.environment = o.mode))`,
  },
  {
    name: "purchases_serve_one_customer",
    description: "Accounts that report the same transaction agree on its customer.",
    brokenBy: `
      select x.id, array_agg(distinct p.customer_id) as "customerIds" from ${TRANSACTIONS}
      group by x.id, p.store, p.environment having count(distinct p.customer_id) > 1 and count(distinct p.account_id) > 1`,
  },
  {
    name: "access_matches_purchases",
    description: "A purchase in force grants its customer its entitlements to its end, and any other grants nothing.",
    brokenBy: `
      select p.id, p.state, wanted.name from paidonce.purchases p, json_array_elements_text(p.entitlements) wanted(name)
      where p.customer_id is not null and ${IN_FORCE} and not exists (
        select from paidonce.grants g where (g.source_id, g.name, g.customer_id) = (p.id, wanted.name collate "C", p.customer_id)
          and g.until is not distinct from p.access_until)
      union all
      select p.id, p.state, g.name from paidonce.purchases p join paidonce.grants g on g.source_id = p.id
      where not ${IN_FORCE} and (g.until is null or g.leeway_ms > 0)`,
  },
  {
    name: "purchases_are_due",
    description: "A purchase that gives access, may yet give it, or waits to be acknowledged will be looked at again.",
    brokenBy: `
      select p.id, p.state from paidonce.purchases p where p.due_at is null and (p.state in ('pending', 'on_hold')
        or ${IN_FORCE} and (json_array_length(p.entitlements) > 0 or p.acknowledge_by is not null and p.customer_id is not null))`,
  },
];
