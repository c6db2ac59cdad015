import { html } from "hono/html";
import { describeCard, renewalBlanks } from "../../billing/memberships/terms.ts";
import type { Wording } from "../../core/settings/page-wording.ts";
import type { Offer } from "./offer.ts";
import { amendmentsField } from "./parts.ts";
import { recurringBill, savesCardByDefault, termsStamp } from "./renewals.ts";
import { lastAttempt, type Visit } from "./status.ts";
import type { Markup, Translator } from "./translator.ts";

/** What the buyer sent, and why it started nothing. */
export interface Rejection {
  problem: Extract<keyof Wording, `${string}Problem`>;
  status: number;
  account: string | null;
  email: string;
  saveCard: boolean;
}

/** Whether the problem is with the email address, and so is shown beside that field. */
export function isAboutEmail(rejection: Rejection | undefined): rejection is Rejection & { problem: `email${string}` } {
  return rejection?.problem.startsWith("email") === true;
}

/** The words beside "save this card", which are kept with the card. */
export function consentText(translator: Translator, visit: Visit): string {
  const { record, order } = visit;
  const bill = recurringBill(visit);
  const key = savesCardByDefault(visit) ? "renewalConsent" : "renewalConsentBox";
  if (bill) return translator.plainText(key, renewalBlanks(translator, bill.membership));
  const shops = order.kind === "card_setup" ? record.attempts[0]?.cardConsent : null;
  return shops ?? translator.plainText("saveCardConsent");
}

export interface PayForm {
  payUrl: string;
  offers: Offer[];
  button: Markup;
  rejection: Rejection | undefined;
  /** The earlier checkout that the page warns of. */
  warnedOf: string | undefined;
}

/** What the buyer last chose about saving a card, where they had the choice. */
function chosenToSave({ record }: Visit, offers: Offer[], rejection: Rejection | undefined): boolean | undefined {
  const hadChoice = (isIt: (account: Offer["account"]) => boolean): boolean =>
    offers.some(({ account, maySaveCard }) => maySaveCard && isIt(account));
  if (rejection && hadChoice(({ name }) => name === rejection.account)) return rejection.saveCard;
  const last = record.attempts.findLast(
    ({ kind, accountId }) => kind === "hosted" && hadChoice(({ id }) => id === accountId),
  );
  return last && last.cardConsent !== null;
}

function cardChoice(translator: Translator, visit: Visit, offers: Offer[], rejection: Rejection | undefined): Markup {
  const { say } = translator;
  const consent = html`<bdi>${consentText(translator, visit)}</bdi>`;
  if (visit.order.kind === "card_setup") return html`<p>${consent}</p>`;
  const saves = chosenToSave(visit, offers, rejection);
  const box = (name: string, isTicked: boolean, label: Markup): Markup =>
    html`<label class="consent"><input type="checkbox" name="${name}" value="yes" ${isTicked && "checked"}>${label}</label>`;
  const choice = savesCardByDefault(visit)
    ? html`<p class="terms saving">${consent}</p>${box("dontSaveCard", saves === false, say("dontSaveCard"))}`
    : box("saveCard", saves === true, consent);
  const terms = termsStamp(translator, visit);
  const earlier = visit.bill?.card;
  const otherwise = earlier
    ? say("renewsOnEarlierCard", { card: describeCard(translator, earlier) })
    : say("renewsByLink");
  return html`${offers.some(({ maySaveCard }) => maySaveCard) && choice}
${terms && html`<input type="hidden" name="terms" value="${terms}"><p class="terms by-link">${otherwise}</p>`}`;
}

export function payForm(
  translator: Translator,
  visit: Visit,
  { payUrl, offers, button, rejection, warnedOf }: PayForm,
): Markup {
  const { say } = translator;
  const [first] = offers;
  if (!first) return html`<p class="alert mild">${say("noAccountProblem")}</p>`;
  const chosen =
    offers.find(({ account }) => account.name === rejection?.account) ??
    offers.find(({ account }) => account.id === lastAttempt(visit.record)?.accountId) ??
    first;
  const choices = offers.map(
    (offer) => html`<label class="choice"><input type="radio" name="account" value="${offer.account.name}"
data-email="${String(offer.asksEmail)}" data-card="${String(offer.maySaveCard)}" ${offer === chosen && "checked"}>
<bdi>${offer.account.adapter.label}</bdi></label>`,
  );
  const account =
    offers.length > 1
      ? html`<fieldset><legend>${say("chooseLabel")}</legend>${choices}</fieldset>`
      : html`<input type="hidden" name="account" value="${first.account.name}">`;
  const wrong = isAboutEmail(rejection);
  // The address is not filled in, because anyone with the link can read the page.
  const hint = visit.order.buyerEmail === null ? "emailHint" : "emailAgainHint";
  const email = html`<div class="field"><label for="email">${say("emailLabel")}</label>
<input id="email" name="email" type="email" dir="ltr" autocomplete="email" maxlength="254" value="${rejection?.email}"
aria-describedby="email-hint" ${wrong && html`aria-invalid="true" autofocus`}>
<p id="email-hint" ${wrong && html`role="alert"`}>${say(wrong ? rejection.problem : hint, { provider: chosen.account.adapter.label })}</p></div>`;
  // The server checks the email. A browser would refuse to send the form over a field that the choice has hidden.
  return html`<form method="post" action="${payUrl}" novalidate>${account}
<input type="hidden" name="warnedOf" value="${warnedOf}">${amendmentsField(visit)}
${offers.some(({ asksEmail }) => asksEmail) && email}${cardChoice(translator, visit, offers, rejection)}
<button class="button">${button}</button><p class="small">${say("nextStep")}</p></form>`;
}
