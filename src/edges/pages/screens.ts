import { html } from "hono/html";
import type { CheckoutAction } from "../../providers/contract/adapter.ts";
import type { Screen } from "./frame.ts";
import { lead } from "./parts.ts";
import type { Translator } from "./translator.ts";

/** Posts the provider's form: by script, or with a button where there is none. */
export function handOverScreen(
  { say, plainText }: Translator,
  { url, fields }: Extract<CheckoutAction, { kind: "form" }>,
  provider: string,
): Screen {
  const inputs = fields.map(([name, value]) => html`<input type="hidden" name="${name}" value="${value}">`);
  return {
    state: "hand_over",
    title: plainText("handOverTitle", { provider }),
    content: html`${lead("held", say("handOverTitle", { provider }), say("nextStep", { provider }))}
<form method="post" action="${url}">${inputs}<button class="button">${say("handOverButton")}</button></form>`,
  };
}

/** Warns a buyer who may have paid, before sending them to a checkout that could charge them again. */
export function askAgainScreen(
  { say, plainText }: Translator,
  text: "againText" | "uncheckedText",
  { provider, checkUrl, payAnywayUrl }: { provider: string; checkUrl: string; payAnywayUrl: string },
): Screen {
  return {
    state: "ask_again",
    title: plainText("againTitle"),
    content: html`${lead("attention", say("againTitle"), say(text, { provider }))}
<div class="actions"><a class="button" href="${checkUrl}">${say("checkStatus")}</a>
<a class="link" href="${payAnywayUrl}">${say("payAnyway", { provider })}</a></div>`,
  };
}

export function badLinkScreen({ say, plainText }: Translator): Screen {
  return {
    state: "bad_link",
    title: plainText("badLinkTitle"),
    content: lead("ended", say("badLinkTitle"), say("badLinkText")),
  };
}

export function unknownReturnScreen({ say, plainText }: Translator): Screen {
  return {
    state: "bad_link",
    title: plainText("downTitle"),
    content: lead("attention", say("downTitle"), say("unknownReturnText")),
  };
}

export function downScreen({ say, plainText }: Translator): Screen {
  return {
    state: "down",
    title: plainText("downTitle"),
    content: lead("attention", say("downTitle"), say("downText")),
  };
}
