import { html, raw } from "hono/html";
import type { Owner } from "../../core/shapes/orders.ts";
import type { Page } from "../../platform/database/pages.ts";
import { words } from "./format.ts";
import { type Content, customerPath, type Markup, type Query, type Visit } from "./visit.ts";

export type Tone = "plain" | "good" | "warn" | "bad";

const TONES: Record<Exclude<Tone, "plain">, string[]> = {
  good: ["paid", "confirmed", "succeeded", "ok", "delivered", "active", "won", "repaired", "trialing", "arrived"],
  warn: ["pending", "processing", "received", "open", "running", "past_due", "withheld", "needs_repair"],
  bad: ["failed", "parked", "lost", "suspended", "mismatch"],
};

const STATUS_WORDS: Record<string, string> = { ok: "Applied", received: "Waiting", duplicated: "Duplicate" };

export function statusWord(name: string): string {
  return STATUS_WORDS[name] ?? words(name);
}

export function badge(text: string, tone: Tone = "plain"): Markup {
  return html`<span class="badge ${tone}">${text}</span>`;
}

export function status(name: string): Markup {
  const tone = (["good", "warn", "bad"] as const).find((each) => TONES[each].includes(name));
  return badge(statusWord(name), tone);
}

/** Text from a user or provider, isolated so that right-to-left characters can't reorder the line. */
export function userText(text: string | null | undefined): Content {
  return text ? html`<bdi>${text}</bdi>` : null;
}

export function code(text: string | null): Content {
  return text && html`<code><bdi>${text}</bdi></code>`;
}

export function small(content: Content): Content {
  return content && html`<small>${content}</small>`;
}

export function link({ href }: Visit, path: string, label: Content): Markup {
  return html`<a href="${href(path)}">${label}</a>`;
}

export function orderLink(visit: Visit, orderId: string | null): Content {
  return orderId && link(visit, `/orders/${orderId}`, code(`${orderId.slice(0, 12)}…`));
}

/** Whose a row is: the order by its reference, and below it the buyer. */
export function ownerCell(visit: Visit, { orderId, reference, customerId, email }: Owner): Content {
  const order =
    orderId && reference ? link(visit, `/orders/${orderId}`, userText(reference)) : orderLink(visit, orderId);
  if (order) return [order, html`<small class="who">${userText(email ?? customerId)}</small>`];
  return customerId && link(visit, customerPath(customerId), userText(email ?? customerId));
}

export function note(text: Content, tone: Tone): Markup {
  return html`<p class="note ${tone}" role="${tone === "bad" ? "alert" : "status"}">${text}</p>`;
}

export function card(title: string | null, content: Content, aside?: Content): Markup {
  const header = (title || aside) && html`<header>${title && html`<h2>${title}</h2>`}${aside}</header>`;
  return html`<section class="card">${header}${content}</section>`;
}

export function split(main: Content, side: Content): Markup {
  return html`<div class="split"><div class="stack">${main}</div><div class="stack">${side}</div></div>`;
}

export function empty(title: string, text: Content): Markup {
  return html`<p class="empty"><strong>${title}</strong>${text}</p>`;
}

export type Fact = [label: string, value: Content];

/** Facts with no value are left out. `figures` are large, and side by side. */
export function facts(list: Fact[], look: "facts" | "figures" = "facts"): Markup {
  const known = list.filter(([, value]) => value || value === 0);
  return html`<dl class="${look}">${known.map(([label, value]) => html`<div><dt>${label}</dt><dd>${value}</dd></div>`)}</dl>`;
}

/** `end` aligns it as a number. A column of buttons has no name. */
export type Column<Row> = [name: string, cell: (row: Row) => Content, align?: "end"];

/** On a phone each row becomes a small card, headed by its first cell. `total` is a last row, set apart. */
export function table<Row>(name: string, rows: Row[], all: Column<Row>[], total?: Row): Markup {
  const columns = all.filter(([label, cell]) => label || rows.some((row) => cell(row)));
  const line = (row: Row): Markup =>
    html`<tr>${columns.map(([label, cell, align]) => {
      const value = cell(row);
      return html`<td class="${align}" data-label="${label}">${(value || value === 0) && html`<div>${value}</div>`}</td>`;
    })}</tr>`;
  const heads = columns.map(
    ([label, , align]) =>
      html`<th scope="col" class="${align}">${label || html`<span class="unseen">Actions</span>`}</th>`,
  );
  return html`<div class="scroll" role="group" aria-label="${name}" tabindex="0"><table class="stacked">
<thead><tr>${heads}</tr></thead><tbody>${rows.map(line)}</tbody>${total && html`<tfoot>${line(total)}</tfoot>`}</table></div>`;
}

/** A card with a table, or nothing where there are no rows. */
export function tableCard<Row>(title: string, rows: Row[], columns: Column<Row>[], aside?: Content): Content {
  return rows.length > 0 && card(title, table(title, rows, columns), aside);
}

function here({ href, path, query }: Visit, changes: Query): string {
  return href(path, { ...query, cursor: undefined, done: undefined, ...changes });
}

/** Links that each set one name of the page's query. */
export function tabs(visit: Visit, name: string, choices: [value: string, label: string][], chosen = ""): Markup {
  const current = visit.query[name] ?? chosen;
  return html`<nav class="tabs" aria-label="${words(name)}">${choices.map(
    ([value, label]) =>
      html`<a href="${here(visit, { [name]: value })}" ${value === current && raw('aria-current="true"')}>${label}</a>`,
  )}</nav>`;
}

export function statusTabs(visit: Visit, statuses: readonly string[]): Markup {
  return tabs(visit, "status", [["", "All"], ...statuses.map((name): [string, string] => [name, statusWord(name)])]);
}

export function pager(visit: Visit, next: string | null): Content {
  const button = (label: string, cursor?: string): Markup =>
    html`<a class="button" href="${here(visit, { cursor })}">${label}</a>`;
  const { cursor } = visit.query;
  return (
    (cursor || next) &&
    html`<nav class="pager" aria-label="Pages">${cursor && button("First page")}${next && button("Next page", next)}</nav>`
  );
}

interface Listing<Row> {
  /** Plural and lower case. */
  noun: string;
  columns: Column<Row>[];
  /** Says how rows come to be here, while there are none at all. */
  whenNone: string;
  filters?: Content;
  /** Goes between the filters and the rows. */
  form?: Content;
}

/** One page of a list, with its filters and its empty states. */
export function listing<Row>(visit: Visit, { data, next }: Page<Row>, about: Listing<Row>): Markup {
  const { noun, columns, whenNone, filters, form } = about;
  const nothing = Object.keys(visit.query).some((name) => name !== "done")
    ? empty(`No ${noun} match`, link(visit, visit.path, "Clear the filters"))
    : empty(`No ${noun}`, whenNone);
  return card(null, [form, data.length > 0 ? table(words(noun), data, columns) : nothing, pager(visit, next)], filters);
}

export function json(value: unknown): Markup {
  return html`<pre>${JSON.stringify(value, null, 2)}</pre>`;
}
