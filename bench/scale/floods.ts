// The main benchmark's flood of webhooks, on databases that take turns.
import { CONTENDERS, query } from "../contenders.ts";
import { checkRows, percentile } from "../runs.ts";
import { serveProvider, serveShop, webhooks } from "../stand-ins.ts";
import { flood } from "../wire.ts";

export interface Throughput {
  acksASecond: number;
  settledASecond: number;
}

const ROUNDS = 3;
const { paidonce } = CONTENDERS;

interface Target {
  round(): Promise<Throughput>;
  /** Checks by row counts that every payment sent was settled. */
  check(): Promise<void>;
  close(): Promise<void>;
}

async function openTarget(databaseUrl: string, paymentsARound: number): Promise<Target> {
  const before: number[] = [];
  for (const [rows] of paidonce.rows(0, 0))
    before.push(Number((await query(databaseUrl, `select count(*) from ${rows}`))[0]?.count));
  // The stand-ins know nothing of the work that the timed features left behind.
  for (const table of ["attempts", "payments", "operations", "notices"])
    await query(
      databaseUrl,
      `update paidonce.${table} set due_at = due_at + interval '2 years' where due_at is not null`,
    );
  // As the same merchant, the stand-in takes over the simulator's account, history and all.
  await query(databaseUrl, "update paidonce.accounts set merchant_id = 'acct_bench' where provider = 'stripe'");
  // The timed refunds were paid with no webhook, and the case about that would add a notice to the count.
  await query(databaseUrl, "update paidonce.accounts set last_webhook_at = now()");
  const [provider, shop] = await Promise.all([serveProvider(0), serveShop()]);
  const orders = (ROUNDS + 1) * paymentsARound;
  const running = await paidonce.start({ databaseUrl, providerUrl: provider.url, noticeUrl: shop.url, orders });
  const sent = { payments: 0, deliveries: 0 };
  return {
    async round() {
      const requests = webhooks(sent.payments + 1, paymentsARound);
      sent.payments += paymentsARound;
      sent.deliveries += requests.length;
      const startedAt = performance.now();
      const rate = (count: number): number => (count * 1000) / (performance.now() - startedAt);
      await flood(running.url, requests);
      const acksASecond = rate(requests.length);
      await shop.heard(sent.payments * paidonce.noticesAPayment);
      return { acksASecond, settledASecond: rate(paymentsARound) };
    },
    check: () =>
      checkRows(
        databaseUrl,
        paidonce
          .rows(sent.payments, sent.deliveries)
          .map(([rows, added], index) => [rows, added + Number(before[index])]),
      ),
    async close() {
      await running.stop();
      provider.close();
      shop.close();
    },
  };
}

/** Medians of three rounds on each database, after one that warms up. */
export async function timeFloods(databaseUrls: string[], paymentsARound: number): Promise<Throughput[]> {
  const targets: (Target & { rounds: Throughput[] })[] = [];
  try {
    for (const url of databaseUrls) targets.push({ ...(await openTarget(url, paymentsARound)), rounds: [] });
    for (let round = 0; round <= ROUNDS; round++)
      for (const target of targets) target.rounds.push(await target.round());
    for (const target of targets) await target.check();
  } finally {
    for (const target of targets) await target.close();
  }
  return targets.map(({ rounds: [_warmUp, ...rounds] }) => {
    const median = (field: keyof Throughput): number =>
      percentile(
        rounds.map((round) => round[field]),
        0.5,
      );
    return { acksASecond: median("acksASecond"), settledASecond: median("settledASecond") };
  });
}
