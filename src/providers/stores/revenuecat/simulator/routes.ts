import type { NetworkResponse } from "../../../../platform/network.ts";
import {
  type Call,
  type Failure,
  json,
  Refused,
  type Route,
  readRoute,
  type StorePurchase,
  type StoreRecords,
  takePage,
  type World,
} from "../../../simulator-kit/index.ts";
import {
  appUserId,
  customerView,
  PROJECT_ID,
  purchaseView,
  renewsItself,
  subscriberView,
  subscriptionView,
  transactionView,
} from "./views.ts";

/** The references of all that each App User ID has ever owned. */
export type Customers = Map<string, Set<string>>;

const ERROR_TYPES = {
  400: "parameter_error",
  401: "authentication_error",
  404: "resource_missing",
  429: "rate_limit_error",
  500: "server_error",
  503: "server_error",
};

export function failure({ status, message }: Failure, { path }: Call): NetworkResponse {
  if (path.startsWith("/v1/")) return json({ code: 7000 + status, message }, status);
  return json({ object: "error", type: ERROR_TYPES[status], message, retryable: status >= 429 }, status);
}

function missing(call: Call): never {
  throw new Refused(failure({ status: 404, message: "Resource not found" }, call));
}

export function routes(world: World, records: StoreRecords, customers: Customers): Route[] {
  function page<Row>(call: Call, rows: Row[], idOf: (row: Row) => string, view: (row: Row) => object): object {
    const query = new URLSearchParams(call.query);
    const size = Math.min(Math.max(Number(query.get("limit")), 0) || 20, 100);
    const start = rows.findIndex((row) => idOf(row) === query.get("starting_after")) + 1;
    const { rows: shown, hasMore } = takePage(rows, size, start);
    const last = shown.at(-1);
    if (last !== undefined) query.set("starting_after", idOf(last));
    // The specification shows a path here, and real replies a whole address.
    const next_page = hasMore ? `${world.url}${call.path}?${query}` : null;
    return { object: "list", items: shown.map(view), next_page, url: call.path };
  }

  const read = (path: string, view: (call: Call, id: string) => object): Route =>
    readRoute(`/v2/projects/${PROJECT_ID}${path}`, (call) => json(view(call, call.params.id ?? "")));
  const ownedBy = (id: string): StorePurchase[] =>
    [...(customers.get(id) ?? [])]
      .flatMap((reference) => records.lagged(reference) ?? [])
      .filter((purchase) => appUserId(purchase) === id);
  const owned =
    (renewing: boolean, view: (purchase: StorePurchase) => object) =>
    (call: Call, id: string): object => {
      const rows = (customers.has(id) ? ownedBy(id) : missing(call)).filter(
        (purchase) => renewsItself(purchase) === renewing,
      );
      return page(call, rows, ({ reference }) => reference, view);
    };
  const one = (call: Call, id: string, renewing: boolean): StorePurchase => {
    const purchase = records.lagged(id);
    return purchase && renewsItself(purchase) === renewing ? purchase : missing(call);
  };

  return [
    read("/customers", (call) => page(call, [...customers.keys()], String, (id) => customerView(id, ownedBy(id)))),
    read("/customers/:id/aliases", (call, owner) =>
      page(call, customers.has(owner) ? [owner] : missing(call), String, (id) => ({ object: "customer.alias", id })),
    ),
    read("/customers/:id/subscriptions", owned(true, subscriptionView)),
    read("/customers/:id/purchases", owned(false, purchaseView)),
    read("/subscriptions/:id", (call, id) => subscriptionView(one(call, id, true))),
    read("/subscriptions/:id/transactions", (call, id) =>
      page(call, one(call, id, true).transactions, (row) => row.id, transactionView),
    ),
    read("/purchases/:id", (call, id) => purchaseView(one(call, id, false))),
    {
      method: "GET",
      path: "/v1/subscribers/:id",
      kind: "read",
      answer({ params: { id = "" } }) {
        const purchases = customers.get(id);
        // Asking for an unknown customer creates one.
        if (!purchases) customers.set(id, new Set());
        return json(subscriberView(id, ownedBy(id), world.now()), purchases ? 200 : 201);
      },
    },
  ];
}
