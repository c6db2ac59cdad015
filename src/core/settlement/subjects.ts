import { instant } from "../../platform/database/table.ts";
import type { KnownAttempt } from "../../providers/contract/adapter.ts";
import type { AttemptRow } from "../rules/record.ts";

/** An attempt of ours that a subject or a snapshot names. */
export interface FoundAttempt extends KnownAttempt {
  orderId: string;
  accountId: number;
}

export function foundAttempt({
  id,
  orderId,
  accountId,
  kind,
  checkoutId,
  amountMinor,
  currency,
  createdAt,
  details,
}: AttemptRow): FoundAttempt {
  return { id, orderId, accountId, kind, checkoutId, amountMinor, currency, createdAt, details };
}

/** SQL for the `FoundAttempt` with the given id, as JSON. */
export function attemptJson(idSql: string): string {
  return `(select row_to_json(found) from (
    select id, order_id as "orderId", account_id as "accountId", kind, checkout_id as "checkoutId", amount_minor as "amountMinor",
      currency, ${instant("created_at")} as "createdAt", details
    from paidonce.attempts where id = ${idSql}) found)`;
}

export function attemptIdByCheckout(accountSql: string, checkoutSql: string): string {
  return `(select id from paidonce.attempts where checkout_id = ${checkoutSql} and account_id = ${accountSql})`;
}

/** SQL for the attempt that a `Subject`, given as JSON, names on an account: by our id, or by a provider's id that we stored. */
export function attemptOfSubject(accountSql: string, subjectSql: string): string {
  const byPayment = `(select attempt_id from paidonce.payments
    where reference = ${subjectSql} ->> 'paymentReference' and account_id = ${accountSql} and reversed_at is null)`;
  return `coalesce(
    ${attemptJson(`${subjectSql} ->> 'attemptId' and account_id = ${accountSql}`)},
    ${attemptJson(attemptIdByCheckout(accountSql, `${subjectSql} ->> 'checkoutId'`))},
    ${attemptJson(byPayment)})`;
}
