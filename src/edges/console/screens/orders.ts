import { html } from "hono/html";
import { readRecord } from "../../../core/records/load.ts";
import { SHOP } from "../../../core/records/notices.ts";
import { amendmentObstacle } from "../../../core/rules/amendments.ts";
import { isSmallShortfall } from "../../../core/rules/transfers.ts";
import type { Invoice } from "../../../core/shapes/invoices.ts";
import type { Order } from "../../../core/shapes/orders.ts";
import { sendsMail } from "../../../flows/mail/on-request.ts";
import { PAGE_SIZE_MAX } from "../../../platform/database/pages.ts";
import { sumOf } from "../../../platform/money/amounts.ts";
import type { Library } from "../../calls/library.ts";
import { offer, offerNow } from "../actions/action.ts";
import { orderName } from "../actions/money.ts";
import { AMOUNT_FIELDS, accountField, amountFilters, DATE_FIELDS, dateFilters, filterForm } from "../filters.ts";
import { methodText, money, when, words } from "../format.ts";
import {
  badge,
  type Column,
  card,
  code,
  facts,
  json,
  link,
  listing,
  note,
  small,
  split,
  status,
  tableCard,
  tabs,
  userText,
} from "../parts.ts";
import { type Content, customerPath, filtersOf, type Show, type Visit } from "../visit.ts";
import { caseAlarms } from "./cases.ts";
import { moneyBackCards, paymentColumns } from "./payments.ts";
import { timelineCard } from "./timeline.ts";

/** Its status, and whatever about its money the status doesn't say. */
function statusBadges(visit: Visit, order: Order): Content {
  const { paidMinor, refundedMinor, refundPendingMinor, disputedMinor, dueMinor, outstandingMinor, reservedMinor } =
    order;
  const marks = [
    status(order.status),
    disputedMinor > 0 && badge("Disputed", "bad"),
    paidMinor - refundedMinor - refundPendingMinor > dueMinor &&
      order.payments.every(({ creditedMinor }) => creditedMinor === 0) &&
      badge("Overpaid", "warn"),
    refundedMinor > 0 && order.status !== "refunded" && badge(refundedMinor < paidMinor ? "Part refunded" : "Refunded"),
    reservedMinor > 0
      ? badge("Reserved")
      : order.status === "confirmed" && outstandingMinor > 0 && badge("Owed", "warn"),
    order.mode !== visit.engine.accounts.defaultMode && badge(words(order.mode)),
  ];
  return marks.map((mark) => mark && [mark, " "]);
}

export function orderColumns(visit: Visit): Column<Order>[] {
  return [
    ["Order", (order) => link(visit, `/orders/${order.id}`, userText(orderName(order)))],
    ["Amount", ({ amountMinor, currency }) => money(amountMinor, currency), "end"],
    ["Status", (order) => statusBadges(visit, order)],
    ["Customer", ({ customer }) => userText(customer.email ?? customer.id)],
    ["Paid with", ({ payments: [first] }) => first && userText(methodText(first).replaceAll(" ", "\u00a0"))],
    ["Created", ({ createdAt }) => when(visit, createdAt)],
  ];
}

/** A paid order is usually confirmed at once, so "Paid" goes by its money and not by its status. */
const TABS: Record<string, [label: string, filter: Parameters<Library["orders"]["list"]>[0]]> = {
  pending: ["Unpaid", { status: "pending" }],
  paid: ["Paid", { paid: true }],
  unconfirmed: ["To confirm", { status: "paid" }],
  confirmed: ["Confirmed", { status: "confirmed" }],
  owed: ["Shipped and owed", { owed: true }],
  cancelled: ["Cancelled", { status: "cancelled" }],
  refunded: ["Refunded", { status: "refunded" }],
};

export const ordersScreen: Show = async (visit) => {
  const { email, reference, customerId, status: tab = "" } = visit.query;
  const page = await visit.library.orders.list({
    ...filtersOf<object>(visit),
    ...{ email, reference, customerId, q: visit.query.q, account: visit.query.account },
    ...(Object.hasOwn(TABS, tab) && TABS[tab]?.[1]),
    ...dateFilters(visit),
    ...(await amountFilters(visit)),
  });
  const only = email ?? reference ?? customerId;
  const choices = Object.entries(TABS).map(([name, [label]]): [string, string] => [name, label]);
  return {
    title: "Orders",
    lead: only && ["Only those of ", userText(only), ". ", link(visit, "/orders", "Show all")],
    buttons: offer(visit, "request", "", "Request a payment"),
    content: listing(visit, page, {
      noun: "orders",
      columns: orderColumns(visit),
      whenNone: "An order shows here as soon as the shop creates it, before it is paid.",
      filters: tabs(visit, "status", [["", "All"], ...choices]),
      form: filterForm(visit, [{ name: "q", label: "Words" }, ...DATE_FIELDS, ...AMOUNT_FIELDS, accountField(visit)]),
    }),
  };
};

