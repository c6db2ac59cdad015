// The judge runs no code of the engine's. It reads plain SQL, the providers' books and the shop's journal.
import type { BookedPayment, BookedReservation, Simulator } from "../../src/providers/simulator-kit/simulator.ts";
import type { Seller } from "../stage/sellers.ts";
import type { Heard, Journal, Sale } from "./journal.ts";
import { type Row, readTables, type Sql, type Tables } from "./tables.ts";

/** A broken promise. */
export interface Finding {
  rule: string;
  /** The order that it is about. */
  key: string | null;
  text: string;
}

/** Money that a provider took. */
export interface Taken extends BookedPayment {
  account: string;
}

/** All that is known of one order, from every side. */
export interface OrderFile {
  key: string;
  sale: Sale;
  row: Row<"orders">;
  attempts: Row<"attempts">[];
  payments: Row<"payments">[];
  refunds: Row<"refunds">[];
  cases: Row<"cases">[];
  notices: Row<"notices">[];
  shipments: Row<"shipments">[];
  heard: Heard[];
  taken: Taken[];
  reservations: (BookedReservation & { guaranteed: boolean })[];
  /** The amount, less what the shop let go of a reservation that it billed in part, or took off by an offer. */
  dueMinor: number;
  /** What the shop is left with, in the order's currency, by the providers' books and the operators' word. */
  heldMinor: number;
  /** Open, or decided by a person. */
  wasShown(...kinds: string[]): boolean;
}

export interface Evidence extends Omit<Tables, "orders"> {
  now: number;
  journal: Journal;
  orderRows: Row<"orders">[];
  orders: OrderFile[];
  /** All that the providers took, for this shop or not. */
  taken: Taken[];
  takenFor(orderId: string): Taken[];
  sellers: Seller[];
  providers: Witnesses["providers"];
}

export interface Witnesses {
  sellers: Seller[];
  sql: Sql;
  now: number;
  journal: Journal;
  providers: {
    name: string;
    simulator: Pick<Simulator, "provider" | "books" | "reservation" | "payouts">;
    guarantees: boolean;
  }[];
}

export function total<Item>(items: Item[], amountOf: (item: Item) => number): number {
  return items.reduce((sum, item) => sum + amountOf(item), 0);
}

/** To the nearest minor unit, with a half going up. */
export function shareOf(amountMinor: number, part: number, whole: number): number {
  const scaled = BigInt(amountMinor) * BigInt(part);
  return Number(scaled / BigInt(whole)) + Number(2n * (scaled % BigInt(whole)) >= BigInt(whole));
}

/** Gives a way to find the items that have a key. */
export function index<Item>(items: Item[], keyOf: (item: Item) => unknown): (key: unknown) => Item[] {
  const groups = new Map<unknown, Item[]>();
  for (const item of items) {
    const key = keyOf(item);
    if (!groups.get(key)?.push(item)) groups.set(key, [item]);
  }
  return (key) => groups.get(key) ?? [];
}

/** What a provider still holds of a payment, with pending refunds and open disputes taken off. */
export function leftMinor(payment: BookedPayment): number {
  return payment.amountMinor - returnedMinor(payment) - chargedBackMinor(payment);
}

/** Refunds that have reached the buyer or are on their way. */
export function returnedMinor({ refunds }: BookedPayment): number {
  return total(refunds, ({ status, amountMinor }) => (status === "failed" ? 0 : amountMinor));
}

/** Open and lost disputes. An inquiry takes nothing. */
export function chargedBackMinor({ disputes }: BookedPayment): number {
  return total(disputes, ({ status, inquiry, amountMinor }) => (status === "won" || inquiry ? 0 : amountMinor));
}

