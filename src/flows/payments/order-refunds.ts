import { z } from "zod";
import type { Engine } from "../../core/engine/engine.ts";
import { type ActingOnOrder, revisionSeen } from "../../core/records/acting.ts";
import { refundView } from "../../core/records/views.ts";
import { type Draft, orderOf } from "../../core/rules/draft.ts";
import type { OrderRecord, PaymentRow, RefundRow } from "../../core/rules/record.ts";
import { heldByNobody, keyReused, requestRefund, SURPLUS, tooMuch } from "../../core/rules/refunds.ts";
import { countedPayments, leftMinor } from "../../core/rules/sums.ts";
import type { Refund } from "../../core/shapes/orders.ts";
import { PaidonceError, validate } from "../../platform/errors.ts";
import { id } from "../../platform/input.ts";
import { describeAmount, sumOf } from "../../platform/money/amounts.ts";
import { command } from "../operations/command.ts";
import { assertSameRefund, refundFields, workOut } from "./refund-requests.ts";
import { assertNothingUnheard, paymentOfRefund, routeObstacle } from "./refunds.ts";

export const orderRefundInput = z.strictObject(refundFields);

/** What `orders.refund` takes. The same `key` always gives the same refunds. */
export type OrderRefundInput = z.input<typeof orderRefundInput>;

/** The first is the id that `refunds.create` would give, so that one key can't serve both calls. */
function partIds({ ids }: Engine, { payments }: OrderRecord, key: string): string[] {
  return payments.map((_, place) => (place === 0 ? ids.carried("refund", key) : ids.carried("refund", key, place)));
}

function partsOf(engine: Engine, record: OrderRecord, key: string): RefundRow[] {
  return partIds(engine, record, key).flatMap((partId) => record.refunds.filter(({ id }) => id === partId));
}

/** The newest first. A surplus goes back before any other money, unless the refund is for something else. */
function inTurn(record: OrderRecord, mayBeSurplus: boolean): PaymentRow[] {
  const rank = ({ surplusMinor }: PaymentRow): number => Number(surplusMinor > 0 !== mayBeSurplus);
  return countedPayments(record, orderOf(record))
    .filter((payment) => leftMinor(record, payment) > 0)
    .reverse()
    .sort((a, b) => rank(a) - rank(b));
}

function spread(engine: Engine, record: OrderRecord, payments: PaymentRow[], minor: number): [PaymentRow, number][] {
  const obstacle = (payment: PaymentRow): PaidonceError | null =>
    routeObstacle(engine, payment) ?? heldByNobody(payment);
  const parts: [PaymentRow, number][] = [];
  let restMinor = minor;
  for (const payment of payments) {
    const partMinor = obstacle(payment) ? 0 : Math.min(restMinor, leftMinor(record, payment));
    if (partMinor > 0) parts.push([payment, partMinor]);
    restMinor -= partMinor;
  }
  if (restMinor === 0) return parts;
  const order = orderOf(record);
  const sum = (each: number): string => describeAmount(each, order.currency);
  const heldMinor = sumOf(payments, (payment) => leftMinor(record, payment));
  const stuck = heldMinor >= minor && payments.find(obstacle);
  if (stuck) {
    const why = `Only ${sum(minor - restMinor)} of this order can go back by itself, so refund payment ${stuck.id} apart`;
    throw new PaidonceError("not_supported", `${why}. ${obstacle(stuck)?.message}`);
  }
  throw tooMuch("order", order, minor, heldMinor);
}

function refundOverPayments(
  engine: Engine,
  draft: Draft,
  { key, ...asked }: z.output<typeof orderRefundInput>,
  guarded: boolean,
): void {
  const earlier = partsOf(engine, draft, key);
  const madeMinor = sumOf(earlier, ({ amountMinor }) => amountMinor);
  // Parts that were found at the provider were lost with a restore, and the others may never have been sent.
  const wereLost = earlier.every(({ origin }) => origin === "provider");
  const [first] = earlier;
  if (first && !wereLost) {
    if ((asked.amountMinor ?? madeMinor) !== madeMinor) throw keyReused("key", `amountMinor ${madeMinor}`);
    assertSameRefund(draft, first, asked);
    return;
  }
  const heldMinor = sumOf(inTurn(draft, true), (payment) => leftMinor(draft, payment));
  const { amountMinor, lines, replaces } = workOut(draft, asked, heldMinor + madeMinor, first);
  if (amountMinor < madeMinor) throw keyReused("key", `amountMinor ${madeMinor}`);
  if (first) assertSameRefund(draft, first, asked);
  const payments = inTurn(draft, replaces === undefined || replaces === SURPLUS).filter(
    ({ id }) => !earlier.some(({ paymentId }) => paymentId === id),
  );
  const freeIds = partIds(engine, draft, key).filter((partId) => !earlier.some(({ id }) => id === partId));
  let partOf = first?.id ?? null;
  for (const [place, [payment, partMinor]] of spread(engine, draft, payments, amountMinor - madeMinor).entries()) {
    const partId = freeIds[place] as string;
    requestRefund(draft, {
      id: partId,
      paymentId: payment.id,
      amountMinor: partMinor,
      reason: asked.reason ?? null,
      metadata: asked.metadata ?? null,
      lines: partOf === null ? lines : null,
      partOf,
      replaces,
      guarded,
    });
    partOf ??= partId;
  }
}

/** Refunds an order from as many of its payments as that takes. All the parts are reserved together, or none is. */
export async function refundOrder(
  engine: Engine,
  orderId: string,
  input: OrderRefundInput,
  by?: ActingOnOrder,
): Promise<Refund[]> {
  const asked = validate(orderRefundInput, input);
  const place = { orderId: validate(id, orderId) };
  const guarded = revisionSeen(by) !== undefined || typeof asked.replaces === "string";
  const isMade = (record: OrderRecord): boolean => partsOf(engine, record, asked.key).length > 0;
  if (guarded) await assertNothingUnheard(engine, place, isMade);
  const record = await command(engine, place, by, (draft) => refundOverPayments(engine, draft, asked, guarded)).catch(
    async (error) => {
      // A key that was used on another order shows only as a clash of ids.
      const other = await paymentOfRefund(engine, engine.ids.carried("refund", asked.key));
      throw other && other.orderId !== place.orderId ? keyReused("key", `paymentId ${other.id}`) : error;
    },
  );
  return partsOf(engine, record, asked.key).map((refund) => refundView(record, refund));
}
