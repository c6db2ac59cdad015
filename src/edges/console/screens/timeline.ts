import { html } from "hono/html";
import { endingOf } from "../../../core/records/actions.ts";
import type { Order, TimelineEntry } from "../../../core/shapes/orders.ts";
import { when } from "../format.ts";
import { card, link, tabs, userText } from "../parts.ts";
import type { Content, Markup, Visit } from "../visit.ts";

type Kind = TimelineEntry["kind"];

const MONEY: Kind[] = ["payment", "refund"];
const TROUBLE: Kind[] = ["case", "dispute", "refused_transition"];

/** Steps that are hidden until the operator asks for detail. */
const TECHNICAL: Kind[] = ["ledger", "look_up", "delivery", "notice", "operation"];

const CAUSES: Partial<Record<NonNullable<TimelineEntry["cause"]>, string>> = {
  return: "seen when the buyer came back",
  sweep: "found by the sweeper",
  reconciliation: "found by reconciliation",
  shop: "asked for by the shop",
};

function causeOf(visit: Visit, { actor, eventId, cause }: TimelineEntry): Content {
  if (actor) return [" · by ", userText(actor)];
  if (eventId) return [" · ", link(visit, `/events/${eventId}`, `event ${eventId}`)];
  return cause && CAUSES[cause] && ` · ${CAUSES[cause]}`;
}

/** Support thinks of "the second attempt". The ids are in the tables around the timeline. */
function withoutIds(text: string, { attempts, payments }: Order): string {
  let plain = text;
  for (const [index, { id }] of attempts.entries()) plain = plain.replaceAll(`ttempt ${id}`, `ttempt ${index + 1}`);
  for (const { providerReference } of payments)
    plain = plain.replace(` was recorded (${providerReference})`, " was recorded");
  return plain.replace(/^(Attempt \d+) is now (succeeded|failed)/, "$1 $2");
}

/** Steps that happened together, for one reason, share one dot and one time. */
function groupSteps(entries: TimelineEntry[]): [TimelineEntry, ...TimelineEntry[]][] {
  return [...Map.groupBy(entries, ({ at, eventId, actor, cause }) => `${at} ${eventId} ${actor} ${cause}`).values()];
}

function stepGroup(visit: Visit, order: Order, steps: [TimelineEntry, ...TimelineEntry[]]): Markup {
  const has = (kinds: Kind[]): boolean => steps.some(({ kind }) => kinds.includes(kind));
  const lines = steps.map(({ kind, text }) => {
    const look = TECHNICAL.includes(kind) ? "soft" : [...MONEY, ...TROUBLE].includes(kind) && "key";
    return html`<p class="${look}">${visit.query.detail ? text : withoutIds(text, order)}</p>`;
  });
  return html`<li class="${has(TROUBLE) ? "is-trouble" : has(MONEY) && "is-money"}">${lines}
<small>${when(visit, steps[0].at, true)}${causeOf(visit, steps[0])}</small></li>`;
}

export function timelineCard(visit: Visit, order: Order, entries: TimelineEntry[]): Markup {
  const shown = groupSteps(entries.filter(({ kind }) => visit.query.detail || !TECHNICAL.includes(kind)));
  const choice = tabs(visit, "detail", [
    ["", "The story"],
    ["all", "Every step"],
  ]);
  return card(
    "What happened",
    html`<ol class="timeline">${shown.map((steps) => stepGroup(visit, order, steps))}</ol>`,
    choice,
  );
}

/** A plain history: what was done, and when. */
export function historyCard(visit: Visit, title: string, entries: { at: string; text: Content }[]): Content {
  const items = entries.map(({ at, text }) => html`<li><p>${text}</p><small>${when(visit, at, true)}</small></li>`);
  return items.length > 0 && card(title, html`<ol class="timeline">${items}</ol>`);
}

/** What operators did to an event, a membership or a customer, or with no subject to anything. */
export async function actionsCard(visit: Visit, subjectId?: string): Promise<Content> {
  const { data } = await visit.library.actions.list({ subjectId, limit: 10 });
  const entries = data.map(({ at, actor, text }) => ({
    at,
    text: [userText(actor), " ", userText(endingOf({ text }))],
  }));
  return historyCard(visit, "What operators did", entries);
}
