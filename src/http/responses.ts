import { z } from "zod";
import type { AccountHealth } from "../accounts/health.ts";
import type { StartedAttempt } from "../attempts/start.ts";
import type { Audit, Violation } from "../audit/audit.ts";
import type { Attempt, Capture, Case, Dispute, Order, Payment, Refund } from "../books/views.ts";
import type { Card, Customer } from "../customers/customers.ts";
import type { GatewayEvent } from "../gateway-log/events.ts";
import { EVENT_STATUSES } from "../gateway-log/verdicts.ts";
import { INTERVALS } from "../memberships/calendar.ts";
import { MEMBERSHIP_STATUSES, type Membership } from "../memberships/membership.ts";
import type { Notice } from "../notices/list.ts";
import type { TimelineEntry } from "../orders/timeline.ts";
import { ERROR_STATUS, type ErrorCode } from "../platform/errors.ts";
import type { Reconciliation } from "../recovery/reconciliations.ts";
import { ORDER_STATUSES } from "../rules/book.ts";
import { CASE_REMEDIES, type CaseKind, REMEDIES } from "../rules/case-kinds.ts";
import { erasure } from "./erasure-response.ts";
import { IMPORT_RESPONSES } from "./import-responses.ts";
import type { Problem } from "./problems.ts";
import { PURCHASE_RESPONSES } from "./purchase-responses.ts";
import { REPORT_RESPONSES } from "./report-responses.ts";
import {
  anyObject,
  anyWord,
  details,
  flag,
  int,
  maybeText,
  maybeTime,
  mode,
  money,
  oneOf,
  outcome,
  page,
  text,
  time,
  view,
} from "./response-parts.ts";

const attemptFields = {
  id: text,
  ...money,
  account: text,
  kind: oneOf<Attempt["kind"]>({ hosted: 0, widget: 0, card: 0 }),
  status: oneOf<Attempt["status"]>({ open: 0, processing: 0, failed: 0, abandoned: 0, succeeded: 0 }),
  payable: flag,
  url: text,
  declines: z.array(
    view<Attempt["declines"][number]>({
      code: maybeText,
      message: text,
      retry: z.enum(["later", "never", "with_buyer"]).nullable(),
      at: time,
    }),
  ),
  reservation: view<NonNullable<Attempt["reservation"]>>({
    status: z.enum(["held", "ended", "lapsed"]),
    amountMinor: int,
    remainingMinor: int,
    expiresAt: maybeTime,
  }).nullable(),
  cardId: maybeText,
  createdAt: time,
};

const attempt = view<Attempt>(attemptFields);

const payment = view<Payment>({
  id: text,
  ...money,
  orderId: maybeText,
  attemptId: maybeText,
  source: anyWord<Payment["source"]>(),
  account: maybeText,
  provider: maybeText,
  providerReference: text,
  method: z.object({ type: text, brand: text.nullish(), last4: text.nullish() }).nullable(),
  feeMinor: int.nullable(),
  feeCurrency: maybeText,
  refundableMinor: int,
  creditedMinor: int,
  paidAt: time,
  reversedAt: maybeTime,
});

const ofPayment = { id: text, ...money, paymentId: text, reason: maybeText, createdAt: time };

const refund = view<Refund>({
  ...ofPayment,
  status: outcome,
  origin: oneOf<Refund["origin"]>({ requested: 0, provider: 0, by_hand: 0 }),
  providerReference: maybeText,
  failureReason: maybeText,
});

const dispute = view<Dispute>({
  ...ofPayment,
  status: oneOf<Dispute["status"]>({ open: 0, won: 0, lost: 0 }),
  providerReference: text,
  respondBy: maybeTime,
  feeMinor: int.nullable(),
});

const capture = view<Capture>({
  id: text,
  ...money,
  status: outcome,
  paymentId: maybeText,
  failureReason: maybeText,
  createdAt: time,
});

const order = view<Order>({
  id: text,
  key: text,
  kind: anyWord<Order["kind"]>(),
  mode,
  status: z.enum(ORDER_STATUSES),
  ...money,
  dueMinor: int,
  paidMinor: int,
  refundedMinor: int,
  refundPendingMinor: int,
  disputedMinor: int,
  reservedMinor: int,
  outstandingMinor: int,
  covered: flag,
  terms: maybeText,
  customer: view<Order["customer"]>({ id: maybeText, email: maybeText }),
  reference: maybeText,
  description: maybeText,
  lines: z.array(view<Order["lines"][number]>({ name: text, quantity: int, unitAmountMinor: int })),
  returnUrl: maybeText,
  metadata: anyObject,
  payUrl: text,
  expiresAt: maybeTime,
  createdAt: time,
  paidAt: maybeTime,
  confirmedAt: maybeTime,
  cancelledAt: maybeTime,
  cancelReason: maybeText,
  attempts: z.array(attempt),
  payments: z.array(payment),
  refunds: z.array(refund),
  disputes: z.array(dispute),
  captures: z.array(capture),
});

const timelineEntry = view<TimelineEntry>({
  at: time,
  kind: anyWord<TimelineEntry["kind"]>(),
  text,
  cause: anyWord<NonNullable<TimelineEntry["cause"]>>().nullable(),
  eventId: maybeText,
  actor: maybeText,
});

const card = view<Card>({
  id: text,
  account: text,
  brand: maybeText,
  last4: maybeText,
  expiryMonth: int.nullable(),
  expiryYear: int.nullable(),
  consent: z.object({ text, at: time }),
});

