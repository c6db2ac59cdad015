import { HOUR, MINUTE } from "../../src/platform/time.ts";
import { linesFor } from "../judge/invoices.ts";
import type { Purchase } from "../judge/journal.ts";
import { Process } from "../stage/process.ts";
import type { World } from "../stage/world.ts";
import { readPage } from "./buyer.ts";
import { call } from "./call.ts";

/** Takes a backup, and gives what must be called to lose the database and restore it by the steps in the manual. */
export async function backUp(world: World): Promise<() => Promise<void>> {
  const { history, journal, scheduler, server } = world;
  const rewind = await world.alone(async () => {
    await server.backUp();
    history.note(null, "a backup is taken");
    return journal.mark(scheduler.now);
  });
  return async () => {
    history.fault("restore from a backup", null, "every process is stopped");
    world.goDown(HOUR);
    await world.tick(MINUTE);
    const lost = await world.alone(async () => {
      await server.restore();
      await new Process(world, "the command line", null).pause();
      return rewind(scheduler.now);
    });
    await world.tick(2 * HOUR);
    for (const purchase of journal.watched) world.spawn(() => readPage(world, purchase));
    world.spawn(() => catchUp(world, lost));
  };
}

async function catchUp(world: World, lost: Purchase[]): Promise<void> {
  for (let resumed = false; !resumed; await world.wait(1)) {
    await call(world, "", "reconcile", ({ reconcile }) => reconcile());
    resumed = (await call(world, "", "resume", ({ resume }) => resume().then(() => true))) ?? false;
  }
  world.history.note(null, "the shop has resumed");
  await Promise.all([
    ...lost.map((purchase) => orderAgain(world, purchase)),
    ...world.redoAfterRestore.map((redo) => redo()),
  ]);
}

/** The old key gives the old id. */
async function orderAgain(world: World, purchase: Purchase): Promise<void> {
  const { key, amountMinor, currency, kind, customerId, email } = purchase;
  const input = { key, amountMinor, currency, kind, lines: linesFor(amountMinor), customer: { id: customerId, email } };
  const order = await call(world, key, "create the lost order again", ({ orders }) => orders.create(input));
  if (order) purchase.orderIds.add(order.id);
  if (order && order.id !== purchase.id) world.history.surprise(key, "The old key gave a new id.");
}
