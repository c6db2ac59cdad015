import { z } from "zod";
import { describeAmount, type Money, sumOf } from "../../../platform/money/amounts.ts";
import { DAY, isoTime } from "../../../platform/time.ts";
import { optionalText, text } from "../../adapter-kit/fields.ts";
import { followPages } from "../../adapter-kit/paging.ts";
import { currencyCode } from "../../adapter-kit/settings.ts";
import { ourIdIn } from "../../adapter-kit/snapshots.ts";
import type { Window } from "../../contract/adapter.ts";
import type { Activity } from "../../contract/messages.ts";
import { ProviderError } from "../../contract/provider-error.ts";
import type { Snapshot } from "../../contract/snapshot.ts";
import type { Api } from "./api.ts";
import { paymentReference } from "./references.ts";

const PAGE_SIZE = "500";

/** A payout comes days after its captures, and may be published after the date that it bears. */
const PAYOUT_MARGIN_MS = { before: 3 * DAY, after: 7 * DAY };

const row = z.object({
  type: text,
  detailed_type: optionalText,
  // Klarna doesn't say which rows are signed, so the type alone gives the direction.
  amount: z.int().transform(Math.abs),
  currency_code: currencyCode,
  order_id: optionalText,
  capture_id: optionalText,
  refund_id: optionalText,
  reversal_reference: optionalText,
  merchant_reference2: optionalText,
});
export type Row = z.output<typeof row>;

export const pagination = z.object({ total: z.int().nullish(), next: optionalText });

interface SettlementPage<Item> {
  items: Item[];
  pagination: z.output<typeof pagination>;
}

export const transactionPage = z
  .object({ transactions: z.array(row), pagination })
  .transform((page) => ({ ...page, items: page.transactions }));

const payoutPage = z
  .object({ payouts: z.array(z.object({ payment_reference: text })), pagination })
  .transform((page) => ({ ...page, items: page.payouts }));

/** Counts its own offsets: following `next` would send our key to an address that the answer chose. */
export function pages<Item>(
  api: Api,
  list: string,
  filter: Record<string, string>,
  schema: z.ZodType<SettlementPage<Item>>,
): AsyncGenerator<Item[]> {
  return followPages<Item, number>(`Klarna's list of ${list}`, async (_cursor, offset) => {
    const query = new URLSearchParams({ ...filter, size: PAGE_SIZE, offset: String(offset) });
    const { items, pagination } = api.dataOf(await api.call("GET", `/settlements/v1/${list}?${query}`), schema);
    const end = offset + items.length;
    const hasMore = typeof pagination.total === "number" ? end < pagination.total : pagination.next !== null;
    return { rows: items, hasMore, next: items.length > 0 ? end : null };
  });
}

/** Adds fees and reversals, which only settlements show. Trouble there must not hold up the order's money. */
export async function withSettlement(api: Api, orderId: string, snapshot: Snapshot): Promise<Snapshot> {
  const rows: Row[] = [];
  try {
    for await (const page of pages(api, "transactions", { order_id: orderId }, transactionPage)) rows.push(...page);
  } catch (error) {
    if (error instanceof ProviderError) return snapshot;
    throw error;
  }
  const payments = snapshot.payments.map((payment) => {
    return { ...payment, fee: feeIn(rows.filter(({ capture_id }) => capture_id === payment.details?.captureId)) };
  });
  const reversals = rows
    .filter(({ type }) => type === "REVERSAL")
    .map(({ amount, currency_code }) => describeAmount(amount, currency_code))
    .map(
      (sum) => `Klarna took back ${sum} of order ${orderId}, perhaps for a dispute. Look at it in the merchant portal.`,
    );
  return { ...snapshot, payments, oddities: [...(snapshot.oddities ?? []), ...reversals] };
}

function feeIn(rows: Row[]): Money | null {
  const currency = rows.find(({ type }) => type === "FEE")?.currency_code;
  if (!currency) return null;
  const total = (type: string): number =>
    sumOf(rows, (each) => (each.type === type && each.currency_code === currency ? each.amount : 0));
  return { amountMinor: Math.max(total("FEE") - total("FEE_REFUND"), 0), currency };
}

/** Orders can't be listed, so this gives what Klarna has paid out. Newer captures are not in it yet. */
export async function* listActivity(api: Api, { from, to }: Window): AsyncGenerator<Activity[]> {
  const dates = {
    start_date: isoTime(from - PAYOUT_MARGIN_MS.before).slice(0, 10),
    end_date: isoTime(to + PAYOUT_MARGIN_MS.after).slice(0, 10),
  };
  for await (const payouts of pages(api, "payouts", dates, payoutPage)) {
    for (const payout of payouts) {
      for await (const rows of pages(api, "transactions", payout, transactionPage)) {
        const activity: Activity[] = [];
        for (const each of rows) activity.push(...(await activityOf(api, each)));
        yield activity;
      }
    }
  }
}

async function firstCaptureOf(api: Api, orderId: string): Promise<string | null> {
  for await (const rows of pages(api, "transactions", { order_id: orderId }, transactionPage)) {
    const sale = rows.find(({ type }) => type === "SALE");
    if (sale) return sale.capture_id;
  }
  return null;
}

async function activityOf(api: Api, each: Row): Promise<Activity[]> {
  if (!each.order_id) return [];
  const attemptId = ourIdIn(each.merchant_reference2) ?? undefined;
  // A return names no capture, and an imported order is known by nothing else.
  const needsCapture = each.type === "RETURN" && !attemptId;
  const captureId = each.capture_id ?? (needsCapture ? await firstCaptureOf(api, each.order_id) : null);
  const reference = paymentReference(each.order_id, captureId ?? "");
  const subject = { attemptId, paymentReference: reference };
  switch (each.type) {
    case "SALE":
      return [{ subject, claim: { kind: "payment", reference }, amountMinor: each.amount }];
    case "RETURN":
      // With no sum, since a snapshot may share the refund among captures.
      return [{ subject, claim: { kind: "refund", reference: each.refund_id ?? reference } }];
    case "REVERSAL":
      return [{ subject, claim: { kind: "dispute", reference: each.reversal_reference ?? reference } }];
    default:
      return [];
  }
}
