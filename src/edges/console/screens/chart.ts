import { html } from "hono/html";
import { currencyDigits } from "../../../platform/money/currencies.ts";
import type { Markup } from "../visit.ts";

export interface Bar {
  label: string;
  amountMinor: number;
  /** Shown on hover. */
  text: string;
}

const GRID_LINES = 4;
const LABELS_MAX = 5;
const COMPACT = new Intl.NumberFormat("en", { notation: "compact", maximumSignificantDigits: 3 });

/** The smallest round step that lets the grid hold the tallest bar. */
function stepFor(tallest: number): number {
  const least = Math.max(tallest / GRID_LINES, 1);
  const power = 10 ** Math.floor(Math.log10(least));
  return power * ([1, 1.5, 2, 2.5, 3, 4, 5, 6, 8].find((factor) => factor * power >= least) ?? 10);
}

const percent = (share: number): string => `${(share * 100).toFixed(2)}%`;

/** Positions are percentages, so the bars stretch to any width while the text keeps its size. */
export function barChart(summary: string, bars: Bar[], currency: string): Markup {
  const step = stepFor(Math.max(...bars.map(({ amountMinor }) => amountMinor)));
  const slot = 1 / bars.length;
  const every = Math.ceil(bars.length / LABELS_MAX);
  const grid = Array.from({ length: GRID_LINES + 1 }, (_, index) => {
    const y = percent(1 - index / GRID_LINES);
    const label = COMPACT.format((index * step) / 10 ** currencyDigits(currency));
    return html`<line x2="100%" y1="${y}" y2="${y}"/><text x="-8" y="${y}" dy="4" text-anchor="end">${label}</text>`;
  });
  const shapes = bars.map(({ label, amountMinor, text }, index) => {
    // A small amount still gets a visible bar. A negative one gets none, but is in the table.
    const height = Math.max(amountMinor / (step * GRID_LINES), 0.008);
    const bar = html`<rect x="${percent((index + 0.16) * slot)}" width="${percent(slot * 0.68)}" y="${percent(1 - height)}"
height="${percent(height)}" rx="2"><title>${label}: ${text}</title></rect>`;
    const named = html`<text x="${percent((index + 0.5) * slot)}" y="100%" dy="17" text-anchor="middle">${label}</text>`;
    return html`${amountMinor > 0 && bar}${(bars.length - 1 - index) % every === 0 && named}`;
  });
  return html`<div class="chart"><div class="plot"><svg role="img" aria-label="${summary}">${grid}${shapes}</svg></div></div>`;
}
