import { html } from "hono/html";
import type { Engine } from "../../core/engine/engine.ts";
import { addressOf } from "../../core/records/mail.ts";
import { outstandingMinor } from "../../core/rules/sums.ts";
import { transferReference } from "../../core/rules/transfer-references.ts";
import { transferDetails } from "../../core/settings/banks.ts";
import { shopIn } from "../../core/settings/language.ts";
import { messageSetting } from "../../core/settings/mail.ts";
import { describeTime } from "../../platform/time.ts";
import { wantsHold } from "./offer.ts";
import { amendmentsField } from "./parts.ts";
import type { Rejection } from "./pay-form.ts";
import type { Visit } from "./status.ts";
import type { Markup, Translator } from "./translator.ts";

/** The form's `account` for a transfer. No account's name can have a colon. */
export const BY_TRANSFER = ":transfer";

export interface TransferOffer {
  details: Record<string, string>;
  /** When the order expires. */
  deadline: string | null;
  willEmail: boolean;
  asksEmail: boolean;
}

export function transferOffer(engine: Engine, visit: Visit): TransferOffer | undefined {
  const { order } = visit;
  const { settings } = engine;
  const details = transferDetails(settings.banks, order.currency);
  // A transfer can neither save a card nor be held for later.
  if (!details || order.kind === "card_setup" || wantsHold(engine, visit)) return undefined;
  const expiresAt = order.status === "pending" ? order.expiresAt : null;
  const mails = messageSetting(settings.email, "transferDetails") !== null;
  return {
    details,
    deadline:
      expiresAt === null
        ? null
        : describeTime(expiresAt, settings.console.timeZone, shopIn(settings.shop, order.locale).locale),
    willEmail: mails && addressOf(order) !== null,
    asksEmail: mails && addressOf(order) === null,
  };
}

/** What the buyer types into their bank's form. One tap selects a value whole. */
export function transferFacts({ say, money }: Translator, { order }: Visit, offer: TransferOffer): Markup {
  const row = (label: Markup, value: string): Markup => html`<div><dt>${label}</dt><dd><bdi>${value}</bdi></dd></div>`;
  return html`<dl class="bank">${row(say("transferSumLabel"), money(outstandingMinor(order), order.currency))}
<div><dt>${say("transferReferenceLabel")}</dt><dd class="reference" dir="ltr">${transferReference(order.id)}</dd></div>
${Object.entries(offer.details).map(([label, value]) => row(html`<bdi>${label}</bdi>`, value))}
${offer.deadline && row(say("transferDeadlineLabel"), offer.deadline)}</dl>
<p class="small">${say("transferHint")} ${offer.deadline && say("transferDeadlineHint")}</p>`;
}

export interface TransferChoice {
  offer: TransferOffer;
  payUrl: string;
  isOnlyWay: boolean;
  rejection: Rejection | undefined;
}

/** The details, and the button with which the buyer says that a transfer is coming. */
export function transferForm(translator: Translator, visit: Visit, choice: TransferChoice): Markup {
  const { say } = translator;
  const { offer, payUrl, isOnlyWay, rejection } = choice;
  const wrong = rejection?.problem === "emailProblem";
  const email = html`<div class="field"><label for="transfer-email">${say("emailLabel")}</label>
<input id="transfer-email" name="email" type="email" dir="ltr" autocomplete="email" maxlength="254" value="${rejection?.email}"
aria-describedby="transfer-email-hint" ${wrong && html`aria-invalid="true" autofocus`}>
<p id="transfer-email-hint" ${wrong && html`role="alert"`}>${say(wrong ? "emailProblem" : "transferEmailHint")}</p></div>`;
  const form = html`<form method="post" action="${payUrl}" novalidate>
<input type="hidden" name="account" value="${BY_TRANSFER}">${amendmentsField(visit)}
${transferFacts(translator, visit, offer)}${offer.asksEmail && email}
<button class="button ${!isOnlyWay && "second"}">${say("transferButton")}</button>
${offer.willEmail && html`<p class="small">${say("transferEmailPromise")}</p>`}</form>`;
  return html`<details ${(isOnlyWay || rejection) && "open"}><summary>${say("transferChoice")}</summary>${form}</details>`;
}
