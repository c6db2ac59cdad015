import { promptLookUp } from "../attempts/prompt.ts";
import { readBook } from "../books/load.ts";
import { type Order, orderView, type Payment } from "../books/views.ts";
import type { Engine } from "../engine/engine.ts";
import { describeAmount, type Money } from "../money/amounts.ts";
import type { Destination } from "../notices/deliver.ts";
import type { Book } from "../rules/book.ts";
import { owedMinor } from "../rules/debts.ts";
import { byId, orderOf } from "../rules/draft.ts";
import { needsPaying } from "../rules/sums.ts";
import { BUYER } from "./destinations.ts";
import { layOut, oneLine } from "./layout.ts";
import { farewellOf, hasComeToNothing, newsOfPayment, type Occasion } from "./occasions.ts";
import { type MailContent, messageSetting } from "./settings.ts";
import { sendMail } from "./transport.ts";
import { fill, MESSAGES, type MessageName } from "./wording.ts";

const ASKS_TO_PAY: MessageName[] = ["notPaid", "payLink", "renewal"];

/** Email to buyers. Null where this process has no `email`. */
export function buyerDestination(engine: Engine): Destination | null {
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
      const book = await readBook(engine.db, { orderId });
      const name = stillTrue(occasion, book);
      const setting = name && messageSetting(email, name);
      const order = orderView(engine, book);
      // The address may have been erased while the mail waited.
      const to = order.customer.email;
      if (!name || !setting || !to) return "withheld";
      // A staging copy goes on expiring and renewing the orders of real people.
      if (order.mode === "live" && engine.accounts.stage === "staging") return "withheld";
      const usual = compose(
        engine,
        name,
        amountSpokenOf({ ...occasion, message: name }, book, order),
        order,
        typeof setting === "function" ? {} : setting,
      );
      const content = typeof setting === "function" ? await setting({ order, usual }) : usual;
      await sendMail(engine, email, { id, to }, content);
    },
  };
}

/** Mail can wait a long time for its server, and the order may have moved on meanwhile. */
function stillTrue(occasion: Occasion, book: Book): MessageName | null {
  const { message, refundId = null } = occasion;
  const order = orderOf(book);
  if (message === "released" || message === "lapsed" || message === "cancelled") return farewellOf(book);
  if (message === "paidAfterCancel" || message === "underReview" || message === "paidTwice" || message === "overpaid")
    return newsOfPayment(book, order, byId(book.payments, occasion.paymentId ?? null));
  const isDue = (): boolean => needsPaying(order) && !book.attempts.some(({ status }) => status === "processing");
  const checks = {
    receipt: () => book.payments.some(({ reversedAt }) => reversedAt === null),
    accepted: () => order.status === "confirmed",
    notPaid: () => hasComeToNothing(book),
    refund: () => byId(book.refunds, refundId).status === "succeeded",
    refundFailed: () => owedMinor(book, byId(book.refunds, refundId)) > 0,
    payLink: isDue,
    renewal: isDue,
  };
  return checks[message]() ? message : null;
}

function amountSpokenOf({ message, refundId, paymentId }: Occasion, book: Book, order: Order): Money {
  if (refundId) return byId(order.refunds, refundId);
  if (paymentId) {
    const { amountMinor, surplusMinor, currency } = byId(book.payments, paymentId);
    const isExtra = (message === "overpaid" || message === "paidTwice") && currency === order.currency;
    return { amountMinor: isExtra ? surplusMinor : amountMinor, currency };
  }
  const { outstandingMinor, paidMinor, amountMinor, currency } = order;
  if (ASKS_TO_PAY.includes(message)) return { amountMinor: outstandingMinor, currency };
  return { amountMinor: message === "receipt" ? paidMinor : amountMinor, currency };
}

function compose(
  { settings: { shop }, clock }: Engine,
  message: MessageName,
  { amountMinor, currency }: Money,
  order: Order,
  own: { subject?: string; text?: string },
): MailContent {
  const { subject = MESSAGES[message].subject, text = MESSAGES[message].text } = own;
  const asksToPay = ASKS_TO_PAY.includes(message);
  const blanks = {
    shop: oneLine(shop.name ?? "the shop"),
    amount: describeAmount(amountMinor, currency),
    order: oneLine((order.kind === "membership" ? null : order.reference) ?? order.id),
  };
  const facts: [string, string][] = [["Order", blanks.order]];
  if (order.description) facts.push(["For", order.description]);
  if (message === "receipt") facts.push(...receiptFacts(order));
  const support = [shop.supportEmail, shop.supportUrl].filter(Boolean).join(" or ");
  const hasExpired = order.status === "pending" && Date.parse(order.expiresAt ?? "") <= clock.now();
  const isTest = order.mode === "test";
  return layOut({
    subject: `${isTest ? "[Test] " : ""}${fill(subject, blanks)}`,
    sender: shop.name ?? "Your order",
    paragraphs: [...fill(text, blanks).split(/\n\s*\n/), ...(isTest ? ["This is a test. No real money moved."] : [])],
    facts,
    link: { label: asksToPay && !hasExpired ? `Pay ${blanks.amount}` : "View your order", url: order.payUrl },
    footer: support ? `Need help? ${support}` : null,
  });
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
