import pLimit from "p-limit";
import { nextStamp } from "../../platform/database/queue.ts";
import { MINUTE } from "../../platform/time.ts";
import type { Subject } from "../../providers/contract/messages.ts";
import { ProviderError } from "../../providers/contract/provider-error.ts";
import type { Snapshot } from "../../providers/contract/snapshot.ts";
import type { Account } from "../engine/accounts.ts";
import { type Engine, oneEach } from "../engine/engine.ts";
import { type CallOptions, callProvider } from "./provider-calls.ts";
import { type Settled, type SettleRequest, settle } from "./settle.ts";
import type { FoundAttempt } from "./subjects.ts";

export interface Question extends CallOptions {
  subject?: Subject;
  asked: FoundAttempt | null;
  thorough?: boolean;
  deliveries?(): Promise<Buffer[]>;
}

/** Bounds the sockets that one account's background work can hold while its provider is slow. */
const inFlight = oneEach((_account: Account) => pLimit(512));

const noDeliveries = async (): Promise<Buffer[]> => [];

/** Asks the provider. No lock is held meanwhile. */
export function lookUp(engine: Engine, account: Account, question: Question): Promise<Snapshot | null> {
  const { subject, asked, thorough = false, deliveries = noDeliveries } = question;
  const ours = asked && { attemptId: asked.id, checkoutId: asked.checkoutId ?? undefined };
  const query = { ...ours, ...subject, attempt: asked, thorough, deliveries };
  const ask = (): Promise<Snapshot | null> =>
    callProvider(engine, account, question, (io) => account.adapter.lookUp(query, io));
  return question.priority === "buyer" ? ask() : inFlight(account)(ask);
}

/** Looks up, then settles. The stamp, if one is given, must have been taken before this call. */
export async function lookAt(
  engine: Engine,
  account: Account,
  question: Question & Pick<SettleRequest, "cause" | "afterClosing"> & { stamp?: number },
): Promise<Settled & { snapshot: Snapshot | null }> {
  const { asked, cause, afterClosing, stamp = await nextStamp(engine.db) } = question;
  const lookedAt = engine.clock.now();
  const snapshot = await lookUp(engine, account, question);
  return { ...(await settle(engine, { account, snapshot, asked, stamp, lookedAt, cause, afterClosing })), snapshot };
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
