import { html } from "hono/html";
import { type PaidonceError, wrongField } from "../../platform/errors.ts";
import { isCurrency } from "../../platform/money/currencies.ts";
import { amountOf, inPlainWords } from "./actions/action.ts";
import { type Field, field, hidden } from "./fields.ts";
import type { Markup, Query, Visit } from "./visit.ts";

export const DATE_FIELDS: Field[] = [
  { name: "from", label: "From", type: "date" },
  { name: "to", label: "To, inclusive", type: "date" },
];

export const AMOUNT_FIELDS: Field[] = [
  { name: "least", label: "At least", type: "amount" },
  { name: "most", label: "At most", type: "amount" },
  { name: "currency", label: "Currency" },
];

export function accountField({ engine }: Visit): Field {
  const accounts = engine.accounts.all.map(({ name }): [string, string] => [name, name]);
  return { name: "account", label: "Provider account", choices: [["", "Any"], ...accounts] };
}

/** It is open while any of its filters is set, and keeps those that tabs have set. */
export function filterForm({ href, path, query }: Visit, fields: Field[], problems: Query = {}): Markup {
  const others = Object.entries(query).filter(
    ([name]) => !["cursor", "done", ...fields.map((each) => each.name)].includes(name),
  );
  return html`<details class="sift" ${fields.some(({ name }) => query[name]) && "open"}><summary>Filter</summary>
<form class="filters" action="${href(path)}">${hidden(Object.fromEntries(others))}
${fields.map((each) => field({ ...each, isFilter: true }, query[each.name], problems[each.name]))}<button class="button first">Show</button></form></details>`;
}

/** The library's names for filters that a form names otherwise. */
const FORM_NAMES: Record<string, string> = { minAmountMinor: "least", maxAmountMinor: "most" };

/** The filters again, with what is wrong beside its field. Null if the error is not about one of them. */
export function wrongFilterForm(visit: Visit, { fields: [problem] }: PaidonceError): Markup | null {
  const name = problem && (FORM_NAMES[problem.field] ?? problem.field);
  const fields = [DATE_FIELDS, AMOUNT_FIELDS].find((some) => some.some((each) => each.name === name));
  if (!problem || !name || !fields || visit.path.startsWith("/do/")) return null;
  const message = problem.message.replace(/`(\w+)`/g, (_, other) => {
    return `"${fields.find((each) => each.name === (FORM_NAMES[other] ?? other))?.label ?? other}"`;
  });
  return filterForm(visit, fields, { [name]: inPlainWords(message) });
}

export function dateFilters({ query: { from, to }, timeZone }: Visit): {
  from?: string;
  to?: string;
  timeZone: string;
} {
  return { from, to, timeZone };
}

const USUAL_CURRENCY = "select currency from paidonce.orders order by position desc limit 1";

/** A sum means nothing without its currency. Where none is typed it is that of the latest order, which the form then shows. */
export async function amountFilters({
  engine,
  query,
}: Visit): Promise<{ currency?: string; minAmountMinor?: number; maxAmountMinor?: number }> {
  if (query.least || query.most)
    query.currency ??= (await engine.db.query<{ currency: string }>(USUAL_CURRENCY))[0]?.currency;
  const currency = query.currency?.trim().toUpperCase();
  if (!currency) return {};
  if (!isCurrency(currency)) throw wrongField("currency", "must be a currency's three letters, such as USD");
  const [minAmountMinor, maxAmountMinor] = ["least", "most"].map((name) =>
    query[name] === undefined ? undefined : amountOf(query, currency, name),
  );
  return { currency, minAmountMinor, maxAmountMinor };
}
