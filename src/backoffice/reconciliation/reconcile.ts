import pLimit from "p-limit";
import { z } from "zod";
import type { Account } from "../../core/engine/accounts.ts";
import type { Engine } from "../../core/engine/engine.ts";
import type { Acting } from "../../core/records/acting.ts";
import { keepAction } from "../../core/records/actions.ts";
import { clearCase } from "../../core/records/cases.ts";
import { caseId } from "../../core/rules/cases.ts";
import { callProvider, providerIo } from "../../core/settlement/provider-calls.ts";
import type { Reconciliation } from "../../core/shapes/accounts.ts";
import { allFinished, required } from "../../platform/collections.ts";
import { isDatabaseDown } from "../../platform/database/database.ts";
import { instant, timestamp, toJson } from "../../platform/database/table.ts";
import { invalidFields, messageOf, validate } from "../../platform/errors.ts";
import { id, time } from "../../platform/input.ts";
import { DAY, type Instant, MINUTE } from "../../platform/time.ts";
import type { Window } from "../../providers/contract/adapter.ts";
import type { Activity } from "../../providers/contract/messages.ts";
import { reviewFees } from "../fees/overcharges.ts";
import { reviewPayoutCases } from "../payouts/cases.ts";
import { findPayouts } from "../payouts/find.ts";
import { matchLines } from "../statements/automatic.ts";
import { reconcilePurchases } from "./purchases.ts";
import { BACKGROUND_CALL, mismatchName, reconcileItem, type Verdict, withOurRecords } from "./reconcile-item.ts";
import { type Counts, type Finding, getReconciliation } from "./reconciliations.ts";
import { retrying, retryingIo } from "./retrying.ts";
import { beginRun, endRun, recordProgress, withoutRepeats } from "./runs.ts";
import { slicesOf } from "./slices.ts";

/** A record can show in a list well after the time that it is stamped with, so each run overlaps the one before. */
const OVERLAP_MS = 2 * DAY;

/** Where there are no lists, payments are asked about one by one for as long as most refunds come. */
const WITHOUT_LISTS_MS = 30 * DAY;

/** The counts hold all of them. A run's record names only the first few. */
const FINDINGS_KEPT_MAX = 200;

const PAGE_SIZE = 200;

export const reconcileInput = z.strictObject({
  /** The default is every account. */
  account: id.optional(),
  /** The default is two days before the end of the last good run. */
  from: time.optional(),
  to: time.optional(),
  /** Compares and reports, and changes nothing. */
  dryRun: z.boolean().default(false),
});

/** What `reconcile` takes. */
export type ReconcileInput = z.input<typeof reconcileInput> & {
  /** Called after each page. */
  onProgress?(progress: { account: string; counts: Counts }): void;
};

/** Accounts run side by side, and one that fails is reported as such without stopping the others. */
export async function reconcile(engine: Engine, input: ReconcileInput = {}, by?: Acting): Promise<Reconciliation[]> {
  const { onProgress, ...given } = input;
  const { account: name, ...choices } = validate(reconcileInput, given);
  if ((choices.from ?? -Infinity) >= (choices.to ?? engine.clock.now())) {
    throw invalidFields("invalid_request", [
      { field: "from", message: "must be before `to`, which is now unless you give it" },
    ]);
  }
  const accounts = name ? [engine.accounts.named(name)] : engine.accounts.all;
  await keepAction(engine, by, `reconciled ${name ? `"${name}"` : "every account"}`, { subjectId: name });
  const runs = await allFinished(
    accounts.map((account) => reconcileAccount(engine, account, { ...choices, onProgress })),
  );
  if (!name) engine.accounts.refuseSetAside();
  return runs;
}

type Choices = {
  from?: Instant | undefined;
  to?: Instant | undefined;
  dryRun: boolean;
  onProgress?: ReconcileInput["onProgress"];
};

