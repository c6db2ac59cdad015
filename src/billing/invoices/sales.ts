import type { DisputeRow, OrderRow, PaymentRow, RefundRow } from "../../core/rules/record.ts";
import type { InvoiceParty } from "../../core/shapes/invoices.ts";
import type { Sql } from "../../platform/database/database.ts";
import { instant } from "../../platform/database/table.ts";
import type { Instant } from "../../platform/time.ts";
import { INVOICES, type InvoiceRow } from "./rows.ts";

type OrderFields =
  "id" | "kind" | "mode" | "status" | "amountMinor" | "currency" | "dueMinor" | "paidMinor" | "creditedMinor";
type OrderWords = "reference" | "description" | "locale" | "lines" | "terms";
type PaymentFields =
  "id" | "amountMinor" | "surplusMinor" | "discountMinor" | "writtenOffMinor" | "paidAt" | "recordedAt";
type RefundFields = "id" | "paymentId" | "status" | "amountMinor" | "purpose" | "replacements" | "lines" | "partOf";

export type SaleRefund = Pick<RefundRow, RefundFields | "createdAt">;

/** As much of an order's record as its documents depend on. Loading all of it would cost several times as much. */
export interface Sale extends Pick<OrderRow, OrderFields | OrderWords | "createdAt" | "paidAt"> {
  amendments: number;
  amendedAt: Instant | null;
  /** Those that count towards the order. */
  payments: (Pick<PaymentRow, PaymentFields> & { isCapture: boolean })[] | null;
  /** In the order in which they came to their present status. */
  refunds: SaleRefund[] | null;
  /** Those that have taken money. */
  disputes: Pick<DisputeRow, "amountMinor" | "createdAt">[] | null;
  buyer: InvoiceParty | null;
  period: { from: Instant; to: Instant } | null;
  documents: InvoiceRow[] | null;
}

const COUNTED = "p.order_id = o.id and p.currency = o.currency and p.reversed_at is null";

// One statement sees one snapshot, so it needs no lock on the orders. A later change queues its order again.
const LOAD = `
  select json_agg(s) as sales from (
    select o.id, o.kind, o.mode, o.status, o.amount_minor as "amountMinor", o.currency, o.due_minor as "dueMinor",
      o.paid_minor as "paidMinor", o.credited_minor as "creditedMinor", o.reference, o.description, o.locale, o.lines, o.terms,
      ${instant("o.created_at")} as "createdAt", ${instant("o.paid_at")} as "paidAt",
      coalesce(json_array_length(o.amendments), 0) as amendments, o.amendments -> -1 -> 'at' as "amendedAt",
      (select json_agg(r) from (
        select p.id, p.amount_minor as "amountMinor", p.surplus_minor as "surplusMinor", p.discount_minor as "discountMinor",
          p.written_off_minor as "writtenOffMinor", ${instant("p.paid_at")} as "paidAt", ${instant("p.recorded_at")} as "recordedAt",
          (select reservation is not null from paidonce.attempts where id = p.attempt_id) is true as "isCapture"
        from paidonce.payments p where ${COUNTED} order by p.position) r) as payments,
      case when o.refunded_minor > 0 then (select json_agg(r) from (
        select f.id, f.payment_id as "paymentId", f.status, f.amount_minor as "amountMinor", f.purpose, f.replacements,
          f.lines, f.part_of as "partOf", ${instant("f.created_at")} as "createdAt"
        from paidonce.payments p join paidonce.refunds f on f.payment_id = p.id where ${COUNTED}
        order by f.status_at, f.position) r) end as refunds,
      case when o.disputed_minor > 0 then (select json_agg(r) from (
        select d.amount_minor as "amountMinor", ${instant("d.created_at")} as "createdAt"
        from paidonce.payments p join paidonce.disputes d on d.payment_id = p.id
        where ${COUNTED} and d.status <> 'won' and not d.inquiry) r) end as disputes,
      (select json_build_object('name', name, 'address', address, 'taxId', tax_id)
        from paidonce.customers where id = o.customer_id) as buyer,
      case when o.kind = 'membership' then (
        select json_build_object('from', ${instant("starts_at")}, 'to', ${instant("ends_at")})
        from paidonce.membership_periods where order_id = o.id limit 1) end as period,
      (select json_agg(r) from (
        select ${INVOICES.fields} from paidonce.invoices where order_id = o.id order by position) r) as documents
    from unnest($1::text[]) with ordinality as wanted(id, place) join paidonce.orders o on o.id = wanted.id
    order by wanted.place) s`;

export async function loadSales(sql: Sql, orderIds: string[]): Promise<Sale[]> {
  const [row] = await sql.query<{ sales: Sale[] | null }>(LOAD, [orderIds]);
  return row?.sales ?? [];
}
