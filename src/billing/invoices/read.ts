import { z } from "zod";
import type { Engine } from "../../core/engine/engine.ts";
import { INVOICE_KINDS, type Invoice } from "../../core/shapes/invoices.ts";
import { listRows, type Page, pageQuery } from "../../platform/database/pages.ts";
import { timestamp } from "../../platform/database/table.ts";
import { notFound, validate } from "../../platform/errors.ts";
import { id, time } from "../../platform/input.ts";
import { isoTime } from "../../platform/time.ts";
import { issueNow } from "./issue.ts";
import { INVOICES, type InvoiceRow } from "./rows.ts";

function invoiceView({ links }: Engine, row: InvoiceRow): Invoice {
  const { id, kind, number, mode, reason, orderId, paymentId, refundId, currency, totalMinor, taxMinor, taxes } = row;
  const url = links.invoice(id);
  return {
    ...{ id, kind, number, mode, reason, orderId, paymentId, refundId },
    ...{
      credits: null,
      reference: null,
      description: null,
      locale: null,
      terms: null,
      period: null,
      replacesBefore: null,
    },
    buyer: { name: null, address: null, taxId: null },
    ...row.particulars,
    lines: row.lines.map(({ item: _, ...line }) => line),
    ...{ taxes, currency, netMinor: totalMinor - taxMinor, taxMinor, totalMinor },
    issuedAt: isoTime(row.issuedAt),
    url,
    pdfUrl: `${url}/pdf`,
  };
}

export async function getInvoice(engine: Engine, invoiceId: string): Promise<Invoice> {
  const [row] = await engine.db.query<InvoiceRow>(`select ${INVOICES.fields} from paidonce.invoices where id = $1`, [
    validate(id, invoiceId),
  ]);
  if (!row) throw notFound("invoice", invoiceId);
  return invoiceView(engine, row);
}

const OF_ORDER = `select ${INVOICES.fields} from paidonce.invoices where order_id = $1 order by position`;

/** All of an order's documents, oldest first, including any that were still to be issued. */
export async function documentsOf(engine: Engine, orderId: string): Promise<Invoice[]> {
  await issueNow(engine, [orderId]);
  return (await engine.db.query<InvoiceRow>(OF_ORDER, [orderId])).map((row) => invoiceView(engine, row));
}

export const invoicesQuery = z.strictObject({
  ...pageQuery,
  orderId: id.optional(),
  customerId: id.optional(),
  kind: z.enum(INVOICE_KINDS).optional(),
  mode: z.enum(["test", "live"]).optional(),
  number: id.optional(),
  from: time.optional(),
  to: time.optional(),
});

const WAITING = `
  select q.order_id as id from paidonce.orders o join paidonce.invoice_queue q on q.order_id = o.id where o.customer_id = $1`;

export async function listInvoices(engine: Engine, query: z.input<typeof invoicesQuery> = {}): Promise<Page<Invoice>> {
  const { orderId, customerId, kind, mode, number, from, to, ...page } = validate(invoicesQuery, query);
  if (orderId) await issueNow(engine, [orderId]);
  else if (customerId) {
    const waiting = await engine.db.query<{ id: string }>(WAITING, [customerId]);
    await issueNow(
      engine,
      waiting.map((order) => order.id),
    );
  }
  const { data, next } = await listRows<InvoiceRow>(engine.db, {
    table: "invoices",
    fields: INVOICES.fields,
    bytes: "octet_length(t.lines::text)",
    filters: {
      "order_id = ?": orderId,
      "order_id = any(array(select id from paidonce.orders where customer_id = ?))": customerId,
      "kind = ?": kind,
      "mode = ?": mode,
      "number = ?": number,
      // The place is what has an index.
      "place = ?": number && Number(/\d{1,15}$/.exec(number) ?? 0),
      [`issued_at >= ${timestamp("?")}`]: from,
      [`issued_at < ${timestamp("?")}`]: to,
    },
    ...page,
  });
  return { data: data.map((row) => invoiceView(engine, row)), next };
}
