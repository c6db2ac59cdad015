import { html, raw } from "hono/html";
import { STYLE } from "./style.ts";

export type Markup = ReturnType<typeof html>;

// The pages work without it. It keeps #live fresh, and flips switches without losing the visitor's place.
const SCRIPT = `
let shown;
async function refresh(id) {
  const page = new DOMParser().parseFromString(await (await fetch(location.href)).text(), "text/html");
  const fresh = page.getElementById(id)?.innerHTML;
  if (fresh === undefined || fresh === shown) return;
  if (id === "live") shown = fresh;
  document.getElementById(id).innerHTML = fresh;
}
async function watch() {
  if (!document.hidden) await refresh("live").catch(() => {});
  setTimeout(watch, 1000);
}
shown = document.getElementById("live")?.innerHTML;
if (shown) setTimeout(watch, 300);
addEventListener("submit", async (event) => {
  if (!event.target.closest("#switches")) return;
  event.preventDefault();
  const pressed = event.submitter.id;
  await fetch(event.target.action, { method: "POST", body: new URLSearchParams(new FormData(event.target)) });
  await refresh("switches");
  document.getElementById(pressed).focus();
});
`;

/** Everything put into `html` is escaped, so only our own style and script are `raw`. */
export function frame(title: string, lead: string, content: Markup): Markup {
  return html`<!doctype html>
<html lang="en">
<head><meta charset="utf-8"><meta name="viewport" content="width=device-width, initial-scale=1">
<title>${title} · paidonce demo</title><link rel="icon" href="data:,"><style>${raw(STYLE)}</style></head>
<body><header><div class="wrap">
<nav><a href="/">paidonce <small>demo</small></a><a href="/">Shop</a><a href="/#stories">Stories</a><a href="/payments/console">Console</a><a href="/inbox">Inbox</a></nav>
<h1>${title}</h1><p>${lead}</p></div></header>
<main class="wrap">${content}</main>
<footer class="wrap">The engine and PostgreSQL are real. The providers are simulators on this machine, and no money moves.</footer>
<script>${raw(SCRIPT)}</script></body></html>`;
}

export function problemPage(message: string): Markup {
  const content = html`<section class="card"><p>The demo forgets its orders when it restarts.</p>
<p class="buttons"><a class="button first" href="/">Go to the shop</a></p></section>`;
  return frame("That didn't work", message, content);
}
