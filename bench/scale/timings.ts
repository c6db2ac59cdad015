import { randomUUID } from "node:crypto";
import { required } from "../../src/platform/collections.ts";
import { query, startProcess } from "../contenders.ts";
import { percentile } from "../runs.ts";
import { FEATURES, type Sample, type Ways } from "./features.ts";
import { API_KEY, CLI, OPERATOR, runCommand, type Site, secondsOf } from "./site.ts";

export type Edge = keyof Ways;

/** Median milliseconds, by feature and edge. */
export type Timings = Record<string, Partial<Record<Edge, number>>>;

/** Timed calls, after one that warms the code. */
const CALLS: Record<Edge, number> = { library: 7, api: 7, console: 7, cli: 1 };

/** Refunded orders from all over the year, so that few of their pages are in PostgreSQL's cache. */
const SAMPLES = `
  select o.id, o.key, o.reference, o.customer_email as email, o.customer_id as "customerId", o.position::text,
    a.id as "attemptId", a.checkout_id as "checkoutId", p.id as "paymentId", p.reference as "providerReference",
    r.reference as "refundReference", e.id::text as "eventId", e.key as "eventKey",
    (select max(id) from paidonce.cases where id < 'case_' || md5(o.id) or position < 1000) as "caseId"
  from (select * from paidonce.refunds order by id limit 2500) r
  join paidonce.payments p on p.id = r.payment_id join paidonce.orders o on o.id = p.order_id
  join paidonce.attempts a on a.id = p.attempt_id
  cross join lateral (select * from paidonce.events where order_id = o.id and not repeat limit 1) e
  where o.customer_id is not null and a.checkout_id is not null`;

async function answered(url: string, request: RequestInit): Promise<void> {
  const response = await fetch(url, request);
  const text = await response.text();
  if (!response.ok) throw new Error(`${url} answered ${response.status}: ${text.slice(-500)}`);
}

async function signIn(url: string): Promise<string> {
  const { headers } = await fetch(`${url}/console/sign-in`, {
    method: "POST",
    headers: { "sec-fetch-site": "same-origin" },
    body: new URLSearchParams(OPERATOR),
    redirect: "manual",
  });
  return headers
    .getSetCookie()
    .map((cookie) => cookie.split(";")[0])
    .join("; ");
}

function callsThrough(
  site: Site,
  url: string,
  cookie: string,
  ways: Ways,
): Record<Edge, (() => Promise<unknown>) | null> {
  const { library, api, console: screen, cli } = ways;
  const authorization = `Bearer ${API_KEY}`;
  const callApi = (call: NonNullable<Ways["api"]>): Promise<void> =>
    typeof call === "string"
      ? answered(url + call, { headers: { authorization } })
      : answered(url + call.path, {
          method: "POST",
          headers: { authorization, "content-type": "application/json", "idempotency-key": randomUUID() },
          body: JSON.stringify(call.body),
        });
  return {
    library: library ? () => library(site.library) : null,
    api: api ? () => callApi(api) : null,
    console: screen === undefined ? null : () => answered(`${url}/console${screen}`, { headers: { cookie } }),
    cli: cli ? () => runCommand(site, cli) : null,
  };
}

export async function timeFeatures(site: Site): Promise<Timings> {
  const samples = await query<Sample>(site.databaseUrl, SAMPLES);
  const serve = [CLI, "serve", "--config", site.config(), "--port", "0"];
  const service = await startProcess(serve, { DATABASE_URL: site.databaseUrl });
  try {
    const cookie = await signIn(service.url);
    const timings: Timings = {};
    let used = 0;
    for (const [name, feature] of Object.entries(FEATURES)) {
      const medians: Timings[string] = {};
      for (const [edge, calls] of Object.entries(CALLS) as [Edge, number][]) {
        const times: number[] = [];
        // A command is a new process each time, so there is nothing to warm.
        while (times.length < calls + Number(edge !== "cli")) {
          const sample = required(samples[used++ % samples.length], "a sample");
          const call = callsThrough(site, service.url, cookie, await feature.ways(sample, site))[edge];
          if (!call) break;
          times.push((await secondsOf(call)) * 1000);
        }
        if (times.length > 0) medians[edge] = percentile(times.slice(-calls), 0.5);
      }
      timings[name] = medians;
    }
    return timings;
  } finally {
    await service.stop();
  }
}
