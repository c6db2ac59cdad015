import { parseArgs } from "node:util";
import { z } from "zod";
import { validate } from "../../src/platform/errors.ts";
import { openThrowAwayDatabase } from "../../src/platform/private-database/index.ts";
import { query } from "../contenders.ts";
import { FEATURES } from "./features.ts";
import { timeFloods } from "./floods.ts";
import { type Job, timeJobs } from "./jobs.ts";
import { indexForSearch, openSite, secondsOf } from "./site.ts";
import { type Edge, type Timings, timeFeatures } from "./timings.ts";

const flags = validate(
  z.object({ payments: z.coerce.number().int().min(10_000).default(1_000_000), json: z.boolean().default(false) }),
  { ...parseArgs({ options: { payments: { type: "string" }, json: { type: "boolean" } } }).values },
);

const THROUGHPUT_KEPT_MIN = 0.8;

/** "About ten times" the time, for ten times the data. */
const GROWTH_MAX = 12;

/** Node's heap settles at a larger size in a longer run, however little is kept. */
const MEMORY_GROWTH_MAX = 1.5;

const FLOOD_PAYMENTS = Math.min(9000, Math.round(flags.payments / 20));

const startedAt = performance.now();
const note = (text: string): void => console.error(`${Math.round((performance.now() - startedAt) / 1000)} s: ${text}`);
const rounded = (value: number): number => Number(value.toPrecision(3));

interface Measured {
  databaseUrl: string;
  database: { payments: number; megabytes: number; seedSeconds: number; sealSeconds: number; indexSeconds: number };
  features: Timings;
  jobs: Record<string, Job>;
}

async function measure(serverUrl: string, payments: number): Promise<Measured> {
  const databaseUrl = new URL(`/scale_${payments}`, serverUrl).href;
  await query(serverUrl, `create database scale_${payments}`);
  note(`seeding ${payments} payments`);
  const site = await openSite(databaseUrl, payments);
  try {
    note("indexing for search");
    const indexSeconds = rounded(await secondsOf(() => indexForSearch(site)));
    const [size] = await query(
      databaseUrl,
      "select count(*), pg_database_size(current_database()) from paidonce.payments",
    );
    const database = {
      payments: Number(size?.count),
      megabytes: Math.round(Number(size?.pg_database_size) / 2 ** 20),
      seedSeconds: rounded(site.seconds.seed),
      sealSeconds: rounded(site.seconds.seal),
      indexSeconds,
    };
    note("timing the long jobs");
    const jobs = payments > 0 ? await timeJobs(site) : {};
    note("timing the features");
    return { databaseUrl, database, jobs, features: await timeFeatures(site) };
  } finally {
    await site.close();
  }
}

const server = await openThrowAwayDatabase();
try {
  const empty = await measure(server.url, 0);
  const tenth = await measure(server.url, Math.round(flags.payments / 10));
  const full = await measure(server.url, flags.payments);
  note("flooding the empty database and the full one");
  const [onEmpty, onFull] = await timeFloods([empty.databaseUrl, full.databaseUrl], FLOOD_PAYMENTS);
  note("done");

  const featuresMs = Object.entries(FEATURES).flatMap(([feature, { targetMs }]) =>
    (Object.keys(full.features[feature] ?? {}) as Edge[]).map((edge) => {
      const ms = ({ features }: Measured): number => rounded(Number(features[feature]?.[edge]));
      const met = edge === "cli" ? null : ms(full) <= targetMs;
      return { feature, edge, empty: ms(empty), tenth: ms(tenth), full: ms(full), met };
    }),
  );
  const jobs = Object.entries(full.jobs).map(([job, large]) => {
    const growth = (field: keyof Job): number => rounded(large[field] / Number(tenth.jobs[job]?.[field]));
    return {
      job,
      rows: large.rows,
      seconds: rounded(large.seconds),
      peakMegabytes: rounded(large.peakMegabytes),
      timesTheRows: growth("rows"),
      timesTheTime: growth("seconds"),
      timesTheMemory: growth("peakMegabytes"),
      met: growth("seconds") <= GROWTH_MAX && growth("peakMegabytes") <= MEMORY_GROWTH_MAX,
    };
  });
  const throughput = (["acksASecond", "settledASecond"] as const).map((figure) => {
    const [empty, full] = [Number(onEmpty?.[figure]), Number(onFull?.[figure])];
    const kept = rounded(full / empty);
    return { figure, empty: rounded(empty), full: rounded(full), kept, met: kept >= THROUGHPUT_KEPT_MIN };
  });
  const databases = { empty: empty.database, tenth: tenth.database, full: full.database };
  const results = { databases, featuresMs, jobs, throughput };
  if (flags.json) console.log(JSON.stringify(results));
  else for (const table of Object.values(results)) console.table(table);
} finally {
  await server.stop();
}
