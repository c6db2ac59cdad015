import { setTimeout } from "node:timers/promises";
import { expect } from "vitest";
import type { Case, CaseKind, Order, Remedy } from "../../src/index.ts";
import type { TestClock } from "../../src/kit/testing/clock.ts";
import type { ApiCall, ApiFault, Simulator } from "../../src/providers/simulator-kit/simulator.ts";
import { noFaults } from "../../src/providers/simulator-kit/world.ts";
import type { World } from "./world.ts";

export const BOTH = ["stripe", "paystack"] as const;

export const SHIPPED = ["order.paid", "order.confirmed"];

export function mend(simulator: Simulator) {
  Object.assign(simulator.faults, noFaults());
}

/** The next call of this kind meets the fault, and no other. */
export function failNext(simulator: Simulator, kind: ApiCall["kind"], fault: ApiFault) {
  simulator.faults.api = (call) => {
    if (call.kind !== kind) return undefined;
    simulator.faults.api = () => undefined;
    return fault;
  };
}

/** The next call that moves money meets the fault, and then the provider goes dark. */
export function goDarkAfter(simulator: Simulator, fault: ApiFault) {
  simulator.faults.api = (call) => {
    if (call.kind !== "money") return undefined;
    simulator.faults.api = () => "unreachable";
    return fault;
  };
}

export const moneyCalls = (simulator: Simulator) => simulator.calls.filter(({ kind }) => kind === "money").length;

export const referenceOf = (order: Order) => order.payments[0].providerReference;

export const inMs = (world: World, ms: number) => new Date(world.clock.now() + ms).toISOString();

export function refundsAtProvider(world: World, order: Order) {
  return world.simulator.books().find(({ reference }) => reference === referenceOf(order))?.refunds ?? [];
}

export function refund(world: World, order: Order, amountMinor?: number, key = `refund-${order.id}`) {
  return world.payments.refunds.create({ key, paymentId: order.payments[0].id, ...(amountMinor && { amountMinor }) });
}

/** An order's ledger lines of one kind, as "debit credit sum". */
export async function ledgerOf(world: World, order: { id: string }, kind: string) {
  const rows = await world.sql(
    `select concat_ws(' ', debit, credit, l.amount_minor) as line from paidonce.ledger l
     join paidonce.payments p on p.id = l.payment_id where p.order_id = $1 and l.kind = $2 order by sequence`,
    [order.id, kind],
  );
  return rows.map(({ line }) => line);
}

export async function openKinds(world: World, order?: { id: string }) {
  return (await world.openCases()).filter(({ orderId }) => !order || orderId === order.id).map(({ kind }) => kind);
}

/** The one open case of a kind, on an order if one is given. */
export async function theCase(world: World, kind: CaseKind, order?: { id: string }): Promise<Case> {
  const { data } = await world.payments.cases.list({ status: "open", kind, orderId: order?.id });
  expect(data, `open ${kind} cases`).toHaveLength(1);
  return data[0];
}

/** Applies a remedy, lets all that follows from it happen, and gives the case as it then stands. */
export async function choose(world: World, { id }: Case, remedy: Remedy, more = {}) {
  await world.payments.cases.resolve(id, { remedy, note: "Checked by hand.", ...more }, { actor: "Operator" });
  await world.settle();
  return world.payments.cases.get(id);
}

export async function savedCard(world: World) {
  const customer = { id: "customer-1", email: "buyer@example.com" };
  const attempt = await world.attempt(await world.order({ customer }), { saveCard: true });
  world.simulator.pay(attempt.id);
  await world.pass(60_000);
  const [card] = (await world.payments.customers.get(customer.id)).cards;
  return { customer, cardId: card.id };
}

/** Moves the clock in small steps until the work ends, for work that waits its turn under a rate limit. */
export async function hurried<Result>(clock: TestClock, work: Promise<Result>, stepMs = 100) {
  const ended = work.then(
    () => true,
    () => true,
  );
  while (!(await Promise.race([ended, setTimeout(2, false)]))) clock.advance(stepMs);
  return work;
}
