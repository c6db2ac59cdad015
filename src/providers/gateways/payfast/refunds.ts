import { z } from "zod";
import { describeAmount } from "../../../platform/money/amounts.ts";
import type { Instant } from "../../../platform/time.ts";
import { rejectIf } from "../../adapter-kit/calls.ts";
import type { RefundRequest } from "../../contract/adapter.ts";
import { readAnswer } from "../../contract/provider-error.ts";
import type { RefundSnapshot } from "../../contract/snapshot.ts";
import { type Api, errorOf, resultOf, saysDone, saysMissing } from "./api.ts";
import { CURRENCY, cents, localTime, plainText } from "./values.ts";

const ledger = z.object({ transactions: z.array(z.object({ amount: cents, date: localTime, type: z.string() })) });

const route = z.object({ method: z.string() }).optional();
const offer = z.object({
  status: z.string(),
  errors: z.array(z.string()).catch([]),
  amount_original: cents.optional(),
  amount_available_for_refund: cents.optional(),
  refund_full: route,
  refund_partial: route,
});

/** What PayFast has booked against one payment. */
export interface Ledger {
  paidAt: Instant | undefined;
  refunds: { at: Instant; refund: RefundSnapshot }[];
}

/** Null where PayFast knows no such payment, and in the sandbox. */
export async function readLedger(api: Api, paymentReference: string): Promise<Ledger | null> {
  if (!api.account.hasRefunds || paymentReference === "") return null;
  const answer = await api.call("GET", `/refunds/${encodeURIComponent(paymentReference)}`);
  if (saysMissing(answer)) return null;
  const rows = readAnswer(ledger, resultOf(answer)).transactions.sort((one, other) => one.date - other.date);
  const refunded = rows.filter(({ type, amount }) => type === "Funds Received (Refund)" && amount !== 0);
  // A refund has no id. Its sum and its place among equal ones stay the same, in whatever order PayFast lists them.
  const refunds = [...Map.groupBy(refunded, ({ amount }) => Math.abs(amount))].flatMap(([amountMinor, equals]) =>
    equals.map(({ date }, index) => {
      const reference = `${paymentReference}-refund-${amountMinor}-${index + 1}`;
      return {
        at: date,
        refund: { reference, operationId: null, amountMinor, status: "succeeded" as const, at: date },
      };
    }),
  );
  return { paidAt: rows.find(({ type }) => type === "Funds Received")?.date, refunds };
}

function refundRefusal(offered: z.output<typeof offer>, amountMinor: number): string | null {
  const { status, errors, amount_original, amount_available_for_refund: availableMinor = amountMinor } = offered;
  if (status !== "REFUNDABLE")
    return `PayFast won't refund this payment: ${plainText([status, ...errors].join(", "), 300)}`;
  if (amountMinor > availableMinor)
    return `PayFast has only ${describeAmount(availableMinor, CURRENCY)} left to refund.`;
  const method = (amountMinor === amount_original ? offered.refund_full : offered.refund_partial)?.method;
  if (method === "PAYMENT_SOURCE") return null;
  return method === "BANK_PAYOUT"
    ? "PayFast needs the buyer's bank details for this refund. Make it in PayFast's dashboard; it is then recorded here."
    : "PayFast has no way to refund this sum to the buyer. Pay it back yourself, then record that by hand.";
}

/** The answer names no refund, so the next look-up finds it in the ledger. */
export async function sendRefund(api: Api, { paymentReference, amountMinor, reason }: RefundRequest): Promise<null> {
  const id = encodeURIComponent(paymentReference);
  rejectIf(refundRefusal(readAnswer(offer, resultOf(await api.call("GET", `/refunds/query/${id}`))), amountMinor));
  const shown = plainText(reason ?? "", 255);
  const answer = await api.call("POST", `/refunds/${id}`, {
    amount: String(amountMinor),
    reason: [...shown].length >= 3 ? shown : "Refund",
    notify_buyer: "1",
  });
  if (!saysDone(answer)) throw errorOf(answer);
  return null;
}
