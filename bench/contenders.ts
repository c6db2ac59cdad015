import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import pg from "pg";
import { createPayments } from "../src/index.ts";
import { stripe } from "../src/providers/gateways/stripe/index.ts";
import { PREFIX, SECRET_KEY, WEBHOOK_SECRET } from "./stand-ins.ts";

interface Setting {
  databaseUrl: string;
  providerUrl: string;
  noticeUrl: string;
  orders: number;
}

export interface Running {
  url: string;
  pid: number;
  stop(): Promise<void>;
}

export interface Contender {
  /** Zero for one that settles nothing. */
  noticesAPayment: number;
  start(setting: Setting): Promise<Running>;
  /** Tables of work that it puts off in a flood. */
  queues?: string[];
  /** Statements whose `count` must be as given once the work is done. */
  rows(payments: number, deliveries: number): [sql: string, count: number][];
}

const fromHere = (path: string): string => fileURLToPath(new URL(path, import.meta.url));

export async function query<Row extends pg.QueryResultRow>(url: string, sql: string): Promise<Row[]> {
  const client = new pg.Client(url);
  await client.connect();
  return (await client.query<Row>(sql).finally(() => client.end())).rows;
}

export async function startProcess(args: string[], env: Record<string, string>): Promise<Running> {
  const child = spawn(process.execPath, args, {
    env: { ...process.env, ...env },
    stdio: ["ignore", "pipe", "inherit"],
  });
  const exited = once(child, "exit");
  const url = await new Promise<string>((resolve, reject) => {
    child.stdout.on(
      "data",
      (text) => /listening on (\S+)/.test(text) && resolve(/listening on (\S+)/.exec(text)?.[1] ?? ""),
    );
    exited.then(() => reject(new Error(`${args.join(" ")} ended before it listened.`)));
  });
  return { url, pid: child.pid ?? 0, stop: async () => void (child.kill() && (await exited)) };
}

function peer(script: string, env: Record<string, string> = {}): Contender["start"] {
  return ({ databaseUrl, providerUrl, noticeUrl, orders }) =>
    startProcess([fromHere(`peers/${script}`)], {
      DATABASE_URL: databaseUrl,
      PROVIDER_URL: providerUrl,
      NOTICE_URL: noticeUrl,
      ORDERS: String(orders),
      SECRET_KEY,
      WEBHOOK_SECRET,
      ...env,
    });
}

interface Options {
  /** The notices that the shop wants. */
  types?: string[];
  invoices?: object;
}

/** `paidonce serve`, with default settings apart from the account's and these options. */
export async function servePaidonce(
  databaseUrl: string,
  noticeUrl: string,
  account: Record<string, unknown>,
  { types, invoices }: Options = {},
): Promise<Running> {
  const folder = mkdtempSync(join(tmpdir(), "paidonce-bench-"));
  const config = join(folder, "paidonce.config.json");
  const notify = { url: noticeUrl, secret: "whsec_YmVuY2htYXJrIHNlY3JldCBvZiB0aGUgc2hvcA==", types };
  writeFileSync(
    config,
    JSON.stringify({
      publicUrl: "http://127.0.0.1",
      accounts: { [String(account.provider)]: account },
      notify,
      invoices,
    }),
  );
  const args = [fromHere("../dist/cli/main.js"), "serve", "--config", config, "--port", "0"];
  return startProcess(args, { DATABASE_URL: databaseUrl }).finally(() => rmSync(folder, { recursive: true }));
}

