import type { OrderInput } from "../../src/index.ts";
import { MINUTE } from "../../src/platform/time.ts";
import type { ProviderName } from "../../src/providers/list.ts";
import type { ApiFault } from "../../src/providers/simulator-kit/simulator.ts";
import { createWorld, type World, type WorldOptions } from "./world.ts";

export const ADA = { id: "ada", email: "ada@example.com" };
export const CLERK = { actor: "clerk" };

/** Pays an order of 10,000 and keeps the card. */
export async function saveCard(world: World, customer = ADA) {
  const order = await world.order({ customer });
  const attempt = await world.attempt(order, { saveCard: true, consent: "Keep my card for later orders." });
  world.simulator.pay(attempt.id);
  await world.settle();
  return { order, card: (await world.payments.customers.get(customer.id)).cards[0] };
}

/** A shop that has Ada's card and a new order of hers. No webhook arrives from here on. */
export async function worldWithCard(provider: ProviderName, options: Partial<WorldOptions> = {}) {
  const world = await createWorld({ providers: [provider], reconcileDaily: false, ...options });
  const { card } = await saveCard(world);
  world.dropWebhooks();
  const order = await world.order({ customer: ADA, amountMinor: 7000 });
  return {
    world,
    card,
    order,
    charge: (more = {}) => world.payments.attempts.create(order.id, { cardId: card.id, ...more }),
    /** What the provider has taken since the card was saved. */
    charged: () => taken(world).slice(1),
  };
}

/** A shop with an order of 10,000 whose money is reserved. */
export async function worldWithReservation(provider: ProviderName, input: Partial<OrderInput> = {}) {
  const world = await createWorld({ providers: [provider], reconcileDaily: false });
  const order = await world.order({ customer: ADA, ...input });
  const attempt = await world.attempt(order, { reserve: true });
  world.simulator.pay(attempt.id);
  await world.pass(MINUTE);
  return {
    world,
    order,
    attempt,
    capture: (key: string, more = {}) => world.payments.orders.capture(order.id, { key, ...more }),
    atProvider: () => world.simulator.reservation(attempt.id),
  };
}

export const taken = (world: World) => world.simulator.books().map(({ amountMinor }) => amountMinor);
export const caseKinds = async (world: World) => (await world.openCases()).map(({ kind }) => kind).sort();
export const owedIds = async (world: World) =>
  (await world.payments.orders.list({ owed: true })).data.map(({ id }) => id);

export async function balanceOf(world: World, customerId = ADA.id) {
  return (await world.payments.customers.get(customerId)).balances[0]?.amountMinor ?? 0;
}

export function transfer(world: World, order: { id: string }, amountMinor: number, reference: string) {
  return world.payments.payments.record(order.id, { method: "bank_transfer", amountMinor, reference }, CLERK);
}

/** The next call that moves money meets this fault. */
export function failNextMoneyCall(world: World, fault: ApiFault) {
  const faults = [fault];
  world.simulator.faults.api = ({ kind }) => (kind === "money" ? faults.pop() : undefined);
}

/** The ledger's net debit in each account but those of fees and providers, leaving out those that come to nothing. */
export async function ledger(world: World) {
  const rows = await world.sql(`
    select name, sum(minor)::int as minor from paidonce.ledger,
      lateral (values (debit, amount_minor), (credit, -amount_minor)) as side(name, minor)
    where name not in ('fees', 'provider', 'in_transit') group by name having sum(minor) <> 0`);
  return Object.fromEntries(rows.map(({ name, minor }) => [name, minor]));
}
