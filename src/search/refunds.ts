import { z } from "zod";
import { bookName, bookOfPayment, loadBooks } from "../books/load.ts";
import { type Refund, refundView } from "../books/views.ts";
import { listRows, type Page, pageQuery } from "../database/pages.ts";
import type { Engine } from "../engine/engine.ts";
import { validate } from "../platform/errors.ts";
import { byId } from "../rules/draft.ts";

export const refundsQuery = z.strictObject({
  ...pageQuery,
  status: z.enum(["pending", "succeeded", "failed"]).optional(),
});

/** A refund is small, but its book may not be. */
const BOOKS_AT_ONCE = 25;

export async function listRefunds(engine: Engine, query: z.input<typeof refundsQuery> = {}): Promise<Page<Refund>> {
  const { status, ...page } = validate(refundsQuery, query);
  const { data, next } = await listRows<{ refundId: string; id: string; orderId: string | null }>(engine.db, {
    table: "refunds",
    fields: `id as "refundId", payment_id as id, (select order_id from paidonce.payments where id = t.payment_id) as "orderId"`,
    filters: { "status = ?": status },
    ...page,
  });
  const refunds: Refund[] = [];
  for (let at = 0; at < data.length; at += BOOKS_AT_ONCE) {
    const rows = data.slice(at, at + BOOKS_AT_ONCE);
    const books = await loadBooks(engine.db, rows.map(bookOfPayment));
    for (const row of rows) {
      // A payment that has just been moved out of suspense is no longer in the book that was asked for.
      const book = books.get(bookName(bookOfPayment(row)));
      if (book?.refunds.length) refunds.push(refundView(book, byId(book.refunds, row.refundId)));
    }
  }
  return { data: refunds, next };
}
