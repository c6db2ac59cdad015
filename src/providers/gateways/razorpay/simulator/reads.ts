import { z } from "zod";
import { DAY, SECOND } from "../../../../platform/time.ts";
import {
  BadInput,
  type BookedPayout,
  type Call,
  json,
  type Route,
  readForm,
  readRoute,
  type Span,
  takePage,
} from "../../../simulator-kit/index.ts";
import { instantSettlementView, isInstant, reconRows, settlementView } from "./settlements.ts";
import type { Order, State } from "./state.ts";
import { collectionView, disputeView, orderView, paymentView, refundView, tokenView } from "./views.ts";
import { existing } from "./wire.ts";
import { tokenOf } from "./writes.ts";

const whole = z.coerce.number().int().nonnegative();
const parameters = z.object({
  from: whole.optional(),
  to: whole.optional(),
  count: whole.min(1).max(100).default(10),
  skip: whole.default(0),
  receipt: z.string().optional(),
});
const reconParameters = z.object({
  year: z.string().regex(/^\d{4}$/),
  month: z.string().regex(/^\d\d$/),
  day: z
    .string()
    .regex(/^\d\d$/)
    .default(""),
  count: whole.min(1).max(1000).default(10),
  skip: whole.default(0),
});
type Asked = z.output<typeof parameters> & Pick<Call, "params"> & { id: string; span: Span; expand: string[] };

function read({ quirks }: State, { query, params }: Call): Asked {
  const asked = readForm(query, parameters);
  const { from = 0, to = Number.POSITIVE_INFINITY } = asked;
  const span = quirks.inclusiveBounds
    ? { from: from * SECOND, to: (to + 1) * SECOND }
    : { from: (from + 1) * SECOND, to: to * SECOND };
  // The documentation writes `expand[]`, and Razorpay's SDK nests that inside another `expand`.
  const expand = [...new URLSearchParams(query)].flatMap(([name, value]) => (name.startsWith("expand[") ? value : []));
  return { ...asked, params, id: params.id ?? "", span, expand };
}

function page<Row>(
  rows: Iterable<Row>,
  { count, skip }: Pick<Asked, "count" | "skip">,
  view: (row: Row) => object,
): object {
  return collectionView(takePage(rows, count, skip).rows.map(view));
}

function ordersFor({ orders, quirks }: State, { receipt, span }: Asked): Iterable<Order> {
  if (receipt === undefined) return orders.lagged.newestFirst(span);
  if (!quirks.matchesPartOfReceipt) return orders.lagged.newestBy("receipt", receipt, span);
  return [...orders.lagged.newestFirst(span)].filter((order) => order.receipt?.includes(receipt));
}

const ORDER_LIFE_MS = 180 * DAY;

export function readRoutes(state: State): Route[] {
  const { orders, payments, refunds, disputes, quirks, world } = state;
  const recent = (id: string): Order => {
    const order = existing(orders.lagged.get(id));
    if (order.createdAt >= world.now() - ORDER_LIFE_MS) return order;
    throw new BadInput("Order older than 180 days, please use reports.");
  };
  const listed = (asked: Asked): Iterable<Order> => {
    const from = Math.max(asked.span.from ?? 0, quirks.hidesOldOrders ? world.now() - ORDER_LIFE_MS : 0);
    return ordersFor(state, { ...asked, span: { ...asked.span, from } });
  };
  const tries = ({ id }: Order, withCard: boolean): object =>
    collectionView(payments.lagged.by("order", id).map((row) => paymentView(state, row, withCard)));
  const expanded = (order: Order, { expand }: Asked): object => {
    const withCard = expand.includes("payments.card");
    return {
      ...orderView(order),
      ...((withCard || expand.includes("payments")) && { payments: tries(order, withCard) }),
    };
  };
  const payouts = ({ span }: Asked, instant: boolean): BookedPayout[] =>
    [...world.payouts.lagged.newestFirst(span)].filter((payout) => isInstant(payout) === instant);
  const answers: Record<string, (asked: Asked) => object> = {
    "/orders": (asked) => page(listed(asked), asked, (order) => expanded(order, asked)),
    "/orders/:id": ({ id }) => orderView(recent(id)),
    "/orders/:id/payments": ({ id }) => tries(recent(id), false),
    "/payments": (asked) => page(payments.lagged.newestFirst(asked.span), asked, (row) => paymentView(state, row)),
    "/payments/:id": ({ id, expand }) => paymentView(state, existing(payments.lagged.get(id)), expand.includes("card")),
    "/payments/:id/refunds": (asked) =>
      page(refunds.lagged.newestBy("payment", existing(payments.get(asked.id)).id, asked.span), asked, refundView),
    "/refunds": (asked) => page(refunds.lagged.newestFirst(asked.span), asked, refundView),
    "/refunds/:id": ({ id }) => refundView(existing(refunds.lagged.get(id))),
    "/disputes": (asked) => page(disputes.lagged.newestFirst(), asked, disputeView),
    "/disputes/:id": ({ id }) => disputeView(existing(disputes.lagged.get(id))),
    "/customers/:id/tokens/:token": ({ id, params }) => tokenView(tokenOf(state, id, params.token)),
    "/settlements": (asked) => page(payouts(asked, false), asked, settlementView),
    "/settlements/ondemand": (asked) =>
      page(payouts(asked, true), asked, (row) => instantSettlementView(row, asked.expand.includes("ondemand_payouts"))),
  };
  return [
    ...Object.entries(answers).map(([path, answer]) =>
      readRoute(`/v1${path}`, (call) => json(answer(read(state, call)))),
    ),
    readRoute("/v1/settlements/recon/combined", ({ query }) => {
      const { year, month, day, ...paging } = readForm(query, reconParameters);
      return json(page(reconRows(state, `${year}-${month}-${day}`), paging, (row) => row));
    }),
  ];
}
