import { html } from "hono/html";
import type { Engine } from "../../core/engine/engine.ts";
import { willEmailOutcome } from "../../core/records/mail.ts";
import { attemptView } from "../../core/records/views.ts";
import { wasLatelyPayable } from "../../core/rules/doubts.ts";
import { titleKey } from "../../core/settings/invoice-wording.ts";
import type { Wording } from "../../core/settings/page-wording.ts";
import type { Invoice } from "../../core/shapes/invoices.ts";
import type { BuyerState, OrderStatus } from "../client/index.ts";
import { headlineAmount } from "./amounts.ts";
import { declineSentence } from "./declines.ts";
import type { Screen } from "./frame.ts";
import { type Offer, offersFor, unclosableCheckout } from "./offer.ts";
import { lead, type Sign, summary } from "./parts.ts";
import { isAboutEmail, payForm, type Rejection } from "./pay-form.ts";
import { overdueAlert, renewalTerms } from "./renewals.ts";
import { buyerStatus, lastAttempt, liveCheckout, type Visit, wasReviewed } from "./status.ts";
import { BY_TRANSFER, type TransferOffer, transferFacts, transferForm, transferOffer } from "./transfer.ts";
import type { Blanks, Markup, Translator } from "./translator.ts";

/** What an order's page shows. */
export interface PageModel {
  visit: Visit;
  status: OrderStatus;
  payUrl: string;
  offers: Offer[];
  transfer: TransferOffer | undefined;
  /** The label of the account that the buyer is waiting on. */
  provider: string | undefined;
  /** Leads back to the checkout that is still open. */
  resumeUrl: string | null;
  /** An earlier checkout that can't be closed, which the buyer is warned of before starting another. */
  earlier: { id: string; provider: string | undefined } | undefined;
  /** Whether the page may promise that the outcome comes by email. */
  emailWillBeSent: boolean;
  /** Its invoices and credit notes. */
  documents?: Invoice[];
}

export function pageModel(engine: Engine, visit: Visit): PageModel {
  const live = liveCheckout(visit);
  const earlier = unclosableCheckout(engine, visit);
  const labelOf = (accountId?: number): string | undefined =>
    engine.accounts.all.find(({ id }) => id === accountId)?.adapter.label;
  return {
    visit,
    status: buyerStatus(visit),
    payUrl: engine.links.pay(visit.order.id),
    offers: offersFor(engine, visit),
    transfer: transferOffer(engine, visit),
    provider: labelOf(lastAttempt(visit.record)?.accountId),
    earlier: earlier && { id: earlier.id, provider: labelOf(earlier.accountId) },
    resumeUrl: live ? attemptView(engine, live).url : null,
    emailWillBeSent: willEmailOutcome(engine, visit.record),
  };
}

type News = [sign: Sign, title: keyof Wording, text: keyof Wording];

const NEWS: Record<Exclude<BuyerState, "pay">, News> = {
  confirming: ["busy", "confirmingTitle", "confirmingText"],
  processing: ["slow", "processingTitle", "processingText"],
  awaiting_transfer: ["slow", "awaitingTransferTitle", "awaitingTransferText"],
  short_transfer: ["attention", "shortTransferTitle", "shortTransferText"],
  failed: ["declined", "failedTitle", "failedText"],
  paid: ["done", "paidTitle", "paidText"],
  confirmed: ["done", "confirmedTitle", "confirmedText"],
  reserved: ["held", "reservedTitle", "reservedText"],
  owing: ["done", "owingTitle", "owingText"],
  card_saved: ["done", "cardSavedTitle", "cardSavedText"],
  under_review: ["attention", "reviewTitle", "shortText"],
  overpaid: ["attention", "overpaidTitle", "overpaidText"],
  paid_after_cancel: ["attention", "paidAfterCancelTitle", "paidAfterCancelText"],
  cancelled: ["ended", "cancelledTitle", "cancelledText"],
  expired: ["ended", "expiredTitle", "expiredText"],
  refunding: ["returned", "refundingTitle", "refundingText"],
  refunded: ["returned", "refundedTitle", "refundedText"],
  refund_failed: ["attention", "refundFailedTitle", "refundFailedText"],
  disputed: ["attention", "disputedTitle", "disputedText"],
  charged_back: ["returned", "chargedBackTitle", "chargedBackText"],
};

