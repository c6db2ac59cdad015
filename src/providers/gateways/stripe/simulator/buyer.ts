import type { Money } from "../../../../platform/money/amounts.ts";
import type { NetworkRequest } from "../../../../platform/network.ts";
import { browserGet, type PayOptions, type PayPage, type PayResult } from "../../../simulator-kit/index.ts";
import type { Account } from "./account.ts";
import { exactlyFromMinor, toMinor } from "./amounts.ts";
import { newCustomer, newMethod } from "./cards.ts";
import { announce } from "./events.ts";
import { CONFIRMABLE, finishPaying, giveVoucher, hasVoucher, newIntent, PLAIN_TERMS, tryToPay } from "./intents.ts";
import type { Intent, Session } from "./records.ts";
import { saveCard } from "./setups.ts";

export function pay(account: Account, attemptId: string, options: PayOptions = {}): PayResult | null {
  const session = account.sessions.by("attempt", attemptId).findLast(({ status }) => status === "open");
  if (session) return paySession(account, session, options);
  const intent = account.intents
    .by("attempt", attemptId)
    .findLast(({ status, unseen }) => unseen.session === null && CONFIRMABLE.includes(status));
  if (intent) return { paymentReference: referenceOf(payIntent(account, intent, options)), browserReturn: null };
  const setup = account.setupIntents
    .by("attempt", attemptId)
    .findLast(({ status, unseen }) => unseen.session === null && status === "requires_payment_method");
  if (!setup) return null;
  saveCard(account, setup.id, options.outcome);
  return { paymentReference: null, browserReturn: null };
}

export function payPage(account: Account, sessionId: string): PayPage | null {
  const session = account.sessions.get(sessionId);
  if (!session) return null;
  const { amount, currency } = session.unseen.terms;
  return {
    description: session.unseen.title,
    amountMinor: toMinor(amount, currency),
    currency: currency.toUpperCase(),
    payable: session.status === "open",
    backUrl: session.cancel_url,
    pay: (options) => (session.status === "open" ? paySession(account, session, options) : null),
  };
}

function paySession(account: Account, open: Session, options: PayOptions): PayResult {
  const { outcome = "succeeded" } = options;
  const needsCustomer = open.customer === null && open.customer_creation === "always";
  const customer = needsCustomer ? newCustomer(account, { email: open.customer_email }).id : open.customer;
  let intent: Intent | undefined;
  if (open.setup_intent) {
    account.setupIntents.update(open.setup_intent, { customer });
    saveCard(account, open.setup_intent, outcome);
  } else if (open.amount_total !== 0) {
    // The intent exists only from the buyer's first try.
    const id = open.payment_intent ?? newIntent(account, { ...open.unseen.terms, customer }, open.id).id;
    intent = payIntent(account, account.intents.require(id), options);
  }
  account.sessions.update(open.id, { customer, payment_intent: intent?.id ?? null });
  if (outcome === "declined") return { paymentReference: null, browserReturn: null };
  open.unseen.cancelExpiry();
  const session = account.sessions.update(open.id, { status: "complete", url: null });
  announce(account, "checkout.session.completed", session);
  return { paymentReference: intent ? referenceOf(intent) : null, browserReturn: returnFrom(session) };
}

function payIntent(account: Account, asked: Intent, options: PayOptions): Intent {
  const { outcome = "succeeded", amountMinor = toMinor(asked.amount, asked.currency) } = options;
  const currency = options.currency?.toLowerCase() ?? asked.currency;
  const taken = { amount: exactlyFromMinor(amountMinor, currency), currency };
  const intent = outcome === "declined" ? asked : account.intents.update(asked.id, taken);
  const byBank = outcome === "slow" && intent.capture_method !== "manual" && !intent.setup_future_usage;
  if (byBank && account.quirks.slowMethod === "voucher")
    return giveVoucher(account, intent, newMethod(account, "boleto"));
  return tryToPay(account, intent, newMethod(account, byBank ? "us_bank_account" : "card"), outcome);
}

function referenceOf(intent: Intent): string | null {
  return intent.status === "succeeded" ? intent.id : null;
}

function returnFrom(session: Session): NetworkRequest | null {
  const url = session.success_url ?? session.return_url;
  return url ? browserGet(url.replaceAll("{CHECKOUT_SESSION_ID}", session.id)) : null;
}

/** Ends whatever of this attempt is waiting on a bank. */
export function clear(account: Account, attemptId: string, result: "succeeded" | "failed"): void {
  const outcome = result === "failed" ? "declined" : result;
  for (const session of account.sessions.by("attempt", attemptId)) {
    const setup = account.setupIntents.get(session.setup_intent ?? "");
    if (setup?.status === "processing") saveCard(account, setup.id, outcome);
    const intent = account.intents.get(session.payment_intent ?? "");
    const ended = intent && endWait(account, intent, outcome);
    if (!ended || ended.status === "requires_capture") continue;
    announce(account, `checkout.session.async_payment_${result}`, account.sessions.require(session.id));
  }
  for (const setup of account.setupIntents.by("attempt", attemptId)) {
    if (setup.status === "processing") saveCard(account, setup.id, outcome);
  }
  for (const intent of account.intents.by("attempt", attemptId)) endWait(account, intent, outcome);
}

function endWait(account: Account, intent: Intent, outcome: "succeeded" | "declined"): Intent | undefined {
  if (hasVoucher(intent))
    return tryToPay(account, intent, account.methods.require(intent.payment_method ?? ""), outcome);
  return intent.status === "processing" ? finishPaying(account, intent, outcome) : undefined;
}

export function payElsewhere(account: Account, payment: Money & { attemptId?: string }): string {
  const currency = payment.currency.toLowerCase();
  const amount = exactlyFromMinor(payment.amountMinor, currency);
  const terms = { ...PLAIN_TERMS, amount, currency };
  if (payment.attemptId !== undefined) terms.metadata = { attempt_id: payment.attemptId };
  return tryToPay(account, newIntent(account, terms), newMethod(account), "succeeded").id;
}
