import { z } from "zod";
import { type Money, sumOf } from "../../../platform/money/amounts.ts";
import { SECOND } from "../../../platform/time.ts";
import type { Window } from "../../contract/adapter.ts";
import type { PayoutLineKind, PayoutLineSnapshot, PayoutSnapshot, Payouts } from "../../contract/payouts.ts";
import { ProviderError } from "../../contract/provider-error.ts";
import { fromStripeAmount } from "./amounts.ts";
import type { Api, Connect } from "./api.ts";
import { createdIn } from "./lists.ts";
import { collectionOf, expanded, instantOf } from "./objects.ts";
import { PARTIAL_CAPTURE } from "./refunds.ts";

const text = z.string().nullish();

const withFee = z.union([z.object({ fee: z.int() }), z.string()]).nullish();

const payout = z.object({
  id: z.string(),
  amount: z.int(),
  currency: z.string(),
  created: z.int(),
  arrival_date: z.int().nullish(),
  status: z.string(),
  reconciliation_status: text,
  statement_descriptor: text,
  trace_id: z.object({ value: text }).nullish(),
  failure_code: text,
  balance_transaction: withFee,
  failure_balance_transaction: withFee,
});

const transaction = z.object({
  id: z.string(),
  amount: z.int(),
  fee: z.int(),
  currency: z.string(),
  type: z.string(),
  reporting_category: text,
  source: z
    .union([z.object({ id: z.string(), status: text, payment_intent: text, charge: text }), z.string()])
    .nullish(),
});

type Transaction = z.output<typeof transaction>;

const sums = z.array(z.object({ amount: z.int(), currency: z.string() }));

const balance = z.object({ available: sums, pending: sums });

/** By a row's type. Stripe adds types without notice, and any that is unknown is an adjustment. */
const KINDS: [type: RegExp, kind: PayoutLineKind][] = [
  // A manual payout, or a failed one's sum, is booked under that payout. A minimum balance stays in the balance.
  [/^payout/, "carried"],
  [/^(stripe_fee|stripe_fx_fee|network_cost)$/, "fee"],
  [/^tax_fee$/, "tax"],
  [/reserve/, "reserve"],
  [/^currency_conversion$/, "conversion"],
];

const LINES: Record<string, PayoutSnapshot["lines"]> = { completed: "all", in_progress: "later" };

export function stripePayouts(connect: Connect): Payouts {
  return {
    failedKeepsLines: true,
    list: (window, io) => listPayouts(connect(io), window),
    lines: (seen, io) => listLines(connect(io), seen),
    balance: (io) => readBalance(connect(io)),
  };
}

function payoutSnapshot(found: z.output<typeof payout>): PayoutSnapshot {
  const moves = [found.balance_transaction, found.failure_balance_transaction];
  const fee = sumOf(moves, (move) => expanded(move)?.fee ?? 0);
  return {
    reference: found.id,
    ...fromStripeAmount(found.amount, found.currency),
    status: found.status === "failed" || found.status === "canceled" ? "failed" : "sent",
    createdAt: found.created * SECOND,
    expectedAt: instantOf(found.arrival_date),
    feeMinor: fromStripeAmount(fee, found.currency).amountMinor,
    bankReferences: found.trace_id?.value ? [found.trace_id.value] : [],
    descriptor: found.statement_descriptor ?? "STRIPE",
    failureReason: found.status === "canceled" ? "canceled" : found.failure_code,
    lines: LINES[found.reconciliation_status ?? ""] ?? "none",
  };
}

async function* listPayouts(api: Api, window: Window): AsyncIterable<PayoutSnapshot[]> {
  const params = { ...createdIn(window), expand: ["data.balance_transaction", "data.failure_balance_transaction"] };
  for await (const page of api.pages(payout, "payouts", params)) yield page.map(payoutSnapshot);
}

function sourceId({ source }: Transaction): string | undefined {
  return typeof source === "string" ? source : source?.id;
}

/** What the row is about. */
function subjectOf(row: Transaction): Pick<PayoutLineSnapshot, "kind" | "reference" | "paymentReference"> {
  const reference = sourceId(row) ?? row.id;
  const source = expanded(row.source);
  const collection = collectionOf(reference);
  const kind = KINDS.find(([type]) => type.test(row.type))?.[1];
  if (kind) return { kind, reference };
  // A bank debit that failed went into the balance and out again, and its intent may since have been paid another way.
  const failedDebit =
    row.type === "payment_failure_refund" || (collection === "charges" && source?.status === "failed");
  if (!collection || failedDebit) return { kind: "adjustment", reference };
  const paymentReference = source?.payment_intent ?? source?.charge ?? reference;
  // The released part of a hold can be listed as a refund. It makes the payment smaller.
  if (collection === "charges" || row.reporting_category === PARTIAL_CAPTURE)
    return { kind: "payment", paymentReference };
  return { kind: collection === "refunds" ? "refund" : "dispute", reference, paymentReference };
}

function lineSnapshot(row: Transaction, { currency }: PayoutSnapshot): PayoutLineSnapshot {
  if (row.currency.toUpperCase() !== currency)
    throw new ProviderError("unavailable", `Stripe lists ${row.id} in ${row.currency} under a payout in ${currency}`);
  const minor = (amount: number): number => fromStripeAmount(amount, currency).amountMinor;
  const subject = { ...subjectOf(row), description: row.type };
  // Another payout's fee is booked under that payout.
  if (subject.kind === "carried") return { ...subject, amountMinor: minor(row.amount - row.fee), feeMinor: 0 };
  return { ...subject, amountMinor: minor(row.amount), feeMinor: minor(row.fee) };
}

/** The list also has the payout's own rows, which are no part of what it is made of. */
async function* listLines(api: Api, seen: PayoutSnapshot): AsyncIterable<PayoutLineSnapshot[]> {
  const params = { payout: seen.reference, expand: ["data.source"] };
  for await (const page of api.pages(transaction, "balance_transactions", params))
    yield page.filter((row) => sourceId(row) !== seen.reference).map((row) => lineSnapshot(row, seen));
}

async function readBalance(api: Api): Promise<Money[]> {
  const { available, pending } = await api.get(balance, "balance");
  const byCurrency = Map.groupBy([...available, ...pending], ({ currency }) => currency);
  return [...byCurrency].map(([currency, parts]) =>
    fromStripeAmount(
      sumOf(parts, ({ amount }) => amount),
      currency,
    ),
  );
}
