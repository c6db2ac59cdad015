import { html } from "hono/html";
import type { Drill } from "../../drills/drill.ts";
import { STORIES } from "../stories/list.ts";
import type { StoryResult } from "../story-runner.ts";
import { frame, type Markup } from "./frame.ts";
import { orderCard, tag } from "./parts.ts";

function playButton({ name }: Drill, label: string, style = ""): Markup {
  return html`<form method="post" action="/stories/${name}"><button class="button ${style}">${label}</button></form>`;
}

export function storyPage(story: Drill, result: StoryResult | undefined): Markup {
  if (!result) {
    return frame(
      story.title,
      story.lesson,
      html`<section class="card">${playButton(story, "Play it", "first")}</section>`,
    );
  }
  const { outcome, records } = result;
  const next = STORIES[STORIES.indexOf(story) + 1];
  const steps = outcome.steps.map(({ kind, text }) => html`<li class="${kind}">${text}</li>`);
  const content = html`<div class="columns"><div><section class="card"><h2>What happened ${tag(outcome.status)}</h2>
<ol class="steps">${steps}</ol>
<div class="buttons">${next && playButton(next, "Next story", "first")}${playButton(story, "Play again")}</div></section></div>
<div class="stack">${records.map((record) => orderCard(record))}</div></div>`;
  return frame(story.title, story.lesson, content);
}
