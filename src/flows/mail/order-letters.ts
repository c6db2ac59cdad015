import type { Engine } from "../../core/engine/engine.ts";
import { currentEmail } from "../../core/records/customers.ts";
import { readRecord } from "../../core/records/load.ts";
import {
  allAttemptsEndedUnpaid,
  cancellationMessage,
  isRefundStopped,
  messageAbout,
  type Occasion,
  paymentMessage,
} from "../../core/records/mail.ts";
import { orderView } from "../../core/records/views.ts";
import { owedMinor } from "../../core/rules/debts.ts";
import { byId, orderOf } from "../../core/rules/draft.ts";
import type { OrderRecord } from "../../core/rules/record.ts";
import { needsPaying, netMinor } from "../../core/rules/sums.ts";
import { surplusMinor } from "../../core/rules/surplus.ts";
import { transferDetails } from "../../core/settings/banks.ts";
import { titleKey } from "../../core/settings/invoice-wording.ts";
import { type Language, languageOf, shopIn } from "../../core/settings/language.ts";
import type { OrderMessageName } from "../../core/settings/mail-wording.ts";
import type { Settings } from "../../core/settings/options.ts";
import type { Wording } from "../../core/settings/page-wording.ts";
import type { Invoice } from "../../core/shapes/invoices.ts";
import type { Order, Payment } from "../../core/shapes/orders.ts";
import { describeAmount, type Money } from "../../platform/money/amounts.ts";
import { describeTime, type Instant } from "../../platform/time.ts";
import { promptLookUp } from "../attempts/prompt.ts";
import type { BuyerLetter } from "./letter.ts";

const ASKS_FOR_TRANSFER: OrderMessageName[] = ["transferDetails", "transferShort"];
const ASKS_TO_PAY: OrderMessageName[] = ["notPaid", "payLink", "renewal", "firstPayment", "amended", "paymentRequest"];
const LINKS_TO_DOCUMENTS: OrderMessageName[] = ["receipt", "accepted", "refund"];

type Facts = BuyerLetter["facts"];

export interface OrderSources {
  documentsOf(engine: Engine, orderId: string): Promise<Invoice[]>;
  /** The period, the card and the like, if the order is a membership's. */
  billFacts(engine: Engine, record: OrderRecord, words: Language): Promise<Facts>;
}

/** A mail about an order, as the order is now. Null if it has stopped being true, or there is nobody to send it to. */
export async function orderLetter(
  engine: Engine,
  occasion: Occasion,
  sources: OrderSources,
): Promise<BuyerLetter | null> {
  const { db, clock, settings } = engine;
  const { orderId, refundId = null } = occasion;
  // A checkout that can't be closed may have been paid while the mail waited.
  if (occasion.message === "notPaid") await promptLookUp(engine, orderId, "read");
  const record = await readRecord(db, { orderId });
  const trueOne = stillTrue(occasion, record, clock.now());
  const message = trueOne && messageAbout(orderOf(record), trueOne);
  // The address may have been erased while the mail waited.
  const to = await currentEmail(db, orderOf(record));
  if (!message || !to) return null;

  const order = orderView(engine, record);
  const { kind, mode, locale, description, payUrl } = order;
  const shop = shopIn(settings.shop, locale);
  // With no locale to say whose dollar it is, the currency's code does.
  const words = { ...languageOf(shop), ...(shop.locale === undefined && { money: describeAmount }) };
  const { plainText, money } = words;
  const { amountMinor, currency } = amountQuoted({ ...occasion, message }, record, order);
  const blanks = {
    amount: money(amountMinor, currency),
    order: (kind !== "membership" && order.reference) || order.id,
  };
  const facts: Facts = kind === "membership" ? [] : [[plainText("orderLabel"), blanks.order]];
  if (description) facts.push([plainText("descriptionLabel"), description]);
  facts.push(...(await sources.billFacts(engine, record, words)));
  if (message === "receipt") facts.push(...receiptFacts(words, order));
  if (ASKS_FOR_TRANSFER.includes(message)) facts.push(...transferFacts(settings, words, order));

  const all = LINKS_TO_DOCUMENTS.includes(message) ? await sources.documentsOf(engine, orderId) : [];
  const invoices = all.filter((each) => each.refundId === refundId);
  const documents = invoices.map((each) => ({
    label: plainText(titleKey(each), { number: each.number }),
    url: each.url,
  }));
  const hasExpired = order.status === "pending" && Date.parse(order.expiresAt ?? "") <= clock.now();
  const view = kind === "membership" ? "viewPayment" : "viewOrder";
  const label = plainText(ASKS_TO_PAY.includes(message) && !hasExpired ? "payButton" : view, blanks);
  return {
    message,
    to,
    mode,
    locale,
    blanks,
    facts,
    documents,
    link: () => ({ label, url: payUrl }),
    about: { order, invoices },
  };
}

