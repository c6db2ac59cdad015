import type { Engine } from "../../core/engine/engine.ts";
import type { Change } from "../../core/records/change.ts";
import { ORDERS } from "../../core/records/tables.ts";
import { commitBatch, type RecordTransaction } from "../../core/records/transaction.ts";
import { importPayment, timeOf } from "../../core/rules/imports.ts";
import { providerPaymentId } from "../../core/rules/payments.ts";
import type { OrderRecord, OrderRow } from "../../core/rules/record.ts";
import { bind } from "../../core/settlement/bind.ts";
import type { Fetched } from "../../core/settlement/settle.ts";
import { addToSealedSlots } from "../../core/totals/seal.ts";
import { required } from "../../platform/collections.ts";
import type { Sql } from "../../platform/database/database.ts";
import { toJson } from "../../platform/database/table.ts";
import type { PaymentSnapshot, Snapshot } from "../../providers/contract/snapshot.ts";
import { newOrder } from "./create.ts";

/** One payment of a snapshot. */
export interface Candidate extends Fetched {
  snapshot: Snapshot;
  seen: PaymentSnapshot;
}

/** `ours`: it is this installation's own, booked or not. `held`: it has been booked already. */
export type Booking = OrderRecord | "ours" | "held" | Error;

const INSERT_ORDERS = `${ORDERS.insert("$1")} on conflict do nothing returning id`;

const BOOKED = "select id from paidonce.payments where id = any($1)";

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
export async function bookForeign(engine: Engine, candidates: Candidate[]): Promise<Booking[]> {
  const found = await obstacles(engine, candidates);
  const foreign = candidates.filter((_, index) => found[index] === null);
  const bookings = await commitBatch(engine, foreign, (tx, batch) => write(engine, tx, batch));
  let next = 0;
  return found.map((obstacle) => obstacle ?? required(bookings[next++], "a booking"));
}

async function write(engine: Engine, tx: RecordTransaction, candidates: Candidate[]): Promise<Booking[]> {
  // A subscription's look-up may have booked one of them since they were bound.
  const booked = await tx.query<{ id: string }>(BOOKED, [candidates.map((each) => paymentIdOf(engine, each))]);
  const bookedIds = new Set(booked.map(({ id }) => id));
  // By id, so that imports which race wait for each other and can't deadlock.
  const planned = candidates
    .filter((candidate) => !bookedIds.has(paymentIdOf(engine, candidate)))
    .map((candidate) => ({ candidate, order: orderFor(engine, candidate) }))
    .sort((a, b) => (a.order.id < b.order.id ? -1 : 1));
  const inserted = await tx.query<{ id: string }>(INSERT_ORDERS, [toJson(planned.map(({ order }) => order))]);
  const ids = new Set(inserted.map(({ id }) => id));
  const won = planned.filter(({ order }) => ids.delete(order.id));
  const changed = await tx.changeAll(won.map(changeFor));
  const paymentIds = won.map(({ candidate }) => paymentIdOf(engine, candidate));
  await doubtImportedRefunds(tx, paymentIds);
  await addToSealedSlots(tx, paymentIds);
  const records = new Map(won.map(({ candidate }, index) => [candidate, changed[index]?.record]));
  return candidates.map((candidate) => records.get(candidate) ?? "held");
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
async function doubtImportedRefunds(tx: Sql, paymentIds: string[]): Promise<void> {
  await tx.query(DOUBT_IMPORTED, [paymentIds]);
}