/** Makes one order and its attempt through the library, and copies those rows under the ids that the stand-ins use. */
async function seedOrders({ databaseUrl, providerUrl, orders }: Omit<Setting, "noticeUrl">): Promise<void> {
  const payments = createPayments({
    database: databaseUrl,
    publicUrl: "http://127.0.0.1",
    accounts: { stripe: stripe({ secretKey: SECRET_KEY, webhookSecret: WEBHOOK_SECRET, apiUrl: providerUrl }) },
    network: async () => ({
      status: 200,
      headers: {},
      body: '{"id":"acct_bench","url":"https://checkout.example/pay"}',
    }),
  });
  const order = await payments.orders.create({
    key: "model",
    amountMinor: 4999,
    currency: "USD",
    customer: { email: "buyer@example.com" },
  });
  const attempt = await payments.attempts.create(order.id);
  await payments.stop();
  // Real order ids are hashes, so they are scattered over the index, and these must be too.
  const orderId = "'ord_' || left(md5(n::text), 24)";
  const copies = (table: string, modelId: string, changes: string): string => `
    insert into paidonce.${table} overriding system value
    select copy.* from paidonce.${table} model, generate_series(1, ${orders}) n, lpad(n::text, 24, '0') digits,
      jsonb_populate_record(model, jsonb_build_object('position', -n, ${changes})) copy
    where model.id = '${modelId}';`;
  await query(
    databaseUrl,
    `update paidonce.installation set prefix = '${PREFIX}';
     update paidonce.attempts set due_at = now() + interval '1 hour' where id = '${attempt.id}';
     ${copies("orders", order.id, `'id', ${orderId}, 'key', md5(n::text)`)}
     ${copies("attempts", attempt.id, `'id', '${PREFIX}-' || digits, 'order_id', ${orderId}, 'checkout_id', 'cs_' || digits`)}
     analyze paidonce.orders, paidonce.attempts`,
  );
}

/** The recipe tells the shop of one thing, which is to ship. */
export const SHIP_NOTICE = { types: ["order.confirmed"] };

function paidonce(options: Options = {}): Contender {
  return {
    noticesAPayment: options.types?.length ?? 2,
    queues: ["paidonce.invoice_queue", "paidonce.search_queue"],
    async start(setting) {
      await seedOrders(setting);
      const account = {
        provider: "stripe",
        secretKey: SECRET_KEY,
        webhookSecret: WEBHOOK_SECRET,
        apiUrl: setting.providerUrl,
        requestsPerSecond: 1_000_000,
      };
      return servePaidonce(setting.databaseUrl, setting.noticeUrl, account, options);
    },
    rows: (payments, deliveries) => [
      ["paidonce.events where status in ('ok', 'duplicated')", deliveries],
      ["paidonce.event_bodies", deliveries],
      ["paidonce.payments", payments],
      ["paidonce.orders where status = 'confirmed'", payments],
      ["paidonce.ledger", payments * 2],
      ["paidonce.invoices", options.invoices ? payments : 0],
      ["paidonce.notices where status = 'delivered'", payments * 2],
    ],
  };
}

export const CONTENDERS = {
  paidonce: paidonce(SHIP_NOTICE),
  paidonceEveryNotice: paidonce(),
  paidonceInvoices: paidonce({ ...SHIP_NOTICE, invoices: { seller: { name: "Shop", address: "1 High Street" } } }),
  recipe: {
    noticesAPayment: 1,
    start: peer("recipe.js", { WORKERS: "2" }),
    rows: (payments) =>
      ["events where done", "payments", "orders where status = 'paid'", "outbox where sent"].map((sql) => [
        sql,
        payments,
      ]),
  },
  // paidonce holds its workers back in a flood, so the fair match for its acknowledgements is a recipe with none.
  recipeAcksOnly: {
    noticesAPayment: 0,
    start: peer("recipe.js", { WORKERS: "0" }),
    rows: (payments) => ["events", "pgboss.job where name = 'events'"].map((sql) => [sql, payments]),
  },
  syncEngine: {
    noticesAPayment: 0,
    start: peer("sync-engine.js"),
    rows: (payments) => [["stripe.payment_intents", payments]],
  },
  ceiling: { noticesAPayment: 0, start: peer("ceiling.js"), rows: () => [] },
} satisfies Record<string, Contender>;

export type ContenderName = keyof typeof CONTENDERS;
