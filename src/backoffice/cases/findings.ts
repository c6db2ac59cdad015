import { endAccess, recordPrice, unpricedTransaction } from "../../billing/purchases/findings.ts";
import { findPurchase } from "../../billing/purchases/rows.ts";
import type { Engine } from "../../core/engine/engine.ts";
import { type ActingOnOrder, causeOf } from "../../core/records/acting.ts";
import { readRecord, recordOfCase } from "../../core/records/load.ts";
import { recordChargeback } from "../../core/rules/disputes.ts";
import { byId } from "../../core/rules/draft.ts";
import type { CaseRow } from "../../core/rules/record.ts";
import { command } from "../../flows/operations/command.ts";
import { locatePayment } from "../../flows/payments/read.ts";
import { required } from "../../platform/collections.ts";
import { wrongField } from "../../platform/errors.ts";
import type { RemedyInput } from "./resolve.ts";

// These remedies change a payment or a purchase that may lie outside the case's own record, so they commit apart from it.

function given<Field extends keyof RemedyInput>(input: RemedyInput, field: Field): NonNullable<RemedyInput[Field]> {
  const value = input[field];
  if (value === undefined || value === null) throw wrongField(field, `is required for "${input.remedy}"`);
  return value;
}

/** The payment that the case is about, where that is plain. */
async function paymentOfCase({ db }: Engine, row: CaseRow): Promise<string | undefined> {
  if (row.paymentId || !row.orderId) return row.paymentId ?? undefined;
  const { payments } = await readRecord(db, recordOfCase(row));
  const there = payments.filter(({ accountId }) => accountId === row.accountId);
  return there.length === 1 ? there[0]?.id : undefined;
}

/** Harmless to repeat, so it comes before the case is closed. */
export async function bookChargeback(
  engine: Engine,
  row: CaseRow,
  input: RemedyInput,
  by: ActingOnOrder,
): Promise<void> {
  const amountMinor = given(input, "amountMinor");
  if (amountMinor === 0) throw wrongField("amountMinor", "must be more than zero");
  const paymentId = input.paymentId ?? (await paymentOfCase(engine, row)) ?? given(input, "paymentId");
  await command(engine, await locatePayment(engine, paymentId), by, (draft) => {
    const { accountId, orderId, currency, indicative } = byId(draft.payments, paymentId);
    if (accountId !== row.accountId || indicative || (row.orderId ?? orderId) !== orderId)
      throw wrongField(
        "paymentId",
        "must be a payment that the case's account took, on the case's order if it has one",
      );
    if ((input.currency ?? currency) !== currency) throw wrongField("currency", `must be the payment's, ${currency}`);
    recordChargeback(draft, paymentId, row.id, amountMinor);
  });
}

/** Harmless to repeat, so it comes before the case is closed. */
export function endPurchaseAccess(engine: Engine, row: CaseRow, by: ActingOnOrder): Promise<void> {
  return endAccess(engine, String(row.evidence.purchaseId), causeOf(by));
}

/** Checks the input, and gives the step that books it. That closes the case, so the remedy is logged on it first. */
export async function preparePrice(
  engine: Engine,
  row: CaseRow,
  input: RemedyInput,
  by: ActingOnOrder,
): Promise<() => Promise<void>> {
  const price = { amountMinor: given(input, "amountMinor"), currency: given(input, "currency") };
  const purchase = required(await findPurchase(engine.db, String(row.evidence.purchaseId)), "the case's purchase");
  const transaction = unpricedTransaction(purchase, input.transactionId);
  return () => recordPrice(engine, purchase.id, transaction, price, causeOf(by));
}
