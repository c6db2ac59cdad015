import { z } from "zod";
import { DAY, isoTime } from "../../../platform/time.ts";
import { lenient, parsedTime, text } from "../../adapter-kit/fields.ts";
import { allRows, distinctById } from "../../adapter-kit/paging.ts";
import { currencyCode } from "../../adapter-kit/settings.ts";
import type { Window } from "../../contract/adapter.ts";
import type { PayoutLineSnapshot, PayoutSnapshot } from "../../contract/payouts.ts";
import { fromWire } from "./amounts.ts";
import type { Api } from "./api.ts";
import { objectId, transaction } from "./objects.ts";

/** A settlement can stay pending for months. It is listed again in the window in which it changes. */
const PENDING_MS_MAX = 180 * DAY;

/** A pending settlement is left out, since its payments may yet go into another one. */
const STATUSES = new Map<string, PayoutSnapshot["status"]>([
  ["processing", "sent"],
  ["success", "sent"],
  ["failed", "failed"],
]);

const settlement = z.object({
  id: objectId,
  status: text,
  currency: currencyCode,
  /** After refunds and chargebacks, which `total_amount` still includes. */
  effective_amount: z.int(),
  subaccount: lenient(z.union([objectId, z.object({ id: objectId })])),
  settlement_date: lenient(parsedTime),
  createdAt: parsedTime,
  updatedAt: lenient(parsedTime),
});

export async function* listPayouts(api: Api, { from, to }: Window): AsyncGenerator<PayoutSnapshot[]> {
  const filter = { from: isoTime(Math.max(from - PENDING_MS_MAX, 0)), subaccount: "none" };
  // Paystack's specification has neither filter, so the rows are checked as well.
  for await (const page of api.pages("/settlement", filter, settlement)) {
    yield page.flatMap(({ id, currency, createdAt, updatedAt, ...row }) => {
      const status = STATUSES.get(row.status);
      const amountMinor = fromWire(row.effective_amount, currency);
      const inWindow = createdAt < to && Math.max(createdAt, updatedAt ?? 0) >= from;
      // Paystack never debits the bank. It deducts a shortfall from a later settlement.
      if (!status || !inWindow || row.subaccount || amountMinor <= 0) return [];
      const dates = { createdAt, expectedAt: Math.max(row.settlement_date ?? 0, createdAt) };
      const onStatement = { bankReferences: [`PSTK_${id}`], descriptor: "Paystack" };
      return { reference: id, status, amountMinor, currency, ...dates, ...onStatement, lines: "payments" as const };
    });
  }
}

export async function* listLines(api: Api, payout: PayoutSnapshot): AsyncGenerator<PayoutLineSnapshot[]> {
  const pages = api.pages(`/settlement/${encodeURIComponent(payout.reference)}/transactions`, {}, transaction);
  yield distinctById(await allRows(pages))
    // A sum in another currency can't be set against the payout, so its part stays unexplained.
    .filter(({ currency }) => currency === payout.currency)
    .map(({ id, reference, amount, fees, currency }) => ({
      kind: "payment",
      reference: id,
      paymentReference: reference,
      amountMinor: fromWire(amount, currency),
      feeMinor: fees === null ? null : fromWire(fees, currency),
    }));
}
