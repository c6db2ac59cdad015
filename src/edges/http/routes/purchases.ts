import { assignInput, checkInput } from "../../../billing/purchases/commands.ts";
import { purchasesQuery } from "../../../billing/purchases/read.ts";
import { NOTHING, type Route, route } from "./route.ts";

// biome-ignore format: a table, with each route's address and call kept on two lines
export const PURCHASE_ROUTES: Route[] = [
  route("checkPurchase", "POST /v1/purchases/check", "sell", "Ask a store about a purchase that an app handed over",
    [checkInput, "PurchaseList"], ({ purchases }, { input }) => purchases.check(input)),
  route("listPurchases", "GET /v1/purchases", "read", "List or find purchases",
    [purchasesQuery, "PurchasePage"], ({ purchases }, { input }) => purchases.list(input)),
  route("getPurchase", "GET /v1/purchases/:id", "read", "Read a purchase",
    [NOTHING, "Purchase"], ({ purchases }, { id }) => purchases.get(id)),
  route("assignPurchase", "POST /v1/purchases/:id/assign", "manage", "Give a purchase to a customer",
    [assignInput, "Purchase"], ({ purchases }, { id, input, by }) => purchases.assign(id, input, by)),
  route("createAccountToken", "POST /v1/customers/:id/account-token", "sell", "Get the UUID that stands for a customer at a store",
    [NOTHING, "AccountToken"], ({ purchases }, { id }) => purchases.accountToken(id)),
];
