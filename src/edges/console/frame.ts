import { html, raw } from "hono/html";
import { hashSource, PRIVATE_HEADERS } from "../pages/frame.ts";
import { badge, note } from "./parts.ts";
import { STYLE } from "./style.ts";
import type { Content, Markup, Screen, Visit } from "./visit.ts";

// Every page works without it.
const SCRIPT = `
addEventListener("keydown", (event) => {
  if (event.key !== "/" || event.target.matches("input, textarea, select")) return;
  event.preventDefault();
  document.getElementById("search")?.select();
});
// This makes the history forget that the page answered a form, so going back to it sends nothing again.
history.replaceState(null, "", location.href);
for (const here of document.querySelectorAll("nav > [aria-current]")) here.parentNode.scrollLeft = here.offsetLeft - 110;
`;

export const HEADERS = {
  ...PRIVATE_HEADERS,
  // With no referrer at all, a browser would name no origin on our own forms.
  "referrer-policy": "same-origin",
  "content-security-policy": [
    "default-src 'none'",
    `script-src ${hashSource(SCRIPT)}`,
    `style-src ${hashSource(STYLE)}`,
    "img-src data:",
    "form-action 'self'",
    "base-uri 'none'",
    "frame-ancestors 'none'",
  ].join("; "),
};

const SECTIONS: [path: string, name: string, icon: string][] = [
  ["", "Overview", "M2 7.5 8 2l6 5.5V14H2z"],
  ["/orders", "Orders", "M3 1.5h10v13l-2.5-1.5L8 14.5 5.5 13 3 14.5zM6 5.5h4M6 8.5h4"],
  ["/cases", "Cases", "M8 2l6.5 11.5h-13zM8 6.5v3M8 11.5v.1"],
  ["/refunds", "Refunds", "M5.5 2.5 2.5 5.5l3 3M2.5 5.5h7a4 4 0 0 1 0 8H6"],
  ["/customers", "Customers", "M8 2a2.8 2.8 0 1 0 0 5.6A2.8 2.8 0 0 0 8 2zM2.5 14c.5-5 10.5-5 11 0"],
  ["/memberships", "Memberships", "M1.5 3.5h13v9h-13zM1.5 6.5h13M4 10h3"],
  ["/report", "Report", "M2 14h12M4 11V8M8 11V2.5M12 11V5.5"],
  ["/payouts", "Payouts", "M8 1.5v8M5 6.5l3 3 3-3M2 10v4h12v-4"],
  ["/bank", "Bank", "M2 6l6-3.8L14 6zM3.5 6v6M8 6v6M12.5 6v6M2 13.5h12"],
  ["/month-end", "Month end", "M2 3.5h12V14H2zM2 6.5h12M5 2v3M11 2v3M6 10.2l1.5 1.5L10.2 9"],
  ["/events", "Gateway log", "M2 5h11l-2.5-2.5M14 11H3l2.5 2.5"],
  ["/notices", "Notices", "M14 2 1.5 7l5 2.5L9 14.5zM14 2 6.5 9.5"],
  ["/reconciliations", "Reconciliation", "M8 1.5a6.5 6.5 0 1 0 0 13 6.5 6.5 0 0 0 0-13zM5.2 8.2l2 2 3.6-4"],
];

/** What the frame shows on every page. */
export interface FrameState {
  /** As it is shown, such as "20+". Null with none. */
  openCases: string | null;
  paused: boolean;
  /** How the operator's last action ended. */
  outcome: { text: string; tone: "good" | "warn" } | null;
}

export function redirect(location: string): Response {
  return new Response(null, { status: 303, headers: { ...HEADERS, location } });
}

/** Everything put into `html` is escaped, so only our own style and script are `raw`. */
async function respond(title: string, body: Markup, status = 200): Promise<Response> {
  const page = await html`<!doctype html>
<html lang="en"><head><meta charset="utf-8"><meta name="viewport" content="width=device-width, initial-scale=1">
<title>${title} · Payments console</title><link rel="icon" href="data:,"><style>${raw(STYLE)}</style></head>
<body>${body}<script>${raw(SCRIPT)}</script></body></html>`;
  return new Response(String(page), { status, headers: { ...HEADERS, "content-type": "text/html; charset=utf-8" } });
}

function brand(name = "paidonce", below = "Payments console"): Markup {
  return html`<div class="brand"><span class="mark" aria-hidden="true">${[...name][0]?.toUpperCase()}</span>
<span><bdi>${name}</bdi><small>${below}</small></span></div>`;
}

/** A page for someone who is not signed in, or for when the database can't be read. */
export function renderAlone({ title, content, status }: Screen, shopName?: string): Promise<Response> {
  const body = html`<main class="alone">${brand(shopName)}<div class="card pad"><h1>${title}</h1>${content}</div></main>`;
  return respond(title, body, status);
}

function navigation({ href }: Visit, section: string, { openCases }: FrameState): Markup {
  return html`<nav aria-label="Sections">${SECTIONS.map(
    ([path, name, icon]) => html`<a href="${href(path)}" ${path === section && raw('aria-current="page"')}>
<svg class="icon" viewBox="0 0 16 16" aria-hidden="true"><path d="${icon}"/></svg>${name}
${path === "/cases" && openCases && badge(openCases, "warn")}</a>`,
  )}</nav>`;
}

function topBar({ href, operator, path, query }: Visit): Markup {
  const signOut = html`<form method="post" action="${href("/sign-out")}"><button class="button">Sign out</button></form>`;
  return html`<header class="top"><form role="search" action="${href("/search")}">
<input id="search" type="search" name="q" value="${path === "/search" && query.q}" maxlength="255" required autocomplete="off"
aria-label="Search" aria-keyshortcuts="/" placeholder="Name, email, reference, sum or last four"></form>
<div class="who"><span><bdi>${operator.name}</bdi> ${operator.role === "read" && badge("Read-only")}</span>
${!operator.fromHost && signOut}</div></header>`;
}

export function render(visit: Visit, screen: Screen, state: FrameState): Promise<Response> {
  const { title, heading = title, lead, buttons, content, section = visit.path, status } = screen;
  const { settings, accounts } = visit.engine;
  const parent = section !== visit.path && SECTIONS.find(([path]) => path === section);
  const { outcome, paused } = state;
  const banners: Content = [
    paused && note("Payments are paused: no refund, charge or notice leaves until `paidonce resume` is run.", "warn"),
    outcome && note(outcome.text, outcome.tone),
  ];
  const body = html`<a class="skip" href="#main">Skip to the content</a><div class="shell">
<aside class="side" aria-label="Console"><div>${brand(settings.shop.name, accounts.defaultMode === "test" ? "Test mode" : undefined)}
${navigation(visit, section, state)}</div></aside>${topBar(visit)}
<main id="main" tabindex="-1">${banners}<div class="head"><div>
${parent && html`<a class="up" href="${visit.href(parent[0], screen.sectionQuery)}">${parent[1]}</a>`}<h1>${heading}</h1>${lead && html`<p>${lead}</p>`}</div>
${buttons && html`<div class="buttons">${buttons}</div>`}</div>
${content}<p class="zone"><small>Times are in ${screen.timeZone ?? visit.timeZone}.</small></p></main></div>`;
  return respond(title, body, status);
}
