import pg from "pg";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { MINUTE, SECOND } from "../../../src/platform/time.ts";
import { createWorld, type World } from "../../support/world.ts";

const schema = "create table shipments (order_key text)";
const SHIP = "insert into shipments values ($1)";
const PATIENTLY = { timeout: 15_000 };

const shipped = async (world: World) => (await world.sql("select * from shipments")).map((row) => row.order_key).sort();

async function cashSale({ order, payments }: World, key: string) {
  const { id, amountMinor } = await order({ key });
  await payments.payments.record(id, { method: "bank_transfer", amountMinor, reference: key });
}

function appPool(world: World, max: number) {
  const pool = new pg.Pool({ connectionString: world.database, max });
  onTestFinished(() => pool.end());
  return pool;
}

describe("handlers that hang inside their transactions", () => {
  test("are rolled back and tried again, write nothing later, and leave room for other orders", async () => {
    const thaw = Promise.withResolvers<void>();
    const hung = [];
    let hangs = true;
    const ship = ({ order, transaction }) =>
      transaction(async (tx) => {
        await tx.query(SHIP, [order.key]);
        if (!hangs || !order.key.startsWith("hangs")) return;
        hung.push(thaw.promise.then(() => tx.query(SHIP, ["late"])));
        await hung.at(-1);
      });
    const world = await createWorld({ providers: ["stripe"], schema, on: { "order.confirmed": ship } });
    const keys = ["hangs-1", "hangs-2", "hangs-3", "hangs-4"];
    for (const key of keys) await cashSale(world, key);
    await world.payments.start();
    await expect.poll(() => hung.length, PATIENTLY).toBe(4);
    await cashSale(world, "queued");

    world.clock.advance(MINUTE);
    await expect.poll(() => shipped(world), PATIENTLY).toEqual(["queued"]);
    await expect.poll(() => hung.length, PATIENTLY).toBe(7);
    await cashSale(world, "unhindered");
    await expect.poll(() => shipped(world), PATIENTLY).toEqual(["queued", "unhindered"]);

    hangs = false;
    world.clock.advance(MINUTE);
    await expect.poll(() => shipped(world), PATIENTLY).toEqual([...keys, "queued", "unhindered"]);
    thaw.resolve();
    expect((await Promise.allSettled(hung)).map(({ status }) => status)).toEqual(Array(7).fill("rejected"));
  });

  test.each([
    ["", "1min"],
    ["-c statement_timeout=1h", "1min"],
    ["-c statement_timeout=9s", "9s"],
  ])("are limited by the server too, and a stricter limit stays (%s)", async (options, statement) => {
    const world = await createWorld({ providers: ["stripe"] });
    const LIMITS = `select current_setting('idle_in_transaction_session_timeout') as idle,
      current_setting('statement_timeout') as statement`;
    const seen = [];
    const look = ({ transaction }) => transaction(async (tx) => seen.push(...(await tx.query(LIMITS)).rows));
    await cashSale(world, "one");
    const url = new URL(world.database);
    url.searchParams.set("options", options);
    await world.open({ database: url.href, on: { "order.confirmed": look } }).runOnce();
    expect(seen).toEqual([{ idle: "1min", statement }]);
  });
});

describe("on the app's pool", () => {
  test.each([1, 3])("checkouts that hold all %i connections can be the engine's first calls", async (max) => {
    const world = await createWorld({ providers: ["stripe"] });
    const pool = appPool(world, max);
    const payments = world.open({ database: pool, clock: undefined, databaseClock: undefined });
    const clients = await Promise.all(Array.from({ length: max }, () => pool.connect()));
    const checkout = async (client, index) => {
      await client.query("begin");
      await payments.orders.create({ key: `k${index}`, amountMinor: 100, currency: "USD" }, { transaction: client });
      await client.query("commit");
    };
    await Promise.all(clients.map(checkout)).finally(() => clients.map((client) => client.release()));
    expect((await world.payments.orders.list()).data).toHaveLength(max);
  });

  test("a handler that holds the only connection can call the library", async () => {
    const world = await createWorld({ providers: ["stripe"], schema });
    const ship = ({ order, transaction }) =>
      transaction(async (tx) => tx.query(SHIP, [(await payments.orders.get(order.id)).key]));
    const payments = world.open({ database: appPool(world, 1), on: { "order.confirmed": ship } });
    await cashSale(world, "one");
    await payments.runOnce();
    expect(await shipped(world)).toEqual(["one"]);
  });

  test("a wait for a connection ends in 503, and the connection that comes late is given back", async () => {
    const world = await createWorld({ providers: ["stripe"] });
    const pool = appPool(world, 1);
    const payments = world.open({ database: pool });
    await payments.start({ workers: false });
    const health = async () => (await payments.fetch(new Request(`${world.url}/healthz`))).status;
    const held = await pool.connect();
    vi.useFakeTimers({ toFake: ["setTimeout", "clearTimeout"] });
    const answer = health();
    while (pool.waitingCount === 0) await new Promise(setImmediate);
    vi.advanceTimersByTime(5 * SECOND).useRealTimers();
    expect(await answer).toBe(503);
    held.release();
    expect(await health()).toBe(200);
  });
});
