import type { Engine } from "../../core/engine/engine.ts";
import { explained } from "../../core/records/acting.ts";
import { type Changed, changeRecord } from "../../core/records/change.ts";
import {
  assertPayable,
  CREATION_MS,
  closeSoon,
  dropUnseenAttempt,
  isBeingCreated,
  slotHolder,
} from "../../core/rules/attempts.ts";
import type { Draft } from "../../core/rules/draft.ts";
import type { AttemptRow, Cause } from "../../core/rules/record.ts";
import { orderChanged, revisionOf } from "../../core/rules/revisions.ts";
import { providerFailure } from "../../core/settlement/provider-calls.ts";
import { PaidonceError } from "../../platform/errors.ts";
import { sweepAttempt } from "./sweeper.ts";

export interface SlotClaim<Result> {
  /** The result of an earlier request that this one repeats. Asked first, and again each round. */
  repeated?(draft: Draft): Result | undefined;
  /** The result if the order's payable attempt can be reused. */
  reuse?(holder: AttemptRow, draft: Draft): Result | undefined;
  /** Runs under the order's lock, with no other attempt payable. */
  take(draft: Draft): Result;
  runsOperations?: boolean;
  ifRevision?: number | undefined;
}

const WAIT_FIRST_MS = 20;
const WAIT_LONGEST_MS = 500;

/** A request that has closed this many checkouts, and still finds another open, is racing other requests and gives up. */
const CLOSES_MAX = 3;

/** An order may have one payable attempt, which holds its slot. Any holder is closed and looked up first, since it may just have been paid. */
export async function withSlot<Result>(
  engine: Engine,
  orderId: string,
  cause: Cause,
  claim: SlotClaim<Result>,
): Promise<Changed<Result>> {
  const closed: string[] = [];
  let { ifRevision } = claim;
  for (let waitMs = WAIT_FIRST_MS; ; ) {
    const step = (draft: Draft): { result: Result } | { holder: AttemptRow } => {
      const repeated = claim.repeated?.(draft);
      if (repeated !== undefined) return { result: repeated };
      if (ifRevision !== undefined && ifRevision !== revisionOf(draft)) throw orderChanged();
      assertPayable(draft);
      const holder = slotHolder(draft);
      if (holder && isBeingCreated(holder) && draft.now >= holder.createdAt + CREATION_MS) {
        dropUnseenAttempt(draft, holder.id, "its checkout was never made.");
        return { holder };
      }
      if (!holder) return { result: claim.take(draft) };
      if (isBeingCreated(holder)) return { holder };
      const reused = holder.closeAt > draft.now && holder.payable ? claim.reuse?.(holder, draft) : undefined;
      if (reused !== undefined) return { result: reused };
      closeSoon(draft, holder);
      return { holder };
    };
    const { record, result } = await changeRecord(engine, { orderId }, cause, step, claim).catch((error) =>
      explained(engine, { orderId }, ifRevision, error),
    );
    // What changes from here on is this call's own doing.
    ifRevision = undefined;
    if ("result" in result) return { record, result: result.result };

    const { holder } = result;
    if (!holder.holdsSlot) continue;
    if (isBeingCreated(holder)) {
      await engine.clock.sleep(waitMs);
      waitMs = Math.min(waitMs * 2, WAIT_LONGEST_MS);
      continue;
    }
    if (closed.includes(holder.id) || closed.length >= CLOSES_MAX) {
      throw new PaidonceError(
        "payment_processing",
        "The order's earlier checkout may just have been paid. Try again in a minute.",
      );
    }
    closed.push(holder.id);
    const account = engine.accounts.withId(holder.accountId);
    await sweepAttempt(engine, account, holder, { priority: "buyer", cause }).catch((error) => {
      throw providerFailure(account, error);
    });
  }
}