const PAID_TWICE: News = ["returned", "paidTwiceTitle", "paidTwiceText"];

const LAST_TRY_DECLINED: News = ["declined", "declinedTitle", "declinedText"];
const REVIEWED: News = ["attention", "reviewedTitle", "reviewedText"];
const REFUND_CLOSED: News = ["attention", "refundFailedTitle", "refundClosedText"];

const REVIEW_TEXTS = {
  short: "shortText",
  wrong_currency: "wrongCurrencyText",
  mismatch: "mismatchText",
  refused: "refusedText",
} as const;

/** How often a page reloads without a script. One with a form never does, since that would lose what was typed. */
const RELOAD_SECONDS: Partial<Record<BuyerState, number>> = {
  confirming: 5,
  processing: 60,
  cancelled: 30,
  expired: 30,
};

/** With `choosing`, the buyer says that the open checkout is unpaid, and is shown the ways to pay. */
export function orderScreen(
  translator: Translator,
  model: PageModel,
  choosing: boolean,
  rejection?: Rejection,
): Screen {
  const { visit, status, payUrl } = model;
  const { state, canPay, settled } = status;
  const { order } = visit;
  const onTransfer = state === "awaiting_transfer" || state === "short_transfer";
  // With the bank's details gone from the config, there is nothing to show but the other ways to pay.
  const waits = state === "confirming" || (onTransfer && model.transfer !== undefined);
  const asking = state === "pay" || (waits && canPay && choosing);
  const hasForm = asking || (canPay && !waits);
  const { amountMinor, currency } = headlineAmount(visit, state);
  const blanks = { amount: translator.money(amountMinor, currency), provider: model.provider };
  const { title, top } = asking
    ? request(translator, model, blanks)
    : news(translator, model, newsOf(model, state), blanks);
  const leaving = settled && order.returnUrl;
  const plain =
    asking &&
    !order.amendments &&
    !order.description &&
    !order.reference &&
    !order.lines?.length &&
    visit.record.payments.length === 0;
  const content = html`${top}${notices(translator, model, asking, rejection)}${onTransfer && !hasForm && awaitedTransfer(translator, model)}
${hasForm && overdueAlert(translator, visit.bill ?? null, visit.now)}
${!plain && summary(translator, visit, canPay)}${documentLinks(translator, model)}${hasForm && renewalTerms(translator, visit)}
${hasForm ? form(translator, model, blanks, rejection) : waiting(translator, model, blanks)}
${leaving && html`<a class="button" href="${leaving}">${translator.say("backToShop")}</a>`}`;
  return {
    title,
    content,
    state,
    backUrl: leaving ? null : order.returnUrl,
    watch: settled ? undefined : { statusUrl: `${payUrl}/status?watching`, pageUrl: payUrl },
    reloadSeconds: settled || hasForm ? undefined : RELOAD_SECONDS[state],
  };
}

/** The buyer may have paid a moment ago, in a tab that is still open, without the provider's showing it yet. */
function mayJustHavePaid({ record, now }: Visit): boolean {
  return record.attempts.some((attempt) => wasLatelyPayable(attempt, now));
}

function newsOf({ visit, status }: PageModel, state: keyof typeof NEWS): News {
  if (status.refundAt) return PAID_TWICE;
  if (wasReviewed(visit.record, state)) return state === "refund_failed" ? REFUND_CLOSED : REVIEWED;
  if (state === "failed" && mayJustHavePaid(visit)) return LAST_TRY_DECLINED;
  const [sign, title, text] = NEWS[state];
  if ((state === "expired" || state === "cancelled") && visit.order.transferChosenAt)
    return [sign, title, "transferLapsedText"];
  return [sign, title, status.review ? REVIEW_TEXTS[status.review] : text];
}

interface Top {
  title: string;
  top: Markup;
}

function request({ say, plainText }: Translator, { visit }: PageModel, blanks: Blanks): Top {
  if (visit.order.kind === "card_setup")
    return { title: plainText("saveCardTitle"), top: html`<h1>${say("saveCardTitle")}</h1>` };
  const top = html`<div class="ask"><h1>${say("payTitle", blanks)}</h1><p class="sum ${String(blanks.amount).length > 13 && "long"}"><bdi>${blanks.amount}</bdi></p></div>`;
  return { title: plainText("payTitle", blanks), top };
}

