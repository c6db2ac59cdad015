import { z } from "zod";
import { sumOf } from "../../../platform/money/amounts.ts";
import { DAY } from "../../../platform/time.ts";
import { failedAs } from "../../adapter-kit/calls.ts";
import { lenient, optionalText, text } from "../../adapter-kit/fields.ts";
import { allRows } from "../../adapter-kit/paging.ts";
import type { Window } from "../../contract/adapter.ts";
import type { PayoutLineSnapshot, PayoutSnapshot } from "../../contract/payouts.ts";
import { ProviderError } from "../../contract/provider-error.ts";
import type { Api } from "./api.ts";
import { between } from "./lists.ts";
import { amount, collection, currency, time } from "./objects.ts";

const DESCRIPTOR = "Razorpay";
const RECON_PAGE_SIZE = 1000;
/** The days to read, from the settlement's own. Razorpay doesn't say which day, in which zone, has its rows. */
const RECON_DAYS = [0, 1, -1, 2, 3, 4];

/** A settlement names no currency, and an Indian account is paid in rupees. */
const common = { id: text, status: text, currency: currency.default("INR"), created_at: time };

const settlement = z.object({ ...common, amount, utr: optionalText });

const instantSettlement = z.object({
  ...common,
  amount_requested: amount,
  amount_settled: amount.nullable(),
  amount_pending: amount,
  amount_reversed: amount,
  fees: amount,
  ondemand_payouts: lenient(collection(z.object({ status: text, utr: optionalText }))),
});

const reconRow = z
  .object({
    entity_id: text,
    type: text,
    debit: amount,
    credit: amount,
    amount,
    currency: optionalText,
    fee: amount.nullable(),
    settlement_id: optionalText,
    payment_id: optionalText,
    dispute_id: optionalText,
  })
  .transform((row) => ({ ...row, id: `${row.type} ${row.entity_id} ${row.credit - row.debit}` }));
type ReconRow = z.output<typeof reconRow>;

export async function* listPayouts(api: Api, window: Window): AsyncGenerator<PayoutSnapshot[]> {
  const instant = await instantPayouts(api, window);
  // Nothing says that the two lists never overlap, so a transfer is counted once by its UTR.
  const counted = new Set(instant.flatMap(({ bankReferences = [] }) => bankReferences));
  for await (const page of api.pages("/settlements", between(window), settlement)) {
    yield page.flatMap(({ id, status, amount, currency, utr, created_at }): PayoutSnapshot[] => {
      if (!["created", "processed", "failed"].includes(status) || amount === 0 || (utr && counted.has(utr))) return [];
      // Its `fees` are not read, as they may be the sum of those that its rows have.
      const payout = { reference: id, amountMinor: amount, currency, createdAt: created_at };
      const onStatement = { bankReferences: utr ? [utr] : [], descriptor: DESCRIPTOR };
      const lines = status === "created" ? "later" : "all";
      return [{ ...payout, ...onStatement, status: status === "failed" ? "failed" : "sent", lines }];
    });
  }
  yield instant;
}

/** A large one goes as several transfers, and any of them can come back, so it is listed once none is pending. */
async function instantPayouts(api: Api, window: Window): Promise<PayoutSnapshot[]> {
  const filter = { ...between(window), "expand[]": "ondemand_payouts" };
  const rows = await allRows(api.pages("/settlements/ondemand", filter, instantSettlement)).catch((error: unknown) => {
    // Instant settlements are a feature that an account has to ask for.
    if (failedAs(error, "rejected")) return [];
    throw error;
  });
  return rows.flatMap((row): PayoutSnapshot[] => {
    const failed = row.status === "reversed";
    const takenMinor = row.amount_requested - (failed ? 0 : row.amount_reversed);
    const amountMinor = failed ? takenMinor - row.fees : row.amount_settled;
    if (!amountMinor || row.amount_pending > 0) return [];
    const transfers = (row.ondemand_payouts ?? []).filter(({ status }) => failed || status !== "reversed");
    const payout = { reference: row.id, amountMinor, currency: row.currency, createdAt: row.created_at };
    const onStatement = { bankReferences: transfers.flatMap(({ utr }) => utr ?? []), descriptor: DESCRIPTOR };
    const feeMinor = takenMinor - amountMinor;
    return [{ ...payout, ...onStatement, status: failed ? "failed" : "sent", feeMinor, lines: "none" }];
  });
}

/** The report can't be filtered by settlement. Days are read until the rows add up. */
export async function* listLines(api: Api, payout: PayoutSnapshot): AsyncGenerator<PayoutLineSnapshot[]> {
  const rows = new Map<string, ReconRow>();
  for (const at of RECON_DAYS.map((days) => payout.createdAt + days * DAY).filter((at) => at < api.io.now() + DAY)) {
    const date = Temporal.Instant.fromEpochMilliseconds(at).toZonedDateTimeISO("Asia/Kolkata").toPlainDate();
    const [year = "", month = "", day = ""] = date.toString().split("-");
    for await (const page of api.pages(
      "/settlements/recon/combined",
      { year, month, day },
      reconRow,
      RECON_PAGE_SIZE,
    )) {
      for (const row of page) if (row.settlement_id === payout.reference) rows.set(row.id, row);
    }
    if (sumOf([...rows.values()], ({ credit, debit }) => credit - debit) === payout.amountMinor) break;
  }
  if (rows.size === 0 && payout.status === "sent") {
    throw new ProviderError("unavailable", `Razorpay's settlement report has no rows for ${payout.reference}`);
  }
  yield [...rows.values()].map((row) => lineOf(row, payout));
}

/** The sums come from `credit` and `debit`, since `amount` may be in the currency that the buyer paid. */
function lineOf(row: ReconRow, payout: PayoutSnapshot): PayoutLineSnapshot {
  const netMinor = row.credit - row.debit;
  // A fee that is invoiced, or paid from prepaid credits, is shown without being taken.
  const feeMinor = row.currency === payout.currency && Math.abs(netMinor) === row.amount ? 0 : (row.fee ?? 0);
  const line = { amountMinor: netMinor + feeMinor, feeMinor, reference: row.entity_id, description: row.type };
  if (row.type === "payment") return { ...line, kind: "payment", paymentReference: row.entity_id };
  if (row.type === "refund") return { ...line, kind: "refund", paymentReference: row.payment_id };
  if (row.type === "adjustment" && row.dispute_id) {
    return { ...line, kind: "dispute", reference: row.dispute_id, paymentReference: row.payment_id };
  }
  // An instant settlement is a payout of its own, so its row must not take the sum from the balance again.
  if (row.entity_id.startsWith("setlod")) return { ...line, kind: "carried", amountMinor: netMinor, feeMinor: 0 };
  return { ...line, kind: "adjustment" };
}
