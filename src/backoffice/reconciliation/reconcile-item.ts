import type { Account } from "../../core/engine/accounts.ts";
import type { Engine } from "../../core/engine/engine.ts";
import { clearCase, raiseCase } from "../../core/records/cases.ts";
import type { CaseRow } from "../../core/rules/record.ts";
import { confirmsClaim } from "../../core/rules/snapshots.ts";
import { lookAt, lookUp } from "../../core/settlement/look-up.ts";
import { attemptOfSubject, type FoundAttempt } from "../../core/settlement/subjects.ts";
import { required } from "../../platform/collections.ts";
import { toJson } from "../../platform/database/table.ts";
import { MINUTE } from "../../platform/time.ts";
import type { Activity } from "../../providers/contract/messages.ts";
import type { Snapshot } from "../../providers/contract/snapshot.ts";

/** One payment, refund or dispute, as one side has it, with what our records say about it. */
export interface Item extends Activity {
  asked: FoundAttempt | null;
  payment: { id: string; orderId: string | null; feeKnown: boolean } | null;
  stored: { status: string | null; amountMinor: number } | null;
}

export type Verdict = "matched" | "not_ours" | "repaired" | "needs_repair" | "mismatch";

const storedRow = (table: string): string => `
  (select json_build_object('status', r.status, 'amountMinor', r.amount_minor)
   from paidonce.${table} r where r.reference = x.item -> 'claim' ->> 'reference' and r.payment_id = any(array(
     select p.id union all select id from paidonce.payments where order_id = found.asked ->> 'orderId')) limit 1)`;

const COMPARE = `
  select found.asked,
    case when p.id is not null then json_build_object('id', p.id, 'orderId', p.order_id, 'feeKnown', p.fee_minor is not null) end as payment,
    case x.item -> 'claim' ->> 'kind' when 'refund' then ${storedRow("refunds")} when 'dispute' then ${storedRow("disputes")}
      else case when p.id is not null then json_build_object('status', null, 'amountMinor', p.amount_minor) end end as stored
  from json_array_elements($2) with ordinality as x(item, place)
  cross join lateral (select ${attemptOfSubject("$1::int", "x.item -> 'subject'")} as asked offset 0) found
  left join lateral (select id, order_id, fee_minor, amount_minor from paidonce.payments
    where account_id = $1 and reversed_at is null and reference = case x.item -> 'claim' ->> 'kind'
      when 'payment' then x.item -> 'claim' ->> 'reference' else x.item -> 'subject' ->> 'paymentReference' end limit 1) p on true
  order by x.place`;

export async function withOurRecords({ db }: Engine, account: Account, page: Activity[]): Promise<Item[]> {
  const rows = await db.query<Omit<Item, keyof Activity>>(COMPARE, [account.id, toJson(page)]);
  return page.map((activity, index) => ({ ...activity, ...required(rows[index], "our record") }));
}

export function mismatchName(account: Account, { claim }: Activity): string {
  return `${account.id} ${claim.kind} ${claim.reference}`;
}

// Nobody is waiting, so a call may wait long for the rate limiter.
export const BACKGROUND_CALL = { priority: "background", waitMs: 10 * MINUTE } as const;

function agrees({ claim, amountMinor, stored }: Item): boolean {
  const status = "status" in claim ? claim.status : undefined;
  return (
    stored !== null &&
    (status ?? stored.status) === stored.status &&
    (amountMinor ?? stored.amountMinor) === stored.amountMinor
  );
}

function shownIn(snapshot: Snapshot | null, { claim }: Activity): boolean {
  const payments = snapshot?.payments ?? [];
  const rows: { reference: string }[] =
    claim.kind === "payment"
      ? payments
      : payments.flatMap(
          (seen): { reference: string }[] => (claim.kind === "refund" ? seen.refunds : seen.disputes) ?? [],
        );
  return rows.some(({ reference }) => reference === claim.reference);
}

