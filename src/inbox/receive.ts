import type { Account } from "../core/engine/accounts.ts";
import { cachedPer, type Engine } from "../core/engine/engine.ts";
import { bookWorker } from "../core/engine/hand-over.ts";
import { accountWorkerName } from "../core/engine/worker.ts";
import { providerIo } from "../core/settlement/provider-calls.ts";
import { batcher } from "../platform/batcher.ts";
import { LEASE_MS } from "../platform/database/queue.ts";
import { timestamp, toJson } from "../platform/database/table.ts";
import { PaidonceError } from "../platform/errors.ts";
import { type Instant, MINUTE, SECOND } from "../platform/time.ts";
import type { Delivery, Message, RefusalReason } from "../providers/contract/messages.ts";
import { ProviderError } from "../providers/contract/provider-error.ts";
import { CLAIMED_FIELDS } from "./claims.ts";
import type { ClaimedEvent } from "./verdicts.ts";

export const WEBHOOK_BYTES_MAX = 1024 * 1024;

/** With more than this waiting to be stored, the database is not keeping up. A 503 makes the provider send again later. */
const WAITING_MAX = { deliveries: 10_000, bytes: 64 * 1024 * 1024 };

/** So many deliveries waiting at one moment is a flood. */
const FLOOD_DELIVERIES = 24;

/** A flood is over after this many quiet ticks. Elapsed time won't do, since a busy event loop would look like quiet. */
const QUIET = { ticks: 3, tickMs: 10 };

/** How long settling gives way to a flood before it takes its turn. */
const GIVE_WAY_MS = 2 * SECOND;

/** Keeps the unique index within PostgreSQL's row limit, whatever a provider sends. */
const KEY_LENGTH_MAX = 400;

export type StoredMessage = Pick<Message, "subject" | "claim" | "mode" | "problem">;

interface Verified {
  accountId: number;
  message: Message;
  body: Buffer;
  at: Instant;
}

// The stored row is also the job, and is due at once. Rows are inserted in key order, so that batches can't deadlock.
// If `$3` is true, those that are not repeats are leased to this process, and are given back as a claim gives them.
const STORE = `
  with incoming as materialized (
    select nextval('paidonce.event_ids') as id, *, ${timestamp("at")} as received from json_to_recordset($1)
      as x(account integer, key text, signed boolean, type text, message json, at float8, start integer, length integer)
  ), originals as (
    insert into paidonce.events (id, account_id, key, key_is_signed, repeat, type, message, received_at, due_at, tries, lease, leased_until)
    select id, account, key, signed, false, type, message, received, received, $3::boolean::integer,
      case when $3 then (select nextval('paidonce.stamps')) end, case when $3 then received + interval '${LEASE_MS} ms' end
    from incoming order by key collate "C", account, id
    on conflict (key, account_id) where not repeat do nothing returning *
  ), repeats as (
    insert into paidonce.events (id, account_id, key, key_is_signed, repeat, type, message, received_at, due_at)
    select id, account, key, signed, true, type, message, received, received from incoming where id not in (select id from originals)
  ), bodies as (
    insert into paidonce.event_bodies select id, substring($2::bytea from start for length) from incoming)
  select t.id, t.lease, t.tries, ${CLAIMED_FIELDS} from originals t where $3`;

const COUNT_REFUSALS = `
  insert into paidonce.webhook_refusals as t
  select account, ${timestamp("$2")}, reason, count, ${timestamp("$3")}
  from json_to_recordset($1) as x(account integer, reason text, count integer) order by account, reason
  on conflict (account_id, minute, reason) do update set count = t.count + excluded.count, last_at = excluded.last_at`;

/** Outside a flood, one account's deliveries go straight to its worker. */
async function store(engine: Engine, deliveries: Verified[]): Promise<void> {
  let end = 1;
  const rows = deliveries.map(({ accountId, message, body, at }) => {
    const { key, keyIsSigned, type, subject, claim, mode, problem } = message;
    const start = end;
    end += body.length;
    return {
      account: accountId,
      key: key.slice(0, KEY_LENGTH_MAX),
      signed: keyIsSigned && key.length <= KEY_LENGTH_MAX,
      type: type.slice(0, 200),
      message: { subject, claim, mode, problem } satisfies StoredMessage,
      at,
      start,
      length: body.length,
    };
  });
  const values = [toJson(rows), Buffer.concat(deliveries.map(({ body }) => body))];
  const workers = [...new Set(rows.map(({ account }) => account))].map((id) => accountWorkerName("events", id));
  const [only, another] = workers;
  const isCalm = receiverOf(engine).waiting.quietTicks >= QUIET.ticks && end < WEBHOOK_BYTES_MAX;
  const handOver = only && !another && isCalm ? bookWorker<ClaimedEvent>(engine, only) : null;
  let leased: ClaimedEvent[] = [];
  try {
    leased = await engine.db.query<ClaimedEvent>(STORE, [...values, handOver !== null]);
  } finally {
    handOver?.(leased);
  }
  if (leased.length < rows.length) for (const worker of workers) engine.wake(worker);
}

