import { slotOf } from "../../core/totals/figures.ts";
import { disagreeing, type Invariant } from "./invariant.ts";

const RATES = `paidonce.invoices d,
  json_to_recordset(d.taxes) as rate("taxPercent" text, "netMinor" bigint, "taxMinor" bigint, "totalMinor" bigint)`;

const SIGN = "case d.kind when 'invoice' then 1 else -1 end";

export const INVOICE_INVARIANTS: Invariant[] = [
  {
    name: "invoice_series_whole",
    description:
      "Each series counts from 1 with no gap or repeat, its numbers end in their place, and its dates run forwards.",
    brokenBy: `
      select id, number, place, before as "placeBefore" from (
        select id, number, place, issued_at, lag(place, 1, 0) over series as before, lag(issued_at) over series as issued_before
        from paidonce.invoices window series as (partition by kind, mode order by place)) d
      where place <> before + 1 or issued_at < issued_before or ltrim(substring(number from '[0-9]*$'), '0') <> place::text`,
  },
  {
    name: "invoices_add_up",
    description: "Each document's lines come to its sum for each rate, and those sums to its total and its tax.",
    brokenBy: disagreeing(
      `select d.id || ' ' || coalesce("taxPercent", 'no rate'), currency, "netMinor" + "taxMinor" from ${RATES}
       union all select d.id || ' total', currency, "totalMinor" from ${RATES}
       union all select d.id || ' tax', currency, "taxMinor" from ${RATES}`,
      `select id || ' ' || coalesce("taxPercent", 'no rate'), currency, quantity * "unitAmountMinor"
       from paidonce.invoices, json_to_recordset(lines) as line("taxPercent" text, quantity bigint, "unitAmountMinor" bigint)
       union all select id || ' total', currency, total_minor from paidonce.invoices
       union all select id || ' tax', currency, tax_minor from paidonce.invoices`,
    ),
  },
  {
    name: "invoice_tax_fits_rate",
    description:
      "The tax on each invoice, and on all its credit notes together, is the rate's share to the nearest unit.",
    brokenBy: `
      select coalesce(d.invoice_id, d.id) as id, d.kind, "taxPercent", sum("taxMinor") as "taxMinor" from ${RATES} group by 1, 2, 3
      having sum("taxMinor") <> round(sum("totalMinor") * coalesce("taxPercent"::numeric(30, 20), 0) / (100 + coalesce("taxPercent"::numeric, 0)))`,
  },
  {
    name: "invoices_match_orders",
    description: "Each sale since invoices were turned on is invoiced once, at its price, and never credited by more.",
    // Hosts' clocks differ a little, so an order from the first minute may have been sold before they were on.
    brokenBy: `
      select o.id, o.status, o.due_minor as "dueMinor", d.standing as "standingMinor"
      from paidonce.orders o left join (
        select order_id, sum(${SIGN} * total_minor) as standing, sum(total_minor) filter (where reason = 'refund') as refunded
        from paidonce.invoices d group by order_id) d on d.order_id = o.id
      where (select settings is not null from paidonce.invoicing)
        and not exists (select from paidonce.invoice_queue q where q.order_id = o.id)
        and case
          when d.order_id is null then o.kind in ('sale', 'membership') and o.paid_at is not null and o.due_minor > 0
            and o.status <> 'cancelled' and o.created_at > (select switched_at + interval '1 minute' from paidonce.invoicing)
          when o.status = 'cancelled' then d.standing <> 0
          else d.standing not between 0 and o.amount_minor
            or o.paid_at is not null and d.standing + coalesce(d.refunded, 0) < o.due_minor end`,
  },
  {
    name: "tax_slots_match_invoices",
    description: "The report's tax for each half hour comes to that on its invoices and credit notes.",
    brokenBy: disagreeing(
      `select concat_ws(' ', slot, mode, kind, tax_percent, part), currency, amount
       from paidonce.tax_slots, unnest('{total,tax}'::text[], array[total_minor, tax_minor]) as x(part, amount)`,
      `select concat_ws(' ', ${slotOf("issued_at")}, mode, kind, "taxPercent", part), currency, amount
       from ${RATES}, unnest('{total,tax}'::text[], array["totalMinor", "taxMinor"]) as x(part, amount)`,
    ),
  },
];