export async function reconcileAccount(engine: Engine, account: Account, choices: Choices): Promise<Reconciliation> {
  const { db, clock } = engine;
  const startedAt = clock.now();
  const [mark] = await db.query<{ at: Instant }>(
    `select ${instant("coalesce(reconciled_to, created_at)")} as at from paidonce.accounts where id = $1`,
    [account.id],
  );
  const coveredTo = required(mark, "the account").at;
  const to = choices.to ?? startedAt;
  const from = choices.from ?? Math.min(coveredTo, to) - (account.adapter.listActivity ? OVERLAP_MS : WITHOUT_LISTS_MS);
  const counts: Counts = { matched: 0, repaired: 0, needsRepair: 0, mismatched: 0, notOurs: 0 };
  const runId = await beginRun(engine, account, { kind: "reconciliation", from, to, dryRun: choices.dryRun, counts });
  const run: Run = { engine, account, id: runId, startedAt, counts, findings: [], ...choices };
  let error: string | null = null;
  try {
    // A window that ends now reaches a little past it, since the provider's clock may be ahead of ours.
    await compareBothWays(run, { from, to: choices.to ?? to + MINUTE });
    // After the payments, so that a payout's lines find those which this run has repaired.
    if (!choices.dryRun) await reconcilePayouts(run);
    if (!choices.dryRun) await reviewFees(engine, account, from, choices.to ?? to + MINUTE);
  } catch (thrown) {
    if (isDatabaseDown(thrown)) throw thrown;
    error = messageOf(thrown);
  }
  await db.plainTransaction(async (tx) => {
    await endRun(engine, tx, { ...run, error });
    if (error !== null || choices.dryRun || from > coveredTo) return;
    await tx.query(`update paidonce.accounts set reconciled_to = ${timestamp("$2")} where id = $1`, [
      account.id,
      Math.max(coveredTo, Math.min(to, startedAt)),
    ]);
  });
  return getReconciliation(engine, run.id);
}

interface Run extends Choices {
  engine: Engine;
  account: Account;
  id: number;
  startedAt: Instant;
  counts: Counts;
  findings: Finding[];
}

async function reconcilePayouts({ engine, account, id: runId, from, to }: Run): Promise<void> {
  const io = retryingIo(engine, providerIo(engine, account, BACKGROUND_CALL));
  const outcome = await findPayouts(engine, account, io, { from, to });
  if (Object.keys(engine.settings.banks).length > 0) await matchLines(engine);
  if (!outcome) return;
  await engine.db.query("update paidonce.reconciliations set payouts = $2 where id = $1", [runId, toJson(outcome)]);
  await reviewPayoutCases(engine);
}

const COUNT_OF: Record<Verdict, keyof Counts> = {
  matched: "matched",
  repaired: "repaired",
  needs_repair: "needsRepair",
  mismatch: "mismatched",
  not_ours: "notOurs",
};

// The statistics predate this run's rows. Without `offset 0` the planner reads them all again for each payment.
const unseen = (kind: string, reference: string): string =>
  `not exists (select from paidonce.reconciliation_seen s where (s.run_id, s.kind, s.reference) = ($1, '${kind}', ${reference}) offset 0)`;

// What was recorded after the run began may be newer than the pages that it read.
const OUR_UNSEEN_PAYMENTS = `
  select 'payment' as kind, p.reference, p.reference as "paymentReference", ${instant("p.paid_at")} as at, p.id from paidonce.payments p
  where p.account_id = $2 and p.paid_at >= ${timestamp("$3")} and (p.paid_at, p.id) > (${timestamp("$3")}, $4) and p.paid_at < ${timestamp("$5")}
    and not p.indicative and p.recorded_at <= ${timestamp("$6")} and ${unseen("payment", "p.reference")}
  order by p.paid_at, p.id limit ${PAGE_SIZE}`;

const OUR_UNSEEN_REFUNDS = `
  select 'refund' as kind, r.reference, p.reference as "paymentReference", ${instant("r.created_at")} as at, r.id
  from paidonce.refunds r join paidonce.payments p on p.id = r.payment_id
  where p.account_id = $2 and r.created_at >= ${timestamp("$3")} and (r.created_at, r.id) > (${timestamp("$3")}, $4) and r.created_at < ${timestamp("$5")}
    and r.created_at <= ${timestamp("$6")} and not p.indicative and r.origin <> 'by_hand' and r.status <> 'failed' and r.reference is not null and ${unseen("refund", "r.reference")}
  order by r.created_at, r.id limit ${PAGE_SIZE}`;

