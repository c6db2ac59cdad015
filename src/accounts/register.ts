import type { Sql } from "../database/database.ts";
import { instant, timestamp } from "../database/table.ts";
import type { Platform } from "../engine/engine.ts";
import { required } from "../platform/collections.ts";
import { PaidonceError } from "../platform/errors.ts";
import { DAY, type Instant, SECOND } from "../platform/time.ts";
import type { Adapter } from "../providers/adapter.ts";
import type { Ids } from "../rules/ids.ts";
import { Accounts, type StoredAccount, withAdapter } from "./accounts.ts";

interface Row extends StoredAccount {
  merchantId: string | null;
  fingerprints: string[];
}

interface Entry {
  name: string;
  adapter: Adapter;
  fingerprint: string;
  merchantId: string | null;
  row?: Row | undefined;
}

const FIELDS = `id, name, provider, mode, merchant_id as "merchantId", fingerprints, ${instant("created_at")} as "createdAt"`;
const SELECT = `select ${FIELDS} from paidonce.accounts order by id`;

/** Start-up must not hang on a provider that is down. */
const IDENTIFY_TIMEOUT_MS = 3 * SECOND;

/** Finds the stored account behind each entry of the config, whatever has been renamed or rotated. */
export async function registerAccounts({ db, settings, network, clock }: Platform, ids: Ids): Promise<Accounts> {
  const known = await db.query<Row>(SELECT);
  const entries = await Promise.all(
    Object.entries(settings.accounts).map(async ([name, adapter]): Promise<Entry> => {
      const fingerprint = ids.derive("key", adapter.provider, adapter.mode, adapter.secrets[0] ?? "");
      const row = known.find(({ fingerprints }) => fingerprints.includes(fingerprint));
      // The provider is asked only the first time that a key is seen.
      const io = {
        request: (request: Parameters<typeof network>[0]) => network(request, IDENTIFY_TIMEOUT_MS),
        now: () => clock.now(),
      };
      const merchantId = row ? row.merchantId : await adapter.identify(io).catch(() => null);
      return { name, adapter, fingerprint, merchantId };
    }),
  );
  refuseTwins(entries);
  return db.transaction(async (tx) => {
    await tx.query("select from paidonce.installation for update");
    const stored = await tx.query<Row>(SELECT);
    match(entries, stored);
    const accounts = [];
    for (const entry of entries) accounts.push(withAdapter(await save(tx, entry, clock.now()), entry.adapter));
    return new Accounts(accounts, stored);
  });
}

function sameKind({ provider, mode }: Adapter, other: { provider: string; mode: string }): boolean {
  return provider === other.provider && mode === other.mode;
}

function listedTwice(first: Entry, second: Entry): PaidonceError {
  const message = `accounts: "${first.name}" and "${second.name}" are the same merchant account, whose payments would count twice. Keep one.`;
  return new PaidonceError("invalid_config", message);
}

function refuseTwins(entries: Entry[]): void {
  for (const entry of entries) {
    const twin = entries.find(
      (other) =>
        other.fingerprint === entry.fingerprint ||
        (entry.merchantId !== null && other.merchantId === entry.merchantId && sameKind(entry.adapter, other.adapter)),
    );
    if (twin && twin !== entry) throw listedTwice(twin, entry);
  }
}

/** Strongest evidence first: the key, the merchant's id, the name, and last the only account that could be meant. */
function match(entries: Entry[], stored: Row[]): void {
  for (const entry of entries) {
    const candidates = stored.filter((row) => sameKind(entry.adapter, row));
    entry.row =
      candidates.find(({ fingerprints }) => fingerprints.includes(entry.fingerprint)) ??
      candidates.find(({ merchantId }) => merchantId !== null && merchantId === entry.merchantId);
    const twin = entries.find((other) => other !== entry && other.row && other.row.id === entry.row?.id);
    if (twin) throw listedTwice(twin, entry);
  }
  const possible = (entry: Entry): Row[] =>
    stored.filter(
      (row) =>
        sameKind(entry.adapter, row) &&
        (row.merchantId === null || entry.merchantId === null) &&
        !entries.some((other) => other.row === row),
    );
  for (const entry of entries) entry.row ??= possible(entry).findLast(({ name }) => name === entry.name);
  for (const entry of entries) {
    const [only, ...more] = possible(entry);
    const rivals = entries.filter((other) => !other.row && sameKind(entry.adapter, other.adapter));
    if (more.length === 0 && rivals.length === 1) entry.row ??= only;
  }
}

async function save(tx: Sql, { name, adapter, fingerprint, merchantId, row }: Entry, now: Instant): Promise<Row> {
  const fingerprints = [...new Set([...(row?.fingerprints ?? []), fingerprint])];
  const [saved] = row
    ? await tx.query<Row>(
        `update paidonce.accounts set name = $1, fingerprints = $2, merchant_id = coalesce(merchant_id, $3) where id = $4 returning ${FIELDS}`,
        [name, fingerprints, merchantId, row.id],
      )
    : await tx.query<Row>(
        `insert into paidonce.accounts (name, fingerprints, merchant_id, provider, mode, created_at)
         values ($1, $2, $3, $4, $5, ${timestamp("$6")}) returning ${FIELDS}`,
        [name, fingerprints, merchantId, adapter.provider, adapter.mode, now],
      );
  const account = required(saved, "the account");
  await tx.query(
    `insert into paidonce.chores (id, account_id, name, due_at)
     select name || ':' || $1::int, $1, name, ${timestamp("at")} from (values ('health', $2::float8), ('reconcile', $3)) as first (name, at)
     on conflict do nothing`,
    [account.id, now, now + DAY],
  );
  return account;
}
