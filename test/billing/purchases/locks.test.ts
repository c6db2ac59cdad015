import { randomUUID } from "node:crypto";
import pg from "pg";
import { expect, onTestFinished, test, vi } from "vitest";
import { storeShop as shop } from "./support.ts";

const [ANN, BOB] = [randomUUID(), randomUUID()];

/** Takes a lock from another connection, so that whatever needs it stops in the middle of its transaction. */
async function hold(database: string, statement: string, values: unknown[] = []) {
  const client = new pg.Client(database);
  await client.connect();
  onTestFinished(() => client.end());
  await client.query("begin");
  await client.query(statement, values);
  return {
    release: () => client.query("rollback"),
    waitedOnBy: (count: number) =>
      vi.waitFor(
        async () => {
          await client.query("select pg_stat_clear_snapshot()");
          const waiting =
            "select from pg_stat_activity where datname = current_database() and wait_event_type = 'Lock'";
          expect((await client.query(waiting)).rowCount).toBe(count);
        },
        { timeout: 10_000, interval: 10 },
      ),
  };
}

test("one customer's purchase settles while another's is stuck in its transaction", async () => {
  const { store, ...world } = await shop("app-store");
  const anns = store.buy({ customerId: ANN });
  await world.settle();
  world.dropWebhooks();
  store.refund(anns);
  const bobs = store.buy({ customerId: BOB });

  const lock = await hold(world.database, "select from paidonce.access where id = $1 for update", [ANN]);
  const stuck = world.check(ANN, anns);
  await lock.waitedOnBy(1);
  await world.check(BOB, bobs);
  expect([await world.access(ANN), await world.access(BOB)]).toEqual([["pro"], ["pro"]]);

  await lock.release();
  await stuck;
  await world.expectAgreement([ANN, BOB]);
});

test.each([
  { sale: "a paid period", trial: false, payments: 1 },
  { sale: "a free trial, which has no order to collide on", trial: true, payments: 0 },
])("two accounts that first report $sale at the same moment count it once", async ({ trial, payments }) => {
  const { store, stores, ...world } = await shop("app-store", "revenuecat");
  world.dropWebhooks();
  const direct = store.buy({ customerId: null, trial });
  stores.revenuecat.buy({ customerId: ANN, trial, sameAs: store.purchases()[0] });

  // Neither can write its purchase until both have begun.
  const lock = await hold(world.database, "lock table paidonce.purchases in share mode");
  const first = world.payments.purchases.check({ account: "revenuecat", customerId: ANN });
  await lock.waitedOnBy(1);
  const second = world.check(BOB, direct).catch((error) => error.code);
  await lock.waitedOnBy(2);
  await lock.release();

  expect([(await first).data.length, await second]).toEqual([1, "purchase_taken"]);
  expect((await world.purchases()).map(({ customerId }) => customerId)).toEqual([ANN, ANN]);
  expect([await world.access(ANN), await world.access(BOB)]).toEqual([["pro"], []]);
  expect(await world.sql("select from paidonce.payments")).toHaveLength(payments);
  expect(await world.orders()).toHaveLength(payments);
  expect(await world.caseKinds()).toEqual([]);
});
