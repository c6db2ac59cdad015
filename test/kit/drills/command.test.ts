import { mkdirSync, symlinkSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { text } from "node:stream/consumers";
import { Webhook } from "standardwebhooks";
import { expect, onTestFinished, test } from "vitest";
import { listenOnLoopback } from "../../../src/providers/simulator-kit/server.ts";
import { distDirectory, runCli, temporaryFolder } from "../../support/cli.ts";
import { createDatabase, queryOnce } from "../../support/database.ts";

const SECRET = `whsec_${Buffer.alloc(32, 7).toString("base64")}`;

/** A shop's folder, with this run's build installed in it. */
function shopWith(files: Record<string, string | object>) {
  const cwd = temporaryFolder();
  mkdirSync(join(cwd, "node_modules"));
  symlinkSync(dirname(distDirectory), join(cwd, "node_modules", "paidonce"));
  symlinkSync(join(import.meta.dirname, "../../../node_modules/pg"), join(cwd, "node_modules", "pg"));
  for (const [name, content] of Object.entries(files)) {
    writeFileSync(join(cwd, name), typeof content === "string" ? content : JSON.stringify(content));
  }
  return cwd;
}

test("it drills a module's handlers with no keys set, leaves DATABASE_URL alone, and names the careless one", async () => {
  const cwd = shopWith({
    "shop.mjs": `
      import { stripe } from "paidonce/stripe";
      import pg from "pg";
      const pool = new pg.Pool({ connectionString: process.env.DATABASE_URL });
      export default {
        database: pool,
        publicUrl: process.env.UNSET_URL,
        accounts: { cards: stripe({ secretKey: process.env.UNSET_KEY, webhookSecret: process.env.UNSET_SECRET }) },
        on: {
          "order.confirmed": ({ order, transaction }) => {
            console.log("shipping");
            return transaction((tx) => tx.query("insert into shipments values ($1)", [order.metadata.basket]));
          },
          "order.paid": ({ order }) => pool.query("insert into receipts values ($1)", [order.id]),
        },
      };`,
    "schema.sql":
      "create table shipments (basket text primary key); create table receipts (order_id text primary key);",
    "order.json": { metadata: { basket: "basket-{n}" } },
  });
  const DATABASE_URL = await createDatabase();
  const args = "rehearse --provider stripe --config shop.mjs --schema schema.sql --order order.json --json".split(" ");
  const { code, stdout, stderr } = await runCli(args, { cwd, env: { DATABASE_URL } });

  const { drills, ok } = JSON.parse(stdout);
  expect([code, ok], stderr).toEqual([1, false]);
  const failed = drills.filter(({ status }) => status !== "passed");
  // The kill comes before the careless handler's notice is recorded, so that drill repeats it too.
  expect(failed.map(({ name }) => name)).toEqual(["kill", "redelivery"]);
  for (const { detail } of failed) expect(detail).toMatch(/a redelivery of its order\.paid notice: duplicate key/);
  expect(await queryOnce(DATABASE_URL, "select from pg_tables where schemaname in ('paidonce', 'public')")).toEqual([]);
});

test("it drills a notice endpoint with signatures that verify, and counts no drill that doesn't apply", async () => {
  const ids: string[] = [];
  const endpoint = await listenOnLoopback(async (request, response) => {
    try {
      new Webhook(SECRET).verify(await text(request), request.headers as Record<string, string>);
      ids.push(String(request.headers["webhook-id"]));
      response.end();
    } catch {
      response.writeHead(400).end();
    }
  });
  onTestFinished(endpoint.close);
  const accounts = { later: { provider: "klarna", apiKey: `\${UNSET_KEY}` } };
  const cwd = shopWith({ "shop.json": { accounts, notify: { url: endpoint.url, secret: `\${NOTICE_SECRET}` } } });
  const env = { NOTICE_SECRET: SECRET };
  const { code, stdout } = await runCli(["rehearse", "--provider", "klarna", "--config", "shop.json"], { cwd, env });

  expect(code, stdout).toBe(0);
  expect(stdout).toMatch(/^replay +n\/a +Klarna is followed by polling alone/m);
  expect(stdout).toMatch(/^kill +passed/m);
  expect(stdout).toMatch(/^long-outage +passed +Klarna forgot the checkout/m);
  expect(stdout).toContain("klarna: 7 passed, 0 failed, 3 not applicable.");
  expect(ids.length).toBeGreaterThan(new Set(ids).size);
});

test.each([
  ["--provider nobody", /Allowed choices are stripe/],
  ["--provider stripe --order order.json", /order\.json: amountMinor/],
  ["--provider stripe --config shop.json", /notify\.url is on shop\.invalid.*--remote-endpoint/],
])("it refuses %s", async (args, message) => {
  const notify = { url: "https://shop.invalid/notices", secret: SECRET };
  const cwd = shopWith({ "shop.json": { notify }, "order.json": { amountMinor: 1.5 } });
  const { code, stderr } = await runCli(["rehearse", ...args.split(" ")], { cwd });
  expect([code, stderr]).toEqual([1, expect.stringMatching(message)]);
});