function buttons(visit: Visit, order: Order): Content {
  const { id, status: state, outstandingMinor, reservedMinor, paidMinor } = order;
  // A store has sold it already, and its purchase decides what is delivered.
  if (order.kind === "purchase" || order.kind === "imported") return null;
  const isOpen = state !== "cancelled" && state !== "refunded";
  const isShort = state === "paid" && paidMinor < order.dueMinor;
  return [
    reservedMinor > 0 && [
      offer(visit, "capture", id, "Capture", { first: true }),
      offer(visit, "release", id, "Release"),
    ],
    state === "pending" && order.attempts.length > 0 && offerNow(visit, "refresh", id, "Ask the provider"),
    isOpen && outstandingMinor > 0 && reservedMinor === 0 && offer(visit, "record", id, "Record a payment"),
    order.kind !== "top_up" &&
      reservedMinor === 0 &&
      isSmallShortfall(order) &&
      offer(visit, "write-off", id, "Write off the rest"),
    (state === "pending" || state === "paid") && offer(visit, "confirm", id, "Confirm", { first: state === "paid" }),
    (state === "pending" || isShort || (state === "confirmed" && paidMinor === 0)) &&
      offer(visit, "cancel", id, "Cancel order"),
  ];
}

/** What moves no money. */
async function moreButtons(visit: Visit, order: Order): Promise<Content> {
  const { engine, operator } = visit;
  if (operator.role !== "act") return null;
  const { id, customer, outstandingMinor, reservedMinor, status: state, expiresAt } = order;
  const mails = async (message: "receipt" | "paymentRequest"): Promise<boolean> =>
    customer.email !== null && sendsMail(engine, message);
  const isPayable =
    outstandingMinor > 0 && reservedMinor === 0 && !(state === "pending" && Date.parse(expiresAt ?? "") <= visit.now);
  const hasReceipt = order.paidAt !== null && order.payments.some(({ reversedAt }) => reversedAt === null);
  const all = [
    offer(visit, "note", id, "Add a note"),
    !amendmentObstacle(await readRecord(engine.db, { orderId: id })) && offer(visit, "amend", id, "Amend"),
    isPayable && (await mails("paymentRequest")) && offerNow(visit, "mail-link", id, "Mail the pay link"),
    hasReceipt && (await mails("receipt")) && offerNow(visit, "mail-receipt", id, "Resend the receipt"),
    customer.email &&
      !customer.id &&
      offer(visit, "erase", "", "Erase the buyer", { query: { email: customer.email } }),
  ];
  return html`<div class="buttons">${all}</div>`;
}

function sums(order: Order): Content {
  const sum = (amountMinor: number): Content => money(amountMinor, order.currency);
  const ifAny = (amountMinor: number): Content => amountMinor > 0 && sum(amountMinor);
  const figures = facts(
    [
      ["Due", sum(order.dueMinor)],
      ["Paid", sum(order.paidMinor)],
      ["Refunded", sum(order.refundedMinor)],
      ["Refund on its way", ifAny(order.refundPendingMinor)],
      ["Disputed", ifAny(order.disputedMinor)],
      ["Reserved", ifAny(order.reservedMinor)],
      ["Written off", ifAny(sumOf(order.payments, (payment) => (payment.reversedAt ? 0 : payment.writtenOffMinor)))],
      ["Outstanding", sum(order.outstandingMinor)],
    ],
    "figures",
  );
  return card(null, figures);
}

