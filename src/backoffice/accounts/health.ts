import type { Account } from "../../core/engine/accounts.ts";
import type { Engine } from "../../core/engine/engine.ts";
import { clearCase, closing, raiseCase, STUCK_AFTER_MS } from "../../core/records/cases.ts";
import { changeRecord } from "../../core/records/change.ts";
import type { CaseKind } from "../../core/rules/case-kinds.ts";
import type { CaseRow } from "../../core/rules/record.ts";
import { callProvider } from "../../core/settlement/provider-calls.ts";
import type { AccountHealth } from "../../core/shapes/accounts.ts";
import { required } from "../../platform/collections.ts";
import { instant, timestamp } from "../../platform/database/table.ts";
import { DAY, type Instant, isoTime, MINUTE } from "../../platform/time.ts";
import { ProviderError } from "../../providers/contract/provider-error.ts";
import { checkOutage } from "./outages.ts";

const REFUSALS_KEPT_MS = 7 * DAY;

export async function listAccounts({ db, accounts, links, clock }: Engine): Promise<AccountHealth[]> {
  type Row = Pick<AccountHealth, "backlog" | "refused"> & {
    id: number;
    lastWebhookAt: Instant | null;
    reconciledTo: Instant | null;
    checkDueAt: Instant;
  };
  const rows = await db.query<Row>(
    `select a.id, ${instant("a.last_webhook_at")} as "lastWebhookAt", ${instant("a.reconciled_to")} as "reconciledTo",
       (select ${instant("due_at")} from paidonce.chores where id = 'health:' || a.id) as "checkDueAt",
       (select count(*) from paidonce.events where account_id = a.id and due_at is not null) as backlog,
       (select coalesce(json_object_agg(reason, count), '{}') from (
         select reason, sum(count) as count from paidonce.webhook_refusals where account_id = a.id group by reason) r) as refused
     from paidonce.accounts a`,
  );
  return accounts.all.map(({ id, name, provider, mode, adapter }) => {
    const { backlog, refused, lastWebhookAt, reconciledTo, checkDueAt } = required(
      rows.find((row) => row.id === id),
      "the account",
    );
    const webhookUrl = adapter.verify ? links.webhook(name) : null;
    return {
      name,
      provider,
      mode,
      webhookUrl,
      lastWebhookAt: isoTime(lastWebhookAt),
      backlog,
      refused,
      reconciledTo: isoTime(reconciledTo),
      unattendedSince: clock.now() - checkDueAt >= STUCK_AFTER_MS ? isoTime(checkDueAt) : null,
    };
  });
}

/** One stray request or one lost webhook is ordinary. This many, with no good webhook since, is a pattern. */
const STREAK = 3;

/** A payment's webhook is not missing until it has had this long. */
const WEBHOOK_DUE_MS = 5 * MINUTE;

/** Credentials are good again once they pass and nothing has been refused for this long. */
const CREDENTIALS_QUIET_MS = 5 * MINUTE;

const SINCE_WEBHOOK = "coalesce(a.last_webhook_at, '-infinity')";

const SYMPTOMS = `
  with pruned as (delete from paidonce.webhook_refusals where account_id = $1 and minute < ${timestamp("$2")} - interval '${REFUSALS_KEPT_MS} ms')
  select ${instant("a.credentials_refused_at")} as "credentialsRefusedAt", r.count as refusals, r.reasons,
    (select count(*) from (
      select from paidonce.payments
      where account_id = $1 and found_by in ('sweep', 'return', 'reconciliation')
        and paid_at > greatest(${SINCE_WEBHOOK} + interval '1 second', ${timestamp("$2")} - interval '7 days')
        and recorded_at <= ${timestamp("$2")} - interval '${WEBHOOK_DUE_MS} ms' limit ${STREAK}) p) as unannounced
  from paidonce.accounts a, lateral (
    select coalesce(sum(count), 0) as count, string_agg(distinct reason, ', ') as reasons from paidonce.webhook_refusals
    where account_id = $1 and last_at > ${SINCE_WEBHOOK}) r
  where a.id = $1`;

// Closing these is a step of its own after the work, and a crash may have come between the two.
const STALE_CASES = `
  select id, order_id as "orderId", payment_id as "paymentId" from paidonce.cases c where status = 'open' and case kind
    when 'event_failed' then (select status not in ('failed', 'received') from paidonce.events where id = (c.evidence ->> 'eventId')::bigint)
    when 'notice_parked' then (select status = 'delivered' from paidonce.notices where id = c.evidence ->> 'noticeId')
    when 'notices_failing' then not exists (select from paidonce.notices
      where destination = c.evidence ->> 'destination' and due_at is not null and last_error is not null) end
  limit 100`;

interface Symptoms {
  credentialsRefusedAt: Instant | null;
  refusals: number;
  reasons: string | null;
  unannounced: number;
}

/** Opens and closes the cases about an account itself. */
export async function checkHealth(engine: Engine, account: Account): Promise<void> {
  const { db, clock } = engine;
  const { id: accountId, name, adapter } = account;
  const [symptoms] = await db.query<Symptoms>(SYMPTOMS, [accountId, clock.now()]);
  const { credentialsRefusedAt, refusals, reasons, unannounced } = required(symptoms, "the account");
  const about = String(accountId);
  const keep = (kind: CaseKind, holds: boolean, summary: string, evidence: CaseRow["evidence"]): Promise<void> =>
    holds ? raiseCase(engine, { kind, about, accountId, summary, evidence }) : clearCase(engine, { kind, about });

  const failing = refusals >= STREAK;
  await keep(
    "signatures_failing",
    failing,
    `Webhooks for "${name}" are being refused, so check its webhook secret and any proxy in front.`,
    { refusals, reasons },
  );
  const missing = adapter.verify !== undefined && unannounced >= STREAK && !failing;
  const webhookUrl = engine.links.webhook(name);
  await keep(
    "webhooks_missing",
    missing,
    `Payments on "${name}" keep arriving with no webhook, so check its webhook address at the provider.`,
    { webhookUrl },
  );

  if (credentialsRefusedAt !== null && clock.now() - credentialsRefusedAt >= CREDENTIALS_QUIET_MS) {
    try {
      await callProvider(engine, account, { priority: "background" }, (io) => adapter.identify(io));
      await clearCase(engine, { kind: "credentials_refused", about });
      await db.query("update paidonce.accounts set credentials_refused_at = null where id = $1", [accountId]);
    } catch (error) {
      if (!(error instanceof ProviderError)) throw error;
    }
  }
  await checkOutage(engine, account);
  for (const stale of await db.query<CaseRow>(STALE_CASES)) {
    const { key, cause, rule } = closing(stale);
    await changeRecord(engine, key, cause, rule);
  }
}
