import type { Sql } from "../../platform/database/database.ts";
import { instant } from "../../platform/database/table.ts";
import { invalidFields, PaidonceError } from "../../platform/errors.ts";
import { type Instant, SECOND } from "../../platform/time.ts";
import type { Adapter } from "../../providers/contract/adapter.ts";
import type { Mode } from "../../providers/contract/snapshot.ts";
import type { AccountFacts } from "../rules/draft.ts";
import type { Stage } from "./live.ts";

export interface StoredAccount {
  id: number;
  name: string;
  provider: string;
  mode: Mode;
  createdAt: Instant;
}

export const STORED_FIELDS = `id, name, provider, mode, ${instant("created_at")} as "createdAt"`;

/** An account that this process has the keys for. */
export interface Account extends StoredAccount, AccountFacts {
  adapter: Adapter;
}

/** Outlasts a slow card authorisation. */
const TIMEOUT_MS = 12 * SECOND;

export function withAdapter(stored: StoredAccount, adapter: Adapter): Account {
  const { checkouts, refunds, cards, reservations, timeoutMs = TIMEOUT_MS } = adapter;
  return {
    ...stored,
    adapter,
    canClose: checkouts.close !== undefined,
    watchAfterCloseMs: checkouts.watchAfterCloseMs,
    processingMs: checkouts.processingMs,
    reportsFees: adapter.reportsFees,
    refundsCarryOurId: refunds?.carriesOurId ?? true,
    guaranteesReservations: reservations?.when === "always",
    canRefund: refunds !== undefined,
    timeoutMs: {
      refund: timeoutMs,
      charge: cards?.timeoutMs ?? timeoutMs,
      capture: timeoutMs,
      release: timeoutMs,
      other: timeoutMs,
    },
    keyLifetimeMs: {
      refund: refunds?.keyLifetimeMs ?? 0,
      charge: cards?.keyLifetimeMs ?? 0,
      capture: reservations?.keyLifetimeMs ?? 0,
      // Letting go twice does no harm, and not at all keeps the buyer's money blocked until the reservation lapses.
      release: Infinity,
    },
  };
}

export class Accounts {
  readonly all: Account[];
  /** Orders are live as soon as one account is, so that test money can't pay them. */
  readonly defaultMode: Mode;
  readonly stage: Stage;
  readonly #stored: Map<number, StoredAccount>;

  constructor(configured: Account[], stored: StoredAccount[], stage: Stage) {
    this.stage = stage;
    this.all = configured;
    this.defaultMode = configured.length > 0 && configured.every(({ mode }) => mode === "test") ? "test" : "live";
    this.#stored = new Map([...stored, ...configured].map((account) => [account.id, account]));
  }

  /** Learns of the accounts that other processes have added since this one started. */
  async reread(sql: Sql): Promise<void> {
    for (const account of await sql.query<StoredAccount>(`select ${STORED_FIELDS} from paidonce.accounts`))
      if (!this.#stored.has(account.id)) this.#stored.set(account.id, account);
  }

  find(name: string): Account | undefined {
    return this.all.find((account) => account.name === name);
  }

  named(name: string): Account {
    const account = this.find(name);
    if (account) return account;
    const message = `is not an account here. Use one of: ${this.all.map((known) => known.name).join(", ")}`;
    throw invalidFields("invalid_request", [{ field: "account", message }]);
  }

  withId(id: number): Account {
    const account = this.all.find((known) => known.id === id);
    if (account) return account;
    throw new PaidonceError(
      "not_supported",
      `The account "${this.nameOf(id)}" is no longer in the config. Add it again to use it.`,
    );
  }

  /** Also for an account that has left the config. */
  nameOf(id: number): string;
  nameOf(id: number | null): string | null;
  nameOf(id: number | null): string | null {
    return id === null ? null : (this.#stored.get(id)?.name ?? `#${id}`);
  }

  /** Also for an account that has left the config. */
  stored(id: number): StoredAccount | undefined {
    return this.#stored.get(id);
  }

  providerOf(id: number | null): string | null {
    return id === null ? null : (this.#stored.get(id)?.provider ?? null);
  }
}
