import type { Account } from "../../core/engine/accounts.ts";
import type { Engine } from "../../core/engine/engine.ts";
import { type CallOptions, callProvider } from "../../core/settlement/provider-calls.ts";
import { LEASE_MS } from "../../platform/database/queue.ts";
import { timestamp } from "../../platform/database/table.ts";
import type { ProviderIo } from "../../providers/contract/adapter.ts";
import { UnknownCustomer } from "../../providers/contract/provider-error.ts";

const FIND = `select provider_id as "providerId" from paidonce.provider_customers where customer_id = $1 and account_id = $2`;

const CLAIM = `
  insert into paidonce.provider_customers as t values ($1, $2, null, ${timestamp("$4")})
  on conflict (customer_id, account_id) do update set claimed_until = excluded.claimed_until
  where t.provider_id is null and t.claimed_until <= ${timestamp("$3")} returning 1`;

// If a claim lapsed and two were made after all, the first to be stored wins and the other is never used.
const KEEP = `
  update paidonce.provider_customers set provider_id = coalesce(provider_id, $3)
  where customer_id = $1 and account_id = $2 returning provider_id as "providerId"`;

const GIVE_UP = `update paidonce.provider_customers set claimed_until = '-infinity' where customer_id = $1 and account_id = $2`;

const FORGET = `delete from paidonce.provider_customers where customer_id = $1 and account_id = $2 and provider_id = $3`;

/** How often a request that lost the race looks for the winner's answer. */
const WAIT_MS = 50;

/** The provider's one record of our customer, made on first need. Null where its cards need none. */
async function providerCustomerId(
  engine: Engine,
  account: Account,
  customer: { id: string; email: string | null },
  options: CallOptions,
): Promise<string | null> {
  const { db, clock } = engine;
  const { cards } = account.adapter;
  if (!cards?.createCustomer) return null;
  const row = [customer.id, account.id];
  for (;;) {
    const [stored] = await db.query<{ providerId: string | null }>(FIND, row);
    if (stored?.providerId) return stored.providerId;
    if ((await db.query(CLAIM, [...row, clock.now(), clock.now() + LEASE_MS])).length > 0) break;
    await clock.sleep(WAIT_MS);
  }
  // A random key: a provider replays a failure for as long as its key lives.
  const key = engine.ids.carried("customer", engine.random(32));
  const made = await callProvider(engine, account, options, async (io) =>
    cards.createCustomer?.({ key, ...customer }, io),
  ).catch(async (error) => {
    await db.query(GIVE_UP, row);
    throw error;
  });
  const [kept] = await db.query<{ providerId: string }>(KEEP, [...row, made]);
  return kept?.providerId ?? null;
}

/** Makes a call that names the customer. Staff can delete one in the provider's dashboard, and it is then made anew. */
export async function callForCustomer<Result>(
  engine: Engine,
  account: Account,
  customer: { id: string; email: string | null },
  options: CallOptions,
  call: (io: ProviderIo, providerId: string | null) => Promise<Result>,
): Promise<Result> {
  const providerId = await providerCustomerId(engine, account, customer, options);
  const answer = await callProvider(engine, account, options, (io) =>
    call(io, providerId).catch((error) => (error instanceof UnknownCustomer ? error : Promise.reject(error))),
  );
  if (!(answer instanceof UnknownCustomer)) return answer;
  await engine.db.query(FORGET, [customer.id, account.id, providerId]);
  const newId = await providerCustomerId(engine, account, customer, options);
  return callProvider(engine, account, options, (io) => call(io, newId));
}
