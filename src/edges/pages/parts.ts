import { html } from "hono/html";
import { byId } from "../../core/rules/draft.ts";
import { discountMinor, outstandingMinor, refundsMinor, takesMoney, writtenOffMinor } from "../../core/rules/sums.ts";
import type { Wording } from "../../core/settings/page-wording.ts";
import { sumOf } from "../../platform/money/amounts.ts";
import type { Visit } from "./status.ts";
import type { Markup, Translator } from "./translator.ts";

const RING = "M12 2a10 10 0 1 0 0 20 10 10 0 0 0 0-20";

const SIGNS = {
  done: "M4.5 12.5l5 5 10-11",
  busy: "M12 2a10 10 0 1 0 10 10",
  slow: `${RING}M12 6.5V12l3.5 2`,
  held: "M5 11h14v10H5zM8 11V7a4 4 0 0 1 8 0v4",
  attention: `${RING}M12 7v6M12 16.5v.2`,
  declined: "M6 6l12 12M18 6L6 18",
  ended: `${RING}M8 12h8`,
  returned: "M9 14L4 9l5-5M4 9h10.5a5.5 5.5 0 0 1 0 11H11",
};

export type Sign = keyof typeof SIGNS;

/** The icon, headline and text at the top of a status page. */
export function lead(sign: Sign, title: Markup, text: Markup, reason?: Markup | null): Markup {
  return html`<div class="lead">
<svg class="sign ${sign}" viewBox="0 0 24 24" aria-hidden="true"><path d="${SIGNS[sign]}"/></svg>
<h1>${title}</h1>${reason && html`<p class="alert">${reason}</p>`}<p>${text}</p></div>`;
}

/** What was bought, and each sum that is not zero. */
export function summary({ say, money }: Translator, { record, order }: Visit, canPay: boolean): Markup | null {
  if (order.kind === "card_setup") return null;
  const row = (label: Markup, value: string): Markup => html`<div><dt>${label}</dt><dd><bdi>${value}</bdi></dd></div>`;
  const sum = (key: keyof Wording, amountMinor: number, currency = order.currency): Markup | false =>
    amountMinor > 0 && row(say(key), money(amountMinor, currency));
  const lines = order.lines ?? [];
  const itemised = sumOf(lines, (line) => line.quantity * line.unitAmountMinor) === order.amountMinor;
  const owedMinor = outstandingMinor(order);
  const formerMinor = order.amendments?.at(-1)?.fromMinor ?? order.amountMinor;
  const disputedMinor = (status: "open" | "lost"): number =>
    sumOf(record.disputes, (dispute) =>
      takesMoney(dispute) &&
      dispute.status === status &&
      byId(record.payments, dispute.paymentId).currency === order.currency
        ? dispute.amountMinor
        : 0,
    );
  const inOtherCurrency = record.payments.filter(({ currency }) => currency !== order.currency);
  return html`<div class="summary">${order.description && html`<p><bdi>${order.description}</bdi></p>`}<dl>
${order.kind !== "membership" && order.reference && row(say("orderLabel"), order.reference)}
${(itemised ? lines : []).map(({ name, quantity, unitAmountMinor }) =>
  row(html`<bdi>${name}</bdi>${quantity > 1 && ` × ${quantity}`}`, money(quantity * unitAmountMinor, order.currency)),
)}
${row(html`<b>${say("totalLabel")}</b>`, money(order.amountMinor, order.currency))}
${canPay && formerMinor !== order.amountMinor && sum("amendedLabel", formerMinor)}
${sum("discountLabel", discountMinor(record, order))}${sum("paidLabel", order.paidMinor)}
${sum("writtenOffLabel", writtenOffMinor(record, order))}
${inOtherCurrency.flatMap((payment) => [
  sum("paidLabel", payment.amountMinor, payment.currency),
  sum("refundingLabel", refundsMinor(record, payment, "pending"), payment.currency),
  sum("refundedLabel", refundsMinor(record, payment, "succeeded"), payment.currency),
])}
${sum("reservedLabel", order.reservedMinor)}${sum("refundingLabel", order.refundingMinor)}
${sum("refundedLabel", order.refundedMinor)}${sum("creditedLabel", order.creditedMinor)}
${sum("disputedLabel", disputedMinor("open"))}${sum("chargedBackLabel", disputedMinor("lost"))}
${canPay && owedMinor !== order.amountMinor && sum("owedLabel", owedMinor)}</dl></div>`;
}

/** Tells which version of the order a form showed, so that nobody agrees to one sum and is asked for another. */
export function amendmentsField({ order }: Visit): Markup {
  return html`<input type="hidden" name="amendments" value="${order.amendments?.length ?? 0}">`;
}
