import type { Engine } from "../../core/engine/engine.ts";
import { closing, findCase, opening } from "../../core/records/cases.ts";
import type { RecordTransaction } from "../../core/records/transaction.ts";
import { caseId } from "../../core/rules/cases.ts";
import { netMinor } from "../../core/rules/sums.ts";
import { describeAmount, sumOf } from "../../platform/money/amounts.ts";
import type { MembershipDraft } from "./rules/draft.ts";
import { standingOf } from "./rules/standing.ts";

/** Money that the member has paid and can get nothing for, with the orders to refund. */
function unusedOf({ membership, record, orders }: MembershipDraft): { minor: number; orderIds: string[]; why: string } {
  const { endedAt, creditMinor, backing, period } = membership;
  if (endedAt !== null && creditMinor > 0) {
    const orderIds = backing.flatMap((each) => (each.creditMinor > each.takenMinor ? each.orderId : []));
    return { minor: creditMinor, orderIds, why: "was still its credit when it ended" };
  }
  const upgrades = standingOf(record) === "returned" ? (period?.upgrades ?? []) : [];
  const held = upgrades.flatMap(({ orderId }) => orders.get(orderId) ?? []).filter((order) => netMinor(order) > 0);
  const why = "paid to upgrade a period whose own payment has gone back";
  return { minor: sumOf(held, netMinor), orderIds: held.map(({ id }) => id), why };
}

/** Opens a case while the shop holds a member's money that buys nothing, and closes it when that has gone back. */
export async function reviewUnused({ ids }: Engine, tx: RecordTransaction, draft: MembershipDraft): Promise<void> {
  const { id: membershipId, customerId, currency, period, backing, creditMinor } = draft.membership;
  if (backing.length === 0 && creditMinor <= 0) return;
  const about = { kind: "membership_unused", about: `${membershipId} ${period?.number}` } as const;
  const id = caseId(ids, about);
  const stored = await findCase(tx, id);
  const { minor, orderIds, why } = unusedOf(draft);
  if (minor === 0) {
    if (stored?.status === "open") await tx.changeOne(closing(stored));
    return;
  }
  const summary = `A member gets nothing for ${describeAmount(minor, currency)}, which ${why}. Refund it, or dismiss this.`;
  if (stored?.decided || (stored?.status === "open" && stored.summary === summary)) return;
  const evidence = { membershipId, customerId, unusedMinor: minor, currency, paidBy: orderIds.join(", ") };
  await tx.changeOne(opening(stored ?? { id }, { ...about, summary, evidence }));
}
