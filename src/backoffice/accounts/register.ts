import { Accounts, type SetAside, STORED_FIELDS, type StoredAccount, withAdapter } from "../../core/engine/accounts.ts";
import type { Platform } from "../../core/engine/engine.ts";
import { lockInstallation, STAGE, type Stage, StageWatch, stageWith, storeStage } from "../../core/engine/live.ts";
import type { Ids } from "../../core/rules/ids.ts";
import { withoutSecrets } from "../../core/settlement/provider-calls.ts";
import { allFinished, required } from "../../platform/collections.ts";
import type { Sql } from "../../platform/database/database.ts";
import { timestamp } from "../../platform/database/table.ts";
import { messageOf, PaidonceError } from "../../platform/errors.ts";
import { type Clock, DAY, type Instant, SECOND } from "../../platform/time.ts";
import type { Adapter, ProviderIo } from "../../providers/contract/adapter.ts";
import { ProviderError } from "../../providers/contract/provider-error.ts";
import { historyOf, seesAny, tellsApart } from "./proof.ts";

export interface AccountRow extends StoredAccount {
  merchantId: string | null;
  fingerprints: string[];
  provenApart: number[];
}

/** One account of the config, and what has been found out about it. */
export interface Entry {
  name: string;
  adapter: Adapter;
  fingerprint: string;
  merchantId: string | null;
  /** Accounts whose history its key was shown not to see. */
  provenApart: number[];
  /** The stored account that it was proven to be. */
  row?: AccountRow | undefined;
  /** A stored account of the same name that has no history yet, so any key may take it. */
  unused?: AccountRow | undefined;
  /** The account without history that its key was filed under, until it was proven to be `row`. */
  vacated?: AccountRow | undefined;
  /** Why it can't be told yet whose key this is. */
  unproven?: string | undefined;
}

const FIELDS = `${STORED_FIELDS}, merchant_id as "merchantId", fingerprints, proven_apart as "provenApart"`;

export function readAccounts(sql: Sql): Promise<AccountRow[]> {
  return sql.query<AccountRow>(`select ${FIELDS} from paidonce.accounts order by id`);
}

const FORGET_KEY = "update paidonce.accounts set fingerprints = array_remove(fingerprints, $2) where id = $1";

/** Start-up must not hang on a provider that is down. */
const ANSWER_TIMEOUT_MS = 3 * SECOND;

export function fingerprintOf(ids: Ids, { provider, mode, secrets }: Adapter): string {
  return ids.derive("key", provider, mode, secrets[0] ?? "");
}

/**
 * Finds the stored account behind each entry of the config, whatever has been renamed or rotated. A name proves
 * nothing: a key joins an account only by the merchant's id, or by seeing that account's payments.
 */
export async function registerAccounts(platform: Platform, ids: Ids): Promise<Accounts> {
  const { db, settings, clock } = platform;
  const stageOf = async (sql: Sql, stored: AccountRow[]): Promise<Stage> => {
    const [row] = await sql.query<{ stage: Stage }>(STAGE);
    return stageWith(required(row, "the installation").stage, settings.accounts, stored);
  };
  const known = await readAccounts(db);
  // Before any provider is asked, so that a key of the wrong mode is never used.
  await stageOf(db, known);
  const { entries, setAside } = await proveKeys(platform, ids, known);
  await allFinished(entries.map((entry) => compareWithNeighbours(platform, entry, entries)));
  return db.transaction(async (tx) => {
    await lockInstallation(tx);
    const stage = await stageOf(tx, known);
    await storeStage(tx, stage);
    for (const { vacated, fingerprint } of entries) if (vacated) await tx.query(FORGET_KEY, [vacated.id, fingerprint]);
    // Another process may have stored the same key meanwhile.
    const stored = await readAccounts(tx);
    for (const entry of entries) entry.row = byKeyOrId(stored, entry) ?? stored.find(({ id }) => id === entry.row?.id);
    refuseListedTwice(entries);
    const accounts = [];
    for (const entry of entries) {
      if (entries.some(({ row }) => row?.id === entry.unused?.id)) entry.unused = undefined;
      accounts.push(withAdapter(await saveAccount(tx, entry, clock.now()), entry.adapter));
    }
    return new Accounts(accounts, stored, setAside, new StageWatch(platform, stage));
  });
}

