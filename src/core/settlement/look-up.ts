import pLimit from "p-limit";
import { nextStamp } from "../../platform/database/queue.ts";
import { MINUTE } from "../../platform/time.ts";
import type { Subject } from "../../providers/contract/messages.ts";
import { ProviderError } from "../../providers/contract/provider-error.ts";
import type { Snapshot } from "../../providers/contract/snapshot.ts";
import type { Account } from "../engine/accounts.ts";
import { cachedPer, type Engine } from "../engine/engine.ts";
import { type CallOptions, callProvider } from "./provider-calls.ts";
import { type Fetched, type Settled, type SettleRequest, settle } from "./settle.ts";
import type { FoundAttempt } from "./subjects.ts";

export interface Question extends CallOptions {
  subject?: Subject;
  asked: FoundAttempt | null;
  thorough?: boolean;
  deliveries?(): Promise<Buffer[]>;
}

/** Bounds the sockets that one account's background work can hold while its provider is slow. */
const inFlight = cachedPer((_account: Account) => pLimit(512));

const noDeliveries = async (): Promise<Buffer[]> => [];

/** Makes the call of a look-up, whatever it is about. No lock is held meanwhile. */
export function askProvider<Answer>(
  engine: Engine,
  account: Account,
  options: CallOptions,
  call: Parameters<typeof callProvider<Answer>>[3],
): Promise<Answer> {
  const ask = (): Promise<Answer> => callProvider(engine, account, options, call);
  return options.priority === "buyer" ? ask() : inFlight(account)(ask);
}

/** Why a look-up is made. A stamp, if one is given, must have been drawn before it begins. */
export type Occasion = Pick<Fetched, "cause"> & Partial<Pick<Fetched, "stamp">>;

/** Call it before asking, so that an answer which was overtaken or is stale can be told from a newer one. */
export async function beginLookUp(engine: Engine, account: Account, { cause, stamp }: Occasion): Promise<Fetched> {
  return { account, cause, stamp: stamp ?? (await nextStamp(engine.db)), lookedAt: engine.clock.now() };
}

export function lookUp(engine: Engine, account: Account, question: Question): Promise<Snapshot | null> {
  const { subject, asked, thorough = false, deliveries = noDeliveries } = question;
  const ours = asked && { attemptId: asked.id, checkoutId: asked.checkoutId ?? undefined };
  const query = { ...ours, ...subject, attempt: asked, thorough, deliveries };
  return askProvider(engine, account, question, (io) => account.adapter.lookUp(query, io));
}

/** Looks up, then settles. */
export async function lookAt(
  engine: Engine,
  account: Account,
  question: Question & Occasion & Pick<SettleRequest, "afterClosing">,
): Promise<Settled & { snapshot: Snapshot | null }> {
  const { asked, afterClosing } = question;
  const begun = await beginLookUp(engine, account, question);
  const snapshot = await lookUp(engine, account, question);
  return { ...(await settle(engine, { ...begun, snapshot, asked, afterClosing })), snapshot };
}

/** Lists are worth reading while each page saves about this many look-ups. */
const SAVED_BY_A_PAGE = 5;

/**
 * For a backlog that would take over a second under the rate limit, reads the provider's lists, which give a hundred
 * snapshots a call. Whatever they don't yield is looked up as usual.
 */
export async function readAhead(
  engine: Engine,
  account: Account,
  options: CallOptions,
  attempts: FoundAttempt[],
): Promise<Map<string, Snapshot>> {
  const { adapter } = account;
  const wanted = new Set(attempts.map(({ id }) => id));
  const found = new Map<string, Snapshot>();
  if (!adapter.listSnapshots || wanted.size <= Math.max(adapter.requestsPerSecond / 2, 2 * SAVED_BY_A_PAGE))
    return found;
  const times = attempts.map(({ createdAt }) => createdAt);
  // The provider's clock is not ours, and it makes the checkout a moment after we make the attempt.
  const window = { from: Math.min(...times) - MINUTE, to: Math.max(...times) + MINUTE };
  await callProvider(engine, account, options, async (io) => {
    let pages = 0;
    for await (const page of adapter.listSnapshots?.(window, io) ?? []) {
      for (const snapshot of page)
        if (snapshot.attemptId && wanted.has(snapshot.attemptId)) found.set(snapshot.attemptId, snapshot);
      if (wanted.size - found.size < SAVED_BY_A_PAGE || ++pages * SAVED_BY_A_PAGE >= wanted.size) return;
    }
  }).catch((error) => {
    if (!(error instanceof ProviderError)) throw error;
  });
  return found;
}
