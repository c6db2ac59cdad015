import { z } from "zod";
import type { NetworkResponse } from "../../../../platform/network.ts";
import { HOUR, isoTime } from "../../../../platform/time.ts";
import {
  type BookedLine,
  type BookedPayout,
  type Call,
  json,
  netOf,
  type PayoutPolicy,
  type Route,
  readForm,
  readRoute,
  takePage,
} from "../../../simulator-kit/index.ts";
import type { Order, SettlementRow, State } from "./state.ts";

const paging = z.object({
  size: z.coerce.number().int().min(1).max(500).default(20),
  offset: z.coerce.number().int().min(0).default(0),
});
const date = z.union([z.iso.date(), z.iso.datetime()]).transform(Date.parse);
const payoutFilter = z.object({ start_date: date.default(0), end_date: date.default(Number.MAX_SAFE_INTEGER) });
const rowFilter = z.object({ payment_reference: z.string(), order_id: z.string() }).partial();

/** The totals that every payout has, and that nothing here adds to. */
const NEVER_BOOKED =
  "closing_debt_balance commission deposit fee_refund opening_debt_balance repay reversal tax_refund".split(" ");

const TOTALLED = ["SALE", "RETURN", "FEE", "TAX", "HOLDBACK", "RELEASE", "CHARGE", "CREDIT"];

const KINDS = { SALE: "payment", RETURN: "refund", FEE: "fee" } as const;

/** Klarna's schema requires an order on every row, even one that is about none. */
const NO_ORDER = "00000000-0000-4000-8000-000000000000";

type Ids = { capture_id: string | undefined; refund_id?: string; detailed_type: string };

/** Files a row for the next payout. Those come hourly here, and later by `feeDelayMs`; Klarna's take days. */
export function settle(state: State, order: Order, type: SettlementRow["type"], amount: number, ids: Ids): void {
  const { world, rows, duePayouts } = state;
  const { purchase_currency: currency, merchant_reference1, merchant_reference2 } = order.purchase;
  const fields = {
    ...ids,
    ...(type === "RETURN" && { capture_id: "" }),
    merchant_reference1,
    merchant_reference2,
    sale_date: isoTime(order.createdAt),
    purchase_country: order.purchase.purchase_country,
  };
  const [id, paymentReference] = [world.random(24), `${order.id}:${ids.capture_id}`];
  const names = { id, kind: KINDS[type], reference: ids.refund_id ?? paymentReference, paymentReference };
  const line = { ...names, amountMinor: type === "SALE" ? amount : -amount, feeMinor: 0, currency, at: world.now() };
  rows.put({ id, orderId: order.id, type, line, payoutId: null, fields });

  const dueAt = (Math.floor((world.now() + world.faults.feeDelayMs) / HOUR) + 1) * HOUR;
  if (!duePayouts.has(`${dueAt} ${currency}`)) world.schedule(dueAt, () => world.balance.payOut({ currency }));
  duePayouts.add(`${dueAt} ${currency}`);
}

/** A payout has no status, so one that fails shows only as a credit in a later one. Debts are collected at once. */
export function payoutPolicy({ rows, world }: State): PayoutPolicy {
  return {
    reference: () => String(Number.parseInt(world.random(10), 16)),
    movements: () => rows.all().map(({ line }) => line),
    failedKeepsLines: true,
    debitsBank: true,
    changed(payout) {
      for (const { id } of payout.lines) if (rows.get(id)) rows.update(id, { payoutId: payout.id });
    },
  };
}

function typeOf({ kind, amountMinor }: BookedLine): string {
  if (kind === "reserve") return amountMinor < 0 ? "HOLDBACK" : "RELEASE";
  if (amountMinor > 0) return kind === "payment" ? "SALE" : "CREDIT";
  return kind === "refund" ? "RETURN" : kind === "fee" || kind === "tax" ? kind.toUpperCase() : "CHARGE";
}

/** What the payout itself costs is a row like any other. */
function linesOf({ id, lines, feeMinor, currency, createdAt: at }: BookedPayout): BookedLine[] {
  const fee = { id, reference: id, paymentReference: null, amountMinor: -feeMinor, feeMinor: 0, currency, at };
  return feeMinor === 0 ? lines : [...lines, { ...fee, kind: "fee" }];
}

function payoutView(payout: BookedPayout): object {
  const byType = Map.groupBy(linesOf(payout), typeOf);
  const sum = (type: string): number => Math.abs(netOf(byType.get(type) ?? []));
  return {
    payment_reference: payout.id,
    payout_date: isoTime(payout.createdAt),
    currency_code: payout.currency,
    totals: {
      ...Object.fromEntries(NEVER_BOOKED.map((name) => [`${name}_amount`, 0])),
      ...Object.fromEntries(TOTALLED.map((type) => [`${type.toLowerCase()}_amount`, sum(type)])),
      settlement_amount: payout.amountMinor,
    },
    merchant_id: "K000001",
    merchant_settlement_type: "NET",
  };
}

function rowView({ rows, quirks, market }: State, line: BookedLine, payoutId: string | undefined): object {
  const row = rows.get(line.id);
  return {
    sale_date: isoTime(line.at),
    capture_date: isoTime(line.at),
    purchase_country: market.country,
    ...row?.fields,
    type: row?.type ?? typeOf(line),
    amount: quirks.signedSettlements ? line.amountMinor : Math.abs(line.amountMinor),
    currency_code: line.currency,
    order_id: row?.orderId ?? NO_ORDER,
    payment_reference: row?.payoutId ?? payoutId,
  };
}

export function settlementRoutes(state: State): Route[] {
  const { world, quirks, rows } = state;
  const page = <Item>(
    { path, query }: Call,
    name: string,
    items: Item[],
    show: (item: Item) => object,
  ): NetworkResponse => {
    const { size, offset } = readForm(query, paging);
    const { rows: found, hasMore } = takePage(items, Math.min(size, quirks.pageSizeMax), offset);
    const shown = found.map(show);
    const nextQuery = new URLSearchParams(query);
    nextQuery.set("offset", String(offset + shown.length));
    const next = hasMore ? `${world.url}${path}?${nextQuery}` : undefined;
    return json({ [name]: shown, pagination: { count: shown.length, total: items.length, offset, next } });
  };
  const payouts = (call: Call): NetworkResponse => {
    const { start_date, end_date } = readForm(call.query, payoutFilter);
    const found = [...world.payouts.newestFirst({ from: start_date, to: end_date + 1 })].reverse();
    return page(call, "payouts", found, payoutView);
  };
  const transactions = (call: Call): NetworkResponse => {
    const { order_id, payment_reference } = readForm(call.query, rowFilter);
    const payout = world.payouts.get(payment_reference ?? "");
    const paid = (): BookedLine[] =>
      (order_id ? rows.by("order", order_id) : rows.all())
        .filter(({ payoutId }) => payoutId !== null && payoutId === (payment_reference ?? payoutId))
        .map(({ line }) => line);
    const found = payout && !order_id ? linesOf(payout) : paid();
    return page(call, "transactions", found, (line) => rowView(state, line, payment_reference));
  };
  return [readRoute("/settlements/v1/payouts", payouts), readRoute("/settlements/v1/transactions", transactions)];
}
