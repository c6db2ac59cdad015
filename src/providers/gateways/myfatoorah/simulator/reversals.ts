import { sumOf } from "../../../../platform/money/amounts.ts";
import type { Dispute, Refund, State, Transaction } from "./state.ts";
import { paymentView, signedPayment } from "./views.ts";
import { announce, decimal } from "./wire.ts";

export function refundsOf({ refunds }: State, { id, invoiceId }: Transaction): Refund[] {
  return refunds.by("invoice", invoiceId).filter(({ paymentId }) => paymentId === id);
}

/** What is neither refunded nor disputed. */
function leftMinor(state: State, row: Transaction): number {
  const disputed = state.disputes.by("payment", row.id).some(({ status }) => status !== "RESOLVED");
  if (row.status !== "SUCCESS" || disputed) return 0;
  return row.amountMinor - sumOf(refundsOf(state, row), (each) => (each.status === "Canceled" ? 0 : each.amountMinor));
}

/** Null if the sum can't be refunded. No event tells of a refund until it has ended. */
export function requestRefund(state: State, request: Omit<Refund, "id" | "invoiceId" | "status">): Refund | null {
  const row = state.transactions.get(request.paymentId);
  if (!row || request.amountMinor <= 0 || request.amountMinor > leftMinor(state, row)) return null;
  const refund = state.refunds.put({ ...request, id: state.nextId(), invoiceId: row.invoiceId, status: "Pending" });
  if (!state.world.faults.slowRefunds) endRefund(state, refund.id, "Refunded");
  return refund;
}

export function endRefund(state: State, id: string, status: "Refunded" | "Canceled"): void {
  if ([status, "Canceled"].includes(state.refunds.require(id).status)) return;
  const { invoiceId, paymentId, amountMinor } = state.refunds.update(id, { status });
  const invoice = state.invoices.require(invoiceId);
  const { currency } = state.transactions.require(paymentId);
  const Status = status.toUpperCase();
  const sum = decimal({ amountMinor, currency });
  const data = {
    // A refund has an invoice of its own.
    Refund: { Id: id, Status, InvoiceId: `9${id}` },
    Amount: { BaseCurrency: currency, ValueInBaseCurrency: sum },
    ReferencedInvoice: { Id: invoiceId, ExternalIdentifier: invoice.externalId, PaymentMethod: invoice.method },
  };
  const signed = `Refund.Id=${id},Refund.Status=${Status},Amount.ValueInBaseCurrency=${sum},ReferencedInvoice.Id=${invoiceId}`;
  announce(state, "REFUND_STATUS_CHANGED", invoice, data, signed);
}

/** A dispute is of a whole payment, whose own status gives no sign of it. */
export function openDispute(state: State, paymentId: string, amountMinor?: number): string | null {
  const row = state.transactions.get(paymentId);
  if (!row || leftMinor(state, row) < row.amountMinor || (amountMinor ?? row.amountMinor) !== row.amountMinor)
    return null;
  return recordDispute(state, { id: state.nextId(), paymentId, status: "PENDING" });
}

export function endDispute(state: State, id: string, status: "RESOLVED" | "LOST"): void {
  const dispute = state.disputes.require(id);
  if (dispute.status === "PENDING") recordDispute(state, { ...dispute, status });
}

function recordDispute(state: State, dispute: Dispute): string {
  const { id, paymentId, status } = state.disputes.put(dispute);
  const row = state.transactions.require(paymentId);
  const invoice = state.invoices.require(row.invoiceId);
  const Dispute = {
    Type: "CHARGEBACK",
    Status: status,
    Reason: "CreditNotProcessed",
    DisputeTransactionId: Number(id),
  };
  const signed = `Dispute.DisputeTransactionId=${id},Dispute.Status=${status},${signedPayment(state, invoice, row)}`;
  announce(state, "DISPUTE_STATUS_CHANGED", invoice, { Dispute, ...paymentView(state, row) }, signed);
  return id;
}
