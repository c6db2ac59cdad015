import type { Order, Payment } from "../../core/shapes/orders.ts";
import type { StatementLine, StatementSuggestion } from "../../core/shapes/statements.ts";
import { PAGE_SIZE_MAX } from "../../platform/database/pages.ts";
import { orderName } from "./actions/money.ts";
import type { Visit } from "./visit.ts";

export type Choice = Pick<StatementSuggestion, "kind" | "id">;

/** Something that a statement line may be matched to. */
export interface Target extends Choice {
  name: string;
  path: string;
  /** What the bank has yet to show of it. Money in is positive. */
  amountMinor: number;
  currency: string;
  /** For an order: it has a transfer that an operator recorded and no line shows. */
  hasRecorded?: boolean;
}

/** Its name in a form. */
export const keyOf = ({ kind, id }: Choice): string => `${kind}:${id}`;

export function choicesIn({ query }: Visit): Choice[] {
  return Object.keys(query).flatMap((name) => {
    const [, kind, id] = /^(order|payout|payment|refund):(\w+)$/.exec(name) ?? [];
    return id ? { kind: kind as Choice["kind"], id } : [];
  });
}

/** An order's recorded transfers and refunds by hand that no line shows. */
async function unshown({ library }: Visit, { id: orderId, payments, refunds }: Order): Promise<Choice[]> {
  const { data } = await library.statements.lines({ orderId, limit: PAGE_SIZE_MAX });
  const shown = new Set(data.flatMap(({ matches }) => matches.map(({ targetId }) => targetId)));
  return [
    ...payments.flatMap(({ id, source, reversedAt }): Choice[] =>
      source === "bank_transfer" && reversedAt === null ? [{ kind: "payment", id }] : [],
    ),
    ...refunds.flatMap(({ id, origin }): Choice[] => (origin === "by_hand" ? [{ kind: "refund", id }] : [])),
  ].filter(({ id }) => !shown.has(id));
}

export async function targetOf(visit: Visit, { kind, id }: Choice): Promise<Target> {
  const { orders, payouts, payments, refunds } = visit.library;
  if (kind === "payout") {
    const { account, providerReference, status, amountMinor: whole, arrivedMinor, currency } = await payouts.get(id);
    const amountMinor = (status === "failed" && arrivedMinor !== 0 ? 0 : whole) - arrivedMinor;
    const name = `Payout ${providerReference ?? ""} from ${account}`;
    return { kind, id, name, path: `/payouts/${id}`, amountMinor, currency };
  }
  const refund = kind === "refund" ? await refunds.get(id) : undefined;
  const payment = kind === "order" ? undefined : await payments.get(refund?.paymentId ?? id);
  const order = await orders.get(payment?.orderId ?? id);
  const about = { kind, id, path: `/orders/${order.id}`, currency: order.currency };
  const name = orderName(order);
  if (refund) return { ...about, name: `Refund of order ${name}`, amountMinor: -refund.amountMinor };
  if (payment) return { ...about, name: `Recorded transfer for order ${name}`, amountMinor: payment.amountMinor };
  const hasRecorded = (await unshown(visit, order)).some((each) => each.kind === "payment");
  return { ...about, name: `Order ${name}`, amountMinor: order.outstandingMinor, hasRecorded };
}

/** The payments that undoing its match would reverse. They have the line's id as their reference. */
export async function paymentsMadeBy(
  { library }: Visit,
  line: StatementLine,
): Promise<{ order: Order; payment: Payment }[]> {
  const ids = new Set(line.matches.flatMap(({ kind, orderId }) => (kind === "payment" && orderId) || []));
  const orders = await Promise.all(ids.values().map((id) => library.orders.get(id)));
  return orders.flatMap((order) =>
    order.payments
      .filter(({ providerReference, reversedAt }) => providerReference.startsWith(line.id) && reversedAt === null)
      .map((payment) => ({ order, payment })),
  );
}

const TERMS_MAX = 20;

/** What a search names. Commas part its terms, so that one line can be split among several. */
export async function findChoices(visit: Visit, typed: string): Promise<Choice[]> {
  const { library } = visit;
  const found: Choice[] = [];
  const terms = typed.split(",").map((term) => term.trim());
  for (const q of terms.filter(Boolean).slice(0, TERMS_MAX)) {
    for (const order of (await library.search({ q })).orders)
      found.push(...(await unshown(visit, order)), { kind: "order", id: order.id });
    for (const { id } of (await library.payouts.list({ providerReference: q })).data)
      found.push({ kind: "payout", id });
  }
  return found;
}
