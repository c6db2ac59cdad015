import { DAY, type Instant, MINUTE } from "../../../platform/time.ts";
import { authenticationDecline, ourIdIn } from "../../adapter-kit/snapshots.ts";
import type { Details, ReservationSnapshot, Snapshot } from "../../contract/snapshot.ts";
import { fromWire } from "./amounts.ts";
import type { FullInvoice, Transaction } from "./objects.ts";
import { cardOf, declineOf, paymentOf } from "./transactions.ts";

/** A try is in progress from when the bank's page opens, and stays so if the tab is shut. This outlasts that page. */
export const IN_FLIGHT_MS = 30 * MINUTE;

const TRY_STATUSES = ["INPROGRESS", "AUTHORIZE", "SUCCESS", "FAILED", "CANCELED"];

/** What a snapshot needs besides the invoice. */
export interface Context {
  now: Instant;
  holdDays: number | undefined;
  /** A charge of a saved card, whose page is shown to nobody. */
  unattended: boolean;
  /** The details stored from earlier snapshots of this invoice. */
  known: Details;
}

/** Oldest first, each once. KNET can report one try twice with different results, and then success wins. */
function triesOf({ Transactions }: FullInvoice): Transaction[] {
  const byId = new Map<string, Transaction>();
  for (const each of Transactions.toSorted((a, b) => (a.TransactionDate ?? 0) - (b.TransactionDate ?? 0))) {
    if (byId.get(each.PaymentId)?.Status !== "SUCCESS") byId.set(each.PaymentId, each);
  }
  return [...byId.values()];
}

/** Every successful try is a payment, whatever the invoice's own status says. */
export function snapshotOf(invoice: FullInvoice, context: Context): Snapshot {
  const tries = triesOf(invoice);
  const successes = tries.filter(({ Status }) => Status === "SUCCESS");
  const reservation = reservationOf(invoice, tries, context);
  const declined = reservation ? ["FAILED"] : ["FAILED", "CANCELED"];
  const snapshot: Snapshot = {
    attemptId: ourIdIn(invoice.Invoice.ExternalIdentifier),
    checkoutId: invoice.Invoice.Id,
    mode: null,
    state: "closed",
    payable: false,
    payments: successes.map((each) => paymentOf(each, invoice.Amount)),
    declines: tries.filter(({ Status }) => declined.includes(Status)).map(declineOf),
    oddities: odditiesOf(invoice, tries),
    // A capture rewrites the invoice's sum and the try's status, so the hold is remembered.
    ...(reservation && { reservation, details: { holdId: reservation.reference, heldMinor: reservation.amountMinor } }),
  };
  const [first] = successes;
  if (first) {
    const details = { ...snapshot.details, firstPaymentId: context.known.firstPaymentId ?? first.PaymentId };
    return { ...snapshot, state: "succeeded", card: successes.map(cardOf).find(Boolean), details };
  }
  if (!reservation) return unpaid(snapshot, invoice, tries, context);
  return reservation.status === "held" ? { ...snapshot, state: "processing" } : snapshot;
}

function unpaid(snapshot: Snapshot, invoice: FullInvoice, tries: Transaction[], context: Context): Snapshot {
  const { now, unattended, known } = context;
  const { Status, CreationDate, ExpirationDate } = invoice.Invoice;
  if (paymentsClaimed(Status) > 0 || tries.some((each) => !TRY_STATUSES.includes(each.Status))) {
    return { ...snapshot, state: "processing" };
  }
  const last = tries.at(-1);
  const waiting = last?.Status === "INPROGRESS";
  const inFlight = waiting && now - (last.TransactionDate ?? CreationDate ?? now) < IN_FLIGHT_MS;
  if (unattended && waiting && (known.needsBuyer === true || !inFlight)) return needsBuyer(snapshot);
  const payable = !unattended && Status !== "CANCELED" && now < (ExpirationDate ?? Number.POSITIVE_INFINITY);
  if (inFlight) return { ...snapshot, state: "processing", payable };
  if (!payable && !unattended) return snapshot;
  return { ...snapshot, state: last && !waiting ? "failed" : "open", payable };
}

/** For a charge that waits for the cardholder, who was never given its address. */
export function needsBuyer({ attemptId, checkoutId }: Pick<Snapshot, "attemptId" | "checkoutId">): Snapshot {
  const decline = authenticationDecline(`${checkoutId}:authentication`);
  const outcome = { payable: false, payments: [], declines: [decline], details: { needsBuyer: true } };
  return { attemptId, checkoutId, mode: null, state: "failed", ...outcome };
}

/** A capture or a release may change the held try, or add another beside it. */
function reservationOf(invoice: FullInvoice, tries: Transaction[], context: Context): ReservationSnapshot | undefined {
  const { now, holdDays, known } = context;
  const hold = tries.find(({ Status }) => Status === "AUTHORIZE");
  const since = hold ? tries.slice(tries.indexOf(hold)) : tries;
  const ended = tries.some(({ Status }) => Status === "SUCCESS") || since.some(({ Status }) => Status === "CANCELED");
  const { BaseCurrency: currency, ValueInBaseCurrency } = invoice.Amount;
  if (ended && typeof known.holdId === "string" && typeof known.heldMinor === "number") {
    const { holdId: reference, heldMinor: amountMinor } = known;
    return { reference, amountMinor, currency, status: "ended", remainingMinor: 0, expiresAt: null };
  }
  if (!hold || ended) return undefined;
  const amountMinor = fromWire(ValueInBaseCurrency, currency);
  const expiresAt = holdDays && hold.TransactionDate !== null ? hold.TransactionDate + holdDays * DAY : null;
  const reservation = { reference: hold.PaymentId, amountMinor, currency, expiresAt };
  return expiresAt !== null && now >= expiresAt
    ? { ...reservation, status: "lapsed", remainingMinor: 0 }
    : { ...reservation, status: "held", remainingMinor: amountMinor };
}

function paymentsClaimed(invoiceStatus: string): number {
  return invoiceStatus.startsWith("DUPLICATE") ? 2 : Number(invoiceStatus === "PAID");
}

function odditiesOf({ Invoice: { Id, Status } }: FullInvoice, tries: Transaction[]): string[] {
  const having = (status: string): number => tries.filter((each) => each.Status === status).length;
  const found = tries
    .filter((each) => !TRY_STATUSES.includes(each.Status))
    .map((each) => `has a transaction, ${each.PaymentId}, with the unknown status ${JSON.stringify(each.Status)}`);
  if (having("SUCCESS") < paymentsClaimed(Status)) {
    found.push(`reads ${JSON.stringify(Status)}, but ${having("SUCCESS")} of its transactions succeeded`);
  } else if (paymentsClaimed(Status) === 0 && !["PENDING", "CANCELED"].includes(Status)) {
    found.push(`has the unknown status ${JSON.stringify(Status)}`);
  }
  if (having("AUTHORIZE") > 1) found.push("has more than one hold, and only the first is followed");
  return found.map((what) => `Invoice ${Id} ${what}. Check it in MyFatoorah's portal.`);
}
