import type { Account } from "../../core/engine/accounts.ts";
import type { Engine } from "../../core/engine/engine.ts";
import { clearCase, raiseCase } from "../../core/records/cases.ts";
import { withoutSecrets } from "../../core/settlement/provider-calls.ts";
import type { Reconciliation } from "../../core/shapes/accounts.ts";
import { required } from "../../platform/collections.ts";
import { isDatabaseDown } from "../../platform/database/database.ts";
import { instant, storable, timestamp, toJson } from "../../platform/database/table.ts";
import { messageOf } from "../../platform/errors.ts";
import { DAY, type Instant, MINUTE } from "../../platform/time.ts";
import type { ProviderIo, Window } from "../../providers/contract/adapter.ts";
import type { PayoutSnapshot, Payouts } from "../../providers/contract/payouts.ts";
import { ProviderError } from "../../providers/contract/provider-error.ts";
import { bookListedFees } from "./fees.ts";
import { withReading } from "./lines.ts";
import type { PayoutRow } from "./rows.ts";
import { bookAgain, linesStand, storeLines, storePayout } from "./store.ts";

/** A bank may send a payout back a week or two after the provider called it paid, so each run reads these again. */
const MAY_FAIL_MS = 21 * DAY;

/** An outage opens a case only once it has outlasted a weekend. */
const UNREAD_MAX_MS = 3 * DAY;

// A payout that the bank has not shown may still turn out to have failed, and one whose lines are to come needs them.
const PROGRESS = `
  select ${instant("payouts_read_to")} as "readTo", (
    select ${instant("min(created_at)")} from paidonce.payouts where account_id = $1 and source = 'provider'
      and created_at > ${timestamp("$2")} - interval '90 days'
      and (status = 'in_transit' or lines = 'later' or difference_minor <> 0)) as "openFrom"
  from paidonce.accounts where id = $1`;

const ADVANCE = `update paidonce.accounts set payouts_read_to = greatest(payouts_read_to, ${timestamp("$2")}) where id = $1`;

// A payment may be recorded after its payout was read, as by an import or after a restore.
const TO_BOOK_AGAIN = `
  select id from paidonce.payouts o where account_id = $1 and lines_read_at is not null and (difference_minor <> 0 or id in (
    select l.payout_id from paidonce.payments p
    join paidonce.payout_lines l on l.payment_reference = p.reference and l.payment_id is null and l.kind = 'payment'
    where p.account_id = $1 and p.reversed_at is null and p.recorded_at >= ${timestamp("$2")}))
  order by created_at, position`;

// A currency that the provider no longer names has nothing left in it.
const KEEP_BALANCE = `
  insert into paidonce.provider_balances (account_id, currency, read_at, amount_minor)
  select $1, currency, ${timestamp("$2")}, sum(amount) from (
    select currency, "amountMinor" from json_to_recordset($3) as x(currency text, "amountMinor" bigint)
    union all select distinct currency, 0 from paidonce.provider_balances where account_id = $1) sums(currency, amount)
  group by currency
  on conflict (account_id, currency, read_at) do update set amount_minor = excluded.amount_minor`;

type Outcome = NonNullable<Reconciliation["payouts"]>;

interface Run {
  engine: Engine;
  account: Account;
  payouts: Payouts;
  io: ProviderIo;
  startedAt: Instant;
  /** When the last run that finished began. */
  coveredTo: Instant;
  outcome: Outcome;
}

/**
 * Reads an account's payouts and their lines, and books them. Null where its provider lists none. A failure is in the
 * outcome and is not thrown, so that a key which may not read payouts still reconciles payments.
 */
