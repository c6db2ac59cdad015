import { z } from "zod";
import { refreshPurchase } from "../../billing/purchases/work.ts";
import type { Engine } from "../../core/engine/engine.ts";
import type { ActingOnOrder } from "../../core/records/acting.ts";
import { changeRecord } from "../../core/records/change.ts";
import { type RecordKey, readRecord, recordOfCase } from "../../core/records/load.ts";
import { CASE_REMEDIES, REMEDIES, type Remedy } from "../../core/rules/case-kinds.ts";
import { byId } from "../../core/rules/draft.ts";
import type { CaseRow, OrderRecord } from "../../core/rules/record.ts";
import { applyRemedy, keepNote, resolvedAlready } from "../../core/rules/remedies.ts";
import { lookAt } from "../../core/settlement/look-up.ts";
import { providerFailure } from "../../core/settlement/provider-calls.ts";
import type { Case } from "../../core/shapes/orders.ts";
import { resendNotice, resendNotices } from "../../flows/notices/list.ts";
import { command } from "../../flows/operations/command.ts";
import { lookAtPayments, questionAbout } from "../../flows/operations/run.ts";
import { whyCopy } from "../../flows/payments/copies.ts";
import { checkRoute } from "../../flows/payments/refunds.ts";
import { replayEvent } from "../../inbox/events.ts";
import { required } from "../../platform/collections.ts";
import { PaidonceError, validate, wrongField } from "../../platform/errors.ts";
import { amountMinor, id, text } from "../../platform/input.ts";
import { currencyCode } from "../../providers/adapter-kit/settings.ts";
import { ProviderError } from "../../providers/contract/provider-error.ts";
import { recheckMismatch } from "../reconciliation/reconcile-item.ts";
import { bookChargeback, endPurchaseAccess, preparePrice } from "./findings.ts";
import { getCase, readCase } from "./list.ts";

export const remedyInput = z.strictObject({
  remedy: z.enum(REMEDIES),
  /** Required to dismiss a case, and to record an outcome. */
  note: text(2000).optional(),
  /** For `assign`: the order that the payment belongs to. */
  orderId: id.optional(),
  /** For `record_chargeback`, the sum taken back. For `record_price`, what the buyer paid, with its `currency`. */
  amountMinor: amountMinor(0).optional(),
  currency: currencyCode.optional(),
  /** For `record_chargeback`, where the case is not about one payment. */
  paymentId: id.optional(),
  /** For `record_price`, where several of the purchase's transactions have no price. */
  transactionId: id.optional(),
});

/** What `cases.resolve` takes. */
export type RemedyInput = z.input<typeof remedyInput>;

export async function resolveCase(
  engine: Engine,
  caseId: string,
  input: RemedyInput,
  by?: ActingOnOrder,
): Promise<Case> {
  const choice = validate(remedyInput, input);
  const { remedy, note = null, orderId } = choice;
  if (note === null && (remedy === "dismiss" || remedy === "end_access" || remedy.startsWith("record_"))) {
    throw wrongField("note", `is required for "${remedy}". Say what you found`);
  }
  const row = await readCase(engine, caseId);
  let key = recordOfCase(row);
  if (remedy === "assign" && row.orderId === null && row.paymentId !== null) {
    if (!orderId) throw wrongField("orderId", 'is required for "assign"');
    key = { orderId, paymentIds: [row.paymentId] };
  }
  const acting = { ...by, actor: by?.actor ?? "the shop" };
  if (row.kind === "unmatched_payment" && MOVES_MONEY.includes(remedy)) {
    const why = await whyCopy(engine.db, row.paymentId);
    if (why) throw new PaidonceError("remedy_not_offered", `${why} Dismiss the case.`);
  }
  if (row.status === "open" && MOVES_MONEY.includes(remedy)) await lookUpPayments(engine, key, remedy);
  const offered = row.status === "open" && CASE_REMEDIES[row.kind].includes(remedy) ? remedy : null;
  const bookPrice = offered === "record_price" ? await preparePrice(engine, row, choice, acting) : null;
  if (offered === "end_access") await endPurchaseAccess(engine, row, acting);
  if (offered === "record_chargeback") {
    await bookChargeback(engine, row, choice, acting);
    // The revision was checked there, and booking it has made a new one.
    acting.ifRevision = undefined;
  }
  let applied = false;
  const record = await command(engine, key, acting, (draft) => {
    applied = applyRemedy(draft, { caseId, remedy, note, checkRefundable: (payment) => checkRoute(engine, payment) });
  }).catch(async (error) => {
    throw await lostRace(engine, caseId, error, { actor: acting.actor, note });
  });
  if (applied) await bookPrice?.();
  if (applied && remedy === "replay") await replayEvent(engine, String(row.evidence.eventId), by);
  const { noticeId, destination } = row.evidence;
  if (applied && remedy === "resend")
    await (noticeId
      ? resendNotice(engine, String(noticeId), by)
      : resendNotices(engine, { destination: String(destination) }, by));
  if (applied && remedy === "recheck") await recheck(engine, record, row, acting.actor);
  return getCase(engine, caseId);
}

export const MOVES_MONEY: Remedy[] = ["refund", "credit", "accept", "assign"];

/** Money may have gone back in a provider's dashboard, on any of the order's payments, without our hearing of it. */
async function lookUpPayments(engine: Engine, key: RecordKey, remedy: Remedy): Promise<void> {
  try {
    await lookAtPayments(engine, await readRecord(engine.db, key), { priority: "buyer", cause: { cause: "sweep" } });
  } catch (error) {
    if (!(error instanceof ProviderError)) throw error;
    // A refund can wait for the provider, since the payments are looked up again before it is sent.
    if (remedy === "refund") return;
    const why = `The provider could not be asked how the money stands (${error.message}), so nothing was done`;
    throw new PaidonceError("provider_unavailable", `${why}. Try again shortly.`);
  }
}

/** Tells an operator that the case was changed or resolved before their request, and keeps their finding on the case. */
async function lostRace(
  engine: Engine,
  caseId: string,
  error: unknown,
  { actor, note }: { actor: string; note: string | null },
): Promise<unknown> {
  if (!(error instanceof PaidonceError) || !["order_changed", "remedy_not_offered"].includes(error.code)) return error;
  const row = await readCase(engine, caseId);
  if (row.status === "open") return error;
  const { message } = error.code === "order_changed" && row.orderId ? error : resolvedAlready(row);
  if (note === null) return new PaidonceError(error.code, message);
  await changeRecord(engine, recordOfCase(row), { cause: "operator", actor }, (draft) =>
    keepNote(draft, byId(draft.cases, caseId), note),
  );
  return new PaidonceError(error.code, `${message} Your note was kept on the case.`);
}

async function recheck(engine: Engine, record: OrderRecord, row: CaseRow, actor: string): Promise<void> {
  const account = engine.accounts.withId(required(row.accountId, "the case's account"));
  const { operationId, attemptId, purchaseId } = row.evidence;
  const about = record.operations.find((operation) => operation.id === operationId) ?? {
    kind: row.paymentId ? "refund" : "charge",
    paymentId: row.paymentId,
    attemptId: String(attemptId),
  };
  const asking = { priority: "buyer", cause: { cause: "operator", actor } } as const;
  try {
    if (row.kind === "reconciliation_mismatch") await recheckMismatch(engine, account, row);
    else if (purchaseId) await refreshPurchase(engine, account, String(purchaseId), asking);
    else await lookAt(engine, account, { ...questionAbout(record, about), ...asking });
  } catch (error) {
    throw providerFailure(account, error);
  }
}
