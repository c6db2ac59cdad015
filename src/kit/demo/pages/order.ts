import { html } from "hono/html";
import { ACTIONS } from "../actions.ts";
import type { OrderRecord } from "../records.ts";
import type { Shop } from "../shop.ts";
import { frame, type Markup } from "./frame.ts";
import { orderCard, switchboard } from "./parts.ts";

const LEAD = "This is what the shop knows about your order. It updates by itself.";

export function orderPage({ sandbox, switches }: Shop, record: OrderRecord): Markup {
  const { order } = record;
  const path = `/orders/${order.key}`;
  const actions = Object.entries(ACTIONS)
    .filter(([, action]) => action.on(order, sandbox))
    .map(
      ([name, { label }]) =>
        html`<form method="post" action="${path}/${name}"><button class="button">${label}</button></form>`,
    );
  const buttons = html`<div class="buttons"><a class="button first" href="/">Buy again</a>
<a class="button" href="${order.payUrl}">The buyer's page</a>
<a class="button" href="/payments/console/orders/${order.id}">In the console</a>${actions}</div>`;
  const content = html`<div class="columns flipped"><div id="live">${orderCard(record, buttons)}</div>
<div><section class="card"><h2>Cause some trouble</h2>${switchboard(switches, path)}</section></div></div>`;
  return frame(order.description ?? "Order", LEAD, content);
}
