import { z } from "zod";
import { ORDER_STATUSES } from "../../../core/rules/record.ts";
import type {
  Attempt,
  Capture,
  Dispute,
  Order,
  Payment,
  Refund,
  StartedAttempt,
  TimelineEntry,
} from "../../../core/shapes/orders.ts";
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
} from "./parts.ts";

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

export const payment = view<Payment>({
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
  refundAt: maybeTime,
  revision: int,
});

const ofPayment = { id: text, ...money, paymentId: text, reason: maybeText, createdAt: time };

const refund = view<Refund>({
  ...ofPayment,
  status: outcome,
  origin: oneOf<Refund["origin"]>({ requested: 0, provider: 0, by_hand: 0 }),
  providerReference: maybeText,
  failureReason: maybeText,
  owedMinor: int,
  replaces: maybeText,
});

const dispute = view<Dispute>({
  ...ofPayment,
  status: oneOf<Dispute["status"]>({ open: 0, won: 0, lost: 0 }),
  inquiry: z.boolean(),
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

export const order = view<Order>({
  id: text,
  key: text,
  kind: anyWord<Order["kind"]>(),
  mode,
  status: z.enum(ORDER_STATUSES),
  revision: int,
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

export const ORDER_RESPONSES = {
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
};
