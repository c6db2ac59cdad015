import { html } from "hono/html";
import { nameOf } from "../../../billing/memberships/plan.ts";
import { accountsForNewCard, stampOf } from "../../../billing/memberships/self-service.ts";
import { describeCard, describeDay, describePrice } from "../../../billing/memberships/terms.ts";
import type { Wording } from "../../../core/settings/page-wording.ts";
import type { Card } from "../../../core/shapes/customers.ts";
import type { Screen } from "../frame.ts";
import { lead, type Sign } from "../parts.ts";
import type { Markup, Translator } from "../translator.ts";
import type { OwnMembership } from "./account.ts";
import { type Problem, postForm, problemAlert, type View } from "./view.ts";

/** Marks a choice of card as an account to save a new one with. No card's id begins so. */
export const NEW_CARD = "new:";

function question({ translator, home }: View, title: string, content: Markup): Screen {
  return {
    state: "account_question",
    title,
    content: html`<h1 dir="auto">${title}</h1>${content}
<div class="actions"><a class="link" href="${home}">${translator.say("goBack")}</a></div>`,
  };
}

export function cancelScreen(view: View, { row, due }: OwnMembership): Screen {
  const { translator, engine, home } = view;
  const { say, plainText, money } = translator;
  const { period, pendingChange } = row;
  const isPeriodUnpaid = due !== null && pendingChange === null && !due.isUnderWay;
  const endsAt = period && !isPeriodUnpaid && period.endsAt > engine.clock.now() ? period.endsAt : null;
  const outcome =
    endsAt === null
      ? say("cancelNowText")
      : say("cancelLaterText", { date: describeDay(translator, endsAt, row.timeZone) });
  const underWay = due?.isUnderWay && say("paymentUnderWayText", { amount: money(due.amountMinor, row.currency) });
  const credit = row.creditMinor > 0 && say("cancelCreditText", { amount: money(row.creditMinor, row.currency) });
  const button = html`<button class="button">${say("cancelConfirmButton")}</button>`;
  return question(
    view,
    plainText("cancelTitle"),
    html`<div><p><b><bdi>${nameOf(row)}</bdi></b></p><p>${outcome}</p></div>${underWay && html`<p class="note">${underWay}</p>`}
${credit && html`<p class="alert mild">${credit}</p>`}${postForm(`${home}/memberships/${row.id}/cancel`, stampOf(row), button)}`,
  );
}

export function cardConsent({ translator }: View, { row }: OwnMembership): string {
  return translator.plainText("cardConsent", { price: describePrice(translator, row) });
}

export function cardScreen(view: View, membership: OwnMembership, cards: Card[], problem?: Problem): Screen {
  const { translator, engine, home } = view;
  const { say, plainText, money } = translator;
  const { row, card: present, due } = membership;
  const accounts = accountsForNewCard(engine, row);
  const fits = ({ account }: Card): boolean =>
    engine.accounts.all.some(({ name, mode }) => name === account && mode === row.mode);
  const options = [
    ...accounts.map(({ name, adapter }) => [
      NEW_CARD + name,
      plainText(accounts.length > 1 ? "newCardAt" : "newCard", { provider: adapter.label }),
    ]),
    ...cards
      .filter((card) => card.id !== present?.id && fits(card))
      .map((card) => [card.id, describeCard(translator, card)]),
  ].map(
    ([value, label], place) =>
      html`<label class="choice"><input type="radio" name="card" value="${value}" ${place === 0 && "checked"}><bdi>${label}</bdi></label>`,
  );
  const dueAtOnce = due && !due.isUnderWay && say("dueAtOnceText", { amount: money(due.amountMinor, row.currency) });
  const form = html`<fieldset><legend>${say("chooseLabel")}</legend>${options}</fieldset>
<p class="terms"><bdi>${cardConsent(view, membership)}</bdi> ${dueAtOnce}</p><button class="button">${say("saveCardButton")}</button>`;
  const otherWay = html`<p>${say(present ? "cardWithPaymentText" : "cardWithNextPaymentText")}</p>
${present && html`<a class="button second" href="${home}/cards/${present.id}/remove">${say("removePresentCard")}</a>`}`;
  return question(
    view,
    plainText("changeCardTitle"),
    html`${problemAlert(view, problem)}${options.length > 0 && postForm(`${home}/memberships/${row.id}/card`, stampOf(row), form)}
${accounts.length === 0 && otherWay}`,
  );
}

export function removeCardScreen(view: View, card: Card, { isUsed, seen }: { isUsed: boolean; seen: string }): Screen {
  const { say, plainText } = view.translator;
  const button = html`<button class="button">${say("removeCardConfirmButton")}</button>`;
  return question(
    view,
    plainText("removeCardTitle", { card: describeCard(view.translator, card) }),
    html`<p>${say(isUsed ? "removeUsedCardText" : "removeCardText")}</p>${postForm(`${view.home}/cards/${card.id}/remove`, seen, button)}`,
  );
}

function message({ say, plainText }: Translator, sign: Sign, title: keyof Wording, text: keyof Wording): Screen {
  return { state: "account_message", title: plainText(title), content: lead(sign, say(title), say(text)) };
}

export function expiredScreen({ translator, home }: View, canMail: boolean): Screen {
  const screen = message(translator, "slow", "expiredLinkTitle", canMail ? "expiredMailedLinkText" : "expiredLinkText");
  const form = html`<form method="post" action="${home}/new-link"><button class="button">${translator.say("newLinkButton")}</button></form>`;
  return { ...screen, content: html`${screen.content}${canMail && form}` };
}

export function newLinkScreen({ translator }: View): Screen {
  return message(translator, "done", "newLinkTitle", "newLinkText");
}

export function otherSiteScreen(translator: Translator): Screen {
  return message(translator, "attention", "nothingDoneTitle", "otherSiteProblem");
}

export function accountDownScreen(translator: Translator): Screen {
  return message(translator, "attention", "accountDownTitle", "accountDownText");
}
