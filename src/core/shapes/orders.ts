import { z } from "zod";
import type { OrderLine } from "../../providers/contract/adapter.ts";
import type { PaymentMethod } from "../../providers/contract/snapshot.ts";
import { CASE_REMEDIES, type CaseKind, REMEDIES } from "../rules/case-kinds.ts";
import { type CauseKind, ORDER_STATUSES, type OrderKind, type PaymentSource, type Step } from "../rules/record.ts";
import {
  anyObject,
  details,
  flag,
  int,
  maybeInt,
  maybeText,
  maybeTime,
  mode,
  money,
  object,
  openEnum,
  shape,
  text,
  time,
} from "./parts.ts";

const outcome = z.enum(["pending", "succeeded", "failed"]);

// The adapter contract owns these two types.
const lineFields = {
  name: text,
  quantity: int,
  unitAmountMinor: int,
  sku: text.optional(),
  taxPercent: text.optional(),
};
const line: z.ZodType<OrderLine> = object(lineFields);
const method: z.ZodType<PaymentMethod> = object({ type: text, brand: text.nullish(), last4: text.nullish() });

const attempt = object({
  ...money,
  id: text,
  account: text,
  kind: z.enum(["hosted", "widget", "card"]),
  status: z.enum(["open", "processing", "failed", "abandoned", "succeeded"]),
  /** Whether the provider would still take money for it. */
  payable: flag,
  /** Our own page, which checks that the order still needs paying, then sends the buyer on to the provider. */
  url: text,
  declines: z.array(
    object({ code: maybeText, message: text, retry: z.enum(["later", "never", "with_buyer"]).nullable(), at: time }),
  ),
  reservation: z
    .object({
      status: z.enum(["held", "ended", "lapsed"]),
      amountMinor: int,
      remainingMinor: int,
      expiresAt: maybeTime,
    })
    .nullable(),
  /** The saved card that it charged, or the card that it saved. */
  cardId: maybeText,
  createdAt: time,
});
/** One invitation to pay an order through one account. */
export interface Attempt extends z.output<typeof attempt> {}
export const Attempt = shape<Attempt>("Attempt", attempt);

const startedAttempt = object({
  ...attempt.shape,
  widget: object({ token: text, options: details }).nullable(),
});
/** An attempt, with what the provider's widget needs if one was asked for. */
export interface StartedAttempt extends z.output<typeof startedAttempt> {}
export const StartedAttempt = shape<StartedAttempt>("StartedAttempt", startedAttempt);

const payment = object({
  ...money,
  id: text,
  /** Null while it is in suspense. */
  orderId: maybeText,
  attemptId: maybeText,
  source: openEnum<PaymentSource>(),
  account: maybeText,
  provider: maybeText,
  providerReference: text,
  method: method.nullable(),
  /** Null while unknown. */
  feeMinor: maybeInt,
  feeCurrency: maybeText,
  refundableMinor: int,
  /** What went to the customer's balance. */
  creditedMinor: int,
  /** The shortfall that was forgiven when it left its order a little short. */
  writtenOffMinor: int,
  /** For bank and cash, noon of its value date if it was given one. */
  paidAt: time,
  reversedAt: maybeTime,
  /** When it will be refunded as a second whole payment, unless someone decides otherwise. */
  refundAt: maybeTime,
  /** Its order's revision or, in suspense, its own. */
  revision: int,
});
/** Captured money. */
export interface Payment extends z.output<typeof payment> {}
export const Payment = shape<Payment>("Payment", payment);

const owner = object({ orderId: maybeText, reference: maybeText, customerId: maybeText, email: maybeText });
/** Whose a row of a list is. What is unknown is null, as it all is for a case about an account. */
export interface Owner extends z.output<typeof owner> {}
export const Owner = shape<Owner>("Owner", owner);

const refund = object({
  ...money,
  id: text,
  paymentId: text,
  status: outcome,
  /** `provider` is one made in the provider's dashboard. */
  origin: z.enum(["requested", "provider", "by_hand"]),
  providerReference: maybeText,
  reason: maybeText,
  failureReason: maybeText,
  /** What the buyer is still owed because it failed. */
  owedMinor: int,
  /** The failed refund that it makes good. */
  replaces: maybeText,
  /** Copies of the order's lines that it gives back. `line` is the place of each in the order's, from 0. */
  lines: z.array(object({ ...lineFields, line: int })),
  /** The first refund of a request that was spread over several payments. That one has the lines. */
  partOf: maybeText,
  /** The person or API key that asked for it, where one was named. */
  requestedBy: maybeText,
  metadata: anyObject,
  createdAt: time,
});
/** Money going back. `pending` includes an outcome that is unknown. Even one that succeeded can fail later. */
export interface Refund extends z.output<typeof refund> {}
export const Refund = shape<Refund>("Refund", refund);

