import type { Engine } from "../../core/engine/engine.ts";
import { currentEmail } from "../../core/records/customers.ts";
import { readRecord } from "../../core/records/load.ts";
import {
  allAttemptsEndedUnpaid,
  cancellationMessage,
  isRefundStopped,
  type Occasion,
  paymentMessage,
} from "../../core/records/mail.ts";
import { orderView } from "../../core/records/views.ts";
import { owedMinor } from "../../core/rules/debts.ts";
import { byId, orderOf } from "../../core/rules/draft.ts";
import type { OrderRecord } from "../../core/rules/record.ts";
import { needsPaying } from "../../core/rules/sums.ts";
import { surplusMinor } from "../../core/rules/surplus.ts";
import { transferDetails } from "../../core/settings/banks.ts";
import { BUYER } from "../../core/settings/destinations.ts";
import { titleKey } from "../../core/settings/invoice-wording.ts";
import { languageOf } from "../../core/settings/language.ts";
import { type MailContent, messageSetting } from "../../core/settings/mail.ts";
import { fill, MESSAGES, type MessageName } from "../../core/settings/mail-wording.ts";
import type { Settings } from "../../core/settings/options.ts";
import type { Invoice } from "../../core/shapes/invoices.ts";
import type { Order, Payment } from "../../core/shapes/orders.ts";
import { describeAmount, type Money } from "../../platform/money/amounts.ts";
import { describeTime, type Instant } from "../../platform/time.ts";
import { promptLookUp } from "../attempts/prompt.ts";
import type { Destination } from "../notices/deliver.ts";
import { layOut, oneLine } from "./layout.ts";
import { sendMail } from "./transport.ts";

const ASKS_FOR_TRANSFER: MessageName[] = ["transferDetails", "transferShort"];
const ASKS_TO_PAY: MessageName[] = ["notPaid", "payLink", "renewal", "amended"];

const LINKS_TO_DOCUMENTS: MessageName[] = ["receipt", "accepted", "refund"];

type ReadDocuments = (engine: Engine, orderId: string) => Promise<Invoice[]>;

/** Email to buyers. Null where this process has no `email`. */
export function buyerDestination(engine: Engine, documentsOf: ReadDocuments): Destination | null {
  const { email } = engine.settings;
  if (!email) return null;
  return {
    name: BUYER,
    // Mail servers limit the connections from one client.
    concurrency: 3,
    async send({ id, body }) {
      const occasion: Occasion = JSON.parse(body).data;
      const { orderId, message } = occasion;
      // A checkout that can't be closed may have been paid while the mail waited.
      if (message === "notPaid") await promptLookUp(engine, orderId, "read");
      const record = await readRecord(engine.db, { orderId });
      const name = stillTrue(occasion, record, engine.clock.now());
      const setting = name && messageSetting(email, name);
      const order = orderView(engine, record);
      // The address may have been erased while the mail waited.
      const to = await currentEmail(engine.db, orderOf(record));
      if (!name || !setting || !to) return "withheld";
      // A staging copy goes on expiring and renewing the orders of real people.
      if (order.mode === "live" && engine.accounts.stage === "staging") return "withheld";
      const documents = LINKS_TO_DOCUMENTS.includes(name) ? await documentsOf(engine, orderId) : [];
      const invoices = documents.filter(({ refundId }) => refundId === (occasion.refundId ?? null));
      const usual = compose(
        engine,
        name,
        amountQuoted({ ...occasion, message: name }, record, order),
        order,
        invoices,
        typeof setting === "function" ? {} : setting,
      );
      const content = typeof setting === "function" ? await setting({ order, invoices, usual }) : usual;
      await sendMail(engine, email, { id, to }, content);
    },
  };
}

/** Mail can wait a long time for its server, and the order may have moved on meanwhile. */
function stillTrue(occasion: Occasion, record: OrderRecord, now: Instant): MessageName | null {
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
    payLink: isDue,
    renewal: isDue,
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
  if (paymentId) {
    const payment = byId(record.payments, paymentId);
    const isExtra = (message === "overpaid" || message === "paidTwice") && payment.currency === currency;
    const quoted = message === "credited" ? "creditedMinor" : isExtra ? "surplusMinor" : "amountMinor";
    return { amountMinor: payment[quoted], currency: payment.currency };
  }
  return { amountMinor: message === "receipt" ? paidMinor : amountMinor, currency };
}

function compose(
  { settings, clock }: Engine,
  message: MessageName,
  { amountMinor, currency }: Money,
  order: Order,
  invoices: Invoice[],
  own: { subject?: string; text?: string },
): MailContent {
  const { subject = MESSAGES[message].subject, text = MESSAGES[message].text } = own;
  const { shop } = settings;
  const asksToPay = ASKS_TO_PAY.includes(message);
  const blanks = {
    shop: oneLine(shop.name ?? "the shop"),
    amount: describeAmount(amountMinor, currency),
    order: oneLine((order.kind === "membership" ? null : order.reference) ?? order.id),
  };
  const facts: [string, string][] = [["Order", blanks.order]];
  if (order.description) facts.push(["For", order.description]);
  if (message === "receipt") facts.push(...receiptFacts(order));
  if (ASKS_FOR_TRANSFER.includes(message)) facts.push(...transferFacts(settings, order));
  const support = [shop.supportEmail, shop.supportUrl].filter(Boolean).join(" or ");
  const hasExpired = order.status === "pending" && Date.parse(order.expiresAt ?? "") <= clock.now();
  const isTest = order.mode === "test";
  return layOut({
    subject: `${isTest ? "[Test] " : ""}${fill(subject, blanks)}`,
    sender: shop.name ?? "Your order",
    paragraphs: [...fill(text, blanks).split(/\n\s*\n/), ...(isTest ? ["This is a test. No real money moved."] : [])],
    facts,
    link: { label: asksToPay && !hasExpired ? `Pay ${blanks.amount}` : "View your order", url: order.payUrl },
    documents: invoices.map((each) => ({
      label: languageOf(shop).plainText(titleKey(each), { number: each.number }),
      url: each.url,
    })),
    footer: support ? `Need help? ${support}` : null,
  });
}

function transferFacts({ banks, console, shop }: Settings, order: Order): [string, string][] {
  const { currency, paidMinor, status, expiresAt } = order;
  const facts: [string, string][] = [
    ["Amount", describeAmount(order.outstandingMinor, currency)],
    ["Reference", order.transferReference],
    ...Object.entries(transferDetails(banks, currency) ?? {}),
  ];
  if (paidMinor > 0) facts.unshift(["Received so far", describeAmount(paidMinor, currency)]);
  if (status === "pending" && expiresAt)
    facts.push(["Must arrive by", describeTime(Date.parse(expiresAt), console.timeZone, shop.locale)]);
  return facts;
}

function receiptFacts({ lines, payments, currency }: Order): [string, string][] {
  const items = lines.map((line): [string, string] => [
    `${line.quantity} × ${line.name}`,
    describeAmount(line.unitAmountMinor * line.quantity, currency),
  ]);
  const paid = payments
    .filter(({ reversedAt }) => reversedAt === null)
    .map((payment): [string, string] => [
      describePayment(payment),
      describeAmount(payment.amountMinor, payment.currency),
    ]);
  return [...items, ...paid];
}

function describePayment({ method, paidAt }: Payment): string {
  const by = method ? ` by ${(method.brand ?? method.type).replaceAll("_", " ")}` : "";
  return `Paid ${paidAt.slice(0, 10)} (UTC)${by}${method?.last4 ? ` ending ${method.last4}` : ""}`;
}
