import type { Sql } from "../../platform/database/database.ts";
import { instant } from "../../platform/database/table.ts";
import { PaidonceError, wrongField } from "../../platform/errors.ts";
import { type Instant, SECOND } from "../../platform/time.ts";
import type { Adapter } from "../../providers/contract/adapter.ts";
import type { Mode } from "../../providers/contract/snapshot.ts";
import type { AccountFacts } from "../rules/draft.ts";
import type { Stage, StageWatch } from "./live.ts";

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
      // A release may always be resent: a second one is harmless, and a lost one blocks the buyer's money until the reservation lapses.
      release: Infinity,
    },
  };
}

/** An account of the config whose new key could not be proven yet. Nothing is sent or settled with it. */
export interface SetAside {
  name: string;
  adapter: Adapter;
  why: string;
}

export class Accounts {
  readonly all: Account[];
  /** Orders are live as soon as one account is, so that test money can't pay them. */
  readonly defaultMode: Mode;
  readonly setAside: SetAside[];
  readonly watch: StageWatch;
  readonly #stored: Map<number, StoredAccount>;

  constructor(configured: Account[], stored: StoredAccount[], setAside: SetAside[], watch: StageWatch) {
    this.setAside = setAside;
    this.watch = watch;
    this.all = configured;
    const modes = [...configured, ...setAside].map(({ adapter }) => adapter.mode);
    this.defaultMode = modes.length > 0 && modes.every((mode) => mode === "test") ? "test" : "live";
    this.#stored = new Map([...stored, ...configured].map((account) => [account.id, account]));
  }

  get stage(): Stage {
    return this.watch.current;
  }

  /** Throws if the account of this name is set aside, or with no name, if any is. */
  refuseSetAside(name?: string): void {
    const found = this.setAside.find((each) => name === undefined || each.name === name);
    if (found) throw new PaidonceError("provider_unavailable", found.why);
  }

  /** The key that may turn out to be this stored account's. */
  setAsideFor(id: number): SetAside | undefined {
    const stored = this.#stored.get(id);
    return this.setAside.find(({ adapter }) => adapter.provider === stored?.provider && adapter.mode === stored.mode);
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
    this.refuseSetAside(name);
    const message = `is not an account here. Use one of: ${this.all.map((known) => known.name).join(", ")}`;
    throw wrongField("account", message);
  }

  withId(id: number): Account {
    const account = this.all.find((known) => known.id === id);
    if (account) return account;
    const unproven = this.setAsideFor(id);
    if (unproven) this.refuseSetAside(unproven.name);
    const name = this.nameOf(id);
    throw new PaidonceError(
      "not_supported",
      this.find(name)
        ? `This belongs to the merchant account that "${name}" used to be, and "${name}" now has another's key. Add the earlier key to the config, under any name.`
        : `The account "${name}" is no longer in the config. Add it again to use it.`,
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
