import type { Account } from "../accounts/accounts.ts";
import { type CallOptions, callProvider } from "../accounts/calls.ts";
import type { Engine } from "../engine/engine.ts";

const FIND =
  'select provider_id as "providerId" from paidonce.provider_customers where customer_id = $1 and account_id = $2';

// In a race both make one at the provider, the first to be stored wins, and the other is never used.
const KEEP = `
  insert into paidonce.provider_customers as t values ($1, $2, $3)
  on conflict (customer_id, account_id) do update set provider_id = t.provider_id returning provider_id as "providerId"`;

/** The provider's one record of our customer, made on first need. Null where its cards need none. */
export async function providerCustomerId(
  engine: Engine,
  account: Account,
  customer: { id: string; email: string | null },
  options: CallOptions,
): Promise<string | null> {
  const { cards } = account.adapter;
  if (!cards?.createCustomer) return null;
  const [stored] = await engine.db.query<{ providerId: string }>(FIND, [customer.id, account.id]);
  if (stored) return stored.providerId;
  // A random key: under a shared one, the loser of a race would be refused while the winner's request runs.
  const key = engine.ids.carried("customer", engine.random(32));
  const made = await callProvider(engine, account, options, async (io) =>
    cards.createCustomer?.({ key, ...customer }, io),
  );
  const [kept] = await engine.db.query<{ providerId: string }>(KEEP, [customer.id, account.id, made]);
  return kept?.providerId ?? null;
}