/** A list may name a refund by its checkout alone. An imported payment has no attempt to be found by, so we ask. */
async function withPaymentNamed(engine: Engine, account: Account, item: Item): Promise<Item | undefined> {
  const { subject, claim, amountMinor } = item;
  if (claim.kind === "payment" || subject.paymentReference || !subject.checkoutId) return undefined;
  const snapshot = await lookUp(engine, account, { ...BACKGROUND_CALL, subject, asked: null, thorough: true });
  const owner = snapshot?.payments.find((seen) => shownIn({ ...snapshot, payments: [seen] }, item));
  const named = owner && { subject: { ...subject, paymentReference: owner.reference }, claim, amountMinor };
  return named && (await withOurRecords(engine, account, [named]))[0];
}

/**
 * Compares one item and repairs it by an ordinary look-up. `listed` tells which side it came from: the provider's
 * list, or our own records where that list lacked it.
 */
export async function reconcileItem(
  engine: Engine,
  account: Account,
  item: Item,
  listed: boolean,
  dryRun: boolean,
): Promise<Verdict> {
  const { subject, claim, asked, payment } = item;
  if (!asked && !payment && !engine.ids.isOurs(subject.attemptId)) {
    const named = await withPaymentNamed(engine, account, item);
    return named?.payment ? reconcileItem(engine, account, named, listed, dryRun) : "not_ours";
  }
  const feeMissing = claim.kind === "payment" && account.reportsFees && payment?.feeKnown === false;
  if (listed && agrees(item) && !feeMissing) return "matched";

  const paymentReference = claim.kind === "payment" ? claim.reference : subject.paymentReference;
  const question = {
    ...BACKGROUND_CALL,
    subject: { ...subject, ...(paymentReference && { paymentReference }) },
    asked,
    thorough: true,
  };
  if (dryRun)
    return listed ? "needs_repair" : shownIn(await lookUp(engine, account, question), item) ? "matched" : "mismatch";

  const seen = await lookAt(engine, account, { ...question, cause: { cause: "reconciliation" } });
  if (seen.outcome !== "settled" && seen.snapshot && !payment) return "not_ours";
  const [after = item] = await withOurRecords(engine, account, [
    { subject: question.subject, claim, amountMinor: item.amountMinor },
  ]);
  const sameAmount = (item.amountMinor ?? after.stored?.amountMinor) === after.stored?.amountMinor;
  const confirmed =
    seen.outcome === "settled" && confirmsClaim(seen.record, seen.snapshot, claim) && (sameAmount || !after.stored);
  if (listed ? confirmed : shownIn(seen.snapshot, item)) {
    const changed = after.stored?.status !== item.stored?.status || after.payment?.feeKnown !== item.payment?.feeKnown;
    return changed ? "repaired" : "matched";
  }
  await raiseCase(engine, {
    kind: "reconciliation_mismatch",
    about: mismatchName(account, item),
    accountId: account.id,
    orderId: payment?.orderId ?? asked?.orderId,
    paymentId: payment?.id,
    summary: listed
      ? `The provider's list has ${claim.kind} ${claim.reference} in a form that neither our records nor its own API bear out.`
      : `We recorded ${claim.kind} ${claim.reference}, but the provider no longer shows it.`,
    evidence: {
      listed,
      activity: JSON.stringify({ subject, claim, amountMinor: item.amountMinor }),
      ourAmountMinor: after.stored?.amountMinor ?? null,
    },
  });
  return "mismatch";
}

export async function recheckMismatch(engine: Engine, account: Account, { evidence }: CaseRow): Promise<void> {
  const [item] = await withOurRecords(engine, account, [JSON.parse(String(evidence.activity))]);
  if (!item || (await reconcileItem(engine, account, item, evidence.listed === true, false)) === "mismatch") return;
  await clearCase(engine, { kind: "reconciliation_mismatch", about: mismatchName(account, item) });
}
