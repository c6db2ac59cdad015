import { html } from "hono/html";
import type { Case } from "../../../core/shapes/orders.ts";
import type { GatewayEvent } from "../../../core/shapes/support.ts";
import { describeAmount, formatAmount } from "../../../platform/money/amounts.ts";
import type { OrderRecord } from "../records.ts";
import { SWITCH_NAMES, SWITCHES, type SwitchName } from "../switches.ts";
import type { Markup } from "./frame.ts";

export const SKIP_MINUTES = 5;

const TONES: Record<string, string> = {
  ok: "good",
  paid: "good",
  active: "good",
  confirmed: "good",
  shipped: "good",
  passed: "good",
  resolved: "good",
  received: "busy",
  pending: "busy",
  duplicated: "warn",
  open: "warn",
  failed: "bad",
};

export function tag(status: string, text = status.replaceAll("_", " ")): Markup {
  return html`<span class="tag ${TONES[status]}">${text}</span>`;
}

/** The time of day, in UTC. */
function time(at: string): Markup {
  return html`<time datetime="${at}" title="${at}">${at.slice(11, 19)}</time>`;
}

export function totals(figures: Record<string, string | number>): Markup {
  const cells = Object.entries(figures).map(([name, figure]) => html`<div><dt>${name}</dt><dd>${figure}</dd></div>`);
  return html`<dl class="totals">${cells}</dl>`;
}

export function gatewayLog(events: GatewayEvent[], whenEmpty: string): Markup {
  const rows = events.map(
    ({ receivedAt, account, type, status }) =>
      html`<li>${time(receivedAt)}<span><code>${type}</code> <small>${account}</small></span>${tag(status)}</li>`,
  );
  const list = html`<ol class="rows log scroll" tabindex="0" aria-label="Gateway log">${rows}</ol>`;
  return html`<h3>Gateway log, newest first</h3>${rows.length > 0 ? list : html`<p class="empty">${whenEmpty}</p>`}`;
}

export function caseList(cases: Case[]): Markup | null {
  const rows = cases.map(
    ({ kind, summary, status }) => html`<li><span><code>${kind}</code> ${summary}</span>${tag(status)}</li>`,
  );
  return rows.length > 0 ? html`<h3>Cases</h3><ul class="rows plain">${rows}</ul>` : null;
}

/** `back` is the page to return to. */
export function switchboard(on: ReadonlySet<SwitchName>, back: string): Markup {
  const backField = html`<input type="hidden" name="back" value="${back}">`;
  const switches = SWITCH_NAMES.map(
    (name) => html`<form method="post" action="/switches">${backField}
<input type="hidden" name="name" value="${name}"><input type="hidden" name="to" value="${on.has(name) ? "off" : "on"}">
<button id="${name}" class="switch" role="switch" aria-checked="${String(on.has(name))}">
<span>${SWITCHES[name].label} <small>${SWITCHES[name].effect}</small></span></button></form>`,
  );
  return html`<div id="switches">${switches}<form class="skip" method="post" action="/skip">${backField}
<button id="skip" class="button wide">Skip ${SKIP_MINUTES} minutes ahead</button></form></div>`;
}

function timelineOf({ timeline, order }: OrderRecord): Markup {
  const rows = timeline.map(({ at, kind, text }, index) => {
    const day = at.slice(0, 10);
    const isNewDay = day !== (timeline[index - 1]?.at ?? order.createdAt).slice(0, 10);
    return html`<li class="${kind}">${time(at)}<span>${isNewDay && html`${tag("day", day)} `}${text}</span></li>`;
  });
  return html`<h3>Timeline, in UTC</h3><ol class="rows timeline">${rows}</ol>`;
}

/** An order's sums, cases, shipments, gateway log and timeline. */
export function orderCard(record: OrderRecord, buttons?: Markup): Markup {
  const { order, events, cases, shipments } = record;
  const sum = (what: string, amountMinor: number): Record<string, string> => ({
    [`${order.currency} ${what}`]: formatAmount(amountMinor, order.currency),
  });
  const figures = {
    Webhooks: events.length,
    ...sum("paid", order.paidMinor),
    ...(order.reservedMinor > 0 && sum("reserved", order.reservedMinor)),
    ...(order.refundedMinor > 0 && sum("refunded", order.refundedMinor)),
    Shipments: shipments.length,
  };
  return html`<section class="card" data-order="${order.id}" data-shipments="${shipments.length}">
<h2>${order.kind === "top_up" ? "Top-up" : "Order"} of ${describeAmount(order.amountMinor, order.currency)} ${tag(order.status)}</h2>
${totals(figures)}${buttons}${caseList(cases)}${gatewayLog(events, "No webhook has come for this order.")}
${timelineOf(record)}</section>`;
}
