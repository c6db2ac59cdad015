import { z } from "zod";
import type { Engine } from "../../core/engine/engine.ts";
import { type ActingOnOrder, changedSince, revisionSeen } from "../../core/records/acting.ts";
import { type RecordKey, readRecord } from "../../core/records/load.ts";
import { refundView } from "../../core/records/views.ts";
import { returnedElsewhereMinor } from "../../core/rules/crossed-refunds.ts";
import { byId } from "../../core/rules/draft.ts";
import type { OrderRecord, PaymentRow } from "../../core/rules/record.ts";
import { earlierRefund, keyReused, requestRefund } from "../../core/rules/refunds.ts";
import { revisionOf } from "../../core/rules/revisions.ts";
import { leftMinor } from "../../core/rules/sums.ts";
import type { Refund } from "../../core/shapes/orders.ts";
import { required } from "../../platform/collections.ts";
import { notFound, PaidonceError, validate } from "../../platform/errors.ts";
import { id, text } from "../../platform/input.ts";
import { ProviderError } from "../../providers/contract/provider-error.ts";
import { command } from "../operations/command.ts";
import { lookAtPayments } from "../operations/run.ts";
import { whyCopy } from "./copies.ts";
import { locatePayment } from "./read.ts";
import { assertSameRefund, refundFields, workOut } from "./refund-requests.ts";

export const refundInput = z.strictObject({
  ...refundFields,
  paymentId: id,
  /** Records a refund that an operator has already made, and sends nothing. */
  byHand: z.strictObject({ paidFrom: z.enum(["provider", "bank", "cash"]), reference: text(255) }).optional(),
});

/** What `refunds.create` takes. The same `key` always gives the same refund. */
export type RefundInput = z.input<typeof refundInput>;

const PAYMENT_OF_REFUND = `
  select p.id, p.order_id as "orderId" from paidonce.refunds r join paidonce.payments p on p.id = r.payment_id where r.id = $1`;

type Place = Pick<PaymentRow, "id" | "orderId">;

export async function paymentOfRefund({ db }: Engine, refundId: string): Promise<Place | undefined> {
  const [row] = await db.query<Place>(PAYMENT_OF_REFUND, [refundId]);
  return row;
}

/** Refuses a new refund if money turns out to have gone back, on any of the order's payments, without our hearing of it. */
export async function assertNothingUnheard(
  engine: Engine,
  key: RecordKey,
  isMade: (record: OrderRecord) => boolean,
): Promise<void> {
  const before = await readRecord(engine.db, key);
  if (isMade(before)) return;
  await lookAtPayments(engine, before, { priority: "buyer", cause: { cause: "sweep" } }).catch((error) => {
    // The refund can wait for the provider, since the payments are looked up again before it is sent.
    if (!(error instanceof ProviderError)) throw error;
  });
  const after = await readRecord(engine.db, key);
  if (returnedElsewhereMinor(after) > returnedElsewhereMinor(before) && !isMade(after))
    throw await changedSince(engine, key.orderId, revisionOf(before));
}

export async function createRefund(engine: Engine, input: RefundInput, by?: ActingOnOrder): Promise<Refund> {
  const { key, paymentId, byHand, ...asked } = validate(refundInput, input);
  const request = { id: engine.ids.carried("refund", key), paymentId, byHand };
  const place = await locatePayment(engine, paymentId);
  const guarded = revisionSeen(by) !== undefined || typeof asked.replaces === "string";
  if (guarded) await assertNothingUnheard(engine, place, (record) => earlierRefund(record, request) !== undefined);
  const isCopyBecause = place.orderId ? undefined : await whyCopy(engine.db, paymentId);
  const record = await command(engine, place, by, (draft) => {
    const payment = byId(draft.payments, paymentId);
    const earlier = earlierRefund(draft, request);
    const facts = { ...request, reason: asked.reason ?? null, metadata: asked.metadata ?? null, guarded };
    if (earlier) {
      requestRefund(draft, { ...facts, amountMinor: asked.amountMinor ?? earlier.amountMinor });
      assertSameRefund(draft, earlier, asked);
      return;
    }
    if (isCopyBecause) throw new PaidonceError("not_supported", `${isCopyBecause} Refund the order's own payment.`);
    checkRoute(engine, payment, byHand?.paidFrom);
    if (asked.lines && draft.order && payment.currency !== draft.order.currency)
      throw new PaidonceError("not_supported", "This payment is in another currency, so it paid for no lines.");
    requestRefund(draft, { ...facts, ...workOut(draft, asked, leftMinor(draft, payment)) });
  }).catch(async (error) => {
    // A key that was used on another order shows only as a clash of ids.
    const other = await paymentOfRefund(engine, request.id);
    throw other && other.id !== paymentId ? keyReused("key", `paymentId ${other.id}`) : error;
  });
  return refundView(record, required(earlierRefund(record, request), "the refund"));
}

export function checkRoute(engine: Engine, payment: PaymentRow, paidFrom?: string): void {
  const obstacle = routeObstacle(engine, payment, paidFrom);
  if (obstacle) throw obstacle;
}

/** A refund either goes through the provider's API or is recorded as made by hand, never both, or it would be counted twice. */
export function routeObstacle(
  { accounts }: Engine,
  { accountId, indicative }: PaymentRow,
  paidFrom?: string,
): PaidonceError | null {
  if (indicative) {
    const remedy = "Refund it in the store's console, and it is then recorded here.";
    return new PaidonceError("not_supported", `A store sold this, and makes its own refunds. ${remedy}`);
  }
  if (paidFrom !== undefined && paidFrom !== "provider") return null;
  const account = accountId === null ? undefined : accounts.withId(accountId);
  if (paidFrom === undefined && account && !account.adapter.refunds) {
    return new PaidonceError(
      "not_supported",
      `"${account.name}" has no API for refunds. Refund it in the provider's dashboard, then record that with \`byHand\`.`,
    );
  }
  if (paidFrom === "provider" && (!account || account.adapter.refunds)) {
    const why = account
      ? `Refunds made in the dashboard of "${account.name}" are found without being recorded.`
      : "No provider holds this money.";
    return new PaidonceError("not_supported", `${why} Use \`byHand\` for money paid back from \`bank\` or \`cash\`.`);
  }
  return null;
}

export async function getRefund(engine: Engine, refundId: string): Promise<Refund> {
  const payment = await paymentOfRefund(engine, validate(id, refundId));
  if (!payment) throw notFound("refund", refundId);
  const record = await readRecord(engine.db, await locatePayment(engine, payment.id));
  return refundView(record, byId(record.refunds, refundId));
}
