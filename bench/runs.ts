import { randomUUID } from "node:crypto";
import { setTimeout } from "node:timers/promises";
import { createPayments } from "../src/index.ts";
import { PROVIDERS, type ProviderName } from "../src/providers/list.ts";
import { type Contender, query, SHIP_NOTICE, servePaidonce } from "./contenders.ts";
import { serveProvider, serveShop, webhook, webhooks } from "./stand-ins.ts";
import { flood, open, post } from "./wire.ts";

export function percentile(values: number[], fraction: number): number {
  return values.toSorted((a, b) => a - b)[Math.floor((values.length - 1) * fraction)] ?? Number.NaN;
}

async function withDatabase<Result>(serverUrl: string, work: (url: string) => Promise<Result>): Promise<Result> {
  const url = new URL(serverUrl);
  url.pathname = `bench_${randomUUID().slice(0, 8)}`;
  await query(serverUrl, `create database ${url.pathname.slice(1)}`);
  try {
    return await work(url.href);
  } finally {
    await query(serverUrl, `drop database ${url.pathname.slice(1)} with (force)`);
  }
}

/** The last rows are written just after the last notice is heard, so each count gets a few seconds to come right. */
export async function checkRows(databaseUrl: string, rows: [string, number][]): Promise<void> {
  for (const [sql, expected] of rows) {
    for (let triesLeft = 100; ; triesLeft--) {
      const [row] = await query<{ count: number }>(databaseUrl, `select count(*)::int from ${sql}`);
      if (row?.count === expected) break;
      if (triesLeft === 0) throw new Error(`Expected ${expected} rows of ${sql}, and found ${row?.count}.`);
      await setTimeout(100);
    }
  }
}

export interface Load {
  payments: number;
  /** Sent first and not timed, so that the JIT and the pools are warm. */
  warmUp: number;
  providerDelayMs: number;
}

export interface Figures {
  acksASecond: number;
  ackP99Ms: number;
  settledASecond: number | null;
  /** From the last notice until the work that was put off is done. */
  catchUpSeconds: number | null;
  idleP50Ms: number | null;
}

const IDLE_SAMPLES = 60;

/** One flood, with the workers running throughout, and then single webhooks to the idle process. */
export function runLoad(
  serverUrl: string,
  contender: Contender,
  { payments, warmUp, providerDelayMs }: Load,
): Promise<Figures> {
  return withDatabase(serverUrl, async (databaseUrl) => {
    const { noticesAPayment } = contender;
    const idleSamples = noticesAPayment > 0 && providerDelayMs === 0 ? IDLE_SAMPLES : 0;
    const total = warmUp + payments + idleSamples;
    const [provider, shop] = await Promise.all([serveProvider(providerDelayMs), serveShop()]);
    const running = await contender.start({
      databaseUrl,
      providerUrl: provider.url,
      noticeUrl: shop.url,
      orders: total,
    });
    try {
      const [first, timed] = [webhooks(1, warmUp), webhooks(warmUp + 1, payments)];
      await flood(running.url, first);
      await shop.heard(warmUp * noticesAPayment);

      const startedAt = performance.now();
      const rate = (count: number): number => (count * 1000) / (performance.now() - startedAt);
      const times = await flood(running.url, timed);
      const acksASecond = rate(timed.length);
      await shop.heard((warmUp + payments) * noticesAPayment);
      const settledASecond = noticesAPayment > 0 ? rate(payments) : null;

      const settledAt = performance.now();
      for (const table of contender.queues ?? [])
        while ((await query(databaseUrl, `select from ${table} limit 1`)).length > 0) await setTimeout(100);
      const catchUpSeconds = contender.queues ? (performance.now() - settledAt) / 1000 : null;

      const connection = await open(running.url);
      const idleTimes: number[] = [];
      for (let n = warmUp + payments + 1; n <= total; n++) {
        const request = webhook(n);
        await setTimeout(25);
        const sentAt = performance.now();
        await Promise.all([connection.send(request), shop.heard((n - 1) * noticesAPayment + 1)]);
        idleTimes.push(performance.now() - sentAt);
      }
      connection.close();
      await checkRows(databaseUrl, contender.rows(total, first.length + timed.length + idleSamples));
      return {
        acksASecond,
        ackP99Ms: percentile(times, 0.99),
        settledASecond,
        catchUpSeconds,
        idleP50Ms: idleSamples > 0 ? percentile(idleTimes, 0.5) : null,
      };
    } finally {
      await running.stop();
      provider.close();
      shop.close();
    }
  });
}

export const BACKLOG = { orders: 2000, requestsPerSecond: 25 };

/** Seconds to settle a backlog of paid orders on the real simulator, which enforces the rate limit with 429s. */
export function runBacklog(serverUrl: string, name: ProviderName): Promise<{ seconds: number; calls: number }> {
  return withDatabase(serverUrl, async (databaseUrl) => {
    const simulator = (await PROVIDERS[name].simulator())();
    await simulator.listen({ manualWebhooks: true });
    const requests: Buffer[] = [];
    simulator.webhookUrl = `http://127.0.0.1/webhooks/${name}`;
    simulator.faults.webhook = (raised) => {
      const { headers = {}, body = "" } = raised.request();
      requests.push(post(`/webhooks/${name}`, headers, body));
      return { copies: 0, delayMs: 0 };
    };
    const { provider: _, ...settings } = simulator.settings;
    const adapter = (await PROVIDERS[name].adapter())({ ...settings, requestsPerSecond: 1_000_000 } as never);
    const payments = createPayments({
      database: databaseUrl,
      publicUrl: "http://127.0.0.1",
      accounts: { [name]: adapter },
      network: simulator.handle,
    });
    const keys = Array.from({ length: BACKLOG.orders }, (_, n) => `order ${n}`).values();
    const buyers = Array.from({ length: 4 }, async () => {
      for (const key of keys) {
        const order = await payments.orders.create({
          key,
          amountMinor: 10_000,
          currency: simulator.currency,
          customer: { email: "buyer@example.com" },
        });
        simulator.pay((await payments.attempts.create(order.id)).id);
      }
    });
    await Promise.all(buyers);
    await payments.stop();

    const shop = await serveShop();
    const { requestsPerSecond } = BACKLOG;
    const running = await servePaidonce(
      databaseUrl,
      shop.url,
      { ...simulator.settings, requestsPerSecond },
      SHIP_NOTICE,
    );
    let calls = 0;
    simulator.faults.requestsPerSecond = requestsPerSecond;
    simulator.faults.api = () => void calls++;
    try {
      const startedAt = performance.now();
      await flood(running.url, requests);
      await shop.heard(BACKLOG.orders);
      const seconds = (performance.now() - startedAt) / 1000;
      await checkRows(databaseUrl, [
        ["paidonce.orders where status = 'confirmed'", BACKLOG.orders],
        ["paidonce.payments", BACKLOG.orders],
      ]);
      return { seconds, calls };
    } finally {
      await running.stop();
      await simulator.close();
      shop.close();
    }
  });
}
