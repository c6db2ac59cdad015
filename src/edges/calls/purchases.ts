import { z } from "zod";
import { assignInput, assignPurchase, checkInput, checkPurchase } from "../../billing/purchases/commands.ts";
import { getPurchase, listPurchases, purchasesQuery } from "../../billing/purchases/read.ts";
import { accountToken } from "../../billing/purchases/tokens.ts";
import { listOf, pageOf, shape } from "../../core/shapes/parts.ts";
import { Purchase } from "../../core/shapes/purchases.ts";
import { call } from "./call.ts";

/** What stores and providers sell and renew by themselves. Each of these calls is harmless to repeat. */
export const purchases = {
  /**
   * Fetches from the store what an app says that it has bought, and gives what of it is this customer's. Only the
   * store's answer grants anything. A purchase that serves another customer is refused with `purchase_taken`.
   */
  check: call(checkPurchase, {
    name: "checkPurchase",
    address: "POST /v1/purchases/check",
    scope: "sell",
    summary: "Ask a store about a purchase that an app handed over",
    takes: checkInput,
    gives: listOf(Purchase),
  }),
  get: call(getPurchase, {
    name: "getPurchase",
    address: "GET /v1/purchases/:id",
    scope: "read",
    summary: "Read a purchase",
    gives: Purchase,
  }),
  list: call(listPurchases, {
    name: "listPurchases",
    address: "GET /v1/purchases",
    scope: "read",
    summary: "List or find purchases",
    takes: purchasesQuery,
    gives: pageOf(Purchase),
  }),
  /** Gives it to this customer and takes it from any other, until the store names someone new. */
  assign: call(assignPurchase, {
    name: "assignPurchase",
    address: "POST /v1/purchases/:id/assign",
    scope: "manage",
    summary: "Give a purchase to a customer",
    takes: assignInput,
    gives: Purchase,
  }),
  /** A UUID for the app to attach to this customer's purchases. It is always the same, and tells the store nothing. */
  accountToken: call(accountToken, {
    name: "createAccountToken",
    address: "POST /v1/customers/:id/account-token",
    scope: "sell",
    summary: "Get the UUID that stands for a customer at a store",
    gives: shape("AccountToken", z.object({ token: z.uuid() })),
  }),
};