const listedRefund = object({ ...refund.shape, owner: Owner });
/** A refund in a list. */
export interface ListedRefund extends z.output<typeof listedRefund> {}
export const ListedRefund = shape<ListedRefund>("ListedRefund", listedRefund);

const dispute = object({
  ...money,
  id: text,
  paymentId: text,
  status: z.enum(["open", "won", "lost"]),
  /** The bank is only asking. The sum still covers the order and can be refunded, unless it becomes a chargeback. */
  inquiry: flag,
  providerReference: text,
  reason: maybeText,
  respondBy: maybeTime,
  feeMinor: maybeInt,
  createdAt: time,
});
/** A buyer's challenge to a payment, through their bank. */
export interface Dispute extends z.output<typeof dispute> {}
export const Dispute = shape<Dispute>("Dispute", dispute);

const capture = object({
  ...money,
  id: text,
  status: outcome,
  paymentId: maybeText,
  failureReason: maybeText,
  createdAt: time,
});
/** The billing of one invoice from a reservation. It has succeeded once the provider shows its payment. */
export interface Capture extends z.output<typeof capture> {}
export const Capture = shape<Capture>("Capture", capture);

const order = object({
  ...money,
  id: text,
  key: text,
  kind: openEnum<OrderKind>(),
  mode,
  status: z.enum(ORDER_STATUSES),
  /** Grows with every change. Pass it as `ifRevision` to have an action refused if the order has changed since. */
  revision: int,
  /** The amount, less any part of a reservation that was released, and any shortfall that was written off. */
  dueMinor: int,
  /** All that was captured. */
  paidMinor: int,
  /** Refunds that succeeded. */
  refundedMinor: int,
  refundPendingMinor: int,
  /** Open and lost chargebacks. Inquiries are left out. */
  disputedMinor: int,
  reservedMinor: int,
  /** What the buyer still has to pay. */
  outstandingMinor: int,
  /** What was captured, less refunds and disputes, meets what is due. */
  covered: flag,
  /** Why it was confirmed without being covered. */
  terms: maybeText,
  customer: object({ id: maybeText, email: maybeText }),
  reference: maybeText,
  /** What the buyer quotes on a bank transfer: 16 letters and digits, of which two are check digits. */
  transferReference: text,
  description: maybeText,
  lines: z.array(line),
  /** Each time that it was amended, with its amount before and after. */
  amendments: z.array(object({ at: time, fromMinor: int, amountMinor: int })),
  returnUrl: maybeText,
  /** The language of its pages, mail and invoices. Null is the shop's own. */
  locale: maybeText,
  metadata: anyObject,
  /** The buyer's page. Anyone who has this address can see the order's sum and pay it. */
  payUrl: text,
  expiresAt: maybeTime,
  createdAt: time,
  paidAt: maybeTime,
  confirmedAt: maybeTime,
  cancelledAt: maybeTime,
  cancelReason: maybeText,
  attempts: z.array(Attempt),
  payments: z.array(Payment),
  refunds: z.array(Refund),
  disputes: z.array(Dispute),
  captures: z.array(Capture),
});
/** A sum that a buyer owes. Sums are whole minor units of its currency, and times are ISO 8601. */
export interface Order extends z.output<typeof order> {}
export const Order = shape<Order>("Order", order);

const timelineEntry = object({
  at: time,
  kind: openEnum<Step["kind"] | "order" | "delivery" | "look_up" | "ledger" | "notice" | "action">(),
  /** A plain sentence. */
  text,
  cause: openEnum<CauseKind>().nullable(),
  eventId: maybeText,
  actor: maybeText,
});
/** One thing that happened to an order. */
export interface TimelineEntry extends z.output<typeof timelineEntry> {}
export const TimelineEntry = shape<TimelineEntry>("TimelineEntry", timelineEntry);

const aCase = object({
  id: text,
  kind: z.enum(Object.keys(CASE_REMEDIES) as CaseKind[]),
  status: z.enum(["open", "resolved"]),
  orderId: maybeText,
  paymentId: maybeText,
  account: maybeText,
  summary: text,
  evidence: details,
  remedies: z.array(z.enum(REMEDIES)),
  /** Who did what. The actor is null for the engine itself. */
  actions: z.array(object({ at: time, actor: maybeText, action: text, note: maybeText })),
  openedAt: time,
  resolvedAt: maybeTime,
  /** Who is dealing with it. */
  assignee: maybeText,
  /** Until then the console keeps it out of sight. It is still open. */
  snoozedUntil: maybeTime,
});
/** Something that needs a person. */
export interface Case extends z.output<typeof aCase> {}
export const Case = shape<Case>("Case", aCase);

const listedCase = object({ ...aCase.shape, owner: Owner });
/** A case in a list. */
export interface ListedCase extends z.output<typeof listedCase> {}
export const ListedCase = shape<ListedCase>("ListedCase", listedCase);