export async function findPayouts(
  engine: Engine,
  account: Account,
  io: ProviderIo,
  asked: { from?: Instant | undefined; to?: Instant | undefined },
): Promise<Outcome | null> {
  const { payouts } = account.adapter;
  if (!payouts) return null;
  const { db, clock } = engine;
  const startedAt = clock.now();
  const outcome: Outcome = { read: 0, added: 0, error: null };
  const rows = await db.query<{ readTo: Instant | null; openFrom: Instant | null }>(PROGRESS, [account.id, startedAt]);
  const { readTo, openFrom } = required(rows[0], "the account");
  const coveredTo = readTo ?? account.createdAt;
  // Payouts from before the account was ours hold none of our payments, so they are read only on request.
  const usualFrom = Math.min(Math.max(coveredTo - MAY_FAIL_MS, account.createdAt - DAY), openFrom ?? Infinity);
  const window = { from: asked.from ?? usualFrom, to: asked.to ?? startedAt + MINUTE };
  const unreadable = { kind: "payouts_unreadable", about: String(account.id) } as const;
  try {
    await readWindow({ engine, account, payouts, io, startedAt, coveredTo, outcome }, window);
    if (window.from <= coveredTo) await db.query(ADVANCE, [account.id, Math.min(window.to, startedAt)]);
    if (payouts.balance) await db.query(KEEP_BALANCE, [account.id, clock.now(), toJson(await payouts.balance(io))]);
    await clearCase(engine, unreadable);
  } catch (thrown) {
    if (isDatabaseDown(thrown)) throw thrown;
    outcome.error = storable(withoutSecrets(account.adapter, messageOf(thrown)).slice(0, 500));
    const refused = thrown instanceof ProviderError && thrown.kind === "credentials";
    if (!refused && startedAt - coveredTo < UNREAD_MAX_MS) return outcome;
    const remedy = refused ? "Give its key the permission to read payouts" : "The provider's answer is in the evidence";
    const summary = `The payouts of "${account.name}" can't be read, though its payments are reconciled. ${remedy}.`;
    await raiseCase(engine, { ...unreadable, accountId: account.id, summary, evidence: { answer: outcome.error } });
  }
  return outcome;
}

function needsLines(account: Account, payout: PayoutRow): boolean {
  const listed = payout.lines === "all" || payout.lines === "payments";
  // A difference may be lines that a lagging read left out.
  return listed && linesStand(account, payout) && (payout.linesReadAt === null || payout.differenceMinor !== 0);
}

async function readWindow(run: Run, window: Window): Promise<void> {
  const { engine, account, payouts, io, startedAt, coveredTo, outcome } = run;
  const listed = new Map<string, PayoutSnapshot>();
  if (window.from < window.to) {
    for await (const page of payouts.list(window, io)) {
      for (const seen of page)
        if (seen.createdAt >= window.from && seen.createdAt < window.to) listed.set(seen.reference, seen);
    }
  }
  // Oldest first, and every failure before any lines, since a later payout may list a failed one's lines again.
  const stored: { seen: PayoutSnapshot; payout: PayoutRow }[] = [];
  for (const seen of [...listed.values()].reverse().sort((one, other) => one.createdAt - other.createdAt)) {
    const { payout, isNew } = await storePayout(engine, account, seen, startedAt);
    stored.push({ seen, payout });
    outcome.read++;
    if (isNew) outcome.added++;
  }
  // A payout whose lines can't be read holds up no other. Several new ones that fail are an outage, which ends the run.
  const failures: unknown[] = [];
  let newFailures = 0;
  for (const { seen, payout } of stored) {
    await readLines(run, seen, payout).catch((error) => {
      failures.push(error);
      if (isDatabaseDown(error) || (payout.recordedAt >= startedAt && ++newFailures >= 3)) throw error;
    });
  }
  const again = await engine.db.snapshot((tx) =>
    tx.query<{ id: string }>(TO_BOOK_AGAIN, [account.id, coveredTo - DAY]),
  );
  for (const { id } of again) await bookListedFees(engine, account, await bookAgain(engine, id));
  if (failures.length > 0) throw failures[0];
}

async function readLines(run: Run, seen: PayoutSnapshot, payout: PayoutRow): Promise<void> {
  const { engine, account, payouts, io, startedAt } = run;
  if (payouts.lines && needsLines(account, payout)) {
    const pages = payouts.lines(seen, io);
    const read = await withReading(engine, pages, (lines) => storeLines(engine, account, payout.id, lines, startedAt));
    await bookListedFees(engine, account, read);
  } else if (payout.linesReadAt !== null && payout.linesReadAt > run.coveredTo) {
    // The run that read them may have ended before it booked their fees.
    await bookListedFees(engine, account, payout);
  }
}
