// The same purchases on one, two and four processes, and on four behind PgBouncer. All must end with the same books.
import { execFile } from "node:child_process";
import { mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { parseArgs, promisify } from "node:util";
import pg from "pg";
import { z } from "zod";
import { print, table } from "../src/cli/output.ts";
import { atExit, cleanUp } from "../src/cli/shutdown.ts";
import { createSimulator } from "../src/kit/testing/simulators.ts";
import { validate } from "../src/platform/errors.ts";
import { openThrowAwayDatabase, type PrivateDatabase } from "../src/platform/private-database/index.ts";
import { SECOND, systemClock } from "../src/platform/time.ts";
import { Server } from "./fleet.ts";
import { judge } from "./judge.ts";
import { Load } from "./load.ts";
import { startPooler } from "./pooler.ts";
import { API_KEY, startShop, writeConfig } from "./shop.ts";

const LAYOUTS = [
  { name: "1 process", processes: 1, pooled: false },
  { name: "2 processes", processes: 2, pooled: false },
  { name: "4 processes", processes: 4, pooled: false },
  { name: "4 behind PgBouncer", processes: 4, pooled: true },
];

const BUYERS = 16;
const WAIT_MS_MAX = 120 * SECOND;
const PROBLEMS_SHOWN_MAX = 30;

/** One line for each order, with nothing in it that is random. A fee may be booked before or after a refund. */
const BOOKS = `
  select concat_ws(' ', o.key, o.status, o.amount_minor, o.currency,
    array(select status from paidonce.attempts where order_id = o.id order by 1),
    array(select concat_ws(':', l.kind, l.debit, l.credit, l.amount_minor) from paidonce.ledger l
          join paidonce.payments p on p.id = l.payment_id where p.order_id = o.id order by 1),
    array(select type from paidonce.notices where stream = o.id order by sequence)) as line
  from paidonce.orders o order by o.key`;

const { values } = parseArgs({ options: { orders: { type: "string" }, dist: { type: "string" } } });
const { orders, dist } = validate(
  z.object({
    orders: z.coerce.number().int().min(3).default(150),
    dist: z.string().default(join(import.meta.dirname, "..", "dist")),
  }),
  { ...values },
);
const cli = join(dist, "cli/main.js");

async function queryAt<Row>(url: string, text: string): Promise<Row[]> {
  const client = new pg.Client(url);
  await client.connect();
  return (await client.query(text).finally(() => client.end())).rows;
}

/** Gives up quietly, since what follows names what is missing. */
async function until(isDone: () => Promise<boolean> | boolean): Promise<void> {
  const deadline = systemClock.now() + WAIT_MS_MAX;
  while (!(await isDone()) && systemClock.now() < deadline) await systemClock.sleep(SECOND / 4);
}

/** The engine retries a deadlock, so only the server knows. A connection reports its count at the latest when it ends. */
async function deadlocksIn({ url }: PrivateDatabase, name: string): Promise<number> {
  await until(async () => (await queryAt(url, `select from pg_stat_activity where datname = '${name}'`)).length === 0);
  const sql = `select deadlocks::int from pg_stat_database where datname = '${name}'`;
  return Number((await queryAt<{ deadlocks: number }>(url, sql))[0]?.deadlocks);
}

async function plantDeadlock(url: string): Promise<void> {
  const clients = [new pg.Client(url), new pg.Client(url)];
  for (const [index, client] of clients.entries()) {
    await client.connect();
    await client.query(`begin; set local deadlock_timeout = 50; select pg_advisory_xact_lock(${index})`);
  }
  await Promise.allSettled(clients.map((client, index) => client.query(`select pg_advisory_xact_lock(${1 - index})`)));
  await Promise.all(clients.map((client) => client.end()));
}

interface Result {
  books: string[];
  figures: number[];
  problems: string[];
}

async function run(postgres: PrivateDatabase, { processes, pooled }: (typeof LAYOUTS)[number]): Promise<Result> {
  const cleanup = new AsyncDisposableStack();
  atExit(() => cleanup.disposeAsync());
  const name = `shop_${processes}_${pooled}`;
  await queryAt(postgres.url, `create database ${name}`);
  const direct = new URL(`/${name}`, postgres.url).href;
  const query = <Row>(text: string): Promise<Row[]> => queryAt<Row>(direct, text);
  await query("create table shipments (order_id text not null)");
  const pooler = pooled ? await startPooler(cleanup, postgres, direct) : undefined;

  const simulators = await Promise.all([createSimulator("stripe"), createSimulator("paystack")]);
  for (const simulator of simulators) {
    await simulator.listen({ manualWebhooks: true });
    cleanup.defer(() => simulator.close());
  }
  const shop = await startShop(cleanup);
  const folder = await mkdtemp(join(tmpdir(), "paidonce-processes-"));
  cleanup.defer(() => rm(folder, { recursive: true, force: true }));
  await writeConfig(folder, { dist, database: pooler?.url ?? direct, shop, simulators });

  // They start together on an empty database, so they race to migrate it too.
  const servers = Array.from({ length: processes }, () => new Server(cleanup, cli, folder));
  await Promise.all(servers.map((server) => server.start()));
  const load = new Load(servers, simulators, { copies: 2 });
  cleanup.defer(() => load.stop());
  load.startBuyers(BUYERS, orders);
  await until(() => load.unfinished === 0);
  const evidence = { query, simulators, acknowledged: load.acknowledged, shop };
  await until(async () => (await judge(evidence)).problems.length === 0);
  const { problems, payments, refunds } = await judge(evidence);
  problems.push(...load.surprises);
  if (payments !== orders) problems.push(`${payments} of ${orders} orders were paid`);
  if (refunds !== Math.floor(orders / 3)) problems.push(`${refunds} refunds were made, not one for every third order`);

  const listeners = await query(`select from pg_stat_activity where datname = '${name}' and query like 'listen %'`);
  if (listeners.length !== (pooled ? 0 : processes)) problems.push(`${listeners.length} connections listen for work`);
  const metrics = await fetch(`${servers[0]?.url}/metrics`, { headers: { authorization: `Bearer ${API_KEY}` } });
  if (!metrics.ok) problems.push(`/metrics answered ${metrics.status}`);
  for (const command of pooled ? ["doctor", "migrate", "reconcile", "sweep", "audit"] : ["audit"]) {
    await promisify(execFile)(process.execPath, [cli, command], { cwd: folder, env: { PATH: process.env.PATH } }).catch(
      ({ stdout, stderr }) => problems.push(`paidonce ${command} failed:\n${stdout}${stderr}`),
    );
  }
  for (const server of servers) {
    const code = await server.kill("SIGTERM");
    if (code !== 0) problems.push(`a process ended with ${code} after SIGTERM`, ...server.deaths);
  }
  problems.push(...((await pooler?.problems()) ?? []));
  await cleanup.disposeAsync();

  const deadlocks = await deadlocksIn(postgres, name);
  if (deadlocks !== 0) problems.push(`PostgreSQL counted ${deadlocks} deadlocks`);
  await plantDeadlock(direct);
  if ((await deadlocksIn(postgres, name)) !== deadlocks + 1) problems.push("a planted deadlock was not counted");
  const books = (await query<{ line: string }>(BOOKS)).map(({ line }) => line);
  const webhooks = [...load.acknowledged.webhooks.values()].reduce((sum, count) => sum + count, 0);
  return { books, figures: [payments, refunds, webhooks, deadlocks], problems };
}

const rows = [["", "payments", "refunds", "webhooks", "deadlocks", "orders that differ"]];
const problems: string[] = [];
try {
  const postgres = await openThrowAwayDatabase();
  atExit(postgres.stop);
  let first: string[] | undefined;
  for (const layout of LAYOUTS) {
    const { books, figures, problems: found } = await run(postgres, layout);
    first ??= books;
    const differences = first.flatMap((line, index) => (line === books[index] ? [] : `${books[index]}, not ${line}`));
    rows.push([layout.name, ...[...figures, differences.length].map(String)]);
    problems.push(...[...found, ...differences].map((problem) => `${layout.name}: ${problem}`));
  }
} finally {
  await cleanUp();
}
print(...table(rows), ...problems.slice(0, PROBLEMS_SHOWN_MAX).flatMap((problem) => problem.split("\n")));
process.exitCode = problems.length > 0 ? 1 : 0;