const FIRST_PAID = `
  select ${instant("min(paid_at)")} as at from paidonce.payments
  where account_id = $1 and paid_at >= ${timestamp("$2")} and paid_at < ${timestamp("$3")}`;

/** When the account's history begins, which an import puts before the account itself. */
async function busyFrom({ engine, account }: Run, window: Window): Promise<Instant> {
  const [first] = await engine.db.plainTransaction((tx) =>
    tx.query<{ at: Instant | null }>(FIRST_PAID, [account.id, window.from, account.createdAt]),
  );
  return first?.at ?? account.createdAt;
}

async function compareBothWays(run: Run, window: Window): Promise<void> {
  const { engine, account } = run;
  const { db } = engine;
  const openCases = await db.query<{ id: string }>(
    "select id from paidonce.cases where status = 'open' and kind = 'reconciliation_mismatch' and account_id = $1",
    [account.id],
  );
  const compare = pageComparer(run, new Set(openCases.map((open) => open.id)));

  // Purchases come first, so that the payments which they bring are known by the time that the lists show them.
  await reconcilePurchases(engine, account, {
    window,
    dryRun: run.dryRun,
    record: (verdict, reference) => tally(run, verdict, { kind: "purchase", reference, orderId: null }),
  });

  const busy = { from: await busyFrom(run, window), to: run.startedAt };
  await callProvider(engine, account, BACKGROUND_CALL, async (io) => {
    for (const slice of slicesOf(window, busy)) {
      for await (const page of account.adapter.listActivity?.(slice, retryingIo(engine, io)) ?? []) {
        await compare(await withoutRepeats(engine, run.id, page), true);
      }
    }
  });

  for (const sql of [OUR_UNSEEN_PAYMENTS, OUR_UNSEEN_REFUNDS]) {
    for (let after: { at: Instant; id: string } | undefined = { at: window.from, id: "" }; after; ) {
      const values: unknown[] = [run.id, account.id, after.at, after.id, window.to, run.startedAt];
      const rows = await db.snapshot((tx) =>
        tx.query<{ kind: "payment" | "refund"; reference: string; paymentReference: string; at: Instant; id: string }>(
          sql,
          values,
        ),
      );
      await compare(
        rows.map(({ kind, reference, paymentReference }) => ({
          subject: { paymentReference },
          claim: { kind, reference },
        })),
        false,
      );
      after = rows[PAGE_SIZE - 1];
    }
  }
}

function tally({ counts, findings }: Run, verdict: Verdict, about: Omit<Finding, "verdict">): void {
  counts[COUNT_OF[verdict]]++;
  if (verdict !== "matched" && verdict !== "not_ours" && findings.length < FINDINGS_KEPT_MAX)
    findings.push({ ...about, verdict });
}

function pageComparer(run: Run, openCases: Set<string>): (page: Activity[], listed: boolean) => Promise<void> {
  const { engine, account, counts, dryRun } = run;
  const limit = pLimit(16);
  return async (page, listed) => {
    if (page.length === 0) return;
    const items = await withOurRecords(engine, account, page);
    const verdicts = await allFinished(
      items.map((item) => limit(() => retrying(engine, () => reconcileItem(engine, account, item, listed, dryRun)))),
    );
    for (const [index, item] of items.entries()) {
      const verdict = required(verdicts[index], "a verdict");
      const orderId = item.payment?.orderId ?? item.asked?.orderId ?? null;
      tally(run, verdict, { kind: item.claim.kind, reference: item.claim.reference, orderId });
      const problem = { kind: "reconciliation_mismatch", about: mismatchName(account, item) } as const;
      if (!dryRun && verdict !== "mismatch" && openCases.size > 0 && openCases.has(caseId(engine.ids, problem)))
        await clearCase(engine, problem);
    }
    await recordProgress(engine, run.id, counts);
    run.onProgress?.({ account: account.name, counts: { ...counts } });
  };
}
