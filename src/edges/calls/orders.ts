import { noteInput, noteOnOrder } from "../../backoffice/search/notes.ts";
import { orderTimeline } from "../../backoffice/search/timeline.ts";
import type { Engine } from "../../core/engine/engine.ts";
import type { Acting } from "../../core/records/acting.ts";
import { keepAction } from "../../core/records/actions.ts";
import { Capture, Order, Refund, StartedAttempt, TimelineEntry } from "../../core/shapes/orders.ts";
import { listOf, pageOf } from "../../core/shapes/parts.ts";
import { Notice, OperatorAction } from "../../core/shapes/support.ts";
import { promptLookUp } from "../../flows/attempts/prompt.ts";
import { attemptInput, startAttempt } from "../../flows/attempts/start.ts";
import { mailBuyer, mailInput } from "../../flows/mail/on-request.ts";
import { amendmentInput, amendOrder } from "../../flows/orders/amend.ts";
import { createOrder, orderInput } from "../../flows/orders/create.ts";
import {
  cancelInput,
  cancelOrder,
  captureInput,
  captureOrder,
  confirmInput,
  confirmOrder,
  releaseOrder,
} from "../../flows/orders/decisions.ts";
import { getOrder, listOrders, ordersQuery } from "../../flows/orders/read.ts";
import { orderRefundInput, refundOrder } from "../../flows/payments/order-refunds.ts";
import { withSumOrLines } from "../../flows/payments/refund-requests.ts";
import { writeOffInput, writeOffOrder } from "../../flows/payments/transfers.ts";
import { call } from "./call.ts";

export const orders = {
  /** The same key gives the same order. With `transaction`, it commits or rolls back with the caller's own rows. */
  create: call(createOrder, {
    name: "createOrder",
    address: "POST /v1/orders",
    scope: "sell",
    summary: "Create an order",
    takes: orderInput,
    gives: Order,
    purpose: "order",
    serve: (engine, { input }) => createOrder(engine, input),
  }),
  get: call(getOrder, {
    name: "getOrder",
    address: "GET /v1/orders/:id",
    scope: "read",
    summary: "Read an order",
    gives: Order,
  }),
  list: call(listOrders, {
    name: "listOrders",
    address: "GET /v1/orders",
    scope: "read",
    summary: "List or find orders",
    takes: ordersQuery,
    gives: pageOf(Order),
  }),
  /** Asks the provider about its open attempts now, as a buyer's return does, and gives the order. */
  refresh: call(refreshOrder, {
    name: "refreshOrder",
    address: "POST /v1/orders/:id/refresh",
    scope: "sell",
    summary: "Ask the provider about an order now",
    gives: Order,
    // A shop may poll this, and naming its API key each time would fill the timeline.
    serve: (engine, { ids: [id], person }) => refreshOrder(engine, id, { actor: person }),
  }),
  /** Changes the sum and lines of a sale that has not shipped. It keeps its id and link, and what was paid counts. */
  amend: call(amendOrder, {
    name: "amendOrder",
    address: "POST /v1/orders/:id/amendments",
    scope: "sell",
    summary: "Change an order that has not shipped",
    takes: amendmentInput,
    gives: Order,
    ifMatch: true,
  }),
  /** Refused once it is paid. Open checkouts are closed, and reservations released. */
  cancel: call(cancelOrder, {
    name: "cancelOrder",
    address: "POST /v1/orders/:id/cancel",
    scope: "sell",
    summary: "Cancel an unpaid order",
    takes: cancelInput,
    gives: Order,
    ifMatch: true,
  }),
  /** Forgives a shortfall of up to a tenth of the order, which then counts as paid. */
  writeOff: call(writeOffOrder, {
    name: "writeOffOrder",
    address: "POST /v1/orders/:id/write-off",
    scope: "manage",
    summary: "Write off a small shortfall",
    takes: writeOffInput,
    gives: Order,
    ifMatch: true,
  }),
  /** Says "ship". Refused for an order that isn't covered, unless `terms` are named. */
  confirm: call(confirmOrder, {
    name: "confirmOrder",
    address: "POST /v1/orders/:id/confirm",
    scope: "sell",
    summary: "Confirm an order, covered or on terms",
    takes: confirmInput,
    gives: Order,
    ifMatch: true,
  }),
  /** Bills an invoice from the order's reservation. The rest is released unless `final` is false. */
  capture: call(captureOrder, {
    name: "captureOrder",
    address: "POST /v1/orders/:id/captures",
    scope: "sell",
    summary: "Bill an invoice from a reservation",
    takes: captureInput,
    gives: Capture,
    ifMatch: true,
  }),
  /** Lets go of whatever is still reserved. */
  release: call(releaseOrder, {
    name: "releaseOrder",
    address: "POST /v1/orders/:id/release",
    scope: "sell",
    summary: "Release what is still reserved",
    gives: Order,
    ifMatch: true,
  }),
  /** Gives one refund for each payment that it has to draw on, the newest first. The same key gives the same refunds. */
  refund: call(refundOrder, {
    name: "refundOrder",
    address: "POST /v1/orders/:id/refunds",
    scope: "refund",
    summary: "Refund an order from its payments",
    takes: withSumOrLines(orderRefundInput),
    gives: listOf(Refund),
    ifMatch: true,
  }),
  /** Mails the buyer their receipt again, or their pay link. The same key sends one mail. */
  mail: call(mailBuyer, {
    name: "mailBuyer",
    address: "POST /v1/orders/:id/mail",
    scope: "sell",
    summary: "Mail the buyer a receipt or the pay link",
    takes: mailInput,
    gives: Notice,
  }),
  /** Leaves a note for staff in its timeline. */
  note: call(noteOnOrder, {
    name: "noteOnOrder",
    address: "POST /v1/orders/:id/notes",
    scope: "manage",
    summary: "Leave a note on an order",
    takes: noteInput,
    gives: OperatorAction,
  }),
  /** All that happened to it, oldest first. */
  timeline: call(orderTimeline, {
    name: "getTimeline",
    address: "GET /v1/orders/:id/timeline",
    scope: "read",
    summary: "Read all that happened to an order",
    gives: listOf(TimelineEntry, "Timeline"),
  }),
};

export const attempts = {
  /** Gives the order's payable checkout, making one if need be. With `cardId` it charges that saved card. */
  create: call(startAttempt, {
    name: "createAttempt",
    address: "POST /v1/orders/:id/attempts",
    scope: "sell",
    summary: "Start a checkout, or charge a saved card",
    takes: attemptInput,
    gives: StartedAttempt,
    ifMatch: true,
  }),
};

async function refreshOrder(engine: Engine, id: string, by?: Acting): Promise<Order> {
  const { id: orderId } = await getOrder(engine, id);
  await keepAction(engine, by, "asked for a look-up at the provider", { subjectId: orderId, orderId });
  await promptLookUp(engine, orderId);
  return getOrder(engine, id);
}