const membership = view<Membership>({
  id: text,
  key: text,
  mode,
  status: z.enum(MEMBERSHIP_STATUSES),
  customerId: text,
  cardId: maybeText,
  entitlement: text,
  ...money,
  interval: z.enum(INTERVALS),
  timeZone: text,
  graceDays: int,
  description: maybeText,
  metadata: anyObject,
  period: z.object({ number: int, startsAt: time, endsAt: time, orderId: maybeText }).nullable(),
  payUrl: maybeText,
  nextTryAt: maybeTime,
  renewsAt: maybeTime,
  cancelAtPeriodEnd: flag,
  startsAt: time,
  pausedAt: maybeTime,
  endedAt: maybeTime,
  endReason: oneOf<NonNullable<Membership["endReason"]>>({
    cancelled: 0,
    cancelled_at_period_end: 0,
    unpaid: 0,
  }).nullable(),
  createdAt: time,
});

const eventFields = {
  id: text,
  account: text,
  type: text,
  key: text,
  status: z.enum(EVENT_STATUSES),
  detail: maybeText,
  orderId: maybeText,
  tries: int,
  receivedAt: time,
  lookedUpAt: maybeTime,
  finishedAt: maybeTime,
};

const event = view<GatewayEvent>(eventFields);

const notice = view<Notice>({
  id: text,
  type: text,
  destination: text,
  status: oneOf<Notice["status"]>({ pending: 0, delivered: 0, parked: 0, withheld: 0 }),
  orderId: maybeText,
  sequence: int,
  data: anyObject,
  tries: int,
  lastError: maybeText,
  createdAt: time,
  deliveredAt: maybeTime,
});

const aCase = view<Case>({
  id: text,
  kind: oneOf<CaseKind>(CASE_REMEDIES),
  status: oneOf<Case["status"]>({ open: 0, resolved: 0 }),
  orderId: maybeText,
  paymentId: maybeText,
  account: maybeText,
  summary: text,
  evidence: details,
  remedies: z.array(z.enum(REMEDIES)),
  actions: z.array(view<Case["actions"][number]>({ at: time, actor: maybeText, action: text, note: maybeText })),
  openedAt: time,
  resolvedAt: maybeTime,
});

const account = view<AccountHealth>({
  name: text,
  provider: text,
  mode,
  webhookUrl: maybeText,
  lastWebhookAt: maybeTime,
  backlog: int,
  refused: z.record(text, int),
  reconciledTo: maybeTime,
});

const reconciliation = view<Reconciliation>({
  id: text,
  account: text,
  status: oneOf<Reconciliation["status"]>({ running: 0, succeeded: 0, failed: 0 }),
  from: time,
  to: time,
  dryRun: flag,
  counts: view<Reconciliation["counts"]>({
    matched: int,
    repaired: int,
    needsRepair: int,
    mismatched: int,
    notOurs: int,
  }),
  findings: z.array(
    z.object({
      kind: text,
      reference: text,
      orderId: maybeText,
      verdict: z.enum(["repaired", "needs_repair", "mismatch"]),
    }),
  ),
  error: maybeText,
  startedAt: time,
  finishedAt: maybeTime,
});

/** What the API answers with, by its name in the OpenAPI document. Only that document loads this file. */
export const RESPONSES = {
  Order: order,
  OrderPage: page(order),
  Timeline: z.object({ data: z.array(timelineEntry) }),
  Attempt: attempt,
  StartedAttempt: view<StartedAttempt>({
    ...attemptFields,
    widget: z.object({ token: text, options: details }).nullable(),
  }),
  Payment: payment,
  Refund: refund,
  RefundPage: page(refund),
  Dispute: dispute,
  Capture: capture,
  Customer: view<Customer>({
    id: text,
    cards: z.array(card),
    entitlements: z.array(
      view<Customer["entitlements"][number]>({ name: text, active: flag, until: maybeTime, source: text }),
    ),
    balances: z.array(z.object({ ...money, mode })),
  }),
  CustomerPage: page(z.object({ id: text, email: maybeText, lastOrderAt: maybeTime })),
  Erasure: erasure,
  Membership: membership,
  MembershipPage: page(membership),
  ...PURCHASE_RESPONSES,
  Event: event,
  EventWithBody: view<GatewayEvent & { body: string | null }>({ ...eventFields, body: maybeText }),
  EventPage: page(event),
  Notice: notice,
  NoticePage: page(notice),
  Case: aCase,
  CasePage: page(aCase),
  Found: z.object({
    orders: z.array(order),
    moreOrders: flag,
    payments: z.array(payment),
    events: z.array(event),
    cases: z.array(aCase),
    memberships: z.array(membership),
    customerIds: z.array(text),
  }),
  ActionPage: page(z.object({ at: time, actor: text, text, subjectId: maybeText, orderId: maybeText })),
  Accounts: z.object({ data: z.array(account) }),
  Reconciliation: reconciliation,
  Reconciliations: z.object({ data: z.array(reconciliation) }),
  ReconciliationPage: page(reconciliation),
  Audit: view<Audit>({
    ok: flag,
    checked: int,
    violations: z.array(
      view<Violation>({ invariant: text, description: text, count: int, rows: z.array(z.looseObject({ id: text })) }),
    ),
  }),
  ...REPORT_RESPONSES,
  ...IMPORT_RESPONSES,
  Replayed: z.object({ replayed: int }),
  Worked: z.object({ worked: int }),
  Pause: z.object({ paused: flag }),
  Problem: view<Problem>({
    type: text,
    title: text,
    status: int,
    code: oneOf<ErrorCode>(ERROR_STATUS),
    detail: text,
    fields: z.array(z.object({ field: text, message: text })),
  }),
};
