import { createHash } from "node:crypto";
import { html, raw } from "hono/html";
import { stylesheet } from "./style.ts";
import type { Markup, Translator } from "./translator.ts";

/** One page, apart from the frame that all share. */
export interface Screen {
  title: string;
  content: Markup;
  /** Names the page for the script and for tests. */
  state: string;
  testMode?: boolean;
  /** Rules of our own that follow those of every page. */
  style?: string;
  /** A less prominent link back to the shop. */
  backUrl?: string | null;
  /** The script loads `pageUrl` once `statusUrl` gives another state. */
  watch?: { statusUrl: string; pageUrl: string };
  /** Reloads with no script. */
  reloadSeconds?: number;
}

/** The token is in the address, so no answer may be kept, indexed or named as a referrer. */
export const PRIVATE_HEADERS = {
  "cache-control": "no-store",
  "referrer-policy": "no-referrer",
  "x-content-type-options": "nosniff",
  "x-robots-tag": "noindex, nofollow",
};

export function redirect(url: string): Response {
  return new Response(null, { status: 303, headers: { ...PRIVATE_HEADERS, location: new URL(url).href } });
}

// It only reads the status. Asking for look-ups here would use up the limit that the buyer's return needs.
// Sending the pay form changes the state too, and a reload then would cut off the way to the provider.
const SCRIPT = `
const { state, statusUrl, pageUrl } = document.body.dataset;
let leaving = false;
addEventListener("submit", () => { leaving = true; });
addEventListener("pageshow", () => { leaving = false; });
async function watch(pauseMs) {
  try {
    const response = await fetch(statusUrl, { signal: AbortSignal.timeout(30000) });
    if (response.ok) {
      const status = await response.json();
      if (status.state !== state && !leaving) return location.replace(pageUrl);
      if (status.settled) return;
    }
  } catch {}
  setTimeout(watch, pauseMs, Math.min(pauseMs * 1.2, 15000));
}
if (statusUrl) setTimeout(watch, 500, 1000);
// A field can be named "submit", which hides the form's own method.
if (state === "hand_over") HTMLFormElement.prototype.submit.call(document.forms[0]);
`;

export function hashSource(text: string): string {
  return `'sha256-${createHash("sha256").update(text).digest("base64")}'`;
}

function policy(style: string, publicUrl: string | undefined): string {
  const home = publicUrl ? new URL(publicUrl).origin : "";
  return [
    "default-src 'none'",
    `script-src ${hashSource(SCRIPT)}`,
    `style-src ${hashSource(style)}`,
    "img-src 'self' data:",
    `connect-src 'self' ${home}`,
    // Browsers apply this to every redirect after a form, and a provider's chain of hosts can't be known.
    `form-action 'self' https:${home.startsWith("http:") ? " http:" : ""}`,
    "base-uri 'none'",
    "frame-ancestors 'none'",
  ].join("; ");
}

function header({ shop: { name, logo }, say }: Translator, testMode: boolean): Markup {
  const initial = name && html`<span class="initial" aria-hidden="true">${[...name][0]?.toUpperCase()}</span>`;
  return html`<header>${logo ? html`<img src="${logo}" alt="">` : initial}${name && html`<bdi>${name}</bdi>`}
${testMode && html`<span class="test">${say("testMode")}</span>`}</header>`;
}

function footer({ shop: { supportEmail, supportUrl }, say }: Translator, backUrl: Screen["backUrl"]): Markup {
  const mailto = `mailto:${supportEmail?.split("@").map(encodeURIComponent).join("@")}`;
  return html`<footer>${backUrl && html`<a href="${backUrl}">${say("backToShop")}</a>`}
<p>${say("help")}</p>
<p>${supportEmail && html`<a href="${mailto}"><bdi>${supportEmail}</bdi></a>`}
${supportUrl && html`<a href="${supportUrl}">${say("helpLink")}</a>`}</p></footer>`;
}

/** Everything put into `html` is escaped, so only our own style and script are `raw`. */
export async function render(
  translator: Translator,
  screen: Screen,
  status: number,
  publicUrl?: string,
): Promise<Response> {
  const { title, content, state, testMode = false, backUrl, watch, reloadSeconds } = screen;
  const style = stylesheet(translator.shop) + (screen.style ?? "");
  const reload =
    reloadSeconds && html`<meta http-equiv="refresh" content="${reloadSeconds}${watch && `; url=${watch.pageUrl}`}">`;
  const page = await html`<!doctype html>
<html lang="${translator.language}" dir="${translator.direction}">
<head><meta charset="utf-8"><meta name="viewport" content="width=device-width, initial-scale=1">
<title>${title}${translator.shop.name && ` · ${translator.shop.name}`}</title><link rel="icon" href="data:,">
${reload && html`<noscript>${reload}</noscript>`}<style>${raw(style)}</style></head>
<body data-state="${state}" data-status-url="${watch?.statusUrl}" data-page-url="${watch?.pageUrl}">
${header(translator, testMode)}<main>${content}</main>${footer(translator, backUrl)}
<script>${raw(SCRIPT)}</script></body></html>`;
  const headers = {
    ...PRIVATE_HEADERS,
    "content-type": "text/html; charset=utf-8",
    "content-security-policy": policy(style, publicUrl),
  };
  return new Response(String(page), { status, headers });
}
