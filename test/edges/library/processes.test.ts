import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { describe, expect, test } from "vitest";
import { SECOND } from "../../../src/platform/time.ts";
import { distDirectory, spawnNode, temporaryFolder } from "../../support/cli.ts";
import { createWorld, type World } from "../../support/world.ts";

const ship = ({ order, transaction }) => transaction((tx) => tx.query("insert into shipments values ($1)", [order.id]));

/** A shop's app in a process of its own. With `hang`, its handler stops for good with its row written but not committed. */
async function startApp(world: World, { hang = false } = {}) {
  const { provider, ...settings } = world.simulator.settings;
  const from = (path: string) => JSON.stringify(pathToFileURL(join(distDirectory, path)).href);
  const script = join(temporaryFolder(), "app.mjs");
  writeFileSync(
    script,
    `import { createServer } from "node:http";
     import { createPayments } from ${from("index.js")};
     import { ${provider} as adapter } from ${from(`providers/gateways/${provider}/index.js`)};
     const payments = createPayments({
       database: process.env.DATABASE_URL,
       publicUrl: "${world.url}",
       accounts: { ${provider}: adapter(${JSON.stringify({ ...settings, requestsPerSecond: 1000 })}) },
       on: { "order.paid"() {}, "order.confirmed": ({ order, transaction }) => transaction(async (tx) => {
         await tx.query("insert into shipments values ($1)", [order.id]);
         if (${hang}) await new Promise(() => console.log("shipping"));
       }) },
     });
     await payments.start();
     const server = createServer(payments.listener).listen(0, "127.0.0.1", () => console.log("port", server.address().port));`,
  );
  const app = spawnNode([script], { env: { DATABASE_URL: world.database } });
  const [, port] = await app.waitFor(/port (\d+)/);
  return {
    ...app,
    send: (request) => world.send({ ...request, url: request.url.replace(world.url, `http://127.0.0.1:${port}`) }),
  };
}

async function expectPaidOnce(world: World, order) {
  expect(await world.get(order)).toMatchObject({ status: "confirmed", paidMinor: 10_000, payments: [{}] });
  expect(await world.sql("select order_id from shipments")).toEqual([{ order_id: order.id }]);
  expect(await world.sql("select id from paidonce.events where status not in ('ok', 'duplicated')")).toEqual([]);
  expect(await world.sql("select kind from paidonce.ledger order by sequence")).toEqual([
    { kind: "payment" },
    { kind: "fee" },
  ]);
}

describe.each(["stripe", "paystack"] as const)("on %s", (provider) => {
  async function paidAtProvider() {
    const world = await createWorld({ providers: [provider], on: { "order.confirmed": ship } });
    await world.sql("create table shipments (order_id text)");
    world.dropWebhooks();
    return { world, ...(await world.checkout()), webhook: world.simulator.webhooks.raised.at(-1) };
  }

  test("fifty copies of an event race the browser's return across two processes", async () => {
    const { world, order, result, webhook } = await paidAtProvider();
    const apps = await Promise.all([startApp(world), startApp(world)]);
    const answers = await Promise.all(
      Array.from({ length: 52 }, (_, n) =>
        apps[n % 2].send(n === 24 || n === 25 ? result.browserReturn : webhook.request()),
      ),
    );
    expect(answers.map(({ status }) => status).sort()).toEqual([...Array(50).fill(200), 303, 303]);
    const unfinished =
      "select due_at from paidonce.events where due_at is not null union all select due_at from paidonce.notices where due_at is not null";
    await expect.poll(() => world.sql(unfinished)).toEqual([]);
    await expectPaidOnce(world, order);
    expect(await world.sql("select status, count(*)::int from paidonce.events group by 1 order by 1")).toEqual([
      { status: "duplicated", count: 49 },
      { status: "ok", count: 1 },
    ]);
  });

  test("work resumes within 30 seconds of a kill -9 in the middle of a look-up", async () => {
    const { world, order, webhook } = await paidAtProvider();
    const app = await startApp(world);
    const lookingUp = new Promise((reached) => {
      world.simulator.faults.api = () => new Promise(() => reached(true));
    });
    expect((await app.send(webhook.request())).status).toBe(200);
    await lookingUp;
    await app.kill("SIGKILL");
    world.simulator.faults.api = () => undefined;
    await world.settle();
    expect((await world.get(order)).status).toBe("pending");
    await world.pass(25 * SECOND);
    await expectPaidOnce(world, order);
  });

  test("a kill -9 inside the shop's handler ships once", async () => {
    const { world, order, webhook } = await paidAtProvider();
    const app = await startApp(world, { hang: true });
    await app.send(webhook.request());
    await app.waitFor(/shipping/);
    await app.kill("SIGKILL");
    await expect
      .poll(() =>
        world.sql("select pid from pg_stat_activity where datname = current_database() and state like 'idle in%'"),
      )
      .toEqual([]);
    expect(await world.sql("select * from shipments")).toEqual([]);
    await world.pass(25 * SECOND);
    await expectPaidOnce(world, order);
  });
});
