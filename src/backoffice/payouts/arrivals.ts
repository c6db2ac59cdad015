import type { Engine } from "../../core/engine/engine.ts";
import { post } from "../../core/rules/ledger.ts";
import type { Cause, LedgerRow } from "../../core/rules/record.ts";
import { required } from "../../platform/collections.ts";
import type { Sql } from "../../platform/database/database.ts";
import { Table, toJson } from "../../platform/database/table.ts";
import { notFound, PaidonceError } from "../../platform/errors.ts";
import { describeAmount, type Money, sumOf } from "../../platform/money/amounts.ts";
import type { Instant } from "../../platform/time.ts";
import { entriesOf, journalAt, OWN_KINDS, ownTotals, postTotals, writeEntries } from "./postings.ts";
import { insertPayouts, lockPayouts, newPayout, type PayoutRow, updatePayouts } from "./rows.ts";

/** A statement line, or the part of one, that brought a payout or took it back. Money in is positive. */
export interface Arrival extends Money {
  payoutId: string;
  statementLineId: string;
  bank: string;
  bookedAt: Instant;
  /** A person says that no more is coming, so whatever the sums differ by is unexplained. */
  isLast?: boolean | undefined;
}

type ArrivalRow = Omit<Arrival, "currency">;

const ARRIVALS = new Table<ArrivalRow>("payout_arrivals", {
  fixed: {
    payoutId: "text",
    statementLineId: "text",
    bank: "text",
    amountMinor: "bigint",
    bookedAt: "time",
    isLast: "boolean",
  },
});

const ADD = `${ARRIVALS.insert("$1")} on conflict do nothing returning ${ARRIVALS.fields}`;

const OF_PAYOUTS = `select ${ARRIVALS.fields} from paidonce.payout_arrivals where payout_id = any($1) order by booked_at`;

const REMOVE = `
  delete from paidonce.payout_arrivals where statement_line_id = $1 and payout_id = any($2) returning ${ARRIVALS.fields}`;

export async function arrivalsOf(tx: Sql, payouts: PayoutRow[]): Promise<Map<string, ArrivalRow[]>> {
  const rows = await tx.query<ArrivalRow>(OF_PAYOUTS, [payouts.map(({ id }) => id)]);
  return Map.groupBy(rows, (row) => row.payoutId);
}

/** Works out how a payout stands, from whether it failed and from what the bank has shown of it. */
export function withArrivals(payout: PayoutRow, arrivals: ArrivalRow[] = []): PayoutRow {
  const arrivedMinor = sumOf(arrivals, (arrival) => arrival.amountMinor);
  const whole = arrivedMinor === payout.amountMinor || arrivals.some((arrival) => arrival.isLast);
  const status = payout.failedAt !== null ? "failed" : whole ? "arrived" : "in_transit";
  const arrived = status === "arrived";
  return {
    ...payout,
    status,
    arrivedMinor,
    bankDifferenceMinor: arrived ? arrivedMinor - payout.amountMinor : 0,
    arrivedAt: arrived ? (arrivals.at(-1)?.bookedAt ?? payout.createdAt) : null,
  };
}

function refusal(message: string): PaidonceError {
  return new PaidonceError("invalid_request", message);
}

/** Moves money from transit to the bank. An arrival that is recorded already is passed over. */
export async function recordArrivals(engine: Engine, tx: Sql, arrivals: Arrival[], cause: Cause): Promise<void> {
  if (arrivals.length === 0) return;
  const locked = await lockPayouts(tx, [...new Set(arrivals.map((arrival) => arrival.payoutId))]);
  const payouts = new Map(locked.map((payout) => [payout.id, payout]));
  for (const { payoutId, currency } of arrivals) {
    const payout = payouts.get(payoutId);
    if (!payout) throw notFound("payout", payoutId);
    if (payout.currency !== currency)
      throw refusal(`Payout ${payout.reference} is in ${payout.currency}, and the statement line is in ${currency}.`);
  }
  const rows = arrivals.map((arrival) => ({ ...arrival, isLast: arrival.isLast === true }));
  const added = await tx.query<ArrivalRow>(ADD, [toJson(rows)]);
  await postDeposits(engine, tx, payouts, added, cause);

  const vouchedFor = new Set(added.filter((row) => row.isLast).map((row) => row.payoutId));
  const changed = new Set(added.map((row) => row.payoutId));
  const after = await restate(
    engine,
    tx,
    locked.filter(({ id }) => changed.has(id)),
    cause,
  );
  for (const { id, reference, amountMinor, arrivedMinor, currency } of after) {
    const fits = arrivedMinor >= Math.min(0, amountMinor) && arrivedMinor <= Math.max(0, amountMinor);
    const isFirstToEnd = vouchedFor.has(id) && payouts.get(id)?.status === "in_transit";
    if (fits || isFirstToEnd) continue;
    const [sent, shown] = [amountMinor, arrivedMinor].map((sum) => describeAmount(sum, currency));
    throw refusal(`Payout ${reference} is for ${sent}, and its statement lines would come to ${shown}.`);
  }
}

