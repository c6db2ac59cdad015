import { z } from "zod";
import type { Engine } from "../../core/engine/engine.ts";
import { type Acting, causeOf } from "../../core/records/acting.ts";
import { keepAction } from "../../core/records/actions.ts";
import { commit, type RecordTransaction } from "../../core/records/transaction.ts";
import type { Cause } from "../../core/rules/record.ts";
import type { StatementLine } from "../../core/shapes/statements.ts";
import type { Sql } from "../../platform/database/database.ts";
import { invalidFields, PaidonceError, validate } from "../../platform/errors.ts";
import { id, text } from "../../platform/input.ts";
import { AMOUNT_MINOR_MAX, describeAmount, sumOf } from "../../platform/money/amounts.ts";
import { recordPayoutFromLine } from "../payouts/arrivals.ts";
import { reviewPayoutCases } from "../payouts/cases.ts";
import { eraseLines } from "../privacy/statements.ts";
import { candidatesFor } from "./candidates.ts";
import { type Line, lockLines, readLine } from "./lines.ts";
import { arrivalOf, bookMatches, type Part, unbookMatch } from "./matches.ts";
import { getLine } from "./read.ts";

export const undoInput = z.strictObject({
  /** The line's `revision` as the caller saw it. If it has changed since, the call is refused with `line_changed`. */
  revision: z.int().min(0).optional(),
});

const partInput = z
  .strictObject({
    /** An `order` is paid by it. A `payment` or `refund` is recorded already, and is only linked. */
    kind: z.enum(["payout", "order", "payment", "refund", "ignored"]),
    id: id.optional(),
    /** Money in is positive. One part may leave it out, and is then the rest of the line. */
    amountMinor: z.int().min(-AMOUNT_MINOR_MAX).max(AMOUNT_MINOR_MAX).optional(),
    reason: text(500).optional(),
    /** For a payout: no more of it is coming, so what it lacks is booked as unexplained. */
    isLast: z.boolean().optional(),
    /** For an order that has a recorded transfer which no line shows yet: this is another one. */
    isAnother: z.boolean().optional(),
  })
  .refine(({ kind, id }) => (kind === "ignored") === (id === undefined), "needs an `id`, unless it is ignored");

const PARTS_MAX = 200;

export const matchInput = undoInput.extend({ parts: z.array(partInput).min(1).max(PARTS_MAX) });
export const ignoreInput = undoInput.extend({ reason: text(500).optional() });
export const payoutInput = undoInput.extend({ account: id });

const LAST_MATCH = `
  select coalesce(undone_by, actor) as actor from paidonce.statement_matches where line_id = $1 order by revision desc limit 1`;

async function lineChanged(sql: Sql, { id, status }: Line): Promise<PaidonceError> {
  const [last] = await sql.query<{ actor: string | null }>(LAST_MATCH, [id]);
  const who = last?.actor ? ` by ${last.actor}` : "";
  return new PaidonceError("line_changed", `The line has been ${status}${who}, so nothing was done. Look at it again.`);
}

/** Runs one person's decision on a line, unless the line is no longer as they saw it. */
async function decideLine(
  engine: Engine,
  lineId: string,
  by: Acting | undefined,
  { revision, does }: { revision: number | undefined; does: "matched" | "ignored" | "unmatched" },
  work: (tx: RecordTransaction, line: Line, cause: Cause) => Promise<void>,
): Promise<StatementLine> {
  const cause = causeOf(by);
  await commit(engine, async (tx) => {
    await lockLines(tx);
    const line = await readLine(tx, lineId);
    const isOpen = line.status !== "itemised" && (line.status === "unmatched") !== (does === "unmatched");
    if (!isOpen || (revision !== undefined && revision !== line.revision)) throw await lineChanged(tx, line);
    await work(tx, line, cause);
  });
  await keepAction(engine, by, `${does} a statement line`, { subjectId: lineId });
  await reviewPayoutCases(engine);
  return getLine(engine, lineId);
}

// `amountMinor` is null where any sum may be matched to it.
const TARGETS = `
  with standing as (
    select target_id from paidonce.statement_matches where target_id = any($1) and undone_at is null and kind in ('payment', 'refund'))
  select 'order' as kind, id, id as "orderId", currency, mode, null::bigint as "amountMinor", false as "isMatched"
  from paidonce.orders where id = any($1)
  union all
  select 'payout', id, null, currency, mode, null, false from paidonce.payouts where id = any($1)
  union all
  select 'payment', id, order_id, currency, mode, amount_minor, id in (select target_id from standing) from paidonce.payments
  where id = any($1) and source = 'bank_transfer' and reversed_at is null
  union all
  select 'refund', r.id, p.order_id, p.currency, p.mode, -r.amount_minor, r.id in (select target_id from standing)
  from paidonce.refunds r join paidonce.payments p on p.id = r.payment_id
  where r.id = any($1) and r.paid_from = 'bank' and r.status = 'succeeded'`;

interface Target extends Pick<Part, "kind" | "id" | "orderId"> {
  currency: string;
  mode: string;
  amountMinor: number | null;
  isMatched: boolean;
}

