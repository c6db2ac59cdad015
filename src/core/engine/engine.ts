import type { DatabaseClock } from "../../platform/database/clock.ts";
import type { Database } from "../../platform/database/database.ts";
import type { Logger } from "../../platform/log.ts";
import type { Network } from "../../platform/network.ts";
import type { Random } from "../../platform/random.ts";
import type { Ids } from "../rules/ids.ts";
import type { Settings } from "../settings/options.ts";
import type { Accounts } from "./accounts.ts";
import type { Links } from "./links.ts";

/** What every part of the engine is given. It holds nothing that a restart would lose. */
export interface Engine {
  db: Database;
  clock: DatabaseClock;
  random: Random;
  network: Network;
  log: Logger;
  settings: Settings;
  ids: Ids;
  links: Links;
  accounts: Accounts;
  /** Hints that the named worker has something to do. Work is found without it too, a second later. */
  wake(worker: string): void;
}

/** The parts of the engine that need nothing from the database, and so exist before it is first reached. */
export type Platform = Omit<Engine, "ids" | "links" | "accounts">;

/** Lets a module keep one batcher, cache or limiter for each engine or account. */
export function cachedPer<Owner extends object, Value>(create: (owner: Owner) => Value): (owner: Owner) => Value {
  const values = new WeakMap<Owner, Value>();
  return (owner) => values.getOrInsertComputed(owner, create);
}