function news(translator: Translator, { visit, status }: PageModel, [sign, usual, text]: News, blanks: Blanks): Top {
  const { say, plainText } = translator;
  const title = status.state === "confirming" && visit.order.kind === "card_setup" ? "confirmingCardTitle" : usual;
  return {
    title: plainText(title, blanks),
    top: lead(sign, say(title, blanks), say(text, blanks), declineReason(translator, status)),
  };
}

function declineReason(translator: Translator, { state, decline }: OrderStatus): Markup | null {
  if (!decline) return null;
  const reason = html`<bdi>${declineSentence(translator, decline)}</bdi>`;
  return state === "failed" ? reason : html`${translator.say("earlierDecline")} ${reason}`;
}

function notices(
  translator: Translator,
  { visit, status, offers, payUrl }: PageModel,
  asking: boolean,
  rejection?: Rejection,
): Markup {
  const { say } = translator;
  const provider = offers.find(({ account }) => account.name === rejection?.account)?.account.adapter.label;
  const problem = !isAboutEmail(rejection) && rejection?.problem;
  const unsure = asking && status.state === "confirming";
  const warns = unsure || (status.canPay && status.state !== "confirming" && mayJustHavePaid(visit));
  const maySend = visit.order.transferChosenAt && (asking || status.state === "failed");
  return html`${maySend ? html`<p class="alert mild">${say("transferSent")}</p>` : null}${problem && html`<p class="alert" role="alert">${say(problem, { provider })}</p>`}
${unsure && status.decline && html`<p class="alert">${declineReason(translator, status)}</p>`}
${warns && html`<p class="alert mild">${say("maybePaid")} <a href="${payUrl}/return">${say("checkStatus")}</a></p>`}`;
}

function form(
  translator: Translator,
  { visit, status, payUrl, offers, transfer, earlier }: PageModel,
  blanks: Blanks,
  rejection?: Rejection,
): Markup {
  const first = visit.order.kind === "card_setup" ? "saveCardButton" : "payButton";
  const button = translator.say(status.state === "failed" && !mayJustHavePaid(visit) ? "retryButton" : first, blanks);
  const isOnlyWay = transfer !== undefined && offers.length === 0;
  const [ofTransfer, ofCheckout] = rejection?.account === BY_TRANSFER ? [rejection] : [undefined, rejection];
  return html`${earlier && html`<p class="alert mild">${translator.say("earlierOpen", { provider: earlier.provider })}</p>`}
${!isOnlyWay && payForm(translator, visit, { payUrl, offers, button, rejection: ofCheckout, warnedOf: earlier?.id })}
${transfer && transferForm(translator, visit, { offer: transfer, payUrl, isOnlyWay, rejection: ofTransfer })}`;
}

function documentLinks({ say }: Translator, { documents = [] }: PageModel): Markup | false {
  const links = documents.map(
    (each) => html`<a class="link" href="${each.url}">${say(titleKey(each), { number: each.number })}</a>`,
  );
  return links.length > 0 && html`<div class="actions">${links}</div>`;
}

function awaitedTransfer(translator: Translator, { visit, transfer, offers, payUrl }: PageModel): Markup {
  const other = html`<div class="actions"><a class="link" href="${payUrl}?choose">${translator.say("chooseAgain")}</a></div>`;
  return html`${transfer && transferFacts(translator, visit, transfer)}${offers.length > 0 && other}`;
}

function waiting({ say }: Translator, model: PageModel, blanks: Blanks): Markup | null {
  const { visit, status, payUrl, resumeUrl, offers, transfer, emailWillBeSent } = model;
  if (status.state !== "confirming" && status.state !== "processing") return null;
  const typedEmail = visit.order.buyerEmail !== null && offers.some(({ asksEmail }) => asksEmail);
  const ways = html`<div class="actions"><p class="small">${say("notFinished")}</p>
${resumeUrl && html`<a class="button second" href="${resumeUrl}">${say("resumeButton", blanks)}</a>`}
${(!resumeUrl || offers.length > 1 || transfer) && html`<a class="link" href="${payUrl}/back">${say("chooseAgain")}</a>`}
${typedEmail && html`<a class="link" href="${payUrl}/back">${say("changeEmail")}</a>`}</div>`;
  return html`<p class="note">${say(emailWillBeSent ? "emailPromise" : "updatesItself")}</p>${status.canPay && ways}`;
}
