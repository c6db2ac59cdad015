import type { Engine } from "../../core/engine/engine.ts";
import type { Change } from "../../core/records/change.ts";
import { ORDERS } from "../../core/records/tables.ts";
import type { Rule } from "../../core/rules/decide.ts";
import { providerPaymentId } from "../../core/rules/payments.ts";
import { applyItems, applyPurchasePayment, applyRefundedSum } from "../../core/rules/purchases.ts";
import type { OrderRow } from "../../core/rules/record.ts";
import { newOrder } from "../../flows/orders/create.ts";
import type { Sql } from "../../platform/database/database.ts";
import { toJson } from "../../platform/database/table.ts";
import type { OrderLine } from "../../providers/contract/adapter.ts";
import type { TransactionSnapshot } from "../../providers/contract/purchases.ts";
import type { PaymentSnapshot } from "../../providers/contract/snapshot.ts";
import type { StoredPurchase, TransactionRow } from "./rules.ts";
import type { FetchedPurchase } from "./settle.ts";
import { believesRefund } from "./stale-reads.ts";

const INSERT_ORDERS = ORDERS.insert("$1");

const BOOKED = 'select key, id, amount_minor as "amountMinor" from paidonce.orders where key = any($1)';

const IMPORTED = `
  select p.reference as key, o.id, o.amount_minor as "amountMinor" from paidonce.payments p join paidonce.orders o on o.id = p.order_id
  where p.id = any($1) and o.kind = 'imported'`;

type Booked = Pick<OrderRow, "key" | "id" | "amountMinor">;

/** Every account that reports the transaction derives the same key, so the sale gets one order. */
function orderKey({ ids }: Engine, { store, environment }: StoredPurchase, { id }: TransactionSnapshot): string {
  return ids.derive("key", "purchase", store, environment, id);
}

/**
 * Makes an order for each transaction that needs one, and gives the changes that book its money. A look-up that was
 * overtaken still adds what is new, but takes no refund back.
 */
export async function bookTransactions(
  engine: Engine,
  tx: Sql,
  purchase: StoredPurchase,
  fetched: FetchedPurchase,
): Promise<{ transactions: TransactionRow[]; money: Change<void>[] }> {
  const { seen, account, stamp, lookedAt, cause } = fetched;
  const forRules = { account, stamp, lookedAt, snapshot: null, attemptId: null };
  const keys = seen.transactions.map((each) => orderKey(engine, purchase, each));
  const booked = new Map((await tx.query<Booked>(BOOKED, [keys])).map((order) => [order.key, order]));
  const imported = await importedOrders(engine, tx, fetched);
  const latestAt = Math.max(...seen.transactions.map(({ at }) => at));
  const rows = new Map(purchase.transactions.map((row) => [row.id, row]));
  const isMoney = purchase.environment === account.mode;
  const now = engine.clock.now();
  const orders: OrderRow[] = [];
  const money: Change<void>[] = [];

  for (const transaction of seen.transactions) {
    const { id, at, price } = transaction;
    const key = orderKey(engine, purchase, transaction);
    const before = rows.get(id);
    const importedOrder = imported.find((order) => order.key === transaction.payment?.reference);
    if (importedOrder) booked.set(key, importedOrder);
    // Periods that ended before we had the account are not today's takings. An import books them on their own days.
    const isHistory = transaction.payment !== undefined && at < Math.min(account.createdAt, latestAt);
    const fresh = booked.has(key) || isHistory ? null : orderFor(engine, purchase, transaction, isMoney);
    if (fresh) {
      orders.push(fresh);
      booked.set(key, fresh);
    }
    const order = booked.get(key);
    const saidMinor = before?.refundedMinor ?? 0;
    const said = transaction.refundedMinor === "all" ? order?.amountMinor : transaction.refundedMinor;
    const believedMinor = believesRefund(before, transaction, lookedAt) ? (said ?? saidMinor) : saidMinor;
    const nowMinor = order ? Math.max(believedMinor, stamp < purchase.stamp ? saidMinor : 0) : 0;
    const unpriced = isMoney && !order && price === null && before?.unpricedAt !== null;
    const unpricedAt = unpriced ? (before?.unpricedAt ?? lookedAt) : null;
    rows.set(id, {
      purchaseId: purchase.id,
      id,
      at,
      orderId: order?.id ?? null,
      unpricedAt,
      refundedMinor: nowMinor,
      refundedAt: nowMinor > saidMinor ? now : (before?.refundedAt ?? null),
      reversedAt: nowMinor < saidMinor ? now : (before?.reversedAt ?? null),
    });
    if (!order) continue;

    const payment = isMoney && order.amountMinor > 0 ? paymentOf(transaction, fetched) : null;
    const paymentIds = payment ? [providerPaymentId(engine.ids, account.id, payment.reference)] : [];
    const change = (rule: Rule<void>): number => money.push({ key: { orderId: order.id, paymentIds }, cause, rule });
    // Paid first and refunded after, so that an order which is partly refunded at first sight is never left owing.
    const whole = payment && { ...payment, refunds: [], disputes: [] };
    if (fresh) change((draft) => void (whole && applyPurchasePayment(draft, forRules, whole)));
    if (payment && transaction.payment) change((draft) => applyPurchasePayment(draft, forRules, payment));
    if (nowMinor !== saidMinor && order.amountMinor > 0)
      change((draft) => applyRefundedSum(draft, forRules, { saidMinor, nowMinor }));
    const { items } = transaction;
    if (items && !fresh && seen.state === "active") change((draft) => applyItems(draft, account.id, items));
  }
  if (orders.length > 0) await tx.query(INSERT_ORDERS, [toJson(orders)]);
  return { transactions: [...rows.values()].sort((a, b) => a.at - b.at), money };
}

