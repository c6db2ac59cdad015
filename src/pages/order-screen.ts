import { html } from "hono/html";
import { attemptView } from "../books/views.ts";
import type { BuyerState, OrderStatus } from "../client/index.ts";
import type { Engine } from "../engine/engine.ts";
import type { Wording } from "../engine/wording.ts";
import { willEmailOutcome } from "../mail/occasions.ts";
import type { Screen } from "./frame.ts";
import { type Offer, offersFor } from "./offer.ts";
import { lead, type Sign, summary } from "./parts.ts";
import { payForm, type Rejection } from "./pay-form.ts";
import { buyerStatus, lastAttempt, liveCheckout, type Visit } from "./status.ts";
import type { Blanks, Markup, Voice } from "./voice.ts";

/** What an order's page shows. */
export interface PageModel {
  visit: Visit;
  status: OrderStatus;
  payUrl: string;
  offers: Offer[];
  /** The label of the account that the buyer is waiting on. */
  provider: string | undefined;
  /** Leads back to the checkout that is still open. */
  resumeUrl: string | null;
  /** Whether the page may promise that the outcome comes by email. */
  emailWillBeSent: boolean;
}

export function pageModel(engine: Engine, visit: Visit): PageModel {
  const live = liveCheckout(visit);
  const accountId = lastAttempt(visit.book)?.accountId;
  return {
    visit,
    status: buyerStatus(visit),
    payUrl: engine.links.pay(visit.order.id),
    offers: offersFor(engine, visit),
    provider: engine.accounts.all.find(({ id }) => id === accountId)?.adapter.label,
    resumeUrl: live ? attemptView(engine, live).url : null,
    emailWillBeSent: willEmailOutcome(engine, visit.book),
  };
}

type News = [sign: Sign, title: keyof Wording, text: keyof Wording];

const NEWS: Record<Exclude<BuyerState, "pay">, News> = {
  confirming: ["busy", "confirmingTitle", "confirmingText"],
  processing: ["slow", "processingTitle", "processingText"],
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
};

const REVIEW_TEXTS = {
  short: "shortText",
  wrong_currency: "wrongCurrencyText",
  mismatch: "mismatchText",
  refused: "refusedText",
} as const;

/** Without a script. A page with a form is never reloaded, since that would lose what was typed. */
const RELOAD_SECONDS: Partial<Record<BuyerState, number>> = {
  confirming: 5,
  processing: 60,
  cancelled: 30,
  expired: 30,
};

/** With `choosing`, the buyer says that the open checkout is unpaid, and is shown the ways to pay. */
export function orderScreen(voice: Voice, model: PageModel, choosing: boolean, rejection?: Rejection): Screen {
  const { visit, status, payUrl } = model;
  const { state, canPay, settled } = status;
  const { order, returnedAt } = visit;
  const asking = state === "pay" || (state === "confirming" && canPay && choosing);
  const hasForm = asking || (canPay && state !== "confirming");
  const query = returnedAt === null ? "" : `?returned=${returnedAt}`;
  const blanks = { amount: voice.money(status.outstandingMinor, order.currency), provider: model.provider };
  const { title, top } = asking ? request(voice, model, blanks) : news(voice, model, NEWS[state], blanks);
  const leaving = settled && order.returnUrl;
  const plain =
    asking && !order.description && !order.reference && !order.lines?.length && visit.book.payments.length === 0;
  const content = html`${top}${notices(voice, model, asking, rejection)}${!plain && summary(voice, visit, canPay)}
${hasForm ? form(voice, model, blanks, rejection) : waiting(voice, model, blanks)}
${leaving && html`<a class="button" href="${leaving}">${voice.say("backToShop")}</a>`}`;
  return {
    title,
    content,
    state,
    testMode: order.mode === "test",
    backUrl: leaving ? null : order.returnUrl,
    watch: settled ? undefined : { statusUrl: `${payUrl}/status${query}`, pageUrl: `${payUrl}${query}` },
    reloadSeconds: settled || hasForm ? undefined : RELOAD_SECONDS[state],
  };
}

interface Top {
  title: string;
  top: Markup;
}

function request({ say, sayPlainly }: Voice, { visit }: PageModel, blanks: Blanks): Top {
  if (visit.order.kind === "card_setup")
    return { title: sayPlainly("saveCardTitle"), top: html`<h1>${say("saveCardTitle")}</h1>` };
  const top = html`<div class="ask"><h1>${say("payTitle", blanks)}</h1><p class="sum"><bdi>${blanks.amount}</bdi></p></div>`;
  return { title: sayPlainly("payTitle", blanks), top };
}

function news(
  { say, sayPlainly }: Voice,
  { visit, status }: PageModel,
  [sign, usual, text]: News,
  blanks: Blanks,
): Top {
  const title = status.state === "confirming" && visit.order.kind === "card_setup" ? "confirmingCardTitle" : usual;
  return {
    title: sayPlainly(title, blanks),
    top: lead(
      sign,
      say(title, blanks),
      say(status.review ? REVIEW_TEXTS[status.review] : text, blanks),
      status.decline?.message,
    ),
  };
}

function notices(
  { say }: Voice,
  { status, offers, payUrl }: PageModel,
  asking: boolean,
  rejection?: Rejection,
): Markup {
  const provider = offers.find(({ account }) => account.name === rejection?.account)?.account.adapter.label;
  // The form shows that one beside its field.
  const problem = rejection?.problem !== "emailProblem" && rejection?.problem;
  const unsure = asking && status.state === "confirming";
  return html`${problem && html`<p class="alert" role="alert">${say(problem, { provider })}</p>`}
${unsure && html`<p class="alert mild">${say("maybePaid")} <a href="${payUrl}/return">${say("checkStatus")}</a></p>`}`;
}

function form(
  voice: Voice,
  { visit, status, payUrl, offers }: PageModel,
  blanks: Blanks,
  rejection?: Rejection,
): Markup {
  const first = visit.order.kind === "card_setup" ? "saveCardButton" : "payButton";
  const button = voice.say(status.state === "failed" ? "retryButton" : first, blanks);
  return payForm(voice, visit, { payUrl, offers, button, rejection });
}

function waiting({ say }: Voice, model: PageModel, blanks: Blanks): Markup | null {
  const { status, payUrl, resumeUrl, offers, emailWillBeSent } = model;
  if (status.state !== "confirming" && status.state !== "processing") return null;
  const ways = html`<div class="actions"><p class="small">${say("notFinished")}</p>
${resumeUrl && html`<a class="button second" href="${resumeUrl}">${say("resumeButton", blanks)}</a>`}
${(!resumeUrl || offers.length > 1) && html`<a class="link" href="${payUrl}/back">${say("chooseAgain")}</a>`}</div>`;
  return html`<p class="note">${say(emailWillBeSent ? "emailPromise" : "updatesItself")}</p>${status.canPay && ways}`;
}
