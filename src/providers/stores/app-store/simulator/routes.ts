import { z } from "zod";
import type { NetworkResponse } from "../../../../platform/network.ts";
import { DAY, SECOND } from "../../../../platform/time.ts";
import {
  type Call,
  type Failure,
  json,
  Refused,
  type Route,
  readJson,
  type StorePurchase,
  type StoreTransaction,
  takePage,
  transactionOf,
} from "../../../simulator-kit/index.ts";
import type { State } from "./state.ts";
import { appView, GROUP, isSubscription, renewalView, STATUS, transactionView } from "./views.ts";

const PAGE_SIZE = 20;

const period = z.object({ startDate: z.int(), endDate: z.int() });

export function failure({ world }: State, { status, message }: Failure): NetworkResponse {
  if (status === 401) return { status, headers: {}, body: "Unauthenticated" };
  const body = { errorCode: status >= 500 ? 5000001 : status * 10_000, errorMessage: message };
  // Apple gives a time here, in milliseconds, where everyone else gives a delay.
  return json(body, status, status === 429 ? { "retry-after": String(world.now() + SECOND) } : {});
}

function refuse(errorCode: number, errorMessage: string): never {
  throw new Refused(json({ errorCode, errorMessage }, Math.floor(errorCode / 10_000)));
}

function pageOf<Row>(rows: Row[], call: Call, cursor: string): { page: Row[]; next: string; hasMore: boolean } {
  const start = Number(new URLSearchParams(call.query).get(cursor));
  if (!Number.isInteger(start) || start < 0) refuse(4000014, "Invalid request. The pagination token is invalid.");
  const { rows: page, hasMore } = takePage(rows, PAGE_SIZE, start);
  return { page, next: String(start + PAGE_SIZE), hasMore };
}

/** The API of one environment, which knows nothing of the other's purchases. The sandbox's host is a path here. */
export function routes(state: State, sandbox: boolean): Route[] {
  const { world, records, signer } = state;
  const signed = (purchase: StorePurchase, transaction: StoreTransaction): string =>
    signer.sign(transactionView(purchase, transaction, world.now()));
  const subscriptionsBeside = (purchase: StorePurchase): StorePurchase[] =>
    (state.ofSameBuyer.get(records.get(purchase.reference)) ?? [])
      .flatMap(({ reference }) => records.lagged(reference) ?? [])
      .filter((each) => each.sandbox === sandbox && isSubscription(each));
  const base = sandbox ? "/sandbox/inApps" : "/inApps";
  const read = (path: string, view: (purchase: StorePurchase, call: Call) => object): Route => ({
    method: "GET",
    path: `${base}${path}/:id`,
    kind: "read",
    answer(call) {
      const { id = "" } = call.params;
      if (!/^\d+$/.test(id)) refuse(4000006, "Invalid transaction id.");
      const purchase = records.lagged(state.byTransaction.get(id)?.reference ?? "");
      const shown = purchase?.sandbox === sandbox && purchase.transactions.some((each) => each.id === id);
      return shown ? json(view(purchase, call)) : refuse(4040010, "Transaction id not found.");
    },
  });

  return [
    read("/v1/transactions", (purchase, { params }) => ({
      signedTransactionInfo: signed(purchase, transactionOf(purchase, params.id)),
    })),
    read("/v1/subscriptions", (purchase) => {
      const lastTransactions = subscriptionsBeside(purchase).map((each) => ({
        originalTransactionId: each.reference,
        status: STATUS[each.state],
        signedTransactionInfo: signed(each, transactionOf(each)),
        signedRenewalInfo: signer.sign(renewalView(each, world.now())),
      }));
      return { ...appView(purchase), data: [{ subscriptionGroupIdentifier: GROUP, lastTransactions }] };
    }),
    read("/v2/history", (purchase, call) => {
      const rows = subscriptionsBeside(purchase).flatMap((each) => each.transactions.map((row) => ({ each, row })));
      const { page, next, hasMore } = pageOf(rows, call, "revision");
      const signedTransactions = page.map(({ each, row }) => signed(each, row));
      return { ...appView(purchase), signedTransactions, revision: next, hasMore };
    }),
    {
      method: "POST",
      path: `${base}/v1/notifications/history`,
      kind: "read",
      answer(call) {
        const { startDate, endDate } = readJson(call.body, period);
        if (startDate < world.now() - (sandbox ? 30 : 180) * DAY) refuse(4000012, "The start date is too old.");
        if (startDate >= endDate) refuse(4000013, "The end date must be after the start date.");
        const rows = state.history.filter(
          (row) =>
            row.sandbox === sandbox &&
            row.at >= startDate &&
            row.at <= Math.min(endDate, world.now() - world.faults.lagMs),
        );
        const { page, next, hasMore } = pageOf(rows, call, "paginationToken");
        const notificationHistory = page.map((row) => ({ signedPayload: row.signedPayload(), sendAttempts: [] }));
        return json({ notificationHistory, hasMore, ...(hasMore && { paginationToken: next }) });
      },
    },
  ];
}
