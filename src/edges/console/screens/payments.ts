import { html } from "hono/html";
import type { ListedRefund, Order, Payment, Refund } from "../../../core/shapes/orders.ts";
import { offer } from "../actions/action.ts";
import { AMOUNT_FIELDS, accountField, amountFilters, DATE_FIELDS, dateFilters, filterForm } from "../filters.ts";
import { fee, methodText, money, moneyText, when, words } from "../format.ts";
import {
  badge,
  type Column,
  card,
  code,
  empty,
  facts,
  link,
  listing,
  orderLink,
  ownerCell,
  small,
  split,
  status,
  statusTabs,
  table,
  tableCard,
  userText,
} from "../parts.ts";
import { type Content, filtersOf, type Show, type Visit } from "../visit.ts";
import { eventColumns } from "./events.ts";

function buttons(
  visit: Visit,
  { id, source, account, refundableMinor, reversedAt }: Payment,
  refunds: Refund[] = [],
): Content {
  // An app store decides its own refunds and tells us of them, so one recorded here would count twice.
  const ofStore = account && visit.engine.accounts.find(account)?.adapter.purchases?.indicative;
  if (visit.operator.role !== "act" || ofStore || reversedAt || refundableMinor === 0) return null;
  const isWhole = refunds.every(({ paymentId, status: state }) => paymentId !== id || state === "failed");
  const attested = isWhole && (source === "bank_transfer" || source === "cash_on_delivery");
  return html`<div class="buttons">${offer(visit, "refund", id, "Refund")}${attested && offer(visit, "reverse", id, "Reverse")}</div>`;
}

export function paymentColumns(visit: Visit, refunds?: Refund[]): Column<Payment>[] {
  return [
    [
      "Amount",
      ({ id, amountMinor, currency, reversedAt }) => [
        link(visit, `/payments/${id}`, money(amountMinor, currency)),
        reversedAt && [" ", badge("Reversed")],
      ],
    ],
    ["Paid with", (payment) => [userText(methodText(payment)), small(code(payment.providerReference))]],
    ["Fee", (payment) => payment.source === "provider" && fee(payment), "end"],
    ["Paid", ({ paidAt }) => when(visit, paidAt)],
    ["", (payment) => buttons(visit, payment, refunds), "end"],
  ];
}

const ORIGINS: Record<Refund["origin"], string> = {
  requested: "Through paidonce",
  provider: "At the provider",
  by_hand: "By hand",
};

function refundColumns(visit: Visit): Column<Refund>[] {
  return [
    [
      "Amount",
      ({ paymentId, amountMinor, currency }) => link(visit, `/payments/${paymentId}`, money(amountMinor, currency)),
    ],
    [
      "Status",
      (refund) => [
        status(refund.status),
        small(userText(refund.failureReason)),
        refund.owedMinor > 0 && small([money(refund.owedMinor, refund.currency), " is still owed"]),
        refund.replaces && small("Replaces a refund that failed"),
      ],
    ],
    ["Made", ({ origin, requestedBy }) => [ORIGINS[origin], small(requestedBy && ["by ", userText(requestedBy)])]],
    ["Reason", ({ reason }) => userText(reason)],
    ["Created", ({ createdAt }) => when(visit, createdAt)],
  ];
}

export function moneyBackCards(visit: Visit, { refunds, disputes }: Pick<Order, "refunds" | "disputes">): Content {
  return [
    tableCard("Refunds", refunds, refundColumns(visit)),
    tableCard("Disputes", disputes, [
      ["Amount", ({ amountMinor, currency }) => money(amountMinor, currency)],
      ["Kind", ({ inquiry }) => (inquiry ? "Inquiry" : "Chargeback")],
      ["Status", (dispute) => status(dispute.status)],
      ["Reason", ({ reason, providerReference }) => [userText(reason), small(code(providerReference))]],
      ["Respond by", ({ respondBy }) => when(visit, respondBy)],
    ]),
  ];
}

export const refundsScreen: Show = async (visit) => {
  const page = await visit.library.refunds.list({
    ...filtersOf<{ status: never; account: never }>(visit, "status", "account"),
    ...dateFilters(visit),
    ...(await amountFilters(visit)),
  });
  const columns: Column<ListedRefund>[] = refundColumns(visit);
  return {
    title: "Refunds",
    content: listing(visit, page, {
      noun: "refunds",
      columns: columns.toSpliced(1, 0, ["Order", ({ owner }) => ownerCell(visit, owner)]),
      whenNone: "To refund a payment, open its order. Refunds made at a provider show here too.",
      filters: statusTabs(visit, ["pending", "succeeded", "failed"]),
      form: filterForm(visit, [...DATE_FIELDS, ...AMOUNT_FIELDS, accountField(visit)]),
    }),
  };
};

export const paymentScreen: Show = async (visit) => {
  const { library, id } = visit;
  const payment = await library.payments.get(id);
  const { orderId, amountMinor, currency } = payment;
  const order = orderId ? await library.orders.get(orderId) : null;
  const events = orderId ? (await library.events.list({ orderId })).data : [];
  const own = <Row extends { paymentId: string }>(rows: Row[] = []): Row[] =>
    rows.filter((row) => row.paymentId === id);
  const noEvents =
    payment.source === "provider"
      ? "No webhook is tied to this payment. We found it by asking the provider."
      : "No provider had a part in this payment.";
  const main = [
    card(
      "Gateway events of its order",
      events.length > 0 ? table("Events", events, eventColumns(visit, false)) : empty("No events", noEvents),
    ),
    moneyBackCards(visit, { refunds: own(order?.refunds), disputes: own(order?.disputes) }),
  ];
  const details = facts([
    ["Order", orderLink(visit, orderId) ?? "None: it is in suspense"],
    ["Paid with", userText(methodText(payment))],
    ["Through", payment.account ?? words(payment.source)],
    ["Provider's reference", code(payment.providerReference)],
    ["Fee", payment.source === "provider" && fee(payment)],
    ["Left to refund", money(payment.refundableMinor, currency)],
    ["Paid", when(visit, payment.paidAt, true)],
    ["Reversed", when(visit, payment.reversedAt, true)],
    ["Payment id", code(id)],
  ]);
  return {
    title: `Payment of ${moneyText(amountMinor, currency)}`,
    section: "/orders",
    buttons: buttons(visit, payment, order?.refunds),
    content: split(main, card("Details", details)),
  };
};
