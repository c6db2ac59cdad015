import type { AttemptRow, CaseRow, OrderRow, RefundRow, Step } from "../../core/rules/record.ts";
import { RESERVATION_TERMS } from "../../core/rules/sums.ts";
import type { Membership } from "../../core/shapes/memberships.ts";
import type { Attempt, Case, Order, Payment, Refund } from "../../core/shapes/orders.ts";
import type { OrderLine } from "../../providers/contract/adapter.ts";
import type { Details, PaymentMethod } from "../../providers/contract/snapshot.ts";

/** Stands where there was text whose presence still matters. */
export const ERASED = "[erased]";

/** Terms and reasons that are the engine's own words. Rules and pages read some of them. */
const OUR_WORDS = [RESERVATION_TERMS, "accepted", "cash_on_delivery", "expired", "card saved", "erasure"];

/** Anybody's free text may name a person. */
export function blankText(text: string | null): string | null {
  return text === null || OUR_WORDS.includes(text) ? text : ERASED;
}

/** Our sentences quote other people's words after a colon. `colons` of them are the sentence's own. */
function withoutQuote(sentence: string, colons = 0): string {
  const parts = sentence.split(": ");
  return parts.length > colons + 1 ? [...parts.slice(0, colons + 1), ERASED].join(": ") : sentence;
}

export function blankStep({ kind, text }: Step): Step {
  if (kind !== "transition") return { kind, text: withoutQuote(text, text.startsWith("A case was opened:") ? 1 : 0) };
  return { kind, text: text.replace(/\((on terms: )?(.*)\)/s, (_, terms = "", why) => `(${terms}${blankText(why)})`) };
}

function blankMethod(method: PaymentMethod | null | undefined): PaymentMethod | null {
  return method?.last4 ? { ...method, last4: null } : (method ?? null);
}

function blankLines<Line extends OrderLine>(lines: Line[]): Line[] {
  return lines.map((line) => ({ ...line, name: ERASED }));
}

/** An adapter cuts a long description to its provider's limit, which is never below this. */
const CLIPPED_LENGTH_MIN = 100;

/** Details are what later refunds and look-ups need, so only those go that repeat the order's personal data. */
function blankDetails(details: Details, { description }: OrderRow): Details {
  const isPersonal = (value: Details[string]): boolean =>
    typeof value === "string" &&
    (value.includes("@") ||
      value === description ||
      (value.length >= CLIPPED_LENGTH_MIN && description?.startsWith(value) === true));
  return Object.fromEntries(Object.entries(details).filter(([, value]) => !isPersonal(value)));
}

type Shown = Pick<Order, "kind" | "description" | "returnUrl" | "terms" | "cancelReason">;

/** What an order's row and its view have in common. A purchase is described by its product and its store's ids. */
function blankFacts<Facts extends Shown & { metadata: object | null }>(order: Facts): Facts {
  const described = order.kind === "purchase" ? {} : { description: null, metadata: order.metadata && {} };
  const reasons = { terms: blankText(order.terms), cancelReason: blankText(order.cancelReason) };
  return { ...order, ...described, ...reasons, returnUrl: null };
}

export function blankOrder(order: OrderRow): OrderRow {
  const lines = order.lines && blankLines(order.lines);
  return { ...blankFacts(order), customerEmail: null, buyerEmail: null, lines, refusal: blankText(order.refusal) };
}

export function blankAttempt(attempt: AttemptRow, order: OrderRow): AttemptRow {
  return {
    ...attempt,
    // Null would say that the checkout was never made.
    action: attempt.action && { kind: "redirect", url: "" },
    details: blankDetails(attempt.details, order),
    declines: attempt.declines.map((decline) => ({ ...decline, message: ERASED, method: blankMethod(decline.method) })),
    // Without it, a late success saves no card.
    cardConsent: null,
  };
}

export function blankPayment<Row extends Pick<Payment, "method"> & { details?: Details }>(
  payment: Row,
  order?: OrderRow,
): Row {
  const details = payment.details && order && blankDetails(payment.details, order);
  return { ...payment, method: blankMethod(payment.method), details };
}

export function blankRefund<Row extends Refund | RefundRow>(refund: Row): Row {
  const { reason, failureReason, lines, metadata } = refund;
  const texts = { reason: blankText(reason), failureReason: blankText(failureReason) };
  return { ...refund, ...texts, lines: lines && blankLines(lines), metadata: metadata && {} };
}

/** The evidence that quotes a provider, a mail server or the shop's handler. The rest is ids and sums. */
const QUOTING_EVIDENCE = ["problem", "detail", "error"];

export function blankCase<Row extends CaseRow | Case>(row: Row): Row {
  const evidence = Object.entries(row.evidence).map(([name, value]) => {
    const quotes = typeof value === "string" && (QUOTING_EVIDENCE.includes(name) || value.includes("@"));
    return [name, quotes ? ERASED : value];
  });
  return {
    ...row,
    summary: withoutQuote(row.summary),
    evidence: Object.fromEntries(evidence),
    actions: row.actions.map((action) => (action.actor ? { ...action, note: blankText(action.note) } : action)),
  };
}

function blankAttemptView(attempt: Attempt): Attempt {
  return { ...attempt, declines: attempt.declines.map((decline) => ({ ...decline, message: ERASED })) };
}

export function blankOrderView(order: Order): Order {
  return {
    ...blankFacts(order),
    customer: { ...order.customer, email: null },
    lines: blankLines(order.lines),
    attempts: order.attempts.map(blankAttemptView),
    payments: order.payments.map((payment) => blankPayment(payment)),
    refunds: order.refunds.map(blankRefund),
    captures: order.captures.map((capture) => ({ ...capture, failureReason: blankText(capture.failureReason) })),
  };
}

interface NoticeParts {
  order?: Order | null;
  attempt?: Attempt;
  payment?: Payment;
  refund?: Refund;
  case?: Case;
  membership?: Membership;
}

function blankMembership(membership: Membership): Membership {
  const { scheduledChange: scheduled, pendingChange: pending } = membership;
  return {
    ...membership,
    description: null,
    metadata: {},
    scheduledChange: scheduled && { ...scheduled, description: null },
    pendingChange: pending && { ...pending, plan: { ...pending.plan, description: null } },
  };
}

/** Keeps the order of the fields, which putting the order into the body relies on. */
export function blankNoticeBody(body: string): string {
  const notice: { data: NoticeParts } = JSON.parse(body);
  const { data } = notice;
  data.order &&= blankOrderView(data.order);
  data.attempt &&= blankAttemptView(data.attempt);
  data.payment &&= blankPayment(data.payment);
  data.refund &&= blankRefund(data.refund);
  data.case &&= blankCase(data.case);
  data.membership &&= blankMembership(data.membership);
  return JSON.stringify(notice);
}
