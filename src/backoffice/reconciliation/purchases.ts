import pLimit from "p-limit";
import { isFollowed, lookAtPurchases, lookUpPurchases } from "../../billing/purchases/look-up.ts";
import { findPurchase, purchaseId } from "../../billing/purchases/rows.ts";
import { isNews } from "../../billing/purchases/settle.ts";
import type { Account } from "../../core/engine/accounts.ts";
import type { Engine } from "../../core/engine/engine.ts";
import { callProvider } from "../../core/settlement/provider-calls.ts";
import { allFinished } from "../../platform/collections.ts";
import { nextStamp } from "../../platform/database/queue.ts";
import { timestamp } from "../../platform/database/table.ts";
import type { Window } from "../../providers/contract/adapter.ts";
import type { PurchaseSubject } from "../../providers/contract/messages.ts";
import { BACKGROUND_CALL, type Verdict } from "./reconcile-item.ts";
import { retrying, retryingIo } from "./retrying.ts";

const PAGE_SIZE = 200;

// Those that were fetched since the run began need no second look.
const CHARGED_IN_WINDOW = `
  select id, reference from paidonce.purchases p where account_id = $1 and id > $2 and stamp < $3 and id in (
    select purchase_id from paidonce.purchase_transactions where at >= ${timestamp("$4")} and at < ${timestamp("$5")})
  order by id limit ${PAGE_SIZE}`;

interface Comparison {
  window: Window;
  dryRun: boolean;
  /** Told of each purchase, by our id. */
  record(verdict: Verdict, purchaseId: string): void;
}

/** Looks at every purchase in the store's history for the window, and then at those that we saw charged in it. */
export async function reconcilePurchases(engine: Engine, account: Account, comparison: Comparison): Promise<void> {
  const { purchases } = account.adapter;
  if (!purchases) return;
  const { window, dryRun, record } = comparison;
  const stamp = await nextStamp(engine.db);
  const limit = pLimit(8);
  // A history names one purchase many times.
  const counted = new Set<string>();

  async function compare(subject: PurchaseSubject): Promise<void> {
    const question = { ...BACKGROUND_CALL, subject };
    const verdicts: [string, Verdict][] = [];
    if (dryRun) {
      for (const seen of await lookUpPurchases(engine, account, question)) {
        const id = purchaseId(engine, account.id, seen.environment, seen.reference);
        if (isFollowed(account, seen))
          verdicts.push([id, isNews(await findPurchase(engine.db, id), seen) ? "needs_repair" : "matched"]);
      }
    } else {
      const looked = await lookAtPurchases(engine, account, { ...question, cause: { cause: "reconciliation" } });
      for (const { id } of looked.purchases) verdicts.push([id, looked.news.has(id) ? "repaired" : "matched"]);
    }
    for (const [id, verdict] of verdicts) if (counted.size < counted.add(id).size) record(verdict, id);
  }

  async function compareAll(subjects: PurchaseSubject[]): Promise<void> {
    const distinct = new Map(subjects.map((each) => [JSON.stringify([each.reference, each.customerIds]), each]));
    // With no transaction named, the look-up is a thorough one.
    const whole = [...distinct.values()].map(({ reference, customerIds, hints }) => ({
      reference,
      customerIds,
      hints,
    }));
    await allFinished(whole.map((subject) => limit(() => retrying(engine, () => compare(subject)))));
  }

  await callProvider(engine, account, BACKGROUND_CALL, async (io) => {
    for await (const page of purchases.listChanged?.(window, retryingIo(engine, io)) ?? []) await compareAll(page);
  });
  for (let after: string | undefined = ""; after !== undefined; ) {
    const values: unknown[] = [account.id, after, stamp, window.from, window.to];
    const rows = await engine.db.query<{ id: string; reference: string }>(CHARGED_IN_WINDOW, values);
    await compareAll(rows.filter(({ id }) => !counted.has(id)));
    after = rows[PAGE_SIZE - 1]?.id;
  }
}
