import { randomUUID } from "node:crypto";
import pg from "pg";
import { describe, expect, onTestFinished, test } from "vitest";
import { createPayments } from "../../../src/index.ts";
import { createDatabase, queryOnce } from "../../support/database.ts";
import { createWorld, type World } from "../../support/world.ts";

/** Roles belong to the server, which all tests share. */
const newRole = () => `role_${randomUUID().replaceAll("-", "")}`;

function appPool(world: World) {
  const pool = new pg.Pool({ connectionString: world.database, max: 1 });
  onTestFinished(() => pool.end());
  return pool;
}

async function expectSale(world: World, payments) {
  const { order } = await world.checkout();
  await world.simulator.webhooks.deliverDue();
  await payments.runOnce();
  expect((await payments.orders.get(order.id)).status).toBe("confirmed");
  expect(world.logged).toEqual([]);
}

describe("the app's own use of pg", () => {
  test("global parsers change nothing for the engine, and still hold in a handler", async () => {
    const seen = [];
    const look = ({ transaction }) => transaction(async (tx) => seen.push((await tx.query("select 1 as n")).rows[0].n));
    const world = await createWorld({ providers: ["stripe"], on: { "order.confirmed": look } });
    for (const id of [...Object.values(pg.types.builtins).filter((id) => id !== pg.types.builtins.TEXT), 1000, 1009]) {
      const parser = pg.types.getTypeParser(id);
      onTestFinished(() => pg.types.setTypeParser(id, parser));
      pg.types.setTypeParser(id, () => "the app's");
    }
    await expectSale(world, world.open());
    expect(seen).toEqual(["the app's"]);
  });

  test.each([
    "discard all",
    "deallocate all",
    "set role ROLE",
    "set search_path = ''",
    "set bytea_output = escape",
    "set default_transaction_isolation = serializable",
    "set datestyle = german; set timezone = 'Asia/Kathmandu'",
  ])("`%s` on its pool leaves the engine working", async (statement) => {
    const role = newRole();
    const world = await createWorld({ providers: ["stripe"], schema: `create role ${role}` });
    const pool = appPool(world);
    const payments = world.open({ database: pool });
    await expectSale(world, payments);
    await pool.query(statement.replace("ROLE", role));
    const STATE = "select current_user, current_setting('search_path'), current_setting('bytea_output') as bytea";
    const before = (await pool.query(STATE)).rows;
    await expectSale(world, payments);
    expect((await pool.query(STATE)).rows).toEqual(before);
  });

  test("a transaction that it abandons on its pool is not committed by ours", async () => {
    const world = await createWorld({ providers: ["stripe"], schema: "create table drafts (n int)" });
    const pool = appPool(world);
    await pool.query("begin; insert into drafts values (1)");
    await world.open({ database: pool }).orders.create({ key: "one", amountMinor: 100, currency: "USD" });
    expect(await world.sql("select from drafts")).toEqual([]);
  });

  test.each([
    ["set role ROLE", "the app's pool"],
    ["set role ROLE", "our pool"],
    ["set session authorization ROLE", "our pool"],
    ["set default_transaction_read_only = on", "our pool"],
  ])("a handler's `%s` ends with its transaction, on %s", async (statement, whose) => {
    const role = newRole();
    const world = await createWorld({ providers: ["stripe"], schema: `create role ${role}` });
    const pool = appPool(world);
    const on = {
      "order.confirmed": ({ transaction }) => transaction((tx) => tx.query(statement.replace("ROLE", role))),
    };
    const payments = world.open({ database: whose === "our pool" ? world.database : pool, on });
    await expectSale(world, payments);
    await expectSale(world, payments);
    expect((await pool.query("select current_user = session_user as same")).rows).toEqual([{ same: true }]);
  });
});

test("a role with no rights is told what to ask for, and can migrate once it owns the schema", async () => {
  const [owner, role] = [await createDatabase(), newRole()];
  await queryOnce(owner, `create role ${role} login password 'made-up'`);
  const database = Object.assign(new URL(owner), { username: role, password: "made-up" }).href;
  const payments = createPayments({ database, publicUrl: "http://127.0.0.1:1", accounts: {} });
  onTestFinished(payments.stop);
  const remedy = `create schema paidonce authorization "${role}"`;
  await expect(payments.start({ workers: false })).rejects.toThrow(remedy);
  await queryOnce(owner, remedy);
  await payments.start({ workers: false });
  expect((await payments.audit()).violations).toEqual([]);
});
