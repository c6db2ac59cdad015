import { html } from "hono/html";
import type { Invoice } from "../../core/shapes/invoices.ts";
import type { Screen } from "../pages/frame.ts";
import type { Markup, Translator } from "../pages/translator.ts";
import { type Grid, sheetOf } from "./sheet.ts";

const STYLE = `
body{max-width:48rem}
.top{display:flex;flex-wrap:wrap;align-items:center;justify-content:space-between;gap:1rem}
.top .button{min-height:2.75rem}
.parties{display:grid;grid-template-columns:repeat(auto-fit,minmax(14rem,1fr));gap:1.25rem}
h2,th{color:var(--quiet);font-size:.8125rem;font-weight:500}
h2+p{font-weight:600}
.facts{gap:.25rem;font-size:.9375rem}
.facts div{display:grid;grid-template-columns:minmax(7rem,1fr) 3fr}
.facts dd{max-width:none;font-weight:400;text-align:start}
.grid{overflow-x:auto}
table{width:100%;border-collapse:collapse;font-size:.9375rem;font-variant-numeric:tabular-nums}
th,td{padding:.5rem 0;border-bottom:1px solid var(--line);text-align:start;vertical-align:top}
:is(th,td)+*{padding-inline-start:1rem;text-align:end;overflow-wrap:normal}
td+td{white-space:nowrap}
td:first-child{min-width:3.5rem}
.totals{justify-self:end;width:min(100%,20rem)}
.totals div:last-child *{color:var(--ink);font-size:1.125rem;font-weight:700}
.notes{color:var(--quiet);font-size:.875rem}
@media (max-width:30rem){table{font-size:.8125rem}:is(th,td)+*{padding-inline-start:.5rem}}
@media print{body{max-width:none;padding:0;background:none}main{padding:0;box-shadow:none}.button,footer{display:none}}
`;

/** It can take the focus, so that a keyboard can scroll one that is wider than the screen. */
function table({ head, rows }: Grid): Markup {
  return html`<div class="grid" tabindex="0"><table>
<thead><tr>${head.map((label) => html`<th scope="col">${label}</th>`)}</tr></thead>
<tbody>${rows.map((row) => html`<tr>${row.map((cell) => html`<td><bdi>${cell}</bdi></td>`)}</tr>`)}</tbody></table></div>`;
}

function list(name: string, pairs: [string, string][]): Markup {
  return html`<dl class="${name}">${pairs.map(([label, value]) => html`<div><dt>${label}</dt><dd><bdi>${value}</bdi></dd></div>`)}</dl>`;
}

export function invoiceScreen(translator: Translator, invoice: Invoice): Screen {
  const { title, parties, facts, items, taxes, totals, notes } = sheetOf(invoice, translator);
  const party = ({ label, lines }: (typeof parties)[number]): Markup =>
    html`<div><h2>${label}</h2>${lines.map((line) => html`<p><bdi>${line}</bdi></p>`)}</div>`;
  return {
    title,
    state: invoice.kind,
    testMode: invoice.mode === "test",
    style: STYLE,
    content: html`<div class="top"><h1>${title}</h1>
<a class="button" href="${invoice.pdfUrl}">${translator.say("invoiceDownload")}</a></div>
<div class="parties">${parties.map(party)}</div>
${list("facts", facts)}${table(items)}${taxes && table(taxes)}${list("totals", totals)}
<div class="notes">${notes.map((note) => html`<p>${note}</p>`)}</div>`,
  };
}
