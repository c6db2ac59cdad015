import { batcher } from "../../platform/batcher.ts";
import { required } from "../../platform/collections.ts";
import type { Sql } from "../../platform/database/database.ts";
import type { Account } from "../engine/accounts.ts";
import { cachedPer, type Engine } from "../engine/engine.ts";
import { type Change, changeRecords } from "../records/change.ts";
import type { Draft } from "../rules/draft.ts";
import type { Cause, OrderRecord } from "../rules/record.ts";
import { applySnapshot, type FetchedSnapshot } from "../rules/snapshots.ts";
import { type Binding, bind, paymentIdsOf, type Unbound } from "./bind.ts";

/** Where, when and why something was fetched from a provider. */
export interface Fetched extends Pick<FetchedSnapshot, "stamp" | "lookedAt"> {
  account: Account;
  cause: Cause;
}

/** A snapshot from a look-up, a list or the answer to an operation, with how to settle it. */
export interface SettleRequest extends Fetched, Unbound, Pick<FetchedSnapshot, "afterClosing"> {
  /** Money whose attempt is unknown is left for a later look, in case the attempt turns up, and not put in suspense. */
  waitsForAttempt?: boolean;
  /** Rows that must be written in the transaction that settles it. */
  alsoWrite?: ExtraRows;
}

interface ExtraRows {
  /** Gives this request's rows, once its record is decided. */
  rows(record: OrderRecord): unknown[];
  /** Called once for all the requests of a batch that share it. */
  write(tx: Sql, rows: unknown[]): Promise<void>;
}

export type Settled =
  | { outcome: "settled"; record: OrderRecord }
  /** It is someone else's, or holds no money that could be booked. */
  | { outcome: "not_ours"; why: string }
  | { outcome: "attempt_unknown" };

interface Item extends Change<void> {
  request: SettleRequest;
  place: number;
  /** The only change that its request makes. */
  whole: boolean;
}

/** Applies a snapshot to our records. Webhooks, browser returns, the sweeper, reconciliation and operations all call it. */
export function settle(engine: Engine, request: SettleRequest): Promise<Settled> {
  return settlerOf(engine)(request);
}

// Two lanes, so that one batch is decided while another commits or waits for a lock.
const settlerOf = cachedPer((engine: Engine) =>
  batcher<SettleRequest, Settled>({ sizeMax: 250, lanes: 2, run: (requests) => settleBatch(engine, requests) }),
);

async function settleBatch(engine: Engine, requests: SettleRequest[]): Promise<(Settled | Error)[]> {
  const bindings = await bind(engine, requests);
  const results: (Settled | Error)[] = [];
  const items = requests.flatMap((request, place): Item[] => {
    const binding = required(bindings[place], "a binding");
    if (binding.to === "nobody") {
      results[place] = { outcome: "not_ours", why: binding.why };
      return [];
    }
    const changes =
      binding.to === "payments" && binding.mayFindAttempt && request.waitsForAttempt
        ? []
        : changesFor(engine, request, binding);
    results[place] = request.waitsForAttempt
      ? { outcome: "attempt_unknown" }
      : { outcome: "not_ours", why: "It matches no attempt, and holds no money." };
    return changes.map((change) => ({ ...change, request, place, whole: changes.length === 1 }));
  });

  const outcomes = await changeRecords<Item, void>(engine, items, {
    async alsoWrite(tx, done) {
      const writes = new Map<ExtraRows["write"], unknown[]>();
      for (const { item, changed } of done) {
        const { alsoWrite } = item.request;
        if (!alsoWrite || !item.whole) continue;
        writes.getOrInsert(alsoWrite.write, []).push(...alsoWrite.rows(changed.record));
      }
      for (const [write, rows] of writes) await write(tx, rows);
    },
  });
  items.forEach(({ place }, index) => {
    const outcome = required(outcomes[index], "an outcome");
    const earlier = results[place];
    if (earlier instanceof Error) return;
    if (outcome instanceof Error) results[place] = outcome;
    else
      results[place] = {
        outcome: "settled",
        record: earlier?.outcome === "settled" ? joined(earlier.record, outcome.record) : outcome.record,
      };
  });
  return results;
}

function changesFor(
  engine: Engine,
  request: SettleRequest,
  binding: Exclude<Binding, { to: "nobody" }>,
): Change<void>[] {
  const { account, snapshot, stamp, lookedAt, cause } = request;
  const paymentIds = paymentIdsOf(engine, request);
  if (binding.to === "attempt") {
    const { orderId, attemptId } = binding;
    const afterClosing = request.afterClosing === true && attemptId === request.asked?.id;
    const rule = (draft: Draft): void =>
      applySnapshot(draft, { account, snapshot, stamp, lookedAt, attemptId, afterClosing });
    return [{ key: { orderId, paymentIds }, cause, rule }];
  }
  return paymentIds.flatMap((paymentId, index) => {
    if (!binding.orderIds.has(paymentId)) return [];
    const { payments, ...rest } = required(snapshot, "the snapshot");
    const seen = required(payments[index], "the payment");
    const one = { ...rest, payments: [{ ...seen, details: { ...seen.details, carriedAttemptId: rest.attemptId } }] };
    const rule = (draft: Draft): void =>
      applySnapshot(draft, { account, snapshot: one, stamp, lookedAt, attemptId: null });
    return { key: { orderId: binding.orderIds.get(paymentId) ?? null, paymentIds: [paymentId] }, cause, rule };
  });
}

/** Several payments of one snapshot may each have a record of their own in suspense. */
function joined(first: OrderRecord, second: OrderRecord): OrderRecord {
  return {
    ...second,
    payments: [...first.payments, ...second.payments],
    refunds: [...first.refunds, ...second.refunds],
    disputes: [...first.disputes, ...second.disputes],
  };
}
