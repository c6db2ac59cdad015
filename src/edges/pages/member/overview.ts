import { html } from "hono/html";
import { type MembershipRow, nextPeriodAt, willRenew } from "../../../billing/memberships/membership.ts";
import { nameOf } from "../../../billing/memberships/plan.ts";
import { stampOf } from "../../../billing/memberships/self-service.ts";
import {
  describeCard,
  describeDay,
  describeExpiry,
  expiryOf,
  type Fact,
  pauseFacts,
  renewalBlanks,
  renewalFacts,
} from "../../../billing/memberships/terms.ts";
import type { Wording } from "../../../core/settings/page-wording.ts";
import type { Card } from "../../../core/shapes/customers.ts";
import type { MembershipStatus } from "../../../core/shapes/enums.ts";
import type { Instant } from "../../../platform/time.ts";
import type { Mode } from "../../../providers/contract/snapshot.ts";
import type { Screen } from "../frame.ts";
import { overdueAlert } from "../renewals.ts";
import type { Markup } from "../translator.ts";
import type { Account, OwnMembership } from "./account.ts";
import { factList, type Problem, postForm, problemAlert, type View } from "./view.ts";

const STATUSES: Record<MembershipStatus | "cancelling", [word: keyof Wording, tone: string]> = {
  scheduled: ["scheduledStatus", ""],
  trialing: ["trialingStatus", "good"],
  pending: ["pendingStatus", "warn"],
  active: ["activeStatus", "good"],
  past_due: ["pastDueStatus", "warn"],
  suspended: ["suspendedStatus", "warn"],
  paused: ["pausedStatus", ""],
  cancelling: ["cancellingStatus", ""],
  ended: ["endedStatus", ""],
};

export function overviewScreen(view: View, account: Account, problem?: Problem): Screen {
  const { say, plainText } = view.translator;
  const { name, memberships, stores, cards, payments, invoices } = account;
  const isEmpty = [memberships, stores, cards, payments.data, invoices.data].every(({ length }) => length === 0);
  return {
    state: "account",
    title: plainText("accountTitle"),
    content: html`<div><h1>${say("accountTitle")}</h1>${name && html`<p class="quiet"><bdi>${name}</bdi></p>`}</div>
${problemAlert(view, problem)}${isEmpty && html`<p>${say("accountEmpty")}</p>`}
${memberships.map((membership) => membershipSection(view, membership))}
${stores.map((provider) => html`<p class="note">${say("storeSubscriptionText", { provider })}</p>`)}
${listSection(
  view,
  "cardsTitle",
  cards.map((card) => cardRow(view, card)),
)}
${paymentsSection(view, account)}${invoicesSection(view, account)}`,
  };
}

/** The whole page is marked while the shop is in test mode. After that, each thing that is a test is. */
function testTag({ engine, translator }: View, mode: Mode): Markup | false {
  return (
    mode === "test" &&
    engine.accounts.defaultMode === "live" &&
    html` <span class="test">${translator.say("testMode")}</span>`
  );
}

function factsOf({ translator, engine }: View, { row, card }: OwnMembership): Fact[] {
  const { plainText, money, language } = translator;
  const { status, creditMinor, endedAt } = row;
  const { entitlement, quantity } = row.period?.grants ?? row;
  const day = (label: keyof Wording, at: Instant): Fact => [
    plainText(label),
    describeDay(translator, at, row.timeZone),
  ];
  if (endedAt !== null) return [day("endedLabel", endedAt)];
  const facts: Fact[] = quantity > 1 ? [[plainText("seatsLabel"), quantity.toLocaleString(language)]] : [];
  if (entitlement !== row.entitlement) facts.unshift([plainText("paidForLabel"), entitlement]);
  if (row.cancelAtPeriodEnd) facts.push(day("endsLabel", nextPeriodAt(row)));
  else if (status === "scheduled") facts.push(day("startsLabel", row.startsAt));
  else if (status === "trialing") facts.push(day("trialEndsLabel", nextPeriodAt(row)));
  facts.push(...renewalFacts(translator, row, card), ...pauseFacts(translator, row, engine.clock.now()));
  if (creditMinor > 0) facts.push([plainText("planCreditLabel"), money(creditMinor, row.currency)]);
  return facts;
}

function dueBlock({ translator, engine }: View, { row, due }: OwnMembership): Markup | null {
  if (!due) return null;
  const { say, money } = translator;
  const amount = money(due.amountMinor, row.currency);
  if (due.isUnderWay) return html`<p class="note">${say("paymentUnderWayText", { amount })}</p>`;
  const plan = row.pendingChange && nameOf(row.pendingChange.plan);
  return html`${plan && html`<p class="alert mild">${say("changeDueText", { plan, amount })}</p>`}
${overdueAlert(translator, due.bill, engine.clock.now())}<a class="button" href="${due.payUrl}">${say("payButton", { amount })}</a>`;
}

