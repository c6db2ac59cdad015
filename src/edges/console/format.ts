import { html } from "hono/html";
import type { Card } from "../../core/shapes/customers.ts";
import type { Plan } from "../../core/shapes/memberships.ts";
import type { Payment } from "../../core/shapes/orders.ts";
import { formatAmount } from "../../platform/money/amounts.ts";
import type { Content, Markup, Visit } from "./visit.ts";

export function grouped(digits: string | number): string {
  return String(digits).replace(/^-?\d+/, (whole) => whole.replace(/\B(?=(\d{3})+$)/g, ","));
}

/** Exact, with ISO 4217's digits: "1,234.50". */
export function amountText(amountMinor: number, currency: string): string {
  return grouped(formatAmount(amountMinor, currency)).replace("-", "−");
}

export function moneyText(amountMinor: number, currency: string): string {
  return `${amountText(amountMinor, currency)} ${currency}`;
}

export function money(amountMinor: number, currency: string): Markup {
  return html`<span class="sum">${amountText(amountMinor, currency)} <span class="soft">${currency}</span></span>`;
}

/** An unknown fee is never shown as zero. */
export function fee({
  feeMinor,
  feeCurrency,
  currency,
}: Pick<Payment, "feeMinor" | "feeCurrency" | "currency">): Markup {
  return feeMinor === null ? html`<span class="soft">Unknown</span>` : money(feeMinor, feeCurrency ?? currency);
}

/** "surplus_payment" and "eventId" become "Surplus payment" and "Event id". */
export function words(name: string): string {
  const spaced = name.replace(/(?<=[a-z])(?=[A-Z])|_/g, " ").toLowerCase();
  return spaced.charAt(0).toUpperCase() + spaced.slice(1);
}

export function counted(count: number, noun: string): string {
  return `${grouped(count)} ${noun}${count === 1 ? "" : "s"}`;
}

export function methodText({ method, source }: Pick<Payment, "method" | "source">): string {
  if (!method) return source === "provider" ? "Unknown method" : words(source);
  return `${words(method.brand ?? method.type)}${method.last4 ? ` •••• ${method.last4}` : ""}`;
}

export function cardText({ brand, last4 }: Pick<Card, "brand" | "last4">): string {
  return methodText({ source: "provider", method: { type: "card", brand, last4 } });
}

/** Such as "27.00 USD every 3 months, for 3 seats". */
export function priceText({ amountMinor, quantity, interval, intervalCount }: Plan, currency: string): string {
  const often = intervalCount === 1 ? `a ${interval}` : `every ${counted(intervalCount, interval)}`;
  return `${moneyText(amountMinor * quantity, currency)} ${often}${quantity > 1 ? `, for ${counted(quantity, "seat")}` : ""}`;
}

// Making a formatter costs more than drawing a page.
const formats = new Map<string, Intl.DateTimeFormat>();

/** With `exact`, to the second. */
export function when({ timeZone }: Visit, iso: string | null, exact = false): Content {
  if (iso === null) return null;
  const style = { timeZone, dateStyle: "medium", timeStyle: exact ? "medium" : "short" } as const;
  const format = formats.getOrInsertComputed(`${timeZone} ${exact}`, () => new Intl.DateTimeFormat("en-GB", style));
  return html`<time datetime="${iso}">${format.format(new Date(iso))}</time>`;
}

const DAYS = new Intl.DateTimeFormat("en-GB", { timeZone: "UTC", dateStyle: "medium" });

/** A bank's date, which is the same in every time zone. */
export function day(date: string | null): Content {
  return date && html`<span class="sum">${DAYS.format(new Date(date))}</span>`;
}
