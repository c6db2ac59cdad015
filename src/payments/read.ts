import { type BookKey, bookOfPayment, readBook } from "../books/load.ts";
import { type Payment, paymentView } from "../books/views.ts";
import type { Engine } from "../engine/engine.ts";
import { notFound, validate } from "../platform/errors.ts";
import { id } from "../platform/input.ts";
import { byId } from "../rules/draft.ts";

export async function locatePayment({ db }: Engine, paymentId: string): Promise<BookKey> {
  const [row] = await db.query<{ id: string; orderId: string | null }>(
    'select id, order_id as "orderId" from paidonce.payments where id = $1',
    [validate(id, paymentId)],
  );
  if (!row) throw notFound("payment", paymentId);
  return bookOfPayment(row);
}

export async function getPayment(engine: Engine, paymentId: string): Promise<Payment> {
  const book = await readBook(engine.db, await locatePayment(engine, paymentId));
  return paymentView(engine, book, byId(book.payments, paymentId));
}