const NOUNS = {
  order: "an order",
  payout: "a payout",
  payment: "a recorded bank transfer",
  refund: "a refund paid by hand from the bank",
};

async function checkParts(engine: Engine, sql: Sql, line: Line, given: z.output<typeof partInput>[]): Promise<Part[]> {
  const money = (amountMinor: number): string => describeAmount(amountMinor, line.currency);
  const wrong = (field: string, message: string): PaidonceError =>
    invalidFields("invalid_request", [{ field, message }]);
  const ids = given.flatMap((part) => part.id ?? []);
  if (new Set(ids).size < ids.length) throw wrong("parts", "must name each thing once");
  const restMinor = line.amountMinor - sumOf(given, (part) => part.amountMinor ?? 0);
  const open = given.filter((part) => part.amountMinor === undefined).length;
  if (open > 1) throw wrong("parts", "may leave out only one amount");
  if (open === 0 && restMinor !== 0)
    throw wrong(
      "parts",
      `come to ${money(line.amountMinor - restMinor)}, but the line is of ${money(line.amountMinor)}`,
    );

  const targets = await sql.query<Target>(TARGETS, [ids]);
  const orderIds = given.flatMap((part) => (part.kind === "order" && part.id) || []);
  const { expected, orders } = await candidatesFor(engine, sql, [{ ...line, orderIds }]);
  return given.map(({ kind, id = null, amountMinor = restMinor, reason, isLast, isAnother }, index): Part => {
    const refuse = (message: string): PaidonceError => wrong(`parts.${index}`, message);
    if (kind === "ignored") return { kind, id, orderId: null, amountMinor, reason: reason ?? "" };
    const target = targets.find((each) => each.kind === kind && each.id === id);
    if (!target) throw refuse(`is not ${NOUNS[kind]}`);
    if (target.currency !== line.currency)
      throw refuse(`is in ${target.currency}, but the line is in ${line.currency}`);
    if (target.mode === "test" && engine.accounts.defaultMode === "live")
      throw refuse("is a test, and the money is real");
    if (target.isMatched) throw refuse("is matched to another line already");
    if (amountMinor === 0) throw refuse("has no part of the line");
    if (target.amountMinor !== null && target.amountMinor !== amountMinor)
      throw refuse(`is of ${money(target.amountMinor)}, not ${money(amountMinor)}`);
    if (kind === "order" && amountMinor < 0) throw refuse("can't be paid by money that went out");
    const recorded = expected.find((each) => each.kind === "payment" && each.orderId === id);
    if (recorded && !isAnother)
      throw refuse(
        `has a recorded transfer of ${money(recorded.amountMinor)} (${recorded.id}) that no line shows yet. Match that, or say that this is another`,
      );
    const orderRevision = orders.get(id ?? "")?.revision;
    return { kind, id, orderId: target.orderId, amountMinor, reason: reason ?? "", isLast, orderRevision };
  });
}

export async function matchLine(
  engine: Engine,
  lineId: string,
  input: z.input<typeof matchInput>,
  by?: Acting,
): Promise<StatementLine> {
  const { revision, parts } = validate(matchInput, input);
  const does = parts.every(({ kind }) => kind === "ignored") ? "ignored" : "matched";
  return decideLine(engine, lineId, by, { revision, does }, async (tx, line, cause) =>
    bookMatches(engine, tx, [{ line, parts: await checkParts(engine, tx, line, parts) }], cause),
  );
}

export async function ignoreLine(
  engine: Engine,
  lineId: string,
  input: z.input<typeof ignoreInput> = {},
  by?: Acting,
): Promise<StatementLine> {
  const { revision, reason } = validate(ignoreInput, input);
  return matchLine(engine, lineId, { revision, parts: [{ kind: "ignored", reason }] }, by);
}

export async function undoLine(
  engine: Engine,
  lineId: string,
  input: z.input<typeof undoInput> = {},
  by?: Acting,
): Promise<StatementLine> {
  const { revision } = validate(undoInput, input);
  return decideLine(engine, lineId, by, { revision, does: "unmatched" }, (tx, line, cause) =>
    unbookMatch(engine, tx, line, cause),
  );
}

export async function recordPayout(
  engine: Engine,
  lineId: string,
  input: z.input<typeof payoutInput>,
  by?: Acting,
): Promise<StatementLine> {
  const { revision, account } = validate(payoutInput, input);
  return decideLine(engine, lineId, by, { revision, does: "matched" }, async (tx, line, cause) => {
    const { amountMinor } = line;
    const id = await recordPayoutFromLine(engine, tx, account, arrivalOf(engine, line, amountMinor), cause);
    const reason = "The payout was recorded from this line.";
    await bookMatches(
      engine,
      tx,
      [{ line, parts: [{ kind: "payout", id, orderId: null, amountMinor, reason }] }],
      cause,
    );
  });
}

export async function eraseLine(engine: Engine, lineId: string, by?: Acting): Promise<StatementLine> {
  await eraseLines(engine.db, { lineIds: [(await readLine(engine.db, lineId)).id] });
  await keepAction(engine, by, "erased the text of a statement line", { subjectId: lineId });
  return getLine(engine, lineId);
}