/** The orders that an import made for the purchase's payments, with the payment's reference as their `key`. */
async function importedOrders({ ids }: Engine, tx: Sql, { account, seen }: FetchedPurchase): Promise<Booked[]> {
  const paymentIds = seen.transactions.flatMap(({ payment }) =>
    payment ? providerPaymentId(ids, account.id, payment.reference) : [],
  );
  return paymentIds.length > 0 ? tx.query<Booked>(IMPORTED, [paymentIds]) : [];
}

/** A free period needs no order. A one-off that brought no money has one of zero, for its ship notice. */
function orderFor(
  engine: Engine,
  purchase: StoredPurchase,
  transaction: TransactionSnapshot,
  isMoney: boolean,
): OrderRow | null {
  const price = transaction.payment ?? transaction.price;
  if (price === null || !purchase.honoured) return null;
  const amountMinor = isMoney ? price.amountMinor : 0;
  if (amountMinor === 0 && purchase.kind === "subscription") return null;
  const { id, store, productId, environment, customerId } = purchase;
  const facts = {
    key: orderKey(engine, purchase, transaction),
    kind: "purchase",
    mode: environment,
    amountMinor,
    currency: price.currency,
    customer: { id: customerId },
    reference: id,
    description: productId,
    lines: purchase.kind === "one_off" ? linesOf(productId, transaction, amountMinor) : null,
    metadata: { store, productId, transactionId: transaction.id },
  } as const;
  return { ...newOrder(engine, facts, engine.clock.now()), confirmation: "manual" };
}

/** A store gives a total with tax, which the quantity may not divide. */
function linesOf(
  productId: string,
  { items = [{ productId, quantity: 1 }] }: TransactionSnapshot,
  amountMinor: number,
): OrderLine[] {
  return items.map(({ productId: name, quantity, unitAmountMinor }) => {
    const eachMinor = unitAmountMinor ?? (items.length === 1 ? Math.round(amountMinor / quantity) : 0);
    return { name, quantity, unitAmountMinor: amountMinor === 0 ? 0 : eachMinor };
  });
}

function paymentOf(
  { id, at, price, payment }: TransactionSnapshot,
  { account, seen }: FetchedPurchase,
): PaymentSnapshot | null {
  const indicative = account.adapter.purchases?.indicative;
  return (
    payment ?? (price && { ...price, reference: id, paidAt: at, indicative, fee: null, method: { type: seen.store } })
  );
}
