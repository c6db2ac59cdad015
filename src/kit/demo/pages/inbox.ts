import { html } from "hono/html";
import type { Mail } from "../../../core/settings/mail.ts";
import { frame, type Markup } from "./frame.ts";

const LEAD = "The mail that buyers and the shop's operator were sent, newest first. None of it leaves this machine.";

const EMPTY = html`<section class="card"><p>There is no mail yet. Buy something, and its receipt arrives here.</p></section>`;

export function inboxPage(inbox: readonly Mail[]): Markup {
  const letters = inbox.map(
    ({
      subject,
      to,
      html: page,
    }) => html`<section class="card" style="margin-bottom:1rem"><h2>${subject}</h2><p>To ${to}</p>
<iframe title="${subject}" sandbox="allow-top-navigation-by-user-activation" srcdoc="${`${page}<base target="_top">`}" loading="lazy" style="width:100%;height:30rem;border:0"></iframe></section>`,
  );
  return frame("Inbox", LEAD, html`<div id="live">${letters.length > 0 ? letters : EMPTY}</div>`);
}
