import type { Engine } from "../../core/engine/engine.ts";
import type { StatementSuggestion } from "../../core/shapes/statements.ts";
import { instant } from "../../platform/database/table.ts";
import { DAY, type Instant } from "../../platform/time.ts";
import { keyOf, quoter } from "./choose.ts";
import { type Line, noonOf } from "./lines.ts";

/** Most unpaid orders are abandoned baskets, which pile up for ever, so only the newest are looked through. */
const NEWEST_MAX = 5000;

const newest = (condition: string): string => `(
  select id, reference, currency, mode, created_at, due_minor - paid_minor + credited_minor as "amountMinor"
  from paidonce.orders where ${condition} order by position desc limit ${NEWEST_MAX})`;

// Each condition is that of an index.
const AWAITING = `
  select id, reference, currency, "amountMinor", ${instant("created_at")} as "createdAt"
  from (${newest("status = 'pending'")}
    union all ${newest("status = 'confirmed' and (paid_at is null or due_minor > paid_minor - credited_minor)")}) unpaid
  where "amountMinor" = any($1) and mode = $2 order by created_at desc`;

interface Awaiting {
  id: string;
  reference: string | null;
  currency: string;
  amountMinor: number;
  createdAt: Instant;
}

/** For buyers who left out the transfer reference: the orders that await a line's sum. None is matched without a person. */
export async function awaitingSuggester(
  { db, accounts }: Engine,
  lines: Line[],
): Promise<(line: Line) => StatementSuggestion[]> {
  const sums = lines.flatMap(({ amountMinor, orderIds }) =>
    amountMinor > 0 && orderIds.length === 0 ? amountMinor : [],
  );
  const orders = sums.length > 0 ? await db.query<Awaiting>(AWAITING, [sums, accounts.defaultMode]) : [];
  const bySum = Map.groupBy(orders, ({ amountMinor }) => amountMinor);
  return (line) => {
    if (line.orderIds.length > 0) return [];
    const quotes = quoter(line.text);
    return (bySum.get(line.amountMinor) ?? [])
      .filter(({ currency, createdAt }) => currency === line.currency && createdAt < noonOf(line.bookedOn) + DAY)
      .map((order) => ({ ...order, isQuoted: quotes(keyOf(order.reference ?? "")) }))
      .sort((a, b) => Number(b.isQuoted) - Number(a.isQuoted))
      .map(({ id, amountMinor, isQuoted }) => ({
        kind: "order",
        id,
        orderId: id,
        amountMinor,
        reason: isQuoted
          ? "It quotes your own reference for the order, which awaits this sum."
          : "The order awaits this sum, but the line doesn't quote it.",
      }));
  };
}
