import {
  getPayout,
  listPayoutLines,
  listPayouts,
  payoutLinesQuery,
  payoutsQuery,
} from "../../backoffice/payouts/read.ts";
import { pageOf } from "../../core/shapes/parts.ts";
import { Payout, PayoutLine } from "../../core/shapes/payouts.ts";
import { call } from "./call.ts";

/** What providers have sent to the shop's bank. `reconcile` finds them. */
export const payouts = {
  list: call(listPayouts, {
    name: "listPayouts",
    address: "GET /v1/payouts",
    scope: "read",
    summary: "List or find payouts",
    takes: payoutsQuery,
    gives: pageOf(Payout),
  }),
  get: call(getPayout, {
    name: "getPayout",
    address: "GET /v1/payouts/:id",
    scope: "read",
    summary: "Read a payout",
    gives: Payout,
  }),
  /** In the provider's order. */
  lines: call(listPayoutLines, {
    name: "listPayoutLines",
    address: "GET /v1/payouts/:id/lines",
    scope: "read",
    summary: "List all the lines of a payout",
    takes: payoutLinesQuery,
    gives: pageOf(PayoutLine),
  }),
};
