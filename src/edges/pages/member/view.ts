import { html } from "hono/html";
import type { Engine } from "../../../core/engine/engine.ts";
import type { Wording } from "../../../core/settings/page-wording.ts";
import type { Markup, Translator } from "../translator.ts";

/** What every screen of a member's page is drawn with. */
export interface View {
  engine: Engine;
  translator: Translator;
  /** The page's own address, which holds the link's token. */
  home: string;
}

export type Problem = Extract<keyof Wording, `${string}Problem`>;

export function problemAlert({ translator }: View, problem: Problem | undefined): Markup | undefined {
  return problem && html`<p class="alert" role="alert">${translator.say(problem)}</p>`;
}

export function factList(facts: [label: string, value: string][]): Markup {
  return html`<dl class="facts">${facts.map(([label, value]) => html`<div><dt>${label}</dt><dd><bdi>${value}</bdi></dd></div>`)}</dl>`;
}

/** `seen` tells whether the form has gone stale. */
export function postForm(action: string, seen: string, content: Markup): Markup {
  return html`<form method="post" action="${action}"><input type="hidden" name="seen" value="${seen}">${content}</form>`;
}
