import { html } from "hono/html";
import { grouped, money, moneyText } from "../format.ts";
import { card, empty, facts, link, table, tabs } from "../parts.ts";
import { type Markup, type Visit, withQuery } from "../visit.ts";
import { barChart } from "./chart.ts";
import { addDays, currencyGroupOf, dayText, today, totalsOf } from "./figures.ts";

const SPANS_IN_DAYS = ["7", "30", "90"];
const USUAL_SPAN = "30";

/** Gross takings by day, in one currency at a time. */
export async function takingsCard(visit: Visit): Promise<Markup> {
  const { library, query, timeZone } = visit;
  const span = Number(SPANS_IN_DAYS.find((days) => days === query.days) ?? USUAL_SPAN);
  const to = today(visit);
  const from = addDays(to, 1 - span);
  const { data } = await library.reports.payments({ from, to, timeZone, by: "day" });
  const spans = tabs(
    visit,
    "days",
    SPANS_IN_DAYS.map((days) => [days, `${days} days`]),
    USUAL_SPAN,
  );
  const groups = [...Map.groupBy(data, (row) => currencyGroupOf(visit, row))].sort(
    ([, a], [, b]) => totalsOf(b).payments - totalsOf(a).payments,
  );
  const chosen = groups.find(([name]) => name === query.currency) ?? groups[0];
  if (!chosen)
    return card(
      "Takings",
      empty(`Nothing in the last ${span} days`, "Payments are charted here as they come in."),
      spans,
    );

  const [group, rows] = chosen;
  const [{ currency }] = rows;
  const byDay = Map.groupBy(rows, ({ period }) => period);
  const days = Array.from({ length: span }, (_, index) => addDays(from, index)).map((date) => ({
    date,
    ...totalsOf(byDay.get(date) ?? []),
  }));
  const total = totalsOf(rows);
  const figures = facts(
    [
      ["Gross", money(total.grossMinor, currency)],
      ["Refunds", money(total.refundsMinor, currency)],
      ["Payments", grouped(total.payments)],
      ["Failed attempts", grouped(total.failedAttempts)],
    ],
    "figures",
  );
  const chart = barChart(
    `Gross takings by day in ${group}, ${moneyText(total.grossMinor, currency)} in all. The table below has each day.`,
    days.map(({ date, grossMinor }) => ({
      label: dayText(date),
      amountMinor: grossMinor,
      text: moneyText(grossMinor, currency),
    })),
    currency,
  );
  const list = table("Takings by day", days.filter(({ date }) => byDay.has(date)).reverse(), [
    ["Day", ({ date }) => link(visit, withQuery("/report", { from: date, to: date }), dayText(date))],
    ["Payments", ({ payments }) => grouped(payments), "end"],
    ["Gross", ({ grossMinor }) => money(grossMinor, currency), "end"],
    ["Refunds", ({ refundsMinor }) => money(refundsMinor, currency), "end"],
  ]);
  const currencies =
    groups.length > 1 &&
    tabs(
      visit,
      "currency",
      groups.map(([name]) => [name, name]),
      group,
    );
  const asTable = html`<details><summary>Show as a table</summary>${list}</details>`;
  return card("Takings", [figures, chart, asTable], [currencies, spans]);
}
