import { z } from "zod";
import { sumOf } from "../../../platform/money/amounts.ts";
import { DAY, isoTime } from "../../../platform/time.ts";
import { parsedTime, text } from "../../adapter-kit/fields.ts";
import { allRows, flatMapPages } from "../../adapter-kit/paging.ts";
import { currencyCode } from "../../adapter-kit/settings.ts";
import type { Window } from "../../contract/adapter.ts";
import type { PayoutLineKind, PayoutLineSnapshot, PayoutSnapshot } from "../../contract/payouts.ts";
import { ProviderError, readAnswer } from "../../contract/provider-error.ts";
import { allocateRefunds } from "./allocation.ts";
import type { Api } from "./api.ts";
import { readOrder } from "./objects.ts";
import { paymentReference } from "./references.ts";
import { pages, pagination, type Row, transactionPage } from "./settlements.ts";

/** Disputes are not followed, so a reversal has no record of ours to be tied to. */
const TYPES = new Map<string, [kind: PayoutLineKind, sign: 1 | -1]>([
  ["SALE", ["payment", 1]],
  ["RETURN", ["refund", -1]],
  ["FEE", ["fee", -1]],
  ["FEE_REFUND", ["fee", 1]],
  ["TAX", ["tax", -1]],
  ["HOLDBACK", ["reserve", -1]],
  ["RELEASE", ["reserve", 1]],
  ["REVERSAL", ["adjustment", -1]],
  ["CHARGE", ["adjustment", -1]],
  ["CREDIT", ["adjustment", 1]],
]);

const total = z.int().default(0).transform(Math.abs);

const payoutPage = z
  .object({
    payouts: z.array(
      z.object({
        payment_reference: text,
        payout_date: parsedTime,
        currency_code: currencyCode,
        merchant_settlement_type: text,
        totals: z.object({
          settlement_amount: z.int(),
          tax_amount: total,
          tax_refund_amount: total,
          deposit_amount: total,
          repay_amount: total,
        }),
      }),
    ),
    pagination,
  })
  .transform((page) => ({ ...page, items: page.payouts }));

const details = z.object({ taxMinor: z.int(), debtMinor: z.int(), isNet: z.boolean() });

export async function* listPayouts(api: Api, { from, to }: Window): AsyncGenerator<PayoutSnapshot[]> {
  const dates = { start_date: isoTime(from).slice(0, 10), end_date: isoTime(to + DAY).slice(0, 10) };
  for await (const page of pages(api, "payouts", dates, payoutPage)) {
    yield page.map(({ payment_reference: reference, totals, ...payout }) => ({
      reference,
      status: "sent",
      // A period that ends in debt moves nothing at the bank.
      amountMinor: totals.deposit_amount > 0 ? Math.max(totals.settlement_amount, 0) : totals.settlement_amount,
      currency: payout.currency_code,
      createdAt: payout.payout_date,
      bankReferences: [reference],
      descriptor: "Klarna",
      lines: "all",
      details: {
        taxMinor: totals.tax_amount - totals.tax_refund_amount,
        debtMinor: totals.deposit_amount - totals.repay_amount,
        isNet: payout.merchant_settlement_type === "NET",
      },
    }));
  }
}

export async function* listLines(api: Api, payout: PayoutSnapshot): AsyncGenerator<PayoutLineSnapshot[]> {
  const unclear: Row[] = [];
  const rows = pages(api, "transactions", { payment_reference: payout.reference }, transactionPage);
  const lines = await allRows(
    flatMapPages(rows, async (row) => {
      if (row.currency_code !== payout.currency) return [];
      if (!TYPES.has(row.type)) unclear.push(row);
      return linesOf(api, row);
    }),
  );
  if (lines.length + unclear.length === 0 && payout.amountMinor !== 0) {
    throw new ProviderError("unavailable", `Klarna lists no transactions for payout ${payout.reference}`);
  }
  yield [...lines, ...impliedLines(payout, lines, unclear)];
}

function line(kind: PayoutLineKind, amountMinor: number, description: string): PayoutLineSnapshot {
  return { kind, amountMinor, feeMinor: 0, description };
}

async function linesOf(api: Api, row: Row): Promise<PayoutLineSnapshot[]> {
  const [kind, sign = 0] = TYPES.get(row.type) ?? [];
  if (!kind) return [];
  const { order_id: orderId, capture_id: captureId, refund_id: refundId } = row;
  const whole = line(kind, sign * row.amount, row.detailed_type ?? row.type);
  // Tax is no part of a payment's fee in a snapshot, so it is not tied to the payment here either.
  if (orderId && captureId && (kind === "payment" || kind === "fee")) {
    return [{ ...whole, paymentReference: paymentReference(orderId, captureId) }];
  }
  if (kind !== "refund" || !orderId || !refundId) return [whole];
  // A return names no capture, and a snapshot may have shared it among several.
  const order = await readOrder(api, orderId);
  const parts = (order ? allocateRefunds(order) : []).flatMap(({ capture, refunds }) =>
    refunds
      .filter(({ reference }) => reference.split(":")[0] === refundId)
      .map(({ reference, amountMinor }) => {
        const ofCapture = paymentReference(orderId, capture.capture_id);
        return { ...whole, amountMinor: -amountMinor, reference, paymentReference: ofCapture };
      }),
  );
  return sumOf(parts, (part) => part.amountMinor) === whole.amountMinor ? parts : [{ ...whole, reference: refundId }];
}

/**
 * What only the totals tell, and the rows whose direction Klarna doesn't document. Of the possible readings, the one
 * that adds up is taken. If none does, the doubtful rows are left out and the payout shows the gap.
 */
function impliedLines(payout: PayoutSnapshot, lines: PayoutLineSnapshot[], unclear: Row[]): PayoutLineSnapshot[] {
  const { taxMinor, debtMinor, isNet } = readAnswer(details, payout.details);
  const sum = (some: PayoutLineSnapshot[]): number => sumOf(some, (each) => each.amountMinor);
  const debt = [line("carried", debtMinor, "DEBT")];
  const tax = lines.some(({ kind }) => kind === "tax") ? [] : [line("tax", -taxMinor, "TAX")];
  // Under a gross settlement the fees are invoiced, so they are still owed.
  const costs = [...lines, ...tax].filter(({ kind }) => kind === "fee" || kind === "tax");
  const invoiced = isNet ? [] : [[...tax, line("carried", -sum(costs), "INVOICED_FEES")]];
  const readings = [tax, ...invoiced, []].flatMap((charges) =>
    [1, -1].map((sign) => [
      ...debt,
      ...charges,
      ...unclear.map((row) => line("adjustment", sign * row.amount, row.detailed_type ?? row.type)),
    ]),
  );
  const gapMinor = payout.amountMinor - sum(lines);
  const found = readings.find((reading) => sum(reading) === gapMinor) ?? [...debt, ...tax];
  return found.filter(({ amountMinor }) => amountMinor !== 0);
}
