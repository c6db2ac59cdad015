import { html, raw } from "hono/html";
import type { Markup, Query } from "./visit.ts";

export interface Field {
  /** The library's name for the field, so that a validation error is shown beside it. */
  name: string;
  label: string;
  hint?: string;
  /** Its initial value. */
  value?: string;
  optional?: boolean;
  /** It may be left empty, which needs no saying. */
  isFilter?: boolean;
  choices?: [value: string, label: string][];
  type?: "amount" | "password" | "date" | "file" | "lines";
  autocomplete?: string;
}

export function field(about: Field, typed?: string, problem?: string): Markup {
  const { name, label, hint, optional, choices, type, autocomplete = "off" } = about;
  const value = typed ?? about.value;
  const id = `field-${name}`;
  const common = html`id="${id}" name="${name}" ${!optional && !about.isFilter && !choices && "required"}
${(hint || problem) && html`aria-describedby="${id}-help"`} ${problem && raw('aria-invalid="true" autofocus')}`;
  const control = choices
    ? html`<select ${common}>${choices.map(
        ([choice, text]) => html`<option value="${choice}" ${choice === value && "selected"}>${text}</option>`,
      )}</select>`
    : type === "lines"
      ? html`<textarea ${common} rows="4">${value}</textarea>`
      : html`<input ${common} value="${value}" autocomplete="${autocomplete}"
${type === "amount" ? raw('inputmode="decimal"') : html`type="${type ?? "text"}"`}>`;
  const help = problem
    ? html`<p class="wrong" id="${id}-help" role="alert">${problem}</p>`
    : hint && html`<small id="${id}-help">${hint}</small>`;
  return html`<div><label for="${id}">${label}${optional && html` <small>optional</small>`}</label>${control}${help}</div>`;
}

export function hidden(values: Query): Markup[] {
  return Object.entries(values).map(([name, value]) => html`<input type="hidden" name="${name}" value="${value}">`);
}
