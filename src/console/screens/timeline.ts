import { html } from "hono/html";
import type { TimelineEntry } from "../../orders/timeline.ts";
import { when } from "../format.ts";
import { card, link, tabs, theirs } from "../parts.ts";
import type { Content, Markup, Visit } from "../visit.ts";

type Kind = TimelineEntry["kind"];

const MONEY: Kind[] = ["payment", "refund"];
const TROUBLE: Kind[] = ["case", "dispute", "refused_transition"];

/** How it was done, which support needs only when the story alone doesn't explain it. */
const MACHINERY: Kind[] = ["ledger", "look_up", "delivery", "notice", "operation"];

const CAUSES: Partial<Record<NonNullable<TimelineEntry["cause"]>, string>> = {
  return: "seen when the buyer came back",
  sweep: "found by the sweeper",
  reconciliation: "found by reconciliation",
  shop: "asked for by the shop",
};

function causeOf(visit: Visit, { actor, eventId, cause }: TimelineEntry): Content {
  if (actor) return [" · by ", theirs(actor)];
  if (eventId) return [" · ", link(visit, `/events/${eventId}`, `event ${eventId}`)];
  return cause && CAUSES[cause] && ` · ${CAUSES[cause]}`;
}

function moment(visit: Visit, entry: TimelineEntry): Markup {
  const { kind, text, at } = entry;
  const look = MONEY.includes(kind) ? "is-money" : TROUBLE.includes(kind) && "is-trouble";
  return html`<li class="${look}"><p class="${MACHINERY.includes(kind) ? "soft" : look && "key"}">${text}</p>
<small>${when(visit, at, true)}${causeOf(visit, entry)}</small></li>`;
}

export function timelineCard(visit: Visit, entries: TimelineEntry[]): Markup {
  const shown = entries.filter(({ kind }) => visit.query.detail || !MACHINERY.includes(kind));
  const choice = tabs(visit, "detail", [
    ["", "The story"],
    ["all", "Every step"],
  ]);
  return card("What happened", html`<ol class="timeline">${shown.map((entry) => moment(visit, entry))}</ol>`, choice);
}

/** A plain history: what was done, and when. */
export function historyCard(visit: Visit, title: string, entries: { at: string; text: Content }[]): Content {
  const items = entries.map(({ at, text }) => html`<li><p>${text}</p><small>${when(visit, at, true)}</small></li>`);
  return items.length > 0 && card(title, html`<ol class="timeline">${items}</ol>`);
}

/** What operators did to an event, a membership or a customer, or with no subject to anything. */
export async function actionsCard(visit: Visit, subjectId?: string): Promise<Content> {
  const { data } = await visit.library.actions.list({ subjectId, limit: 10 });
  const entries = data.map(({ at, actor, text }) => ({ at, text: [theirs(actor), ` ${text}.`] }));
  return historyCard(visit, "What operators did", entries);
}
