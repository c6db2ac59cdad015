import { z } from "zod";
import { isoTime } from "../../../../platform/time.ts";
import { type BookedPayout, type Span, takePage } from "../../../simulator-kit/index.ts";
import { type Context, instant, type Resolver, resolver } from "./resolver.ts";
import type { State } from "./state.ts";
import { chargeView, moneyView, nodeView, refundView, requestView } from "./views.ts";

const listing = z.object({
  first: z.int().min(1).max(2000).default(500),
  last: z.int().min(1).optional(),
  after: z.string().nullish(),
  filter: z
    .object({
      externalReference: z.object({ eq: z.string() }).optional(),
      created: z.object({ gte: instant.optional(), lt: instant.optional() }).optional(),
    })
    .default({}),
});
type Listing = z.output<typeof listing>;

const search = z.object({
  filter: z.object({ externalReference: z.object({ eq: z.string().optional(), in: z.array(z.string()).default([]) }) }),
});

function spanOf({ after, filter }: Listing): Span {
  return { from: filter.created?.gte, to: filter.created?.lt, afterId: after ?? undefined };
}

function connection<Row extends { id: string }>(
  state: State,
  { first }: Listing,
  all: Iterable<Row>,
  view: (state: State, row: Row) => object,
): object {
  const { rows, hasMore: hasNextPage } = takePage(all, Math.min(first, state.quirks.pageSizeMax));
  const edges = rows.map((row) => ({ cursor: row.id, node: view(state, row) }));
  return { edges: edges.length > 0 ? edges : null, pageInfo: { hasNextPage, endCursor: edges.at(-1)?.cursor } };
}

/** What a client's bank statement shows for each of its settlements. */
export const SETTLEMENT_TEXT = "STITCH SETTLEMENT";

/** Only pages' payments are listed. A charge of a saved card is in the sum all the same. */
function settlementView(state: State, payout: BookedPayout): object {
  const { id, lines, createdAt, failedAt } = payout;
  const requests = lines.flatMap(({ kind, reference }) => (kind === "payment" && state.requests.get(reference)) || []);
  const list = (rows: typeof requests): Resolver =>
    resolver("client_paymentrequest", listing, (_state, args) => {
      const start = args.last ? -args.last : rows.findIndex((row) => row.id === args.after) + 1;
      return connection(state, args, rows.slice(start), requestView);
    });
  const failure = { __typename: "SettlementFailed", date: isoTime(failedAt), settlementFailedReason: "bank_error" };
  return {
    __typename: "Settlement",
    id,
    status: failedAt === null ? { __typename: "SettlementCompleted", date: isoTime(createdAt) } : failure,
    amount: moneyView(state, payout),
    reference: SETTLEMENT_TEXT,
    paymentInitiationRequests: list(requests),
    paymentInitiations: list([]),
    directDeposits: list([]),
  };
}

const CLIENT: Record<string, Resolver> = {
  id: (_args, { state }) => Buffer.from(`client/${state.clientId}`).toString("base64"),
  clientId: (_args, { state }) => state.clientId,

  paymentInitiationRequests: resolver("client_paymentrequest", listing, (state, args) => {
    const { lagged } = state.requests;
    const reference = args.filter.externalReference?.eq;
    const rows =
      reference === undefined ? lagged.newestFirst(spanOf(args)) : lagged.by("reference", reference).reverse();
    return connection(state, args, rows, requestView);
  }),

  refunds: resolver("client_refund", listing, (state, args) => {
    const byBank = Iterator.from(state.refunds.lagged.newestFirst(spanOf(args))).filter(({ chargeId }) => !chargeId);
    return connection(state, args, byBank, refundView);
  }),

  settlements: resolver("client_paymentrequest", listing, (state, args) =>
    connection(state, args, state.world.payouts.newestFirst(spanOf(args)), settlementView),
  ),

  transactions: resolver("client_paymentrequest", search, (state, { filter: { externalReference } }) => ({
    edges: [...new Set([externalReference.eq ?? [], externalReference.in].flat())].flatMap((reference) => [
      ...state.charges.lagged.by("reference", reference).map((row) => ({ node: chargeView(state, row) })),
      ...state.refunds.lagged.by("reference", reference).map((row) => ({ node: refundView(state, row) })),
    ]),
  })),
};

export const QUERIES = {
  client: CLIENT,
  node({ id }: { id: string }, { state }: Context): object | null {
    const payout = state.world.payouts.get(id);
    return payout ? settlementView(state, payout) : nodeView(state, id);
  },
};
