import type { Account } from "../../core/engine/accounts.ts";
import type { Engine } from "../../core/engine/engine.ts";
import { clearCase, raiseCase, STUCK_AFTER_MS } from "../../core/records/cases.ts";
import { callProvider } from "../../core/settlement/provider-calls.ts";
import { required } from "../../platform/collections.ts";
import { instant, timestamp } from "../../platform/database/table.ts";
import { type Instant, isoTime, MINUTE } from "../../platform/time.ts";
import { ProviderError } from "../../providers/contract/provider-error.ts";

/** Work that fails is tried again within this time, so if nothing has failed for longer, nothing is held up. */
const RETRIES_WITHIN_MS = 15 * MINUTE;

/** Most failures are over by then, and cost no probe. */
const PROBE_AFTER_MS = 2 * MINUTE;

const OLD = `${timestamp("$2")} - interval '${STUCK_AFTER_MS} ms'`;

// An event that the provider has answered about, and doesn't bear out, gets a case of its own.
const FAILURES = `
  select ${instant("failing_since")} as since, ${instant("failed_at")} as "failedAt", failure,
    case when failed_at > ${timestamp("$2")} - interval '${RETRIES_WITHIN_MS} ms' then
      exists (select from paidonce.events where account_id = $1 and due_at is not null
        and received_at <= ${OLD} and detail is not null and doubted_at is null and tries > 2)
      or exists (select from paidonce.operations where account_id = $1 and due_at is not null
        and created_at <= ${OLD} and status = 'planned' and problem is not null)
    else false end as "workWaits"
  from paidonce.accounts where id = $1`;

const RECOVERED = `update paidonce.accounts set failing_since = null where id = $1 and failed_at <= ${timestamp("$2")}`;

interface Failures {
  since: Instant | null;
  failedAt: Instant | null;
  failure: string | null;
  workWaits: boolean;
}

async function isAnswering(engine: Engine, account: Account): Promise<boolean> {
  try {
    await callProvider(engine, account, { priority: "background", isProbe: true }, (io) =>
      account.adapter.identify(io),
    );
    return true;
  } catch (error) {
    if (!(error instanceof ProviderError)) throw error;
    return error.kind !== "unavailable" && error.kind !== "throttled";
  }
}

/**
 * Keeps one case open while a provider fails. A quiet shop makes too few calls to tell an outage from a hiccup, or to
 * see it end, so the provider is probed. Work that keeps failing counts too, even if other calls pass.
 */
export async function checkOutage(engine: Engine, account: Account): Promise<void> {
  const { db, clock } = engine;
  const now = clock.now();
  const [row] = await db.query<Failures>(FAILURES, [account.id, now]);
  const { since, failedAt, failure, workWaits } = required(row, "the account");
  let lasting = false;
  if (since !== null && now - since >= PROBE_AFTER_MS) {
    const fails = !(await isAnswering(engine, account)) || now - (failedAt ?? 0) < PROBE_AFTER_MS;
    if (!fails) await db.query(RECOVERED, [account.id, failedAt]);
    lasting = fails && now - since >= STUCK_AFTER_MS;
  }
  const problem = { kind: "provider_failing", about: String(account.id) } as const;
  if (!lasting && !workWaits) return clearCase(engine, problem);
  await raiseCase(engine, {
    ...problem,
    accountId: account.id,
    summary: `Calls to "${account.name}" keep failing, so buyers may be unable to pay, and payments and refunds wait until it answers.`,
    evidence: { answer: failure, failingSince: isoTime(since) },
  });
}
