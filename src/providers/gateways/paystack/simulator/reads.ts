import { z } from "zod";
import type { NetworkResponse } from "../../../../platform/network.ts";
import {
  type Call,
  numberedPage,
  type Route,
  readForm,
  readRoute,
  type Span,
  takePage,
  type View,
} from "../../../simulator-kit/index.ts";
import { settledTransactions, settlementView } from "./settlements.ts";
import type { Dispute, Refund, State, Transaction } from "./state.ts";
import { disputeView, refundView, transactionView } from "./views.ts";
import { ok, refuse, wholeNumber } from "./wire.ts";

const time = z.union([z.iso.datetime({ offset: true }), z.iso.date()]).transform(Date.parse);

const listFields = z.object({
  from: time.default(0),
  to: time.default(Number.POSITIVE_INFINITY),
  page: wholeNumber.default(1),
  perPage: wholeNumber.default(50),
  use_cursor: z.stringbool().default(false),
  next: z.base64().optional(),
  status: z.string().optional(),
  transaction: z.string().optional(),
  reference: z.string().optional(),
});
type ListQuery = z.output<typeof listFields>;

export function readRoutes(state: State): Route[] {
  const transactions = state.transactions.lagged;
  const one = (message: string, row: Transaction | undefined): NetworkResponse => {
    if (!row) refuse("transaction_not_found", "Transaction reference not found.", state.quirks.notFoundStatus);
    return ok(message, transactionView(state, row));
  };
  return [
    readRoute("/transaction/verify/:reference", ({ params }) =>
      one("Verification successful", transactions.by("reference", params.reference ?? "")[0]),
    ),
    readRoute("/transaction/:id", ({ params }) => one("Transaction retrieved", transactions.get(params.id ?? ""))),
    readRoute("/transaction", (call) => listTransactions(state, queryOf(state, call))),
    readRoute("/refund/:id", ({ params }) => {
      const row = state.refunds.lagged.get(params.id ?? "") ?? refuse("not_found", "Refund not found", 404);
      return ok("Refund retrieved", refundView(state, row));
    }),
    readRoute("/refund", (call) => listRefunds(state, queryOf(state, call))),
    readRoute("/dispute", (call) => {
      const query = queryOf(state, call);
      const rows = reversalsFor(state.disputes.lagged, query);
      return listAnswer("Disputes retrieved", rows, query, (row) => disputeView(state, row));
    }),
    readRoute("/settlement", (call) => {
      const query = queryOf(state, call);
      const rows = [...state.world.payouts.lagged.newestFirst(spanOf(query))];
      return listAnswer("Settlements retrieved", rows, query, (row) => settlementView(state, row));
    }),
    readRoute("/settlement/:id/transactions", (call) => {
      const payout = state.world.payouts.get(call.params.id ?? "") ?? refuse("not_found", "Settlement not found", 404);
      const rows = payout.status === "paid" ? settledTransactions(state, payout) : [];
      const view = (row: Transaction): object => ({ ...transactionView(state, row), fees: row.fees });
      return listAnswer("Transactions retrieved", rows, queryOf(state, call), view);
    }),
  ];
}

function queryOf(state: State, call: Call): ListQuery {
  const query = readForm(call.query, listFields);
  return { ...query, perPage: Math.min(query.perPage, state.quirks.pageSizeMax) };
}

/** Paystack's `to` is part of the window. */
function spanOf({ from, to }: ListQuery): Span {
  return { from, to: to + 1 };
}

function listAnswer<Row>(message: string, rows: Row[], query: ListQuery, view: (row: Row) => object): NetworkResponse {
  const { page, perPage } = query;
  const { rows: shown, pageCount } = numberedPage(rows, perPage, page);
  return ok(message, shown.map(view), { total: rows.length, skipped: (page - 1) * perPage, perPage, page, pageCount });
}

function listTransactions(state: State, query: ListQuery): NetworkResponse {
  const message = "Transactions retrieved";
  const view = (row: Transaction): object => ({ ...transactionView(state, row), transaction_date: undefined });
  const matches = (row: Transaction): boolean => !query.status || row.status === query.status;
  const table = state.transactions.lagged;
  if (!query.use_cursor) return listAnswer(message, [...table.newestFirst(spanOf(query))].filter(matches), query, view);

  const older = table.newestFirst({ ...spanOf(query), afterId: query.next && atob(query.next) });
  const { rows, hasMore } = takePage(Iterator.from(older).filter(matches), query.perPage);
  const next = hasMore ? btoa(rows.at(-1)?.id ?? "") : null;
  return ok(message, rows.map(view), { next, previous: null, perPage: query.perPage });
}

function listRefunds(state: State, query: ListQuery): NetworkResponse {
  const { linksRefunds, keepsRefundReferences } = state.quirks;
  const rows =
    keepsRefundReferences && query.reference
      ? state.refunds.lagged.by("reference", query.reference.toLowerCase())
      : reversalsFor<Refund>(state.refunds.lagged, linksRefunds ? query : { ...query, transaction: undefined });
  return listAnswer("Refunds retrieved", rows, query, (row) => refundView(state, row));
}

function reversalsFor<Row extends Refund | Dispute>(table: View<Row, "transaction">, query: ListQuery): Row[] {
  if (!query.transaction) return [...table.newestFirst(spanOf(query))];
  return table.newestBy("transaction", query.transaction, spanOf(query));
}