function choices({ translator, home }: View, row: MembershipRow): Markup | null {
  if (row.endedAt !== null) return null;
  const { say } = translator;
  const address = `${home}/memberships/${row.id}`;
  if (row.cancelAtPeriodEnd) {
    const terms =
      row.pausedAt === null && html`<p class="quiet">${say("resumeTerms", renewalBlanks(translator, row))}</p>`;
    const button = html`<button class="button">${say("resumeMembershipButton")}</button>`;
    return postForm(`${address}/resume`, stampOf(row), html`${terms}${button}`);
  }
  return html`<div class="pair">
${willRenew(row) && html`<a class="button second" href="${address}/card">${say("changeCardButton")}</a>`}
<a class="button second" href="${address}/cancel">${say("cancelButton")}</a></div>`;
}

function membershipSection(view: View, membership: OwnMembership): Markup {
  const { say } = view.translator;
  const { row } = membership;
  const { status } = row;
  const [word, tone] = STATUSES[row.cancelAtPeriodEnd && status !== "ended" ? "cancelling" : status];
  const note = status === "paused" ? say("pausedText") : status === "suspended" && say("suspendedText");
  return html`<section><div class="top"><h2><bdi>${nameOf(row)}</bdi>${testTag(view, row.mode)}</h2>
<span class="badge ${tone}">${say(word)}</span></div>${note && html`<p class="quiet">${note}</p>`}
${dueBlock(view, membership)}${factList(factsOf(view, membership))}${choices(view, row)}</section>`;
}

function listSection({ translator }: View, title: keyof Wording, rows: Markup[], more?: Markup | null): Markup | false {
  return (
    rows.length > 0 && html`<section><h2>${translator.say(title)}</h2><ul class="rows">${rows}</ul>${more}</section>`
  );
}

function cardRow({ translator, engine, home }: View, card: Card): Markup {
  const { say, plainText } = translator;
  const name = describeCard(translator, card);
  const expiresAt = expiryOf(card);
  const expiry =
    expiresAt !== null &&
    say(expiresAt > engine.clock.now() ? "cardValidUntil" : "cardExpired", {
      date: describeExpiry(translator, expiresAt),
    });
  return html`<li><span><bdi>${name}</bdi><small>${expiry}</small></span>
<a href="${home}/cards/${card.id}/remove" aria-label="${plainText("removeCardTitle", { card: name })}">${say("removeCardButton")}</a></li>`;
}

function paymentsSection(view: View, { payments: { data, next } }: Account): Markup | false {
  const { translator, engine, home } = view;
  const { say, money } = translator;
  const rows = data.map(({ id, mode, description, reference, currency, paidAt, ...sums }) => {
    const gone = (key: keyof Wording, amountMinor: number): Markup | false =>
      amountMinor > 0 && html`<small>${say(key, { amount: money(amountMinor, currency) })}</small>`;
    return html`<li><span><a href="${engine.links.pay(id)}"><bdi>${description ?? reference ?? say("orderLabel")}</bdi></a>${testTag(view, mode)}
<small>${describeDay(translator, paidAt, engine.settings.console.timeZone)}</small></span>
<span><bdi>${money(sums.paidMinor, currency)}</bdi>${gone("refundedAmount", sums.refundedMinor)}${gone("disputedAmount", sums.disputedMinor)}</span></li>`;
  });
  return listSection(
    view,
    "paymentsTitle",
    rows,
    next ? html`<a href="${home}?payments=${next}">${say("olderPayments")}</a>` : null,
  );
}

function invoicesSection(view: View, { invoices: { data, next } }: Account): Markup | false {
  const { translator, home } = view;
  const { say, plainText, money } = translator;
  const rows = data.map(({ kind, number, mode, issuedOn, totalMinor, currency, url, pdfUrl }) => {
    const title = kind === "invoice" ? "invoiceTitle" : "creditNoteTitle";
    return html`<li><span><a href="${url}">${say(title, { number })}</a>${testTag(view, mode)}
<small>${describeDay(translator, Date.parse(issuedOn), "UTC")}</small></span>
<span><bdi>${money(totalMinor, currency)}</bdi>
<small><a href="${pdfUrl}" aria-label="${plainText("pdfOf", { number })}">${say("pdfLink")}</a></small></span></li>`;
  });
  return listSection(
    view,
    "invoicesTitle",
    rows,
    next ? html`<a href="${home}?invoices=${next}">${say("olderInvoices")}</a>` : null,
  );
}
