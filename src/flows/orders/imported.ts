import type { Engine } from "../../core/engine/engine.ts";
import { announce, type Change, changeWithin } from "../../core/records/change.ts";
import { ORDERS } from "../../core/records/tables.ts";
import { importPayment, timeOf } from "../../core/rules/imports.ts";
import { providerPaymentId } from "../../core/rules/payments.ts";
import type { OrderRecord, OrderRow } from "../../core/rules/record.ts";
import { bind } from "../../core/settlement/bind.ts";
import type { SettleRequest } from "../../core/settlement/settle.ts";
import { addToSealedSlots } from "../../core/totals/seal.ts";
import { required } from "../../platform/collections.ts";
import { isDatabaseDown, type Sql } from "../../platform/database/database.ts";
import { toJson } from "../../platform/database/table.ts";
import type { PaymentSnapshot, Snapshot } from "../../providers/contract/snapshot.ts";
import { newOrder } from "./create.ts";

/** One payment of a snapshot. */
export interface Candidate extends Pick<SettleRequest, "account" | "stamp" | "lookedAt" | "cause"> {
  snapshot: Snapshot;
  seen: PaymentSnapshot;
}

/** `ours`: it is this installation's own, booked or not. `held`: it has been booked already. */
export type Booking = OrderRecord | "ours" | "held" | Error;

const INSERT_ORDERS = `${ORDERS.insert("$1")} on conflict do nothing returning id`;

function paymentIdOf({ ids }: Engine, { account, seen }: Candidate): string {
  return providerPaymentId(ids, account.id, seen.reference);
}

/** Gives null for each that is somebody else's and not booked. The binding decides, as it does for any snapshot. */
export async function obstacles(engine: Engine, candidates: Candidate[]): Promise<("ours" | "held" | null)[]> {
  const bindings = await bind(
    engine,
    candidates.map(({ account, snapshot }) => ({ account, snapshot, asked: null })),
  );
  return candidates.map((candidate, index) => {
    const binding = required(bindings[index], "a binding");
    if (binding.to !== "payments") return binding.to === "attempt" ? "ours" : null;
    const orderId = binding.orderIds.get(paymentIdOf(engine, candidate));
    return orderId === undefined ? null : orderId === null ? "ours" : "held";
  });
}

/** Gives each foreign payment an order, in one transaction. One that fails is split off and holds up no other. */
export async function bookForeign(engine: Engine, candidates: Candidate[], firstTry = true): Promise<Booking[]> {
  try {
    const found = await obstacles(engine, candidates);
    const records = await write(
      engine,
      candidates.filter((_, index) => found[index] === null),
    );
    return candidates.map((candidate, index) => found[index] ?? records.get(candidate) ?? "held");
  } catch (error) {
    if (isDatabaseDown(error)) throw error;
    if (!firstTry) return [error as Error];
    // A subscription's look-up may have booked one of them meanwhile, which the next binding sees.
    const bookings: Booking[] = [];
    for (const candidate of candidates) bookings.push(...(await bookForeign(engine, [candidate], false)));
    return bookings;
  }
}

async function write(engine: Engine, candidates: Candidate[]): Promise<Map<Candidate, OrderRecord>> {
  if (candidates.length === 0) return new Map();
  // By id, so that imports which race wait for each other and can't deadlock.
  const planned = candidates
    .map((candidate) => ({ candidate, order: orderFor(engine, candidate) }))
    .sort((a, b) => (a.order.id < b.order.id ? -1 : 1));
  const { records, changes } = await engine.db.transaction(async (tx) => {
    const inserted = await tx.query<{ id: string }>(INSERT_ORDERS, [toJson(planned.map(({ order }) => order))]);
    const ids = new Set(inserted.map(({ id }) => id));
    const won = planned.filter(({ order }) => ids.delete(order.id));
    const { outcomes, changes } = await changeWithin<Change<void>, void>(engine, tx, won.map(changeFor));
    const records = new Map<Candidate, OrderRecord>();
    for (const [index, { candidate }] of won.entries()) {
      const outcome = required(outcomes[index], "an outcome");
      if (outcome instanceof Error) throw outcome;
      records.set(candidate, outcome.record);
    }
    const paymentIds = won.map(({ candidate }) => paymentIdOf(engine, candidate));
    await doubtImportedRefunds(tx, paymentIds);
    await addToSealedSlots(tx, paymentIds);
    return { records, changes };
  });
  announce(engine, changes);
  return records;
}

function changeFor({ candidate, order }: { candidate: Candidate; order: OrderRow }): Change<void> {
  const { cause, seen, ...fetched } = candidate;
  const rule: Change<void>["rule"] = (draft) => importPayment(draft, { ...fetched, attemptId: null }, seen);
  return { key: { orderId: order.id }, cause, rule };
}

/** Its key derives from the payment, so there is one however often that is imported. It has no address to mail. */
function orderFor(engine: Engine, { account, snapshot, seen }: Candidate): OrderRow {
  const facts = {
    key: engine.ids.derive("key", "import", account.id, seen.reference),
    kind: "imported",
    mode: account.mode,
    amountMinor: seen.amountMinor,
    currency: seen.currency,
    // The other system's own id, where it sits in the field that we use for ours.
    reference: snapshot.attemptId?.slice(0, 255) || seen.reference,
  } as const;
  return { ...newOrder(engine, facts, timeOf(seen, engine.clock.now())), confirmation: "manual" };
}

const DOUBT_IMPORTED = `
  update paidonce.refunds set maybe_ours = true where payment_id = any($1)
    and created_at <= (select case when paused_at is null then resumed_at else 'infinity' end from paidonce.installation)`;

/** A restore loses an import with the refunds that we made on it. They come back with past dates, which `resume` passes over. */
export async function doubtImportedRefunds(tx: Sql, paymentIds: string[]): Promise<void> {
  await tx.query(DOUBT_IMPORTED, [paymentIds]);
}
