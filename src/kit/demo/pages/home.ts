import { html } from "hono/html";
import type { Membership } from "../../../core/shapes/memberships.ts";
import { describeAmount, formatAmount } from "../../../platform/money/amounts.ts";
import { systemRandom } from "../../../platform/random.ts";
import { PROVIDER_NAMES } from "../../../providers/list.ts";
import { CLUB_ACTIONS } from "../club.ts";
import type { Overview } from "../records.ts";
import { PRODUCT_NAMES, PRODUCTS, type ProductName, type Shop } from "../shop.ts";
import { CHAPTERS } from "../stories/list.ts";
import type { StoryRunner } from "../story-runner.ts";
import { frame, type Markup } from "./frame.ts";
import { caseList, gatewayLog, switchboard, tag, totals } from "./parts.ts";

const DRAWINGS: Record<ProductName, string> = {
  lamp: "M8.5 3h7l3 9h-13zM12 12v9M8 21h8M15.5 12v3",
  kettle: "M6 21h13l-1.5-11h-10zM8.5 10a4 5 0 0 1 8 0M7 14l-4-3M6.5 17.5L3 11M11.5 8.5h2",
  chair: "M8 13V3h8v10M8 6h8M8 9h8M6 13h12v2.5H6zM7.5 15.5L7 21M16.5 15.5L17 21",
};

const LEAD =
  "Make the payment provider misbehave, buy something, and watch the log. The order is still paid once, and ships once.";

export function homePage(
  shop: Shop,
  overview: Overview,
  membership: Membership | undefined,
  played: StoryRunner["latest"],
): Markup {
  const content = html`<div class="columns"><div class="stack">
<section class="card"><h2><b>1</b> Cause some trouble</h2>${switchboard(shop.switches, "/")}</section>
<section class="card"><h2><b>2</b> Buy something</h2>${basket(shop)}</section>
<section class="card"><h2>Or join the club</h2>${club(membership)}</section></div>
<section class="card"><h2><b>3</b> Watch what happens</h2><div id="live">${watch(overview)}</div></section></div>
<section class="card" id="stories"><h2>Or play a story</h2>
<p class="quiet">One click plays it on the real engine, with a clock that skips days, and checks how it ends.</p>
${stories(played)}</section>`;
  return frame("Paid once, whatever goes wrong", LEAD, content);
}

function radio(name: string, value: string, index: number): Markup {
  return html`<input type="radio" name="${name}" value="${value}" ${index === 0 && "checked"}>`;
}

function basket({ sandbox: { accounts, simulators } }: Shop): Markup {
  const products = PRODUCT_NAMES.map(
    (name, index) => html`<label>${radio("product", name, index)}
<svg viewBox="0 0 24 24" aria-hidden="true"><path d="${DRAWINGS[name]}"/></svg>${PRODUCTS[name].name}
<small>${formatAmount(PRODUCTS[name].amountMinor, "USD")}</small></label>`,
  );
  const providers = PROVIDER_NAMES.map(
    (name, index) =>
      html`<label>${radio("provider", name, index)}${accounts[name]?.label} <small>${simulators[name].currency}</small></label>`,
  );
  // The key is made with the page, so a double tap on the button gives one order.
  return html`<form method="post" action="/buy"><input type="hidden" name="key" value="${systemRandom(12)}">
<fieldset class="products"><legend>Item</legend>${products}</fieldset>
<fieldset class="providers"><legend>Provider</legend>${providers}
<label>${radio("provider", "any", 1)}Choose on the page <small>USD</small></label></fieldset>
<button class="button first wide">Buy it</button></form>`;
}

function club(membership: Membership | undefined): Markup {
  const buttons = Object.entries(CLUB_ACTIONS)
    .filter(([, { fits }]) => fits(membership))
    .map(
      ([name, { label }]) =>
        html`<form method="post" action="/club/${name}"><button class="button">${label}</button></form>`,
    );
  const standing =
    membership && html`<p>${membership.description}, period ${membership.period?.number} ${tag(membership.status)}</p>`;
  return html`${standing}<div class="buttons">${buttons}</div>`;
}

function watch({ totals: counts, orders, shipments, events, cases }: Overview): Markup {
  const rows = orders.map(({ id, key, description, amountMinor, currency, status, attempts }) => {
    const shipped = shipments.filter(({ orderId }) => orderId === id).length;
    return html`<li><span><a href="/orders/${key}">${description}</a>
<small>${describeAmount(amountMinor, currency)} · ${attempts.at(-1)?.account}</small></span>
<span>${tag(status)} ${shipped > 0 && tag("shipped", `shipped ×${shipped}`)}</span></li>`;
  });
  return html`${totals({ Webhooks: counts.webhooks, "Of which repeats": counts.repeats, Payments: counts.payments, Shipments: counts.shipments })}
<h3>Orders</h3>${rows.length > 0 ? html`<ul class="rows plain">${rows}</ul>` : html`<p class="empty">No orders yet. Buy something.</p>`}
${caseList(cases)}${gatewayLog(events, "Every verified webhook gets a row here, repeats included.")}`;
}

function stories(played: StoryRunner["latest"]): Markup[] {
  return Object.entries(CHAPTERS).map(([heading, drills]) => {
    const buttons = drills.map(({ name, title, lesson }) => {
      const status = played.get(name)?.outcome.status;
      return html`<form method="post" action="/stories/${name}"><button class="story">
<span>${title} ${status && tag(status)}</span><small>${lesson}</small></button></form>`;
    });
    return html`<h3>${heading}</h3><div class="stories">${buttons}</div>`;
  });
}
