import { z } from "zod";
import { providerFailure } from "../accounts/calls.ts";
import { bookOfCase } from "../books/load.ts";
import type { Case } from "../books/views.ts";
import type { Engine } from "../engine/engine.ts";
import { replayEvent } from "../gateway-log/events.ts";
import { resendNotice } from "../notices/list.ts";
import { type Acting, command } from "../operations/command.ts";
import { questionAbout } from "../operations/run.ts";
import { checkRoute } from "../payments/refunds.ts";
import { required } from "../platform/collections.ts";
import { invalidFields, validate } from "../platform/errors.ts";
import { id, text } from "../platform/input.ts";
import { refreshPurchase } from "../purchases/work.ts";
import { recheckMismatch } from "../recovery/reconcile-item.ts";
import type { Book, CaseRow } from "../rules/book.ts";
import { REMEDIES } from "../rules/case-kinds.ts";
import { applyRemedy } from "../rules/remedies.ts";
import { lookAt } from "../settlement/look-up.ts";
import { getCase, readCase } from "./list.ts";

export const remedyInput = z.strictObject({
  remedy: z.enum(REMEDIES),
  /** Required to dismiss a case, and to record an outcome. */
  note: text(2000).optional(),
  /** For `assign`: the order that the payment belongs to. */
  orderId: id.optional(),
});

/** What `cases.resolve` takes. */
export type RemedyInput = z.input<typeof remedyInput>;

export async function resolveCase(engine: Engine, caseId: string, input: RemedyInput, by?: Acting): Promise<Case> {
  const { remedy, note = null, orderId } = validate(remedyInput, input);
  if (note === null && (remedy === "dismiss" || remedy.startsWith("record_"))) {
    throw invalidFields("invalid_request", [
      { field: "note", message: `is required for "${remedy}". Say what you found` },
    ]);
  }
  const row = await readCase(engine, caseId);
  let key = bookOfCase(row);
  if (remedy === "assign" && row.orderId === null && row.paymentId !== null) {
    if (!orderId) throw invalidFields("invalid_request", [{ field: "orderId", message: 'is required for "assign"' }]);
    key = { orderId, paymentIds: [row.paymentId] };
  }
  const acting = { actor: by?.actor ?? "the shop" };
  let applied = false;
  const book = await command(engine, key, acting, (draft) => {
    applied = applyRemedy(draft, { caseId, remedy, note, checkRefundable: (payment) => checkRoute(engine, payment) });
  });
  if (applied && remedy === "replay") await replayEvent(engine, String(row.evidence.eventId), by);
  if (applied && remedy === "resend") await resendNotice(engine, String(row.evidence.noticeId), by);
  if (applied && remedy === "recheck") await recheck(engine, book, row, acting.actor);
  return getCase(engine, caseId);
}

async function recheck(engine: Engine, book: Book, row: CaseRow, actor: string): Promise<void> {
  const account = engine.accounts.withId(required(row.accountId, "the case's account"));
  const { operationId, attemptId, purchaseId } = row.evidence;
  const about = book.operations.find((operation) => operation.id === operationId) ?? {
    kind: row.paymentId ? "refund" : "charge",
    paymentId: row.paymentId,
    attemptId: String(attemptId),
  };
  const asking = { priority: "buyer", cause: { cause: "operator", actor } } as const;
  try {
    if (row.kind === "reconciliation_mismatch") await recheckMismatch(engine, account, row);
    else if (purchaseId) await refreshPurchase(engine, account, String(purchaseId), asking);
    else await lookAt(engine, account, { ...questionAbout(book, about), ...asking });
  } catch (error) {
    throw providerFailure(account, error);
  }
}
