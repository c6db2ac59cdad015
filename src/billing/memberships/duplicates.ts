import type { Engine } from "../../core/engine/engine.ts";
import { closing, findCase, opening } from "../../core/records/cases.ts";
import type { RecordTransaction } from "../../core/records/transaction.ts";
import { caseId } from "../../core/rules/cases.ts";
import { timestamp } from "../../platform/database/table.ts";
import type { MembershipRow } from "./membership.ts";

// For each name that this membership ($3) has granted and something else has too: what grants it now. A membership in
// its grace counts, since its card is still being tried. A store's does not, since it is the customer's to renew.
const OVERLAPS = `
  select g.name, coalesce(array_agg(g.source_id order by g.source_id) filter (where m.allow_duplicate is not true and (
    g.until is null or g.until + interval '1 ms' * case when m.id is null then 0 else g.leeway_ms end > ${timestamp("$4")}
  )), '{}') as "sourceIds"
  from paidonce.grants g left join paidonce.memberships m on g.source = 'membership' and m.id = g.source_id
  where g.customer_id = $1 and g.mode = $2
  group by g.name having count(*) > 1 and bool_or(g.source_id = $3) order by g.name`;

/** Enough to act on, for a shop that sells hundreds to one customer and never said so. */
const LISTED_MAX = 10;

/**
 * Opens a case while a customer pays twice for one entitlement, and closes it when they no longer do.
 * Call it after `setGrants`, whose lock on the customer's access lets two sign-ups at once see each other.
 */
export async function reviewDuplicates(
  { ids, clock }: Engine,
  tx: RecordTransaction,
  { id: membershipId, customerId, mode }: MembershipRow,
): Promise<void> {
  const overlaps = await tx.query<{ name: string; sourceIds: string[] }>(OVERLAPS, [
    customerId,
    mode,
    membershipId,
    clock.now(),
  ]);
  for (const { name, sourceIds } of overlaps) {
    const about = { kind: "duplicate_membership", about: JSON.stringify([mode, customerId, name]) } as const;
    const id = caseId(ids, about);
    const stored = await findCase(tx, id);
    const listed = sourceIds.slice(0, LISTED_MAX);
    const isDouble = sourceIds.length > 1 && sourceIds.some((each) => each.startsWith("mem_"));
    // Whoever dismissed the case did not know of one that has come since.
    const isNews = listed.some((each) => !String(stored?.evidence.grantedBy).includes(each));
    if (stored && (isDouble ? stored.decided && isNews : stored.status === "open" || stored.decided))
      await tx.changeOne(closing(stored));
    if (!isDouble || (stored?.decided && !isNews)) continue;
    const grantedBy = listed.join(", ");
    const summary = `A customer pays more than once for "${name}": ${grantedBy}. Cancel and refund what is not meant.`;
    if (stored?.status === "open" && stored.summary === summary) continue;
    const problem = { ...about, summary, evidence: { customerId, entitlement: name, grantedBy } };
    await tx.changeOne(opening(stored ?? { id }, problem));
  }
}