/** Mail can wait a long time for its server, and the order may have moved on meanwhile. */
export function stillTrue(occasion: Occasion, record: OrderRecord, now: Instant): OrderMessageName | null {
  const { message, refundId = null, paymentId = null } = occasion;
  const order = orderOf(record);
  if (message === "released" || message === "lapsed" || message === "transferLapsed" || message === "cancelled")
    return cancellationMessage(record);
  const hasExpired = order.status === "pending" && (order.expiresAt ?? Infinity) <= now;
  if (
    message === "paidAfterCancel" ||
    message === "underReview" ||
    message === "paidTwice" ||
    message === "overpaid" ||
    message === "transferShort"
  ) {
    const current = paymentMessage(record, order, byId(record.payments, paymentId));
    // It is too late to ask for the rest, so a person decides.
    return current === "transferShort" && hasExpired ? "underReview" : current;
  }
  const isDue = (): boolean => needsPaying(order) && !record.attempts.some(({ status }) => status === "processing");
  const checks = {
    receipt: () => record.payments.some(({ reversedAt }) => reversedAt === null),
    accepted: () => order.status === "confirmed",
    notPaid: () => allAttemptsEndedUnpaid(record),
    refund: () => byId(record.refunds, refundId).status === "succeeded",
    refundFailed: () => owedMinor(record, byId(record.refunds, refundId)) > 0,
    credited: () => true,
    refundStopped: () => isRefundStopped(record, order, byId(record.payments, paymentId)),
    transferDetails: () => isDue() && !hasExpired,
    amended: () => isDue() && !hasExpired,
    amendedLower: () => surplusMinor(record, order) > 0,
    paymentRequest: () => isDue() && !hasExpired,
    payLink: isDue,
    renewal: isDue,
    firstPayment: isDue,
    membershipPaidLate: () => order.status === "cancelled" && netMinor(order) > 0,
  };
  return checks[message]() ? message : null;
}

function amountQuoted({ message, refundId, paymentId }: Occasion, record: OrderRecord, order: Order): Money {
  if (refundId) {
    const { amountMinor, owedMinor, currency } = byId(order.refunds, refundId);
    return { amountMinor: message === "refundFailed" ? owedMinor : amountMinor, currency };
  }
  const { outstandingMinor, paidMinor, amountMinor, currency } = order;
  if (ASKS_FOR_TRANSFER.includes(message) || ASKS_TO_PAY.includes(message))
    return { amountMinor: outstandingMinor, currency };
  if (message === "amendedLower") return { amountMinor: surplusMinor(record, orderOf(record)), currency };
  if (message === "membershipPaidLate") return { amountMinor: netMinor(orderOf(record)), currency };
  if (paymentId) {
    const payment = byId(record.payments, paymentId);
    const isExtra = (message === "overpaid" || message === "paidTwice") && payment.currency === currency;
    const quoted = message === "credited" ? "creditedMinor" : isExtra ? "surplusMinor" : "amountMinor";
    return { amountMinor: payment[quoted], currency: payment.currency };
  }
  return { amountMinor: message === "receipt" ? paidMinor : amountMinor, currency };
}

function transferFacts({ banks, console }: Settings, { plainText, money, language }: Language, order: Order): Facts {
  const { currency, paidMinor, status, expiresAt } = order;
  const facts: Facts = [
    [plainText("transferSumLabel"), money(order.outstandingMinor, currency)],
    [plainText("transferReferenceLabel"), order.transferReference],
    ...Object.entries(transferDetails(banks, currency) ?? {}),
  ];
  if (paidMinor > 0) facts.unshift([plainText("receivedLabel"), money(paidMinor, currency)]);
  if (status === "pending" && expiresAt)
    facts.push([plainText("transferDeadlineLabel"), describeTime(Date.parse(expiresAt), console.timeZone, language)]);
  return facts;
}

function receiptFacts(words: Language, { lines, payments, currency }: Order): Facts {
  const items: Facts = lines.map(({ quantity, name, unitAmountMinor }) => [
    `${quantity} × ${name}`,
    words.money(unitAmountMinor * quantity, currency),
  ]);
  const paid: Facts = payments
    .filter(({ reversedAt }) => reversedAt === null)
    .map((payment) => [describePayment(words, payment), words.money(payment.amountMinor, payment.currency)]);
  return [...items, ...paid];
}

/** Any other method is known by its brand's name. */
const METHODS = new Map<string, keyof Wording>([
  ["card", "byCard"],
  ["bank_transfer", "byTransfer"],
  ["cash_on_delivery", "byCash"],
  ["balance", "byBalance"],
]);

function describePayment({ plainText }: Language, { method, paidAt }: Payment): string {
  const date = paidAt.slice(0, 10);
  if (!method) return plainText("paidOn", { date });
  const { brand, type, last4 } = method;
  const key = METHODS.get(brand ?? type);
  const name = key ? plainText(key) : (brand ?? type).replaceAll("_", " ");
  return plainText("paidOnWith", { date, method: last4 ? plainText("methodEnding", { method: name, last4 }) : name });
}
