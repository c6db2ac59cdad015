import { z } from "zod";
import type { NetworkResponse } from "../../../../platform/network.ts";
import { DAY, type Instant } from "../../../../platform/time.ts";
import {
  type Call,
  givesAccess,
  json,
  Refused,
  type Route,
  readForm,
  STORE_PRODUCTS,
  type StorePurchase,
  type StoreRecords,
  takePage,
  type World,
} from "../../../simulator-kit/index.ts";
import { PACKAGE_NAME } from "./identity.ts";
import { catalogueView, isSubscription, orderView, productView, subscriptionView, voidedView } from "./views.ts";

export interface Play {
  world: World;
  records: StoreRecords;
  /** Each purchase's token, by the id of its first order. */
  tokens: Map<string, string>;
  /** When each subscription that is over came to its end, by token. */
  endedAt: Map<string, Instant>;
}

const TOKEN_OUTLIVES_MS = 60 * DAY;
const VOIDED_HISTORY_MS = 30 * DAY;

export function googleError(code: number, reason: string, message: string): NetworkResponse {
  return json({ error: { code, message, errors: [{ domain: "androidpublisher", reason, message }] } }, code);
}

function refuse(code: number, reason: string, message: string): never {
  throw new Refused(googleError(code, reason, message));
}

export function apiRoutes(play: Play): Route[] {
  const { records } = play;
  const route = (method: "GET" | "POST", path: string, answer: Route["answer"]): Route => ({
    method,
    path: `/androidpublisher/v3/applications/:app${path}`,
    kind: method === "GET" ? "read" : "write",
    answer: (call) =>
      call.params.app === PACKAGE_NAME ? answer(call) : refuse(404, "applicationNotFound", "No such application."),
  });
  return [
    route("GET", "/purchases/subscriptionsv2/tokens/:token", ({ params }) =>
      json(subscriptionView(purchaseOf(play, records.lagged(params.token ?? ""), true))),
    ),
    route("GET", "/purchases/productsv2/tokens/:token", ({ params }) =>
      json(productView(purchaseOf(play, records.lagged(params.token ?? ""), false))),
    ),
    route("POST", "/purchases/subscriptions/:product/tokens/:action", (call) => acknowledge(play, call, true)),
    route("POST", "/purchases/products/:product/tokens/:action", (call) => acknowledge(play, call, false)),
    route("GET", "/oneTimeProducts/:product", ({ params: { product = "" } }) =>
      Object.hasOwn(STORE_PRODUCTS, product)
        ? json(catalogueView(product))
        : refuse(404, "notFound", "No such product."),
    ),
    route("GET", "/orders:batchGet", ({ query }) =>
      json({ orders: new URLSearchParams(query).getAll("orderIds").map((id) => orderOf(play, id)) }),
    ),
    route("GET", "/purchases/voidedpurchases", (call) => listVoided(play, call)),
  ];
}

function purchaseOf(
  { world, endedAt }: Play,
  purchase: StorePurchase | undefined,
  subscription: boolean,
): StorePurchase {
  if (!purchase || isSubscription(purchase) !== subscription) refuse(400, "invalid", "Invalid Value");
  if (world.now() - (endedAt.get(purchase.reference) ?? Infinity) > TOKEN_OUTLIVES_MS) {
    refuse(410, "subscriptionNoLongerAvailable", "The subscription has been expired for too long.");
  }
  return purchase;
}

function acknowledge(play: Play, { params }: Call, subscription: boolean): NetworkResponse {
  const purchase = purchaseOf(
    play,
    play.records.find(/^(.+):acknowledge$/.exec(params.action ?? "")?.[1] ?? ""),
    subscription,
  );
  if (params.product !== purchase.product) refuse(400, "invalid", "The token is for another product.");
  // Google doesn't say what a repeat gets, so this takes the harsher reading.
  if (purchase.acknowledged || !givesAccess(purchase)) {
    refuse(400, "invalidPurchaseState", "The purchase is not in a state to be acknowledged.");
  }
  play.records.acknowledge(purchase.reference);
  return { status: 200, headers: {}, body: "" };
}

function orderOf({ records, tokens }: Play, id: string): object {
  const purchase = records.lagged(tokens.get(id.replace(/\.\.\d+$/, "")) ?? "");
  const charge = purchase?.transactions.find((each) => each.id === id);
  return purchase && charge ? orderView(purchase, charge) : refuse(404, "notFound", "An order was not found.");
}

const count = z.coerce.number().int().nonnegative();
const voidedFilter = z.object({
  startTime: count.optional(),
  endTime: count.optional(),
  maxResults: count.min(1).max(1000).default(1000),
  token: count.default(0),
  type: z.enum(["0", "1"]).default("0"),
});

function listVoided({ records, world }: Play, { query }: Call): NetworkResponse {
  const earliest = world.now() - VOIDED_HISTORY_MS;
  const { startTime = earliest, endTime = world.now(), maxResults, token, type } = readForm(query, voidedFilter);
  if (startTime < earliest || endTime > world.now()) refuse(400, "invalid", "Times must be within the last 30 days.");
  const voided = records
    .purchases()
    .flatMap(({ reference }) => records.lagged(reference) ?? [])
    .filter((purchase) => type === "1" || !isSubscription(purchase))
    .flatMap((purchase) => purchase.transactions.map((charge) => ({ purchase, charge, at: charge.refundedAt ?? -1 })))
    .filter(({ at }) => at >= startTime && at <= endTime)
    .sort((one, other) => one.at - other.at);
  const { rows, hasMore } = takePage(voided, maxResults, token);
  const page = rows.map(({ purchase, charge }) => voidedView(purchase, charge));
  return json({
    ...(page.length > 0 && { voidedPurchases: page }),
    ...(hasMore && { tokenPagination: { nextPageToken: String(token + maxResults) } }),
  });
}
