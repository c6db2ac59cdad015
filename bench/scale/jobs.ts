// The long jobs, each run through the CLI so that its peak memory is its own.
import { deepStrictEqual } from "node:assert";
import { query } from "../contenders.ts";
import { serve } from "../wire.ts";
import { daysAgo, YEAR } from "./features.ts";
import { type CommandRun, runCommand, type Site } from "./site.ts";

export interface Job {
  /** The payments or lines that it went through. */
  rows: number;
  seconds: number;
  peakMegabytes: number;
}

const QUARTER = { from: daysAgo(92), to: daysAgo(2) };

const within = (time: string, { from, to }: typeof QUARTER): string =>
  `${time} >= '${from}T00:00Z' and ${time} < '${to}T00:00Z'::timestamptz + interval '24 hours'`;

const job = (rows: number, { seconds, peakMegabytes }: CommandRun): Job => ({ rows, seconds, peakMegabytes });

async function count(site: Site, rows: string): Promise<number> {
  return Number((await query(site.databaseUrl, `select count(*) from ${rows}`))[0]?.count);
}

async function exported(site: Site, what: string, { from, to }: typeof YEAR, rows: string): Promise<Job> {
  const run = await runCommand(site, ["report", "--from", from, "--to", to, "--csv", what]);
  deepStrictEqual(run.lines - 1, await count(site, rows), `The ${what} export lacks rows, or has too many.`);
  return job(run.lines - 1, run);
}

const OF_STRIPE = "p.account_id = (select id from paidonce.accounts where provider = 'stripe')";

const part = (table: string, status: string): string => `
  select json_build_object('id', r.reference, 'payment_intent', p.reference, 'amount', r.amount_minor,
    'currency', lower(p.currency), 'status', ${status})::text as source, r.created_at as at
  from paidonce.${table} r join paidonce.payments p on p.id = r.payment_id
  where ${OF_STRIPE} and ${within("r.created_at", QUARTER)}`;

/** What Stripe's balance would list, if it agreed with us about everything. */
const BALANCE = `
  select json_build_object('id', 'ch_' || p.id, 'payment_intent', reference, 'amount', amount_minor,
    'currency', lower(currency), 'metadata', json_build_object('attempt_id', attempt_id))::text as source, paid_at as at
  from paidonce.payments p where ${OF_STRIPE} and ${within("paid_at", QUARTER)}
  union all ${part("refunds", "r.status")}
  union all ${part("disputes", "replace(r.status, 'open', 'needs_response')")}`;

const PAGE_SIZE = 100;

async function reconciled(site: Site): Promise<Job> {
  const entries = await query<{ source: string; at: Date }>(site.databaseUrl, `${BALANCE} order by at`);
  const provider = await serve((path, _body, answer) => {
    const { pathname, searchParams } = new URL(path, "http://127.0.0.1");
    if (pathname !== "/v1/balance_transactions") return answer('{"data":[],"has_more":false}');
    const isBefore = (index: number, bound: "gte" | "lt"): boolean =>
      Number(entries[index]?.at) < Number(searchParams.get(`created[${bound}]`)) * 1000;
    let next = Number(searchParams.get("starting_after")?.replace("txn_", "") ?? 0);
    while (isBefore(next, "gte")) next++;
    const page: string[] = [];
    for (; page.length < PAGE_SIZE && isBefore(next, "lt"); next++)
      page.push(`{"id":"txn_${next + 1}","source":${entries[next]?.source}}`);
    answer(`{"data":[${page}],"has_more":${isBefore(next, "lt")}}`);
  });
  try {
    const stripe = { ...site.sandbox.simulators.stripe.settings, apiUrl: provider.url, requestsPerSecond: 1_000_000 };
    const args = ["reconcile", "--from", QUARTER.from, "--to", QUARTER.to, "--json"];
    const run = await runCommand(site, args, site.config({ stripe }));
    const allMatched = { matched: entries.length, repaired: 0, needsRepair: 0, mismatched: 0, notOurs: 0 };
    deepStrictEqual(JSON.parse(run.tail)[0].counts, allMatched);
    return job(entries.length, run);
  } finally {
    provider.close();
  }
}

/** Each is checked: the audit must pass, an export must have every row, and reconciliation must match everything. */
export async function timeJobs(site: Site): Promise<Record<string, Job>> {
  const posted = (interval: typeof YEAR): string => `paidonce.ledger where ${within("posted_at", interval)}`;
  const paymentsPosted = `(select distinct payment_id, currency from ${posted(QUARTER)}) shares`;
  return {
    audit: job(await count(site, "paidonce.payments"), await runCommand(site, ["audit"])),
    "a year's journal as CSV": await exported(site, "journal", YEAR, posted(YEAR)),
    "a quarter's payments as CSV": await exported(site, "payments", QUARTER, paymentsPosted),
    "reconciling a quarter": await reconciled(site),
  };
}