/** Takes back all that a statement line did to payouts, and removes a payout that was recorded from it. */
export async function undoArrivals(engine: Engine, tx: Sql, statementLineId: string, cause: Cause): Promise<void> {
  const found = await tx.query<{ id: string }>(
    "select payout_id as id from paidonce.payout_arrivals where statement_line_id = $1",
    [statementLineId],
  );
  const ids = found.map(({ id }) => id);
  if (ids.length === 0) return;
  const locked = await lockPayouts(tx, ids);
  const removed = await tx.query<ArrivalRow>(REMOVE, [statementLineId, ids]);
  const reversals = removed.map((row) => ({ ...row, amountMinor: -row.amountMinor }));
  await postDeposits(engine, tx, new Map(locked.map((payout) => [payout.id, payout])), reversals, cause);

  for (const payout of await restate(engine, tx, locked, cause)) {
    if (payout.source !== "statement") continue;
    await postTotals(engine, tx, [{ payout, totals: [], at: payout.createdAt }], OWN_KINDS, cause);
    await tx.query("delete from paidonce.payouts where id = $1", [payout.id]);
  }
}

/** For a provider that has no list of payouts: the statement line is all that is known of one. Gives its id. */
export async function recordPayoutFromLine(
  engine: Engine,
  tx: Sql,
  accountName: string,
  line: Omit<Arrival, "payoutId">,
  cause: Cause,
): Promise<string> {
  const account = engine.accounts.named(accountName);
  if (account.adapter.payouts)
    throw refusal(`"${accountName}" lists its own payouts. Run reconciliation, then match this line to one of them.`);
  const { statementLineId: reference, amountMinor, currency, bookedAt: createdAt } = line;
  const payout = newPayout(engine, account, { source: "statement", reference, amountMinor, currency, createdAt });
  if ((await lockPayouts(tx, [payout.id])).length > 0) return payout.id;
  await insertPayouts(tx, [payout]);
  await postTotals(engine, tx, [{ payout, totals: ownTotals(payout), at: createdAt }], OWN_KINDS, cause);
  await recordArrivals(engine, tx, [{ ...line, payoutId: payout.id }], cause);
  return payout.id;
}

/** A deposit and its reversal are both dated as the bank dates the line, so that the two balances agree on any day. */
async function postDeposits(
  { clock }: Engine,
  tx: Sql,
  payouts: Map<string, PayoutRow>,
  rows: ArrivalRow[],
  cause: Cause,
): Promise<void> {
  const byLine = Map.groupBy(rows, (row) => row.statementLineId);
  const stored = await entriesOf(tx, [...byLine.keys()]);
  const ledger: LedgerRow[] = [];
  for (const [id, parts] of byLine) {
    let entryCount = stored.get(id)?.length ?? 0;
    for (const { payoutId, bank, amountMinor, bookedAt } of parts) {
      const subject = { ...required(payouts.get(payoutId), "the payout"), id, entryCount };
      const line = { ...subject, subjectKind: "statement_line" as const };
      const journal = journalAt(Math.min(bookedAt, clock.now()), cause, ledger);
      post(journal, line, { kind: "deposit", debit: "bank", credit: "in_transit", amountMinor, bank });
      entryCount = line.entryCount;
    }
  }
  await writeEntries(tx, ledger);
}

async function restate(engine: Engine, tx: Sql, locked: PayoutRow[], cause: Cause): Promise<PayoutRow[]> {
  const arrivals = await arrivalsOf(tx, locked);
  const payouts = locked.map((payout) => withArrivals(payout, arrivals.get(payout.id)));
  await updatePayouts(tx, payouts);
  const targets = payouts.map((payout) => ({ payout, totals: ownTotals(payout), at: payout.arrivedAt ?? undefined }));
  await postTotals(engine, tx, targets, OWN_KINDS, cause);
  return payouts;
}
