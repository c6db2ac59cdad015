import pLimit from "p-limit";
import { z } from "zod";
import type { Account } from "../../core/engine/accounts.ts";
import type { Engine } from "../../core/engine/engine.ts";
import { type Acting, causeOf } from "../../core/records/acting.ts";
import { keepAction } from "../../core/records/actions.ts";
import { timeOf } from "../../core/rules/imports.ts";
import type { Cause } from "../../core/rules/record.ts";
import { lookUp } from "../../core/settlement/look-up.ts";
import { callProvider } from "../../core/settlement/provider-calls.ts";
import type { Import } from "../../core/shapes/accounts.ts";
import { bookForeign, type Candidate, obstacles } from "../../flows/orders/imported.ts";
import { allFinished, required } from "../../platform/collections.ts";
import { isDatabaseDown } from "../../platform/database/database.ts";
import { nextStamp } from "../../platform/database/queue.ts";
import { instant } from "../../platform/database/table.ts";
import { messageOf, PaidonceError, validate, wrongField } from "../../platform/errors.ts";
import { id, time } from "../../platform/input.ts";
import { DAY, isoTime, MINUTE } from "../../platform/time.ts";
import type { Window } from "../../providers/contract/adapter.ts";
import type { Activity } from "../../providers/contract/messages.ts";
import { ProviderError } from "../../providers/contract/provider-error.ts";
import { reconcilePurchases } from "../reconciliation/purchases.ts";
import { BACKGROUND_CALL, withOurRecords } from "../reconciliation/reconcile-item.ts";
import { retrying, retryingIo } from "../reconciliation/retrying.ts";
import { beginRun, endRun, recordProgress, withoutRepeats } from "../reconciliation/runs.ts";
import { SLICE_MS } from "../reconciliation/slices.ts";

/** A list may date a payment by when it reached the balance. Without this it could fall between two windows. */
const LISTED_LATE_MS = 2 * DAY;

/** How many payments share one transaction. An interruption wastes at most this many look-ups. */
const BATCH_SIZE = 100;

const UNREADABLE_KEPT_MAX = 200;

/** An invoice is listed by when it was made, and may be paid this much later. */
const DUNNING_MS = 60 * DAY;

export const importInput = z.strictObject({
  account: id,
  from: time.refine((at) => at >= Date.UTC(2000, 0), "must be in the year 2000 or later"),
  /** The first instant that is left out. The default is now. */
  to: time.optional(),
  /** Counts what would be imported, and books nothing. */
  dryRun: z.boolean().default(false),
});

/** What `importPayments` takes. */
export type ImportInput = z.input<typeof importInput> & {
  /** Called after each batch of payments, and each month of the window. */
  onProgress?(progress: {
    counts: Import["counts"] /** The part of the provider's list being read. */;
    from: string;
    to: string;
  }): void;
};

interface Run extends Pick<Import, "dryRun" | "counts" | "grossMinor" | "unreadable"> {
  engine: Engine;
  account: Account;
  id: number;
  window: Window;
  cause: Cause;
}

/** Gives an order to each payment of the window that another system took. It is harmless to repeat, or to run twice at once. */
export async function importPayments(engine: Engine, given: ImportInput, by?: Acting): Promise<Import> {
  const { onProgress, ...input } = { ...given };
  const { account: name, from, to: end, dryRun } = validate(importInput, input);
  const account = engine.accounts.named(name);
  if (!account.adapter.listActivity) {
    const why = `"${name}" can't be imported from, because its provider has no list of payments.`;
    const remedy = account.adapter.purchases ? " Hand in its purchases with `purchases.check`." : "";
    throw new PaidonceError("not_supported", why + remedy);
  }
  const now = engine.clock.now();
  if (from >= Math.min(end ?? now, now)) throw wrongField("from", "must be in the past, and before `to`");
  // A window that ends now reaches a little past it, since the provider's clock may be ahead of ours.
  const window = { from, to: Math.min(end ?? Infinity, now + MINUTE) };
  const cause = { ...causeOf(by), cause: "import" } as const;
  if (!dryRun) await keepAction(engine, by, `imported payments from "${name}"`, { subjectId: name });

  const counts = { imported: 0, alreadyImported: 0, ours: 0, unreadable: 0, cases: 0 };
  const runId = await beginRun(engine, account, { kind: "import", ...window, dryRun, counts });
  const run: Run = { engine, account, id: runId, window, cause, dryRun, counts, grossMinor: {}, unreadable: [] };
  let error: string | null = null;
  try {
    if (!dryRun) await claimOwnSubscriptions(run);
    const listedTo = Math.min(window.to + LISTED_LATE_MS, now + MINUTE);
    for (let start = from; start < listedTo; start += SLICE_MS) {
      const slice = { from: start, to: Math.min(start + SLICE_MS, listedTo) };
      await importSlice(run, slice, async () => {
        await recordProgress(engine, runId, counts);
        onProgress?.({ counts: { ...counts }, from: isoTime(slice.from), to: isoTime(Math.min(slice.to, now)) });
      });
    }
  } catch (thrown) {
    if (isDatabaseDown(thrown)) throw thrown;
    error = messageOf(thrown);
  }
  const { grossMinor, unreadable } = run;
  await engine.db.plainTransaction((tx) => endRun(engine, tx, { id: runId, counts, findings: unreadable, error }));
  const status = error === null ? "succeeded" : "failed";
  const times = { from: isoTime(from), to: isoTime(Math.min(window.to, now)) };
  return { account: name, status, ...times, dryRun, counts, grossMinor, unreadable, error };
}

