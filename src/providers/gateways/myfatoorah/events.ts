import { ourIdIn } from "../../adapter-kit/snapshots.ts";
import type { Activity, Claim, Subject } from "../../contract/messages.ts";
import { exactMinor } from "./amounts.ts";
import { DISPUTE_STATUSES } from "./disputes.ts";
import { disputeEvent, paymentEvent, recurringEvent, refundEvent } from "./objects.ts";
import { REFUND_STATUSES } from "./refunds.ts";

/** What an event says. The subject and the claim come from signed fields alone, except a renewal's. */
interface EventContent extends Pick<Activity, "amountMinor"> {
  subject: Subject;
  claim?: Claim & { reference: string };
}

interface EventKind {
  name: string;
  /** The paths in `Data` that the signature covers, in its order. */
  signed: string[];
  /** Undefined for data that can't be read. Left out for an event that we don't follow. */
  read?(data: unknown): EventContent | undefined;
}

const PAYMENT_PATHS = [
  "Invoice.Id",
  "Invoice.Status",
  "Transaction.Status",
  "Transaction.PaymentId",
  "Invoice.ExternalIdentifier",
];

/** By code, since the names are spelt in two ways and are not signed. */
export const EVENT_KINDS = new Map<string, EventKind>([
  ["1", { name: "PAYMENT_STATUS_CHANGED", signed: PAYMENT_PATHS, read: readPayment }],
  [
    "2",
    {
      name: "REFUND_STATUS_CHANGED",
      signed: ["Refund.Id", "Refund.Status", "Amount.ValueInBaseCurrency", "ReferencedInvoice.Id"],
      read: readRefund,
    },
  ],
  [
    "3",
    {
      name: "BALANCE_TRANSFERRED",
      signed: ["Deposit.Reference", "Deposit.ValueInBaseCurrency", "Deposit.NumberOfTransactions"],
    },
  ],
  ["4", { name: "SUPPLIER_STATUS_CHANGED", signed: ["Supplier.Code", "KycDecision.Status"] }],
  [
    "5",
    {
      name: "RECURRING_UPDATES",
      signed: ["Recurring.Id", "Recurring.Status", "Recurring.InitialInvoiceId"],
      read: readRenewal,
    },
  ],
  [
    "6",
    {
      name: "DISPUTE_STATUS_CHANGED",
      signed: ["Dispute.DisputeTransactionId", "Dispute.Status", ...PAYMENT_PATHS],
      read: readDispute,
    },
  ],
  ["7", { name: "SUPPLIER_UPDATE_REQUEST_CHANGED", signed: ["Supplier.Code", "RequestStatus.Status"] }],
]);

/** A deposit's delivery is not followed, but only events that are subscribed to are in the log, where payouts are found. */
export const WEBHOOK_EVENTS = [...EVENT_KINDS.values()]
  .map(({ name }) => name)
  .filter((name) => !name.startsWith("SUPPLIER_"));

export function readPayment(data: unknown): EventContent | undefined {
  const event = paymentEvent.safeParse(data).data;
  if (!event) return undefined;
  const { Invoice, Transaction, Amount } = event;
  const reference = Transaction.PaymentId;
  const attemptId = ourIdIn(Invoice.ExternalIdentifier);
  const subject = { ...(attemptId && { attemptId }), checkoutId: Invoice.Id };
  if (Transaction.Status === "FAILED") return { subject, claim: { kind: "decline", reference } };
  if (Transaction.Status !== "SUCCESS") return { subject };
  return {
    subject: { ...subject, paymentReference: reference },
    claim: { kind: "payment", reference },
    amountMinor: (Amount && exactMinor(Amount.ValueInBaseCurrency, Amount.BaseCurrency)) ?? undefined,
  };
}

/** The payment is not signed, so it only says where to look. An update without one is about the first invoice. */
function readRenewal(data: unknown): EventContent | undefined {
  const event = recurringEvent.safeParse(data).data;
  if (!event) return undefined;
  const content = readPayment(event.Payment);
  return content?.claim?.kind === "payment" ? content : { subject: { checkoutId: event.Recurring.InitialInvoiceId } };
}

/** `Refund.InvoiceId` is a new invoice, and the one identifier here is unsigned and may be the refund's or the payment's. */
function readRefund(data: unknown): EventContent | undefined {
  const event = refundEvent.safeParse(data).data;
  if (!event) return undefined;
  const claim = { reference: event.Refund.Id, status: REFUND_STATUSES.get(event.Refund.Status) };
  return { subject: { checkoutId: event.ReferencedInvoice.Id }, claim: { kind: "refund", ...claim } };
}

function readDispute(data: unknown): EventContent | undefined {
  const dispute = disputeEvent.safeParse(data).data?.Dispute;
  const subject = readPayment(data)?.subject;
  if (!dispute || !subject) return undefined;
  const status = DISPUTE_STATUSES.get(dispute.Status);
  // "Open" will have passed once the dispute is decided, so it is not claimed.
  const claim = { reference: dispute.DisputeTransactionId, ...(status !== "open" && { status }) };
  return { subject, claim: { kind: "dispute", ...claim } };
}
