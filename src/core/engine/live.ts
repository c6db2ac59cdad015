import { joinable } from "../../platform/batcher.ts";
import type { Database, Sql } from "../../platform/database/database.ts";
import { messageOf, PaidonceError } from "../../platform/errors.ts";
import type { Logger } from "../../platform/log.ts";
import { type Clock, type Instant, SECOND } from "../../platform/time.ts";
import type { Adapter } from "../../providers/contract/adapter.ts";
import type { StoredAccount } from "./accounts.ts";

/** `test` until the shop has a live account or live money, and `live` from then on. `staging` is a copy of a live one. */
export type Stage = "test" | "live" | "staging";

const COPY = "If this database is a copy for staging, run `paidonce staging` on it once.";

/** SQL for the stage. A shop that has taken only bank transfers and cash has no account to tell by. */
export const STAGE = `
  select case when stage = 'test' and not exists (select from paidonce.accounts)
    and exists (select from paidonce.payments where mode = 'live') then 'live' else stage end as stage
  from paidonce.installation`;

/** Refuses keys of the wrong mode for this database, and gives its stage once it has these accounts. */
export function stageWith(stage: Stage, accounts: Record<string, Adapter>, stored: StoredAccount[]): Stage {
  const entries = Object.entries(accounts);
  const [live] = entries.find(([, { mode }]) => mode === "live") ?? [];
  if (stage === "staging" && live) {
    const harm = "which would refund and charge real buyers a second time";
    const undo = "If this is the live shop's own database, run `paidonce staging --undo`.";
    const message = `accounts: "${live}" has a live key, ${harm}, because this database is a staging copy. Use a test key. ${undo}`;
    throw new PaidonceError("invalid_config", message);
  }
  if (stage !== "live") return live ? "live" : stage;
  const isLiveHere = (provider: string): boolean =>
    entries.some(([, adapter]) => adapter.provider === provider && adapter.mode === "live");
  const wasLive = (name: string, provider: string): boolean =>
    !isLiveHere(provider) &&
    stored.some((row) => row.name === name && row.provider === provider && row.mode === "live");
  const [test] =
    entries.find(([name, { mode, provider }]) => mode === "test" && (!live || wasLive(name, provider))) ?? [];
  if (test) {
    const message = `accounts: "${test}" has a test key, but this is a live shop's database, where test cards must buy nothing. Use the live key. ${COPY}`;
    throw new PaidonceError("invalid_config", message);
  }
  return stage;
}

/** Makes whoever else would change the stage or the accounts wait until this transaction ends. */
export async function lockInstallation(tx: Sql): Promise<void> {
  await tx.query("select from paidonce.installation for update");
}

/** For how long after a change of stage a running process may not know of it. */
const STAGE_STALE_MS = 2 * SECOND;

interface Surroundings {
  db: Database;
  clock: Clock;
  log: Logger;
  settings: { accounts: Record<string, Adapter> };
}

/** Follows the stage while a process runs, so that keys which would be refused at a start also stop being used. */
export class StageWatch {
  current: Stage;
  /** Why this process must do nothing, while its keys are of the wrong mode. */
  fault: PaidonceError | undefined;
  readonly #around: Surroundings;
  #readAt: Instant;
  // A caller may be holding the last of the app's connections.
  readonly #refresh = joinable(() => this.#around.db.unqueued(() => this.#read()));

  constructor(around: Surroundings, stage: Stage) {
    this.#around = around;
    this.current = stage;
    this.#readAt = around.clock.now();
  }

  keepFresh(): Promise<void> | undefined {
    return Math.abs(this.#around.clock.now() - this.#readAt) < STAGE_STALE_MS ? undefined : this.#refresh();
  }

  async #read(): Promise<void> {
    const { db, clock, log, settings } = this.#around;
    const askedAt = clock.now();
    const [row] = await db.query<{ stage: Stage }>("select stage from paidonce.installation");
    this.#readAt = askedAt;
    if (!row || row.stage === this.current) return;
    this.current = row.stage;
    this.fault = undefined;
    try {
      stageWith(row.stage, settings.accounts, []);
    } catch (error) {
      this.fault = new PaidonceError("invalid_config", `This process has stopped working. ${messageOf(error)}`);
      log.error({ code: this.fault.code }, this.fault.message);
    }
  }
}

export async function storeStage(sql: Sql, stage: Stage): Promise<void> {
  await sql.query("update paidonce.installation set stage = $1 where stage <> $1", [stage]);
}

/** Marks a live shop's database as a staging copy, or takes the mark back. */
export function markStaging(db: Database, { undo = false } = {}): Promise<Stage> {
  return db.plainTransaction(async (tx) => {
    await lockInstallation(tx);
    const [row] = await tx.query<{ stage: Stage }>(STAGE);
    if (!row || row.stage === "test")
      throw new PaidonceError("invalid_request", "This database has never been live, so it takes test keys as it is.");
    const stage = undo ? "live" : "staging";
    await storeStage(tx, stage);
    return stage;
  });
}
