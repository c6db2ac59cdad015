import { z } from "zod";
import { sumOf } from "../../../../platform/money/amounts.ts";
import type { NetworkResponse } from "../../../../platform/network.ts";
import { HOUR, isoTime } from "../../../../platform/time.ts";
import { type Call, json, type Route, readForm, readRoute, takePage } from "../../../simulator-kit/index.ts";
import type { Order, Payout, SettlementRow, State } from "./state.ts";

const paging = z.object({
  size: z.coerce.number().int().min(1).max(500).default(20),
  offset: z.coerce.number().int().min(0).default(0),
});
const date = z.union([z.iso.date(), z.iso.datetime()]).transform(Date.parse);
const payoutFilter = z.object({ start_date: date.default(0), end_date: date.default(Number.MAX_SAFE_INTEGER) });
const rowFilter = z.object({ payment_reference: z.string(), order_id: z.string() }).partial();

/** The totals that every payout has, and that nothing here adds to. */
const NEVER_BOOKED =
  "charge closing_debt_balance commission credit deposit fee_refund holdback opening_debt_balance release repay reversal tax_refund".split(
    " ",
  );

/** Files a row under the next payout. Those come hourly here, and later by `feeDelayMs`; Klarna's take days. */
export function settle(state: State, order: Order, type: SettlementRow["type"], amount: number, ids: object): void {
  const { world, payouts, rows } = state;
  const { purchase_currency: currency, merchant_reference1, merchant_reference2 } = order.purchase;
  const hour = Math.floor((world.now() + world.faults.feeDelayMs) / HOUR) + 1;
  const id = `${hour}${currency}`;
  const payout = payouts.get(id) ?? payouts.put({ id, at: hour * HOUR, currency });
  const fields = {
    ...ids,
    merchant_reference1,
    merchant_reference2,
    sale_date: isoTime(order.createdAt),
    capture_date: isoTime(world.now()),
    purchase_country: order.purchase.purchase_country,
  };
  rows.put({ id: world.random(24), payout, orderId: order.id, type, amount, fields });
}

export function settlementRoutes(state: State): Route[] {
  const { world, quirks, rows } = state;
  const isPaid = ({ at }: Payout): boolean => at <= world.now();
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
    const found = state.payouts.all().filter((each) => isPaid(each) && each.at >= start_date && each.at <= end_date);
    return page(call, "payouts", found, ({ id, at, currency }) => {
      const sum = (type: SettlementRow["type"]): number =>
        sumOf(rows.by("payout", id), (row) => (row.type === type ? row.amount : 0));
      const [sale_amount, fee_amount, return_amount] = [sum("SALE"), sum("FEE"), sum("RETURN")];
      const totals = {
        ...Object.fromEntries(NEVER_BOOKED.map((name) => [`${name}_amount`, 0])),
        sale_amount,
        fee_amount,
        return_amount,
        settlement_amount: sale_amount - fee_amount - return_amount,
      };
      return {
        payment_reference: id,
        payout_date: isoTime(at),
        currency_code: currency,
        totals,
        merchant_id: "K000001",
        merchant_settlement_type: "NET",
      };
    });
  };
  const transactions = (call: Call): NetworkResponse => {
    const { order_id, payment_reference } = readForm(call.query, rowFilter);
    const filed = order_id
      ? rows.by("order", order_id)
      : payment_reference
        ? rows.by("payout", payment_reference)
        : rows.all();
    const found = filed.filter(({ payout }) => isPaid(payout) && payout.id === (payment_reference ?? payout.id));
    return page(call, "transactions", found, ({ fields, type, amount, orderId, payout }) => ({
      ...fields,
      type,
      amount: quirks.signedSettlements && type !== "SALE" ? -amount : amount,
      currency_code: payout.currency,
      order_id: orderId,
      payment_reference: payout.id,
    }));
  };
  return [readRoute("/settlements/v1/payouts", payouts), readRoute("/settlements/v1/transactions", transactions)];
}