type Asker = Pick<Platform, "db" | "network"> & { clock: Clock; settings: Pick<Platform["settings"], "accounts"> };

/** Asks the providers about the keys that are new, and stores nothing. */
export async function proveKeys(
  asker: Asker,
  ids: Ids,
  known: AccountRow[],
): Promise<{ entries: Entry[]; setAside: SetAside[] }> {
  const all = await allFinished(
    Object.entries(asker.settings.accounts).map(([name, adapter]) => recognise(asker, known, name, adapter, ids)),
  );
  refuseListedTwice(all);
  return {
    entries: all.filter(({ unproven }) => !unproven),
    setAside: all.flatMap(({ name, adapter, unproven: why }) => (why ? [{ name, adapter, why }] : [])),
  };
}

export function sameKind({ provider, mode }: Adapter, other: { provider: string; mode: string }): boolean {
  return provider === other.provider && mode === other.mode;
}

/** False where the provider's own ids say that they are two merchants. */
function mayBeOne(entry: Entry, other: { merchantId: string | null }): boolean {
  return entry.merchantId === null || other.merchantId === null || entry.merchantId === other.merchantId;
}

function byKeyOrId(stored: AccountRow[], entry: Entry): AccountRow | undefined {
  const candidates = stored.filter((row) => sameKind(entry.adapter, row) && mayBeOne(entry, row));
  return (
    candidates.find(({ merchantId }) => merchantId !== null && merchantId === entry.merchantId) ??
    candidates.find(({ fingerprints }) => fingerprints.includes(entry.fingerprint))
  );
}

function startUpIo({ network, clock }: Asker): ProviderIo {
  return { request: (request) => network(request, ANSWER_TIMEOUT_MS), now: () => clock.now() };
}

/**
 * The provider is asked the first time that a key is seen. It is asked again while the key's account has no history
 * and another has lost its key, because a rotation that had nothing to be proven by may have been rolled back.
 */
async function recognise(
  platform: Asker,
  known: AccountRow[],
  name: string,
  adapter: Adapter,
  ids: Ids,
): Promise<Entry> {
  const fingerprint = fingerprintOf(ids, adapter);
  const entry: Entry = { name, adapter, fingerprint, merchantId: adapter.merchantId ?? null, provenApart: [] };
  const io = startUpIo(platform);
  if (!byKeyOrId(known, entry)) entry.merchantId ??= await adapter.identify(io).catch(() => null);
  const own = byKeyOrId(known, entry);
  entry.merchantId = own?.merchantId ?? entry.merchantId;
  const listed = Object.values(platform.settings.accounts).map((each) => fingerprintOf(ids, each));
  const isListed = ({ fingerprints }: AccountRow): boolean => fingerprints.some((key) => listed.includes(key));
  const candidates = known.filter(
    (row) =>
      sameKind(adapter, row) &&
      mayBeOne(entry, row) &&
      (!own || (entry.merchantId === null && !isListed(row) && !areApart(own, row))),
  );
  if (own && (candidates.length === 0 || (await historyOf(platform, own.id, "newest")).traces.length > 0))
    return { ...entry, row: own };

  for (const row of candidates.sort((a, b) => Number(b.name === name) - Number(a.name === name))) {
    const history = await historyOf(platform, row.id, "newest");
    if (history.traces.length === 0 && row.name === name) entry.unused = row;
    try {
      if (await seesAny(adapter, io, history.traces)) return { ...entry, row, vacated: own, unproven: undefined };
    } catch (error) {
      return { ...entry, unproven: whyUnproven(entry, row, error) };
    }
    if (tellsApart(history)) entry.provenApart.push(row.id);
    // Test keys are swapped often, and no money rides on them, so they are not kept waiting.
    else if (history.isRecent && adapter.mode === "live" && !isListed(row))
      entry.unproven = `${unprovenKey(entry, row)} It can't see that account's records, but none is an hour old and the provider may be slow to show them, so the account is set aside until one is.`;
  }
  return { ...entry, row: own };
}

