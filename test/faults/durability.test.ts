import pg from "pg";
import { afterAll, beforeAll, expect, onTestFinished, test } from "vitest";
import { createPayments } from "../../src/index.ts";
import { adapterFor, createSimulator } from "../../src/kit/testing/simulators.ts";
import { openThrowAwayDatabase, type PrivateDatabase } from "../../src/platform/private-database/index.ts";
import { createDatabase, queryOnce } from "../support/database.ts";
import { createWorld } from "../support/world.ts";

let careless: PrivateDatabase;
beforeAll(async () => {
  careless = await openThrowAwayDatabase({ settings: { fsync: "off" } });
});
afterAll(() => careless.stop());

test("with fsync off a live account is refused, and a test account is not", async () => {
  async function start(mode: "live" | "test") {
    const simulator = await createSimulator("stripe", { mode });
    await simulator.listen();
    const accounts = { cards: await adapterFor(simulator) };
    const payments = createPayments({ database: careless.url, publicUrl: "http://127.0.0.1", accounts });
    await payments.start({ workers: false }).finally(() => Promise.all([payments.stop(), simulator.close()]));
  }
  await expect(start("live")).rejects.toThrow(/"cards" is live, but the database has fsync off/);
  await expect(start("test")).resolves.toBeUndefined();
});

const TABLES = ["attempts", "events", "ledger", "notices", "operations", "orders", "payments", "refunds"];

/** Deferred, so that it sees the setting that the commit itself has. */
const WATCH_COMMITS = `
  create table public.commits (name text, setting text);
  create function watch() returns trigger language plpgsql as $$ begin
    insert into public.commits values (tg_table_name, current_setting('synchronous_commit')); return null; end $$;
  ${TABLES.map(
    (table) => `create constraint trigger watch after insert or update on paidonce.${table}
      deferrable initially deferred for each row execute function watch();`,
  ).join("\n")}`;

test.each(["its own pool", "the app's Pool"])(
  "on %s, commits are synchronous though the default is off",
  async (kind) => {
    const database = await createDatabase();
    await queryOnce(database, `alter database ${new URL(database).pathname.slice(1)} set synchronous_commit = off`);
    const world = await createWorld({ providers: ["stripe"], database });
    await world.sql(WATCH_COMMITS);
    const pool = new pg.Pool({ connectionString: database });
    onTestFinished(() => pool.end());
    const payments = world.open({ database: kind === "its own pool" ? database : pool });

    const input = { amountMinor: 5000, currency: world.simulator.currency };
    const order = await payments.orders.create({ key: "first", ...input });
    world.simulator.pay((await payments.attempts.create(order.id)).id);
    for (const webhook of world.simulator.webhooks.raised) {
      const { url, ...init } = webhook.request();
      expect((await payments.fetch(new Request(url, init))).status).toBe(200);
    }
    await payments.runOnce();
    const [payment] = (await payments.orders.get(order.id)).payments;
    await payments.refunds.create({ key: "refund", paymentId: payment.id });
    const client = await pool.connect();
    await client.query("begin");
    await payments.orders.create({ key: "in the caller's transaction", ...input }, { transaction: client });
    await client.query("commit").finally(() => client.release());

    expect(await world.sql("select distinct name, setting from commits order by name")).toEqual(
      TABLES.map((name) => ({ name, setting: "on" })),
    );
    const appsOwn = await Promise.all([1, 2, 3].map(() => pool.query("show synchronous_commit")));
    expect(appsOwn.map(({ rows }) => rows[0].synchronous_commit)).toEqual(["off", "off", "off"]);
  },
);
