import type { Order } from "../../../core/shapes/orders.ts";
import { redirect } from "../frame.ts";
import { card, empty, link, note, tableCard, userText } from "../parts.ts";
import { type Content, customerPath, type Show, type Visit, withQuery } from "../visit.ts";
import { caseRows } from "./cases.ts";
import { eventColumns } from "./events.ts";
import { membershipColumns } from "./memberships.ts";
import { orderColumns } from "./orders.ts";
import { paymentColumns } from "./payments.ts";

const HELP =
  "Try part of a name, email or reference, a sum, or a card's last four. Any id, pay link or provider's reference works too.";

function allOrders(visit: Visit, q: string, [newest]: Order[]): Content {
  const { id, email } = newest?.customer ?? {};
  const wholes = {
    reference: newest?.reference === q,
    customerId: id === q,
    email: email?.toLowerCase() === q.toLowerCase(),
  };
  const [name = "q"] = Object.entries(wholes).find(([, isIt]) => isIt) ?? [];
  return link(visit, withQuery("/orders", { [name]: q }), "All of them");
}

export const searchScreen: Show = async (visit) => {
  const q = visit.query.q?.trim();
  if (!q) return { title: "Search", content: card(null, empty("What are you looking for?", HELP)) };
  const { orders, moreOrders, incomplete, payments, events, cases, memberships, customerIds } =
    await visit.library.search({ q });
  const [only, ...others] = [
    ...Object.entries({ orders, payments, events, cases, memberships }).flatMap(([section, records]) =>
      records.map(({ id }) => `/${section}/${id}`),
    ),
    ...customerIds.map(customerPath),
  ];
  if (only && others.length === 0 && !incomplete) return redirect(visit.href(only));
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
    content: [
      incomplete &&
        note("Recent orders are still being indexed, so some may be missing. Whole values are always found.", "warn"),
      only ? results : card(null, empty("Nothing matches", HELP)),
    ],
  };
};
