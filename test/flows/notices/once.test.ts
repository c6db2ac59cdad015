import pg from "pg";
import { expect, onTestFinished, test } from "vitest";
import { MINUTE } from "../../../src/platform/time.ts";
import { createDatabase, numbered } from "../../support/database.ts";
import { createWorld } from "../../support/world.ts";

/** A shop whose handler ships through a client of its own. `ship` is told which try this is. */
async function shopWith(ship, ownDatabase?: string) {
  let tries = 0;
  const world = await createWorld({
    providers: ["stripe"],
    schema: "create table shipments (order_id text)",
    on: {
      async "order.confirmed"({ order, once }) {
        const insert = () => client.query("insert into shipments values ($1)", [order.id]);
        const tag = (strings, ...values) => client.query(numbered(strings), values);
        const within = async (work, ending = "commit") => {
          await client.query("begin");
          await work().finally(() => client.query(ending));
        };
        await ship({ tries: ++tries, once, insert, tag, within, client });
      },
    },
  });
  const client = new pg.Client(ownDatabase ?? world.database);
  await client.connect();
  onTestFinished(() => client.end());
  await world.paidOrder();
  await world.pass(MINUTE, 20_000);
  const [{ status, error }] = await world.sql(
    "select status, last_error as error from paidonce.notices where type = 'order.confirmed'",
  );
  return { tries, status, error, shipments: (await world.sql("select from shipments")).length };
}

test("a handler that fails after its own commit ships no second time", async () => {
  const outcome = await shopWith(async ({ tries, within, once, tag, insert }) => {
    await within(() => once(tag, insert));
    if (tries === 1) throw new Error("the label printer is off");
  });
  expect(outcome).toMatchObject({ tries: 2, status: "delivered", shipments: 1 });
});

test("a rollback that the handler keeps quiet about is tried again, by us or by the handler", async () => {
  const quiet = await shopWith(({ tries, within, once, client, insert }) =>
    within(() => once(client, insert), tries === 1 ? "rollback" : "commit"),
  );
  expect(quiet).toMatchObject({ tries: 2, shipments: 1, error: expect.stringContaining("has not committed") });
  const retried = await shopWith(async ({ within, once, tag, insert }) => {
    for (const ending of ["rollback", "commit"]) await within(() => once(tag, insert), ending);
  });
  expect(retried).toMatchObject({ tries: 1, status: "delivered", shipments: 1 });
});

test("a mistake that would lose or repeat a shipment is named, and the notice waits", async () => {
  const noTransaction = await shopWith(({ once, tag, insert }) => once(tag, insert));
  expect(noTransaction).toMatchObject({ status: "pending", shipments: 0 });
  expect(noTransaction.error).toContain("is not in a transaction");

  const elsewhere = await createDatabase({ migrated: true });
  const wrongDatabase = await shopWith(({ within, once, tag, insert }) => within(() => once(tag, insert)), elsewhere);
  expect(wrongDatabase).toMatchObject({ status: "pending", error: expect.stringContaining("another database") });

  const twice = await shopWith(({ within, once, tag, insert }) =>
    within(() => once(tag, insert).then(() => once(tag, insert)), "rollback"),
  );
  expect(twice).toMatchObject({ status: "pending", error: expect.stringContaining("in one `once`") });
});

test("the handler's own transaction commits durably, and can't hold its notice for over a minute", async () => {
  let settings: unknown;
  await shopWith(async ({ within, once, tag, client }) => {
    await client.query("set synchronous_commit = off");
    const names = ["synchronous_commit", "idle_in_transaction_session_timeout"];
    const read = `select array(select current_setting(unnest($1::text[]))) as values`;
    await within(() => once(tag, async () => (settings = (await client.query(read, [names])).rows[0].values)));
  });
  expect(settings).toEqual(["on", "1min"]);
});
