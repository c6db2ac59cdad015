import { listRefunds, refundsQuery } from "../../backoffice/search/refunds.ts";
import { ListedRefund, Payment, Refund } from "../../core/shapes/orders.ts";
import { pageOf } from "../../core/shapes/parts.ts";
import { paymentInput, recordPayment, reversalInput, reversePayment } from "../../flows/payments/attested.ts";
import { getPayment } from "../../flows/payments/read.ts";
import { withSumOrLines } from "../../flows/payments/refund-requests.ts";
import { createRefund, getRefund, refundInput } from "../../flows/payments/refunds.ts";
import { call } from "./call.ts";

export const payments = {
  get: call(getPayment, {
    name: "getPayment",
    address: "GET /v1/payments/:id",
    scope: "read",
    summary: "Read a payment",
    gives: Payment,
  }),
  /** Records bank or cash money on an operator's word, or spends the customer's balance. Once for each reference. */
  record: call(recordPayment, {
    name: "recordPayment",
    address: "POST /v1/orders/:id/payments",
    scope: "manage",
    summary: "Record bank or cash money, or spend a balance",
    takes: paymentInput,
    gives: Payment,
    ifMatch: true,
  }),
  /** Corrects a bank or cash payment that was recorded by mistake. */
  reverse: call(reversePayment, {
    name: "reversePayment",
    address: "POST /v1/payments/:id/reverse",
    scope: "manage",
    summary: "Reverse a payment recorded by mistake",
    takes: reversalInput,
    gives: Payment,
    ifMatch: true,
  }),
};

export const refunds = {
  /** The same key gives the same refund. It is sent at once if it can be, and otherwise stays `pending` until it is. */
  create: call(createRefund, {
    name: "createRefund",
    address: "POST /v1/refunds",
    scope: "refund",
    summary: "Refund a payment, in full or in part",
    takes: withSumOrLines(refundInput),
    gives: Refund,
    ifMatch: true,
  }),
  get: call(getRefund, {
    name: "getRefund",
    address: "GET /v1/refunds/:id",
    scope: "read",
    summary: "Read a refund",
    gives: Refund,
  }),
  list: call(listRefunds, {
    name: "listRefunds",
    address: "GET /v1/refunds",
    scope: "read",
    summary: "List refunds",
    takes: refundsQuery,
    gives: pageOf(ListedRefund, "RefundPage"),
  }),
};