const receiverOf = cachedPer((engine: Engine) => ({
  waiting: { deliveries: 0, bytes: 0, quietTicks: QUIET.ticks },
  keep: batcher<Verified, void>({ sizeMax: 500, lanes: 2, run: (all) => store(engine, all).then(() => []) }),
  countRefusal: batcher<{ account: number; reason: RefusalReason }, void>({
    sizeMax: Infinity,
    async run(refusals) {
      const groups = Map.groupBy(refusals, ({ account, reason }) => `${account} ${reason}`);
      const counts = [...groups.values()].map((group) => ({ ...group[0], count: group.length }));
      const now = engine.clock.now();
      // The sender is refused either way, so a count that is lost does no harm.
      return engine.db.query<void>(COUNT_REFUSALS, [toJson(counts), now - (now % MINUTE), now]).catch(() => []);
    },
  }),
}));

/** Verifies a delivery and stores it. It resolves once the row is durable, and the work comes later. */
export async function receiveWebhook(
  engine: Engine,
  accountName: string,
  request: Omit<Delivery, "url" | "now">,
): Promise<void> {
  const account = webhookAccount(engine, accountName);
  const { body } = request;
  if (body.length > WEBHOOK_BYTES_MAX)
    throw new PaidonceError("too_large", `A webhook may be at most ${WEBHOOK_BYTES_MAX} bytes.`);
  const { waiting, keep, countRefusal } = receiverOf(engine);
  if (waiting.deliveries >= WAITING_MAX.deliveries || waiting.bytes >= WAITING_MAX.bytes) {
    throw new PaidonceError("overloaded", "Too many webhooks are waiting to be stored. Send it again shortly.");
  }
  if (++waiting.deliveries >= FLOOD_DELIVERIES) waiting.quietTicks = 0;
  waiting.bytes += body.length;
  try {
    const now = engine.clock.now();
    const delivery = { ...request, url: engine.links.webhook(account.name), now };
    const verdict = await account.adapter.verify(delivery, providerIo(engine, account, { priority: "event" }));
    if ("refused" in verdict) {
      await countRefusal({ account: account.id, reason: verdict.refused });
      throw new PaidonceError("webhook_refused", verdict.detail, [{ field: "signature", message: verdict.refused }]);
    }
    await keep({ accountId: account.id, message: verdict, body, at: now });
  } catch (error) {
    // Fetching the provider's public keys can fail. The sender is not verified, so it is not shown the provider's error.
    if (!(error instanceof ProviderError)) throw error;
    throw new PaidonceError("provider_unavailable", "The webhook can't be verified just now. Send it again shortly.");
  } finally {
    waiting.deliveries--;
    waiting.bytes -= body.length;
  }
}

/**
 * In a flood, storing comes before settling. A provider that is kept waiting sends more copies or disables the
 * endpoint, while a stored event is safe, and costs less to settle in a larger batch.
 */
export async function giveWayToFlood(engine: Engine): Promise<void> {
  const { clock } = engine;
  const { waiting } = receiverOf(engine);
  const deadline = clock.now() + GIVE_WAY_MS;
  while (waiting.quietTicks < QUIET.ticks && clock.now() < deadline) {
    await clock.sleep(QUIET.tickMs);
    if (waiting.deliveries < FLOOD_DELIVERIES) waiting.quietTicks++;
  }
}

type Listening = Account & { adapter: Required<Pick<Account["adapter"], "verify">> };

function webhookAccount(engine: Engine, name: string): Listening {
  const account = engine.accounts.find(name);
  if (account?.adapter.verify) return account as Listening;
  engine.accounts.refuseSetAside(name);
  const why = account
    ? "This account's provider sends no webhooks."
    : "No account has this name. The address is /webhooks/<account name>.";
  throw new PaidonceError("not_found", why);
}
