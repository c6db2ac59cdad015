import { AppStoreServerAPIClient, Environment, GetTransactionHistoryVersion } from "@apple/app-store-server-library";
import { androidpublisher } from "@googleapis/androidpublisher";
import { decodeJwt } from "jose";
import { expect, test } from "vitest";
import { typeErrors } from "../support/types.ts";
import { playStoreLife } from "./store-life.ts";

/** An address without its host, and with its query in order. */
function target(method: string, address: string): string {
  const url = new URL(address, "http://127.0.0.1");
  url.searchParams.sort();
  return `${method} ${url.pathname}${url.search}`;
}

test("Google's client makes each of our requests alike, and the simulator's replies have its types", async () => {
  const { store, exchanges } = await playStoreLife("google-play", [
    { product: "coins", alongWith: ["lifetime"] },
    { product: "lifetime", rental: true },
  ]);
  let made = "";
  const { purchases, orders, monetization } = androidpublisher({
    version: "v3",
    rootUrl: store.url,
    // It stands in for the network, so the client sends nothing.
    async adapter({ method, url }) {
      made = target(method, String(url));
      return Object.assign(new Response("{}"), { data: {} });
    },
  } as never);
  const calls = [
    [
      "purchases/subscriptionsv2/tokens/:token",
      "Purchases$Subscriptionsv2$Get",
      "SubscriptionPurchaseV2",
      (p) => purchases.subscriptionsv2.get(p),
    ],
    [
      "purchases/productsv2/tokens/:token",
      "Purchases$Productsv2$Getproductpurchasev2",
      "ProductPurchaseV2",
      (p) => purchases.productsv2.getproductpurchasev2(p),
    ],
    [
      "purchases/subscriptions/:subscriptionId/tokens/:token\\:acknowledge",
      "Purchases$Subscriptions$Acknowledge",
      null,
      (p) => purchases.subscriptions.acknowledge(p),
    ],
    [
      "purchases/products/:productId/tokens/:token\\:acknowledge",
      "Purchases$Products$Acknowledge",
      null,
      (p) => purchases.products.acknowledge(p),
    ],
    [
      "purchases/voidedpurchases",
      "Purchases$Voidedpurchases$List",
      "VoidedPurchasesListResponse",
      (p) => purchases.voidedpurchases.list(p),
    ],
    ["orders\\:batchGet", "Orders$Batchget", "BatchGetOrdersResponse", (p) => orders.batchget(p)],
    [
      "oneTimeProducts/:productId",
      "Monetization$Onetimeproducts$Get",
      "OneTimeProduct",
      (p) => monetization.onetimeproducts.get(p),
    ],
  ] as const;

  const values: [string, string][] = [];
  const unchecked = new Set(exchanges.filter(({ request }) => request.url.includes("/androidpublisher/")));
  for (const [path, parameters, reply, call] of calls) {
    const pattern = new URLPattern({ pathname: `/androidpublisher/v3/applications/:packageName/${path}` });
    const own = [...unchecked].filter(({ request }) => pattern.test(request.url));
    expect(own, path).not.toEqual([]);
    for (const exchange of own) {
      const { request, response } = exchange;
      const { searchParams: query } = new URL(request.url);
      const given = { ...pattern.exec(request.url).pathname.groups, ...Object.fromEntries(query) };
      // A query carries only text.
      if (query.has("orderIds")) given.orderIds = query.getAll("orderIds");
      for (const name of ["type", "maxResults", "includeQuantityBasedPartialRefund"])
        if (query.has(name)) given[name] = JSON.parse(given[name]);
      values.push([`v3.Params$Resource$${parameters}`, JSON.stringify(given)]);
      if (reply && response.status === 200) values.push([`v3.Schema$${reply}`, response.body]);
      await call(given);
      expect(target(request.method, request.url)).toBe(made);
      unchecked.delete(exchange);
    }
  }
  expect([...unchecked]).toEqual([]);
  expect(typeErrors('import type { androidpublisher_v3 as v3 } from "@googleapis/androidpublisher";', values)).toBe("");
});

test("Apple's client makes each of our requests alike, and the simulator's replies have its types", async () => {
  const { store, exchanges } = await playStoreLife("app-store", [{ product: "lifetime" }]);
  const { privateKey, keyId, issuerId, bundleId } = store.settings as Record<string, string>;
  const client = new AppStoreServerAPIClient(privateKey, keyId, issuerId, bundleId, Environment.PRODUCTION);
  const values: [string, string][] = [];
  const addSigned = (name: string, value: unknown) => {
    const type = {
      signedPayload: "ResponseBodyV2DecodedPayload",
      signedTransactionInfo: "JWSTransactionDecodedPayload",
      signedRenewalInfo: "JWSRenewalInfoDecodedPayload",
    }[name];
    if (type) values.push([`apple.${type}`, JSON.stringify(decodeJwt(String(value)), addSigned)]);
    return value;
  };
  for (const { request, response } of exchanges) {
    const { pathname, searchParams: query } = new URL(request.url);
    const [, , , kind, id] = pathname.split("/");
    // It stands in for the network, so the client sends nothing.
    client.makeFetchRequest = async (path, parameters, method, body) => {
      expect([target(request.method, request.url), request.body]).toEqual([
        target(method, `${path}?${parameters}`),
        body,
      ]);
      return new Response(response.body, { status: response.status });
    };
    const filter = { productTypes: ["AUTO_RENEWABLE"], sort: "ASCENDING" };
    const [reply, call] = {
      transactions: ["TransactionInfoResponse", () => client.getTransactionInfo(id)],
      subscriptions: ["StatusResponse", () => client.getAllSubscriptionStatuses(id)],
      history: [
        "HistoryResponse",
        () => client.getTransactionHistory(id, query.get("revision"), filter, GetTransactionHistoryVersion.V2),
      ],
      notifications: [
        "NotificationHistoryResponse",
        () => client.getNotificationHistory(query.get("paginationToken"), JSON.parse(request.body)),
      ],
    }[kind];
    values.push([`apple.${reply}`, JSON.stringify(await call(), addSigned)]);
    if (request.body) values.push(["apple.NotificationHistoryRequest", request.body]);
  }
  expect(new Set(values.map(([type]) => type)).size).toBe(8);
  expect(typeErrors('import type * as apple from "@apple/app-store-server-library";', values)).toBe("");
});