function details(visit: Visit, order: Order): Content {
  const { id: customerId, email } = order.customer;
  const lines = order.lines.map(({ name, quantity, unitAmountMinor }) =>
    small([`${quantity} × `, userText(name), " at ", money(unitAmountMinor, order.currency)]),
  );
  const hasBanks = Object.keys(visit.engine.settings.banks).length > 0;
  const list = facts([
    ["Email", email && link(visit, `/orders?${new URLSearchParams({ email })}`, userText(email))],
    ["Customer", customerId && link(visit, customerPath(customerId), userText(customerId))],
    ["Description", userText(order.description)],
    ["Items", lines.length > 0 && lines],
    ["Reference", userText(order.reference)],
    ["Transfer reference", hasBanks && code(order.transferReference)],
    ["Order id", code(order.id)],
    ["Key", code(order.key)],
    ["Terms", userText(order.terms)],
    ["Cancelled because", userText(order.cancelReason)],
    ["Created", when(visit, order.createdAt)],
    ["Expires", order.status === "pending" && when(visit, order.expiresAt)],
    ["Pay link", order.outstandingMinor > 0 && order.status !== "cancelled" && code(order.payUrl)],
    [
      "More",
      [
        link(visit, `/events?orderId=${order.id}`, "Its events"),
        " · ",
        link(visit, `/notices?orderId=${order.id}`, "Its notices"),
        " · ",
        link(visit, `/payouts?orderId=${order.id}`, "Its payouts"),
        hasBanks && [" · ", link(visit, `/bank?orderId=${order.id}`, "Its bank lines")],
      ],
    ],
  ]);
  return [card("Details", list), Object.keys(order.metadata).length > 0 && card("Metadata", json(order.metadata))];
}

function documentColumns(visit: Visit): Column<Invoice>[] {
  return [
    ["Document", ({ url, number, kind }) => [html`<a href="${url}">${number}</a>`, small(words(kind))]],
    ["Total", ({ totalMinor, currency }) => money(totalMinor, currency), "end"],
    ["Tax in it", ({ taxMinor, currency }) => money(taxMinor, currency), "end"],
    ["Issued", ({ issuedAt }) => when(visit, issuedAt)],
    ["", ({ pdfUrl, number }) => html`<a href="${pdfUrl}" aria-label="${number} as a PDF">PDF</a>`],
  ];
}

export const orderScreen: Show = async (visit) => {
  const { library, id } = visit;
  const [order, timeline, cases, documents, notices] = await Promise.all([
    library.orders.get(id),
    library.orders.timeline(id),
    library.cases.list({ orderId: id, status: "open" }),
    library.invoices.list({ orderId: id, limit: PAGE_SIZE_MAX }),
    library.notices.list({ orderId: id, destination: SHOP, limit: PAGE_SIZE_MAX }),
  ]);
  const untaken = notices.data.filter(({ status }) => status === "pending" || status === "parked");
  // An earlier notice that fails holds up the one to ship.
  const isHeldUp = untaken.some(({ type }) => type === "order.confirmed") && untaken.some(({ lastError }) => lastError);
  const main = [
    sums(order),
    tableCard("Payments", order.payments, paymentColumns(visit, order.refunds)),
    moneyBackCards(visit, order),
    tableCard("Captures", order.captures, [
      ["Amount", ({ amountMinor, currency }) => money(amountMinor, currency)],
      ["Status", (capture) => [status(capture.status), small(capture.failureReason)]],
      ["Asked for", ({ createdAt }) => when(visit, createdAt)],
    ]),
    tableCard("Invoices and credit notes", documents.data.toReversed(), documentColumns(visit)),
    timelineCard(visit, order, timeline),
    tableCard("Attempts", order.attempts, [
      ["Attempt", (attempt) => [`${order.attempts.indexOf(attempt) + 1}. ${attempt.account}`, small(code(attempt.id))]],
      ["Status", (attempt) => [status(attempt.status), small(userText(attempt.declines.at(-1)?.message))]],
      ["Amount", ({ amountMinor, currency }) => money(amountMinor, currency), "end"],
      ["Began", ({ createdAt }) => when(visit, createdAt)],
    ]),
  ];
  return {
    title: `Order ${orderName(order)}`,
    heading: [userText(orderName(order)), statusBadges(visit, order)],
    section: "/orders",
    buttons: buttons(visit, order),
    content: [
      await caseAlarms(visit, cases.data),
      isHeldUp &&
        note(
          [
            "The shop has not yet taken this order, so it may not have shipped. ",
            link(visit, `/notices?orderId=${id}`, "See why"),
          ],
          "warn",
        ),
      split(main, [await moreButtons(visit, order), details(visit, order)]),
    ],
  };
};
