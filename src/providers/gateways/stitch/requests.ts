import { distinctById } from "../../adapter-kit/paging.ts";
import { ProviderError } from "../../contract/provider-error.ts";
import type { DeclineSnapshot, Details, PaymentSnapshot, Snapshot } from "../../contract/snapshot.ts";
import { isRefund, type Request, type Transaction } from "./objects.ts";
import { type AnyRefund, refundOddities, refundSnapshot, unknown } from "./refunds.ts";
import type { Account } from "./settings.ts";
import { methodOf } from "./transactions.ts";

const METHOD_TYPES = new Map([
  ["PaymentInitiationCardPayer", "card"],
  ["PaymentInitiationWalletPayer", "wallet"],
  ["PaymentInitiationBankAccountPayer", "bank"],
  ["PaymentInitiationEftManualPayer", "manual_eft"],
  ["PaymentInitiationCashRetailerPayer", "cash"],
  ["PaymentInitiationCashAtmPayer", "cash"],
  ["PaymentInitiationCryptoPayer", "crypto"],
  ["PaymentInitiationBnplPayer", "pay_later"],
]);

/** A request has no failed state. These among its events are the only sign of a try that failed. */
const DECLINE_MESSAGES = new Map([
  ["PaymentDeclinedByBank", "The bank declined the payment."],
  ["InsufficientFundsForPayment", "There is not enough money in the account."],
  ["PaymentLimitsExceeded", "The payment is over the account's limit."],
  ["PaymentFailed", "The payment failed."],
  ["BankError", "The bank could not make the payment."],
  ["BankUnavailable", "The bank could not be reached."],
]);

export const COMPLETED = "PaymentInitiationRequestCompleted";

function isByCard(payer: string | undefined): boolean {
  return ["card", "wallet"].includes(METHOD_TYPES.get(payer ?? "") ?? "");
}

/** Whether a completed request is money. "Completed" alone says only that the buyer began to pay. */
export function isCaptured(account: Account, payer: string | undefined, confirmation: string | undefined): boolean {
  if (confirmation === "PaymentUnsettled") return false;
  if (confirmation === "PaymentReceived" || isByCard(payer)) return true;
  return confirmation === undefined && account.trustUnconfirmedBankPayments;
}

export interface RequestContext {
  /** What is stored about the attempt. */
  known?: Details | undefined;
  /** Transactions that may belong to the request. Left out when they were not read. */
  transactions?: Transaction[] | undefined;
}

export function requestSnapshot(account: Account, request: Request, context: RequestContext = {}): Snapshot {
  const { id, state, externalReference: attemptId } = request;
  const declines = request.events.flatMap(({ __typename: code, occurred: at }): DeclineSnapshot[] => {
    const message = DECLINE_MESSAGES.get(code);
    return message ? [{ reference: `${id} ${code} ${at}`, code, message, at }] : [];
  });
  const unpaid: Snapshot = {
    attemptId,
    checkoutId: id,
    mode: null,
    state: "closed",
    payable: false,
    payments: [],
    declines,
  };
  switch (state.__typename) {
    case COMPLETED:
      return { ...unpaid, ...completed(account, request, context, declines) };
    case "PaymentInitiationRequestPending":
      return { ...unpaid, state: declines.length > 0 ? "failed" : "open", payable: true };
    case "PaymentInitiationRequestCancelled":
    case "PaymentInitiationRequestExpired":
      return unpaid;
    case "PaymentInitiationRequestManuallyCompleted": {
      const advice = "No payment exists. If the money came another way, record it as a bank transfer.";
      return { ...unpaid, oddities: [`Someone marked ${id} as completed at Stitch. ${advice}`] };
    }
    default:
      return { ...unpaid, state: "open", payable: true, oddities: [unknown(`request ${id}`, state.__typename)] };
  }
}

function completed(
  account: Account,
  request: Request,
  context: RequestContext,
  declines: DeclineSnapshot[],
): Partial<Snapshot> {
  const { id } = request;
  const payer = request.state.payer?.__typename;
  const confirmation = request.paymentConfirmation?.__typename;
  if (isCaptured(account, payer, confirmation)) return captured(request, context.transactions);
  if (confirmation === "PaymentPending") return { state: "processing" };
  if (confirmation === "PaymentUnsettled") {
    const message = "The payment was begun, but the money never arrived.";
    const wasCounted = context.known?.captured === true || isByCard(payer);
    return {
      state: "failed",
      declines: [...declines, { reference: `${id} unsettled`, code: confirmation, message, at: null }],
      oddities: wasCounted ? [`Payment ${id} had read as paid, but Stitch now says that it never arrived.`] : [],
    };
  }
  const unconfirmed =
    `The buyer began bank payment ${id}, and Stitch can't confirm it. Check your statement, ` +
    "then ask Stitch for an intermediary account or set trustUnconfirmedBankPayments.";
  return { state: "processing", oddities: [confirmation ? unknown(`payment ${id}`, confirmation) : unconfirmed] };
}

/** A card payment is a transaction too, under another id. It is recorded only under the request's. */
function captured(request: Request, transactions: Transaction[] | undefined): Partial<Snapshot> {
  const { id, state } = request;
  const { amount, payer } = state;
  if (!amount || !payer) throw new ProviderError("unavailable", `Stitch gives no sum or payer for completed ${id}`);
  const paidBy = METHOD_TYPES.get(payer.__typename) ?? "other";
  const own = (transactions ?? []).filter((row) => row.paymentInitiationRequest?.id === id && !isRefund(row));
  const charge = own.find((row) => row.state.__typename === "TransactionSuccess");
  const ours = (transactions ?? []).filter((row) => isRefund(row) && row.externalReference === id);
  const found: AnyRefund[] = [...request.refunds, ...own.flatMap((row) => row.refunds ?? []), ...ours];
  const refunds = distinctById(found);
  const byCard = isByCard(payer.__typename);
  const payment: PaymentSnapshot = {
    ...amount,
    reference: id,
    fee: null,
    method: methodOf(paidBy, payer),
    paidAt: (byCard ? null : request.paymentConfirmation?.received) ?? state.date,
    details: { paidBy, ...(charge && { transactionId: charge.id }) },
    ...((transactions || !byCard) && { refunds: refunds.map(refundSnapshot) }),
  };
  const oddities = refunds.flatMap(refundOddities);
  return { state: "succeeded", payments: [payment], oddities, details: { captured: true } };
}

/** Whether its refunds are transactions, which take a call of their own. */
export function hasCardRefunds({ state }: Request): boolean {
  return isByCard(state.payer?.__typename);
}
