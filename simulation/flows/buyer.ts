import type { OrderStatus } from "../../src/edges/client/index.ts";
import { type Order, PaidonceError, type Payments } from "../../src/index.ts";
import { sumsOf } from "../judge/buyer.ts";
import type { Purchase, Sums } from "../judge/journal.ts";
import type { World } from "../stage/world.ts";
import { call } from "./call.ts";

async function visit({ fetch }: Payments, url: string): Promise<Response> {
  const response = await fetch(new Request(url));
  if (response.status === 503) throw new PaidonceError("database_unavailable", "The page is down.");
  if (response.status === 404) throw new PaidonceError("not_found", "No order has this link.");
  if (response.status >= 400) throw new Error(`The buyer's page answered ${response.status}.`);
  return response;
}

/** The providers' sums for the order, if we have heard of them all. Nobody can tell a buyer news that hasn't come. */
function booksIfHeard({ accounts }: World, order: Order): Sums | undefined {
  const { attempts, currency } = order;
  const taken = accounts
    .filter(({ name }) => attempts.some(({ account }) => account === name))
    .flatMap(({ simulator }) => simulator.books())
    .filter((payment) => attempts.some(({ id }) => id === payment.attemptId));
  const books = sumsOf(taken);
  const heard =
    (["paidMinor", "refundedMinor", "refundPendingMinor", "disputedMinor"] as const).every(
      (sum) => order[sum] === books[sum],
    ) && order.disputes.some(({ status }) => status === "lost") === books.lostMinor > 0;
  const comparable = taken.length > 0 && taken.every((payment) => payment.currency === currency);
  return comparable && heard ? books : undefined;
}

/** The buyer opens the pay link, or is sent back to it by the provider, and the journal keeps what it says. */
export async function readPage(world: World, { key, id, payUrl }: Purchase, returning = false): Promise<void> {
  await call(world, key, returning ? "the buyer comes back" : "the buyer opens the link", async (payments) => {
    const at = world.scheduler.now;
    const location = returning ? (await visit(payments, `${payUrl}/return`)).headers.get("location") : null;
    const before = returning ? null : await payments.orders.get(id);
    const response = await visit(payments, `${payUrl}/status${new URL(location ?? payUrl).search}`);
    const { state } = (await response.json()) as OrderStatus;
    const moved = before && before.refunds.length + before.disputes.length > 0;
    const after = moved ? await payments.orders.get(id) : null;
    const books = moved && after?.revision === before.revision ? booksIfHeard(world, before) : undefined;
    world.journal.readings.push({ key, at, answeredAt: world.scheduler.now, where: "page", says: state, books });
    world.history.note(key, `the page says ${state}`);
    world.history.count("page read");
  });
}

/** A buyer who keeps an eye on the order reads its page a few times, and once more when the run is over. */
export function watchPage(world: World, purchase: Purchase): void {
  if (world.journal.watched.has(purchase)) return;
  world.journal.watched.add(purchase);
  world.spawn(async () => {
    for (let reads = 0; reads < 3; reads++) {
      await world.wait(world.dice.between(1, 6));
      await readPage(world, purchase);
    }
  });
}
