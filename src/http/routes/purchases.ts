import { assignInput, checkInput } from "../../purchases/commands.ts";
import { purchasesQuery } from "../../purchases/read.ts";
import { NOTHING, type Route, route } from "./route.ts";

// biome-ignore format: a table, with each route's address and call kept on two lines
export const PURCHASE_ROUTES: Route[] = [
  route("checkPurchase", "POST /v1/purchases/check", "Ask a store about a purchase that an app handed over",
    [checkInput, "PurchaseList"], ({ purchases }, { input }) => purchases.check(input)),
  route("listPurchases", "GET /v1/purchases", "List or find purchases",
    [purchasesQuery, "PurchasePage"], ({ purchases }, { input }) => purchases.list(input)),
  route("getPurchase", "GET /v1/purchases/:id", "Read a purchase",
    [NOTHING, "Purchase"], ({ purchases }, { id }) => purchases.get(id)),
  route("assignPurchase", "POST /v1/purchases/:id/assign", "Give a purchase to a customer",
    [assignInput, "Purchase"], ({ purchases }, { id, input, by }) => purchases.assign(id, input, by)),
  route("createAccountToken", "POST /v1/customers/:id/account-token", "Get the UUID that stands for a customer at a store",
    [NOTHING, "AccountToken"], ({ purchases }, { id }) => purchases.accountToken(id)),
];
