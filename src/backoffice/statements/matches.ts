import type { Engine } from "../../core/engine/engine.ts";
import type { Change } from "../../core/records/change.ts";
import { LostRace, type RecordTransaction } from "../../core/records/transaction.ts";
import { reversePayment } from "../../core/rules/balances.ts";
import { byId, type Draft, note, orderOf } from "../../core/rules/draft.ts";
import type { Cause } from "../../core/rules/record.ts";
import type { StatementMatch, StatementSuggestion } from "../../core/shapes/statements.ts";
import { attest, valueTime } from "../../flows/payments/attested.ts";
import { required } from "../../platform/collections.ts";
import { timestamp, toJson } from "../../platform/database/table.ts";
import { type Arrival, recordArrivals, undoArrivals } from "../payouts/arrivals.ts";
import { ERASED } from "../privacy/blank.ts";
import type { Line } from "./lines.ts";

/** What a line, or one part of it, is decided to be. */
export interface Part {
  kind: StatementSuggestion["kind"] | "ignored";
  id: string | null;
  orderId: string | null;
  amountMinor: number;
  reason: string;
  /** For a payout: no more of it is coming. */
  isLast?: boolean | undefined;
  /** For an order: its revision when the choice was made. */
  orderRevision?: number | undefined;
}

/** The parts add up to the line. */
export interface Match {
  line: Line;
  parts: Part[];
}

// A line's text goes as soon as the line is known to be an erased buyer's.
const KEEP = `
  with parts as (
    insert into paidonce.statement_matches
      (line_id, revision, number, kind, target_id, order_id, amount_minor, made_payment, reason, actor, matched_at)
    select "lineId", revision, number, kind, "targetId", "orderId", "amountMinor", "madePayment", reason, $2, ${timestamp("$3")}
    from json_to_recordset($1) as x("lineId" text, revision integer, number integer, kind text, "targetId" text,
      "orderId" text, "amountMinor" bigint, "madePayment" boolean, reason text)
    returning line_id, revision, kind, exists (select from paidonce.erased_orders e where e.order_id = statement_matches.order_id) as erased)
  update paidonce.statement_lines t set revision = x.revision, status = case when x.ignored then 'ignored' else 'matched' end,
    text = case when x.erased then '${ERASED}' else t.text end
  from (
    select line_id, revision, bool_and(kind = 'ignored') as ignored, bool_or(erased) as erased from parts group by line_id, revision
  ) x where t.id = x.line_id`;

export function arrivalOf(engine: Engine, line: Line, amountMinor: number): Omit<Arrival, "payoutId"> {
  const { id, bank, currency, bookedOn } = line;
  return { statementLineId: id, bank, amountMinor, currency, bookedAt: valueTime(engine, bookedOn) };
}

/** Books the matches. The caller holds the lines' lock, and has found each line unmatched. */
export async function bookMatches(
  engine: Engine,
  tx: RecordTransaction,
  matches: Match[],
  cause: Cause,
): Promise<void> {
  const all = matches.flatMap(({ line, parts }) => parts.map((part, index) => ({ line, part, number: index + 1 })));
  if (all.length === 0) return;
  const arrivals = all.flatMap(({ line, part: { kind, id, amountMinor, isLast = false } }) =>
    kind === "payout" && id ? { ...arrivalOf(engine, line, amountMinor), payoutId: id, isLast } : [],
  );
  if (arrivals.length > 0) await recordArrivals(engine, tx, arrivals, cause);

  const onOrders = all.filter(({ part }) => part.orderId !== null);
  const times = new Map<string, number>();
  const touched = new Set<string | null>();
  const changes = onOrders.map(({ line, part, number }): Change<string | null> => {
    const { kind, id, orderId, amountMinor, orderRevision } = part;
    const isFirst = !touched.has(orderId);
    touched.add(orderId);
    const rule = (draft: Draft): string | null => {
      // An operator may have just recorded this same transfer, or reversed the one that we chose.
      const hasChanged = isFirst && orderRevision !== undefined && orderRevision !== orderOf(draft).revision;
      if (hasChanged || (kind === "payment" && byId(draft.payments, id).reversedAt !== null)) throw new LostRace();
      if (kind !== "order") {
        note(draft, kind === "refund" ? kind : "payment", `The ${kind} is on the bank statement of ${line.bookedOn}.`);
        return id;
      }
      const reference = number === 1 ? line.id : `${line.id}/${number}`;
      const paidAt = times.getOrInsertComputed(line.bookedOn, (day) => valueTime(engine, day));
      return attest(draft, { source: "bank_transfer", reference, amountMinor, paidAt, bank: line.bank });
    };
    return { key: { orderId }, cause, rule };
  });
  const changed = await tx.changeAll(changes);
  const targets = new Map(onOrders.map(({ part }, index) => [part, required(changed[index], "the change").result]));

  const rows = all.map(({ line, part, number }) => ({
    lineId: line.id,
    revision: line.revision + 1,
    number,
    kind: part.kind === "order" ? "payment" : part.kind,
    targetId: targets.get(part) ?? part.id,
    orderId: part.orderId,
    amountMinor: part.amountMinor,
    madePayment: part.kind === "order",
    reason: part.reason,
  }));
  await tx.query(KEEP, [toJson(rows), cause.actor ?? null, engine.clock.now()]);
}

const UNDO = `
  with line as (update paidonce.statement_lines set status = 'unmatched', revision = revision + 1 where id = $1)
  update paidonce.statement_matches set undone_at = ${timestamp("$2")}, undone_by = $3 where line_id = $1 and undone_at is null
  returning kind, target_id as "targetId", order_id as "orderId", made_payment as "madePayment"`;

type Undone = Pick<StatementMatch, "kind" | "targetId" | "orderId"> & { madePayment: boolean };

/** Takes back all that a line's match booked. The caller holds the lines' lock. */
export async function unbookMatch(engine: Engine, tx: RecordTransaction, line: Line, cause: Cause): Promise<void> {
  const parts = await tx.query<Undone>(UNDO, [line.id, engine.clock.now(), cause.actor ?? null]);
  if (parts.some(({ kind }) => kind === "payout")) await undoArrivals(engine, tx, line.id, cause);
  await tx.changeAll(
    parts.flatMap(({ kind, targetId, orderId, madePayment }): Change<void>[] => {
      if (orderId === null || targetId === null) return [];
      const rule = (draft: Draft): void =>
        madePayment
          ? reversePayment(draft, targetId, "its statement line was unmatched")
          : note(draft, "payment", `The ${kind} is no longer matched to the bank statement of ${line.bookedOn}.`);
      return [{ key: { orderId }, cause, rule }];
    }),
  );
}
