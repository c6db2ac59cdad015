import { html } from "hono/html";
import { EVENT_STATUSES } from "../../../core/shapes/enums.ts";
import type { GatewayEvent } from "../../../core/shapes/support.ts";
import { offerNow } from "../actions/action.ts";
import { DATE_FIELDS, dateFilters, filterForm } from "../filters.ts";
import { when } from "../format.ts";
import {
  type Column,
  card,
  code,
  empty,
  facts,
  link,
  listing,
  note,
  orderLink,
  small,
  split,
  status,
  statusTabs,
  tabs,
  userText,
} from "../parts.ts";
import { filtersOf, type Show, type Visit } from "../visit.ts";
import { actionsCard } from "./timeline.ts";

export function eventColumns(visit: Visit, withOrder = true): Column<GatewayEvent>[] {
  const columns: Column<GatewayEvent>[] = [
    [
      "Event",
      ({ id, type, detail }) => [
        link(visit, `/events/${id}`, userText(type || `Event ${id}`)),
        small(userText(detail)),
      ],
    ],
    ["Status", (event) => status(event.status)],
    ["Account", ({ account }) => account],
    ["Order", ({ orderId }) => orderId && html`<span class="sum">${orderLink(visit, orderId)}</span>`],
    ["Received", ({ receivedAt }) => when(visit, receivedAt, true)],
  ];
  return columns.filter(([name]) => withOrder || name !== "Order");
}

export const eventsScreen: Show = async (visit) => {
  const { library, engine, query } = visit;
  const page = await library.events.list({
    ...filtersOf<{ status: never; account: never; orderId: never }>(visit, "status", "account", "orderId"),
    ...dateFilters(visit),
  });
  const { account, orderId, from, to } = query;
  const accounts = engine.accounts.all.map(({ name }): [string, string] => [name, name]);
  return {
    title: "Gateway log",
    lead: query.orderId
      ? ["Only the events of order ", code(query.orderId), ". ", link(visit, "/events", "Show all")]
      : "Every webhook whose signature was good, and what became of it.",
    buttons:
      query.status === "failed" &&
      page.data.length > 0 &&
      offerNow(visit, "replay-failed", "", "Replay every failed event", { query: { account, orderId, from, to } }),
    content: listing(visit, page, {
      noun: "events",
      columns: eventColumns(visit),
      whenNone: "No provider has sent a webhook yet. The overview has each account's address.",
      form: filterForm(visit, DATE_FIELDS),
      filters: [
        statusTabs(visit, EVENT_STATUSES),
        accounts.length > 1 && tabs(visit, "account", [["", "All accounts"], ...accounts]),
      ],
    }),
  };
};

/** Indents JSON with every digit kept. Any other body is shown as it came. */
function readable(body: string): string {
  try {
    const exact = JSON.parse(body, (_key, value, { source = "" }) =>
      typeof value === "number" ? JSON.rawJSON(source) : value,
    );
    return JSON.stringify(exact, null, 2);
  } catch {
    return body;
  }
}

export const eventScreen: Show = async (visit) => {
  const event = await visit.library.events.get(visit.id);
  const { id, body, detail } = event;
  const failed = event.status === "failed";
  const views = tabs(visit, "payload", [
    ["", "Indented"],
    ["raw", "As delivered"],
  ]);
  const whyRemoved =
    "Payloads hold personal data. They are removed once they are old, or when the buyer's data is erased.";
  const payload =
    body === null
      ? card("Payload", empty("No longer kept", whyRemoved))
      : card("Payload", html`<pre>${visit.query.payload ? body : readable(body)}</pre>`, views);
  const details = facts([
    ["Order", orderLink(visit, event.orderId)],
    ["Account", event.account],
    ["Provider's id", code(event.key)],
    ["Received", when(visit, event.receivedAt, true)],
    ["Looked up", when(visit, event.lookedUpAt, true)],
    ["Finished", when(visit, event.finishedAt, true)],
    ["Tries", event.tries > 0 && event.tries],
  ]);
  return {
    title: `Event ${id}`,
    heading: [`Event ${id}`, status(event.status)],
    lead: code(event.type),
    section: "/events",
    buttons: (body !== null || failed) && offerNow(visit, "replay", id, "Replay", { first: failed }),
    content: [
      detail && note(detail, failed ? "warn" : "plain"),
      split(payload, [card("Details", details), await actionsCard(visit, id)]),
    ],
  };
};