export async function gather({ sql, now, journal, providers, sellers }: Witnesses): Promise<Evidence> {
  const tables = await readTables(sql);
  const known = new Set([...tables.attempts.map(({ id }) => id), ...tables.payments.map(({ reference }) => reference)]);
  // Stitch lists only ordinary checkouts, so nothing can reveal another payment whose attempt a restore has lost.
  const isBeyondReach = (provider: string, { attemptId, reference }: BookedPayment): boolean =>
    journal.restored &&
    provider === "stitch" &&
    attemptId !== null &&
    !journal.ordinaryCheckouts.has(attemptId) &&
    !known.has(attemptId) &&
    !known.has(reference);
  const taken = providers.flatMap(({ name, simulator }) =>
    simulator
      .books()
      .filter((booked) => !isBeyondReach(simulator.provider, booked))
      .map((booked) => ({ ...booked, account: name })),
  );
  const takenBy = index(taken, ({ account, attemptId }) => `${account} ${attemptId}`);
  const attemptsOf = index(tables.attempts, (row) => row.order_id);
  const paymentsOf = index(tables.payments, (row) => row.order_id);
  const refundsOf = index(tables.refunds, (row) => row.payment_id);
  const casesOf = index(tables.cases, (row) => row.order_id);
  const noticesOf = index(tables.notices, (row) => row.stream);
  const shipmentsOf = index(tables.shipments, (row) => row.order_key);
  const heardOf = index(journal.heard, ({ key }) => key);

  const takenAs = index(taken, ({ account, reference }) => `${account} ${reference}`);
  // A restore may have lost the attempt. `booksAgree` checks that such a payment is on the right order.
  const takenFor = (orderId: string): Taken[] => [
    ...new Set([
      ...attemptsOf(orderId).flatMap(({ account, id }) => takenBy(`${account} ${id}`)),
      ...(journal.restored
        ? paymentsOf(orderId).flatMap(({ account, reference }) => takenAs(`${account} ${reference}`))
        : []),
    ]),
  ];

  function fileOf(row: Row<"orders">, sale: Sale): OrderFile {
    const attempts = attemptsOf(row.id);
    const payments = paymentsOf(row.id);
    const refunds = payments.flatMap(({ id }) => refundsOf(id));
    const cases = casesOf(row.id);
    const own = takenFor(row.id);
    const reservations = attempts.flatMap(({ account, id }) => {
      const provider = providers.find(({ name }) => name === account);
      const reservation = provider?.simulator.reservation(id);
      return provider && reservation ? [{ ...reservation, guaranteed: provider.guarantees }] : [];
    });
    const billed = reservations.filter(({ status, capturedMinor }) => status === "ended" && capturedMinor > 0);
    const attested = payments.filter(({ source, reversed_at }) => source !== "provider" && reversed_at === null);
    // A refund whose outcome is unknown keeps its sum reserved, though no provider shows it.
    const unseen = refunds.filter(({ reference, status }) => reference === null && status !== "failed");
    const inCurrency = unseen.filter((refund) =>
      payments.some(({ id, currency }) => id === refund.payment_id && currency === sale.currency),
    );
    const heldMinor =
      total(own, (payment) => (payment.currency === sale.currency ? leftMinor(payment) : 0)) +
      total(attested, (payment) => payment.amount_minor) -
      total(inCurrency, (refund) => refund.amount_minor) -
      row.credited_minor;
    return {
      ...{ key: sale.key, sale, row, attempts, payments, refunds, cases, reservations, heldMinor },
      notices: noticesOf(row.id),
      shipments: shipmentsOf(sale.key),
      heard: heardOf(sale.key),
      taken: own,
      dueMinor: sale.amountMinor - total(billed, ({ releasedMinor }) => releasedMinor) - (own[0]?.discountMinor ?? 0),
      wasShown: (...kinds) =>
        cases.some(({ kind, status, decided }) => (status === "open" || decided) && kinds.includes(kind)),
    };
  }

  const orders = tables.orders.flatMap((row) => {
    const sale = journal.sales.get(row.key);
    if (!sale) return [];
    // A restore may have lost any of its amendments.
    const isEarlierSum = journal.restored && sale.everMinor.includes(row.amount_minor);
    return fileOf(row, isEarlierSum ? { ...sale, amountMinor: row.amount_minor } : sale);
  });
  return { ...tables, now, journal, orderRows: tables.orders, orders, taken, takenFor, sellers, providers };
}