/** A subscription's payment carries no id of ours, so it would pass for foreign if its webhook had not been worked on yet. */
async function claimOwnSubscriptions({ engine, account, window: { from, to } }: Run): Promise<void> {
  if (to <= account.createdAt) return;
  const window = { from: Math.max(from - DUNNING_MS, account.createdAt), to };
  await reconcilePurchases(engine, account, { window, dryRun: false, record() {} });
}

async function importSlice(run: Run, slice: Window, reportProgress: () => Promise<void>): Promise<void> {
  const { engine, account } = run;
  await callProvider(engine, account, BACKGROUND_CALL, async (io) => {
    for await (const page of account.adapter.listActivity?.(slice, retryingIo(engine, io)) ?? []) {
      // A payment's look-up brings its refunds and disputes, whenever they were made.
      const payments = page.filter(({ claim }) => claim.kind === "payment");
      for (let start = 0; start < payments.length; start += BATCH_SIZE) {
        await importBatch(run, await withoutRepeats(engine, run.id, payments.slice(start, start + BATCH_SIZE)));
        await reportProgress();
      }
    }
  });
  await reportProgress();
}

const HELD = `
  select p.reference, o.kind = 'imported' as imported, ${instant("p.paid_at")} as "paidAt"
  from paidonce.payments p left join paidonce.orders o on o.id = p.order_id
  where p.reference = any($2) and p.account_id = $1 and p.reversed_at is null`;

async function importBatch(run: Run, batch: Activity[]): Promise<void> {
  const { engine, account, counts } = run;
  const references = batch.map(({ claim }) => claim.reference);
  const rows = await engine.db.query<{ reference: string; imported: boolean | null; paidAt: number }>(HELD, [
    account.id,
    references,
  ]);
  for (const { imported, paidAt } of rows)
    if (isWithin(run.window, paidAt)) counts[imported ? "alreadyImported" : "ours"]++;
  const unknown = (await withOurRecords(engine, account, batch)).filter(
    ({ claim }) => !rows.some(({ reference }) => reference === claim.reference),
  );
  const foreign = unknown.filter(({ asked, subject }) => !asked && !engine.ids.isOurs(subject.attemptId));
  counts.ours += unknown.length - foreign.length;
  if (foreign.length === 0) return;

  const stamp = await nextStamp(engine.db);
  const limit = pLimit(16);
  const read = await allFinished(foreign.map((item) => limit(() => readPayment(run, item, stamp))));
  const candidates = read.filter((candidate) => candidate !== null);
  const bookings = await (run.dryRun ? obstacles(engine, candidates) : bookForeign(engine, candidates));
  for (const [index, booking] of bookings.entries()) {
    const { reference, amountMinor, currency } = required(candidates[index], "a payment").seen;
    if (booking instanceof Error) skip(run, reference, messageOf(booking));
    else if (typeof booking === "string") counts[booking === "held" ? "alreadyImported" : "ours"]++;
    else {
      counts.imported++;
      counts.cases += booking?.cases.length ?? 0;
      run.grossMinor[currency] = (run.grossMinor[currency] ?? 0) + amountMinor;
    }
  }
}

/** The list only says where to look. Gives null for a payment that can't be read, or that a coarse list let in. */
async function readPayment(
  run: Run,
  { subject, claim: { reference } }: Activity,
  stamp: number,
): Promise<Candidate | null> {
  const { engine, account, cause } = run;
  const lookedAt = engine.clock.now();
  const question = {
    ...BACKGROUND_CALL,
    subject: { ...subject, paymentReference: reference },
    asked: null,
    thorough: true,
  };
  try {
    const snapshot = await retrying(engine, () => lookUp(engine, account, question));
    const seen = snapshot?.payments.find((payment) => payment.reference === reference);
    if (!snapshot || !seen) return skip(run, reference, "The provider's API does not show it as captured money.");
    if ((snapshot.mode ?? account.mode) !== account.mode)
      return skip(run, reference, `It is ${snapshot.mode} money, and the account is ${account.mode}.`);
    // A payment with no time of its own counts as inside the window, since the list had it there.
    const belongs = !(seen.paidAt ?? seen.askedAt) || isWithin(run.window, timeOf(seen, lookedAt));
    return belongs ? { account, snapshot, seen, stamp, lookedAt, cause } : null;
  } catch (error) {
    if (error instanceof ProviderError && error.kind === "rejected") return skip(run, reference, error.message);
    throw error;
  }
}

function isWithin({ from, to }: Window, at: number): boolean {
  return at >= from && at < to;
}

function skip({ counts, unreadable }: Run, reference: string, why: string): null {
  if (counts.unreadable++ < UNREADABLE_KEPT_MAX) unreadable.push({ reference, why });
  return null;
}