function areApart(one: AccountRow, other: AccountRow): boolean {
  return one.provenApart.includes(other.id) || other.provenApart.includes(one.id);
}

function unprovenKey({ name }: Entry, row: AccountRow): string {
  return `accounts: "${name}" has a new key, which can't be used until it is known whether its merchant is that of the stored account "${row.name}".`;
}

/** Throws for a key that the provider refuses, since waiting won't mend that. */
function whyUnproven(entry: Entry, row: AccountRow, error: unknown): string {
  const why = withoutSecrets(entry.adapter, messageOf(error)).slice(0, 500);
  const problem = unprovenKey(entry, row);
  if (error instanceof ProviderError && error.kind === "credentials") {
    const remedy = "Check it and its permissions.";
    throw new PaidonceError("invalid_config", `${problem} The provider refuses it (${why}). ${remedy}`);
  }
  return `${problem} The provider could not be asked (${why}), so the account is set aside until it answers.`;
}

/** Two keys that were listed before either had a payment are told apart as soon as one has. */
async function compareWithNeighbours(platform: Platform, entry: Entry, entries: Entry[]): Promise<void> {
  for (const other of entries) {
    const { row } = other;
    if (!entry.row || !row || other === entry || !sameKind(entry.adapter, row) || !mayBeOne(entry, other)) continue;
    if (areApart(entry.row, row)) continue;
    const history = await historyOf(platform, row.id, "oldest");
    // Both keys are in use already, so an outage is no reason to stay down. The next start asks again.
    const same = await seesAny(entry.adapter, startUpIo(platform), history.traces).catch(() => undefined);
    if (same) throw listedTwice(...(entries.filter((each) => each === entry || each === other) as [Entry, Entry]));
    if (same === false && tellsApart(history)) entry.provenApart.push(row.id);
  }
}

function listedTwice(first: Entry, second: Entry): PaidonceError {
  const problem = `accounts: "${first.name}" and "${second.name}" are the same merchant account, whose payments would count twice.`;
  const mend = "If they are two merchants whose keys were once taken for one, run `paidonce mend` for each.";
  return new PaidonceError("invalid_config", `${problem} Keep one. ${mend}`);
}

function refuseListedTwice(entries: Entry[]): void {
  for (const entry of entries) {
    const twin = entries.find(
      (other) =>
        sameKind(entry.adapter, other.adapter) &&
        mayBeOne(entry, other) &&
        (other.fingerprint === entry.fingerprint ||
          (entry.merchantId !== null && other.merchantId === entry.merchantId) ||
          (entry.row !== undefined && other.row?.id === entry.row.id)),
    );
    if (twin && twin !== entry) throw listedTwice(twin, entry);
  }
}

/** An unused account forgets its old keys, which must prove themselves like any other if they come back. */
export async function saveAccount(tx: Sql, entry: Entry, now: Instant): Promise<AccountRow> {
  const { name, adapter, row } = entry;
  const id = (row ?? entry.unused)?.id;
  const values = [
    name,
    [...new Set([...(row?.fingerprints ?? []), entry.fingerprint])],
    row?.merchantId ?? entry.merchantId,
    [...new Set([...(row?.provenApart ?? []), ...entry.provenApart])],
  ];
  const [saved] = id
    ? await tx.query<AccountRow>(
        `update paidonce.accounts set name = $1, fingerprints = $2, merchant_id = $3, proven_apart = $4 where id = $5 returning ${FIELDS}`,
        [...values, id],
      )
    : await tx.query<AccountRow>(
        `insert into paidonce.accounts (name, fingerprints, merchant_id, proven_apart, provider, mode, created_at)
         values ($1, $2, $3, $4, $5, $6, ${timestamp("$7")}) returning ${FIELDS}`,
        [...values, adapter.provider, adapter.mode, now],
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
