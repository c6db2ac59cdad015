import type { Order } from "../../../core/shapes/orders.ts";
import { redirect } from "../frame.ts";
import { card, empty, link, tableCard, userText } from "../parts.ts";
import { type Content, customerPath, type Show, type Visit, withQuery } from "../visit.ts";
import { caseRows } from "./cases.ts";
import { eventColumns } from "./events.ts";
import { membershipColumns } from "./memberships.ts";
import { orderColumns } from "./orders.ts";
import { paymentColumns } from "./payments.ts";

const HELP =
  "Search takes a whole value: an order's id, key or reference, an email, a pay link, a provider's reference, or an event's id.";

function allOrders(visit: Visit, q: string, [newest]: Order[]): Content {
  const name = newest?.reference === q ? "reference" : newest?.customer.id === q ? "customerId" : "email";
  return link(visit, withQuery("/orders", { [name]: q }), "All of them");
}

export const searchScreen: Show = async (visit) => {
  const q = visit.query.q?.trim();
  if (!q) return { title: "Search", content: card(null, empty("What are you looking for?", HELP)) };
  const { orders, moreOrders, payments, events, cases, memberships, customerIds } = await visit.library.search({ q });
  const [only, ...others] = [
    ...Object.entries({ orders, payments, events, cases, memberships }).flatMap(([section, records]) =>
      records.map(({ id }) => `/${section}/${id}`),
    ),
    ...customerIds.map(customerPath),
  ];
  if (only && others.length === 0) return redirect(visit.href(only));
  const results = [
    tableCard("Customers", customerIds, [["Customer", (id) => link(visit, customerPath(id), userText(id))]]),
    tableCard("Orders", orders, orderColumns(visit), moreOrders && allOrders(visit, q, orders)),
    tableCard("Payments in suspense", payments, paymentColumns(visit)),
    tableCard("Events", events, eventColumns(visit)),
    tableCard("Memberships", memberships, membershipColumns(visit)),
    cases.length > 0 && card("Cases", caseRows(visit, cases)),
  ];
  return {
    title: "Search",
    lead: ["For ", userText(q)],
    content: only ? results : card(null, empty("Nothing matches", HELP)),
  };
};
