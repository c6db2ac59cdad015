import type { Engine } from "../../core/engine/engine.ts";
import type { HandledNotice } from "../../core/shapes/notices.ts";
import { borrow } from "../../platform/database/callers-transaction.ts";
import type { Sql } from "../../platform/database/database.ts";
import { AS_LENT } from "../../platform/database/session.ts";
import { timestamp } from "../../platform/database/table.ts";

const MARK = `
  update paidonce.notices set committed_at = ${timestamp("$2")}
  where id = $1 and committed_at is null and status <> 'withheld' returning 1`;

const IS_DONE = "select from paidonce.notices where id = $1 and (committed_at is not null or status = 'withheld')";

/** Keeps a handler's rows to one commit, for one delivery of a notice. */
export interface Marker {
  /** Marks the notice as done in `tx`. False if it was done before, or has been withheld. */
  mark(tx: Sql): Promise<boolean>;
  once: HandledNotice["once"];
  /** Throws if the handler's own transaction has not committed by the time that the handler returns. */
  assertCommitted(): Promise<void>;
}

export function markerFor({ db, clock }: Engine, id: string): Marker {
  let hasMarked = false;
  let usesOwnTransaction = false;

  async function mark(tx: Sql): Promise<boolean> {
    const marked = (await tx.query(MARK, [id, clock.now()])).length > 0;
    // After a rollback the mark is gone, so a transaction may be tried again.
    if (hasMarked && !marked) throw new Error("This notice is done already. Put all its statements in one `once`.");
    hasMarked ||= marked;
    return marked;
  }

  return {
    mark,
    async once(transaction, work) {
      usesOwnTransaction = true;
      if (await mark(await borrow(transaction, AS_LENT))) await work();
    },
    async assertCommitted() {
      if (!usesOwnTransaction || (await db.query(IS_DONE, [id])).length > 0) return;
      throw new Error(
        "The transaction given to `once` has not committed. It was rolled back, is not awaited, or is on another database.",
      );
    },
  };
}
