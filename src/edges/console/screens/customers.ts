import { offer } from "../actions/action.ts";
import { cardText, money, when, words } from "../format.ts";
import { badge, card, empty, type Fact, facts, link, listing, small, tableCard, userText } from "../parts.ts";
import { customerPath, filtersOf, type Show, withQuery } from "../visit.ts";
import { membershipColumns } from "./memberships.ts";
import { orderColumns } from "./orders.ts";
import { actionsCard } from "./timeline.ts";

export const customersScreen: Show = async (visit) => ({
  title: "Customers",
  lead: "By the shop's own ids. To find a buyer who has none, search for their email.",
  content: listing(visit, await visit.library.customers.list(filtersOf(visit)), {
    noun: "customers",
    whenNone: "A customer shows here once an order or a membership names their id.",
    columns: [
      ["Customer", ({ id }) => link(visit, customerPath(id), userText(id))],
      ["Email", ({ email }) => userText(email)],
      ["Latest order", ({ lastOrderAt }) => when(visit, lastOrderAt)],
    ],
  }),
});

export const customerScreen: Show = async (visit) => {
  const { library, id } = visit;
  const [customer, orders, memberships] = await Promise.all([
    library.customers.get(id),
    library.orders.list({ customerId: id, limit: 10 }),
    library.memberships.list({ customerId: id }),
  ]);
  const balances = customer.balances.map(
    ({ amountMinor, currency, mode }): Fact => [`${words(mode)} balance`, money(amountMinor, currency)],
  );
  const details = Object.entries({ Name: customer.name, Address: customer.address, "Tax id": customer.taxId }).flatMap(
    ([label, value]): Fact[] => (value ? [[label, userText(value)]] : []),
  );
  const cards = [
    details.length > 0 && card("Details", facts(details)),
    balances.length > 0 && card(null, facts(balances, "figures")),
    tableCard(
      "Orders",
      orders.data,
      orderColumns(visit),
      orders.next && link(visit, withQuery("/orders", { customerId: id }), "All of them"),
    ),
    tableCard("Memberships", memberships.data, membershipColumns(visit)),
    tableCard("Access", customer.entitlements, [
      ["To", ({ name }) => userText(name)],
      ["Status", ({ active }) => (active ? badge("Active", "good") : badge("Ended"))],
      ["Until", ({ until }) => when(visit, until) ?? "For good"],
    ]),
    tableCard("Saved cards", customer.cards, [
      ["Card", (saved) => userText(cardText(saved))],
      [
        "Expires",
        ({ expiryMonth, expiryYear }) => expiryYear && `${String(expiryMonth).padStart(2, "0")}/${expiryYear}`,
      ],
      ["Account", ({ account }) => account],
      ["Agreed to", ({ consent }) => [when(visit, consent.at), small(userText(consent.text))]],
      ["", (saved) => offer(visit, "remove-card", id, "Remove", { query: { card: saved.id } }), "end"],
    ]),
    await actionsCard(visit, id),
  ];
  const email = customer.email ?? orders.data.find((order) => order.customer.email)?.customer.email;
  return {
    title: `Customer ${id}`,
    heading: userText(id),
    lead: userText(email),
    section: "/customers",
    buttons: [
      offer(visit, "customer-note", id, "Add a note"),
      offer(visit, "edit-customer", id, "Change their details"),
      offer(visit, "request", "", "Request a payment", { query: { customerId: id, email: email ?? undefined } }),
      offer(visit, "erase", id, "Erase"),
    ],
    content:
      customer.email || cards.some(Boolean)
        ? cards
        : card(null, empty("Nothing is kept under this id", "Check its spelling and its case.")),
  };
};
