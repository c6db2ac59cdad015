import { z } from "zod";
import type { Engine } from "../../core/engine/engine.ts";
import { type ActingOnOrder, changedSince, revisionSeen } from "../../core/records/acting.ts";
import { type RecordKey, readRecord } from "../../core/records/load.ts";
import { refundView } from "../../core/records/views.ts";
import { returnedElsewhereMinor } from "../../core/rules/crossed-refunds.ts";
import { debtOf } from "../../core/rules/debts.ts";
import { byId } from "../../core/rules/draft.ts";
import type { OrderRecord, PaymentRow } from "../../core/rules/record.ts";
import { earlierRefund, type RefundOrder, requestRefund } from "../../core/rules/refunds.ts";
import { revisionOf } from "../../core/rules/revisions.ts";
import { leftMinor } from "../../core/rules/sums.ts";
import type { Refund } from "../../core/shapes/orders.ts";
import { required } from "../../platform/collections.ts";
import { notFound, PaidonceError, validate, wrongField } from "../../platform/errors.ts";
import { amountMinor, id, idempotencyKey, text } from "../../platform/input.ts";
import { ProviderError } from "../../providers/contract/provider-error.ts";
import { command } from "../operations/command.ts";
import { lookAtPayments } from "../operations/run.ts";
import { whyCopy } from "./copies.ts";
import { locatePayment } from "./read.ts";

export const refundInput = z.strictObject({
  key: idempotencyKey,
  paymentId: id,
  /**
   * Left out, it is all that is left of the payment, or all that is owed for the refund that it replaces.
   * `undefined` is refused, as it is more often a slip.
   */
  amountMinor: amountMinor(1).exactOptional(),
  /** The id of the failed refund that this one makes good. `null` says that it is neither for that nor for a surplus. */
  replaces: id.nullish(),
  reason: text(255).nullish(),
  /** Records a refund that an operator has already made, and sends nothing. */
  byHand: z.strictObject({ paidFrom: z.enum(["provider", "bank", "cash"]), reference: text(255) }).optional(),
});

/** What `refunds.create` takes. The same `key` always gives the same refund. */
export type RefundInput = z.input<typeof refundInput>;

async function paymentOfRefund({ db }: Engine, refundId: string): Promise<string | undefined> {
  const [row] = await db.query<{ id: string }>("select payment_id as id from paidonce.refunds where id = $1", [
    refundId,
  ]);
  return row?.id;
}

/** Refuses a new refund if money turns out to have gone back, on any of the order's payments, without our hearing of it. */
async function assertNothingUnheard(
  engine: Engine,
  key: RecordKey,
  request: Pick<RefundOrder, "id" | "paymentId" | "byHand">,
): Promise<void> {
  const before = await readRecord(engine.db, key);
  if (earlierRefund(before, request)) return;
  await lookAtPayments(engine, before, { priority: "buyer", cause: { cause: "sweep" } }).catch((error) => {
    // The refund can wait for the provider, since the payments are looked up again before it is sent.
    if (!(error instanceof ProviderError)) throw error;
  });
  const after = await readRecord(engine.db, key);
  if (returnedElsewhereMinor(after) > returnedElsewhereMinor(before) && !earlierRefund(after, request))
    throw await changedSince(engine, key.orderId, revisionOf(before));
}

/** The sum of a refund that gives none. */
function wholeMinor(record: OrderRecord, payment: PaymentRow, replaces: string | null | undefined): number {
  const failed = record.refunds.find((refund) => refund.id === replaces);
  if (!failed) return leftMinor(record, payment);
  const { owedMinor, certainMinor } = debtOf(record, failed);
  if (certainMinor === owedMinor) return owedMinor;
  const message = "is required, as money that has gone back since the refund failed may have been in its place";
  throw wrongField("amountMinor", message);
}

export async function createRefund(engine: Engine, input: RefundInput, by?: ActingOnOrder): Promise<Refund> {
  const { key, paymentId, amountMinor: asked, reason = null, byHand, replaces } = validate(refundInput, input);
  const refundId = engine.ids.carried("refund", key);
  const refuseOtherPayment = async (): Promise<void> => {
    const other = (await paymentOfRefund(engine, refundId)) ?? paymentId;
    if (other !== paymentId)
      throw new PaidonceError(
        "key_reused",
        `This key was used for a refund with paymentId ${other}. Use a new one for another refund.`,
      );
  };
  const place = await locatePayment(engine, paymentId);
  const guarded = revisionSeen(by) !== undefined || typeof replaces === "string";
  if (guarded) await assertNothingUnheard(engine, place, { id: refundId, paymentId, byHand });
  const isCopyBecause = place.orderId ? undefined : await whyCopy(engine.db, paymentId);
  const record = await command(engine, place, by, (draft) => {
    const payment = byId(draft.payments, paymentId);
    const earlier = earlierRefund(draft, { id: refundId, paymentId, byHand });
    if (!earlier && isCopyBecause)
      throw new PaidonceError("not_supported", `${isCopyBecause} Refund the order's own payment.`);
    if (!earlier) checkRoute(engine, payment, byHand?.paidFrom);
    const amount = asked ?? earlier?.amountMinor ?? Math.max(wholeMinor(draft, payment, replaces), 1);
    requestRefund(draft, { id: refundId, paymentId, amountMinor: amount, reason, byHand, replaces, guarded });
  }).catch(async (error) => {
    // A key that was used on another order shows only as a clash of ids.
    await refuseOtherPayment();
    throw error;
  });
  return refundView(record, required(earlierRefund(record, { id: refundId, paymentId, byHand }), "the refund"));
}

/** A refund either goes through the provider's API or is recorded as made by hand, never both, or it would be counted twice. */
export function checkRoute({ accounts }: Engine, { accountId, indicative }: PaymentRow, paidFrom?: string): void {
  if (indicative) {
    const remedy = "Refund it in the store's console, and it is then recorded here.";
    throw new PaidonceError("not_supported", `A store sold this, and makes its own refunds. ${remedy}`);
  }
  if (paidFrom !== undefined && paidFrom !== "provider") return;
  const account = accountId === null ? undefined : accounts.withId(accountId);
  if (paidFrom === undefined && account && !account.adapter.refunds) {
    throw new PaidonceError(
      "not_supported",
      `"${account.name}" has no API for refunds. Refund it in the provider's dashboard, then record that with \`byHand\`.`,
    );
  }
  if (paidFrom === "provider" && (!account || account.adapter.refunds)) {
    const why = account
      ? `Refunds made in the dashboard of "${account.name}" are found without being recorded.`
      : "No provider holds this money.";
    throw new PaidonceError("not_supported", `${why} Use \`byHand\` for money paid back from \`bank\` or \`cash\`.`);
  }
}

export async function getRefund(engine: Engine, refundId: string): Promise<Refund> {
  const paymentId = await paymentOfRefund(engine, validate(id, refundId));
  if (!paymentId) throw notFound("refund", refundId);
  const record = await readRecord(engine.db, await locatePayment(engine, paymentId));
  return refundView(record, byId(record.refunds, refundId));
}
