import { html } from "hono/html";
import type { CheckoutAction } from "../../providers/contract/adapter.ts";
import type { Screen } from "./frame.ts";
import { lead } from "./parts.ts";
import type { Voice } from "./voice.ts";

/** Posts the provider's form: by script, or with a button where there is none. */
export function handOverScreen(
  { say, sayPlainly }: Voice,
  { url, fields }: Extract<CheckoutAction, { kind: "form" }>,
  provider: string,
): Screen {
  const inputs = fields.map(([name, value]) => html`<input type="hidden" name="${name}" value="${value}">`);
  return {
    state: "hand_over",
    title: sayPlainly("handOverTitle", { provider }),
    content: html`${lead("held", say("handOverTitle", { provider }), say("nextStep", { provider }))}
<form method="post" action="${url}">${inputs}<button class="button">${say("handOverButton")}</button></form>`,
  };
}

/** Stands between a buyer who may have paid and a checkout that could charge them again. */
export function askAgainScreen(
  { say, sayPlainly }: Voice,
  text: "againText" | "uncheckedText",
  { provider, checkUrl, payAnywayUrl }: { provider: string; checkUrl: string; payAnywayUrl: string },
): Screen {
  return {
    state: "ask_again",
    title: sayPlainly("againTitle"),
    content: html`${lead("attention", say("againTitle"), say(text, { provider }))}
<div class="actions"><a class="button" href="${checkUrl}">${say("checkStatus")}</a>
<a class="link" href="${payAnywayUrl}">${say("payAnyway", { provider })}</a></div>`,
  };
}

export function badLinkScreen({ say, sayPlainly }: Voice): Screen {
  return {
    state: "bad_link",
    title: sayPlainly("badLinkTitle"),
    content: lead("ended", say("badLinkTitle"), say("badLinkText")),
  };
}

export function unknownReturnScreen({ say, sayPlainly }: Voice): Screen {
  return {
    state: "bad_link",
    title: sayPlainly("downTitle"),
    content: lead("attention", say("downTitle"), say("unknownReturnText")),
  };
}

export function downScreen({ say, sayPlainly }: Voice): Screen {
  return {
    state: "down",
    title: sayPlainly("downTitle"),
    content: lead("attention", say("downTitle"), say("downText")),
  };
}
