// `paidonce serve` under a steady rate of payments, and then idle. It reads /proc, so it needs Linux.
import { readFileSync } from "node:fs";
import { setTimeout } from "node:timers/promises";
import { parseArgs } from "node:util";
import { z } from "zod";
import { validate } from "../src/platform/errors.ts";
import { openThrowAwayDatabase } from "../src/platform/private-database/index.ts";
import { MINUTE, SECOND } from "../src/platform/time.ts";
import { CONTENDERS, query } from "./contenders.ts";
import { checkRows, percentile } from "./runs.ts";
import { PREFIX, serveProvider, webhook } from "./stand-ins.ts";
import { open, serve } from "./wire.ts";

const { minutes, rate } = validate(
  z.object({
    // The orders are made first, and after an hour the sweeper would find them paid before their webhooks came.
    minutes: z.coerce.number().int().min(1).max(45).default(20),
    rate: z.coerce.number().int().min(1).default(750),
  }),
  { ...parseArgs({ options: { minutes: { type: "string" }, rate: { type: "string" } } }).values },
);

const PAYMENTS = minutes * 60 * rate;

/** Few enough that none is silent for over a second. */
const CONNECTIONS = Math.min(64, rate);

/** Linux reports processor time in hundredths of a second. */
const TICK_MS = 10;

const WORKING_TABLES = `
  select t.relname as name, n_live_tup::int as live, n_dead_tup::int as dead, autovacuum_count::int as vacuums,
    pg_table_size(relid)::float8 as bytes, pg_relation_size(('paidonce.' || t.relname || '_due')::regclass)::float8 as "dueBytes"
  from pg_stat_user_tables t where schemaname = 'paidonce' and relname in ('events', 'notices', 'attempts', 'orders')
  order by 1`;

const megabytes = (bytes: number): string => `${(bytes / 2 ** 20).toFixed(1)} MB`;

function resident(pid: number): string {
  return megabytes(Number(/VmRSS:\s+(\d+)/.exec(readFileSync(`/proc/${pid}/status`, "utf8"))?.[1]) * 1024);
}

function processorMs(pid: number): number {
  const [user, system] = readFileSync(`/proc/${pid}/stat`, "utf8")
    .replace(/^.*\) /, "")
    .split(" ")
    .slice(11, 13);
  return (Number(user) + Number(system)) * TICK_MS;
}

/** Empties the list. */
function latency(times: number[]): string {
  const taken = times.splice(0);
  return `${taken.length}, p50 ${percentile(taken, 0.5).toFixed(1)} ms, p99 ${percentile(taken, 0.99).toFixed(1)} ms`;
}

const sentAt = new Float64Array(PAYMENTS + 1);
const times = { acknowledged: [] as number[], told: [] as number[] };
let deliveries = 0;

/** Sends every so-manyth payment on time. One that is late counts from when it was due, so a stall can't hide. */
async function sendSteadily(url: string, first: number, startedAt: number): Promise<void> {
  const connection = await open(url);
  for (let n = first; n <= PAYMENTS; n += CONNECTIONS) {
    const dueAt = startedAt + (n * SECOND) / rate;
    const isEarly = performance.now() < dueAt;
    if (isEarly) await setTimeout(dueAt - performance.now());
    const from = isEarly ? performance.now() : dueAt;
    sentAt[n] = from;
    const request = webhook(n);
    await connection.send(request);
    times.acknowledged.push(performance.now() - from);
    // A tenth of all deliveries are repeats.
    if (n % 9 === 0) await connection.send(request);
    deliveries += n % 9 === 0 ? 2 : 1;
  }
  connection.close();
}

const ATTEMPT_NUMBER = new RegExp(`${PREFIX}-(\\d{24})`);

const shop = await serve((_path, body, answer) => {
  answer("");
  if (!body.includes('"order.confirmed"')) return;
  times.told.push(performance.now() - Number(sentAt[Number(ATTEMPT_NUMBER.exec(body)?.[1])]));
});
const provider = await serveProvider(0);
const server = await openThrowAwayDatabase();

async function printStanding(title: string, pid: number): Promise<void> {
  console.log(`${title}; resident ${resident(pid)}`);
  for (const { name, live, dead, vacuums, bytes, dueBytes } of await query(server.url, WORKING_TABLES)) {
    const sizes = `table ${megabytes(bytes)}, due index ${megabytes(dueBytes)}`;
    console.log(`  ${name.padEnd(8)} ${live} live, ${dead} dead, ${vacuums} vacuums, ${sizes}`);
  }
}

async function watch(pid: number, startedAt: number): Promise<void> {
  for (let minute = 1; minute <= minutes; minute++) {
    await setTimeout(startedAt + minute * MINUTE - performance.now());
    const figures = `acknowledged ${latency(times.acknowledged)}; webhook to ship notice ${latency(times.told)}`;
    await printStanding(`minute ${minute}: ${figures}`, pid);
  }
}

try {
  console.log(`Making ${PAYMENTS} orders, to be paid at ${rate} a second.`);
  const { paidonce } = CONTENDERS;
  const setting = { databaseUrl: server.url, providerUrl: provider.url, noticeUrl: shop.url, orders: PAYMENTS };
  const { url, pid, stop } = await paidonce.start(setting);
  try {
    // Or the first minutes would pay for the seeding.
    await query(server.url, "vacuum paidonce.orders, paidonce.attempts");
    const startedAt = performance.now();
    const sending = Array.from({ length: CONNECTIONS }, (_, index) => sendSteadily(url, index + 1, startedAt));
    await Promise.all([watch(pid, startedAt), ...sending]);
    await checkRows(server.url, paidonce.rows(PAYMENTS, deliveries));
    console.log(`The row counts are right for ${PAYMENTS} payments and ${deliveries} deliveries.`);

    const before = processorMs(pid);
    await setTimeout(MINUTE);
    await printStanding(`idle minute: ${(((processorMs(pid) - before) / MINUTE) * 100).toFixed(2)}% of a core`, pid);
  } finally {
    await stop();
  }
} finally {
  provider.close();
  shop.close();
  await server.stop();
}
