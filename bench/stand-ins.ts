// Stripe and the shop, as cheaply as they can be played: one payment of the simulator's is copied under many ids.
import { createHmac } from "node:crypto";
import { stripeSimulator } from "../src/providers/gateways/stripe/simulator/index.ts";
import { type Endpoint, post, serve } from "./wire.ts";

export const SECRET_KEY = "sk_test_bench";
export const WEBHOOK_SECRET = "whsec_bench";
export const PREFIX = "pobench000";
const EVENT_BYTES = 2700;
const MARK = "#".repeat(24);

/** Payment `n` has these digits in all its ids. */
function digits(n: number): string {
  return String(n).padStart(24, "0");
}

async function captureShapes(): Promise<Record<"session" | "intent" | "event", string[]>> {
  const simulator = stripeSimulator({ url: "http://127.0.0.1:1" });
  const headers = {
    authorization: `Bearer ${simulator.settings.secretKey}`,
    "content-type": "application/x-www-form-urlencoded",
  };
  const call = async (path: string, body?: string): Promise<string> =>
    (await simulator.handle({ method: body ? "POST" : "GET", url: `${simulator.url}/v1/${path}`, headers, body })).body;
  const attemptId = `${PREFIX}-${MARK}`;
  const form = new URLSearchParams({
    mode: "payment",
    "managed_payments[enabled]": "false",
    success_url: "https://shop.example/return",
    "line_items[0][quantity]": "1",
    "line_items[0][price_data][currency]": "usd",
    "line_items[0][price_data][unit_amount]": "4999",
    "line_items[0][price_data][product_data][name]": "Order",
    "metadata[attempt_id]": attemptId,
    "payment_intent_data[metadata][attempt_id]": attemptId,
  });
  const { id } = JSON.parse(await call("checkout/sessions", form.toString()));
  const intentId = simulator.pay(attemptId)?.paymentReference;
  const event = JSON.parse(
    simulator.webhooks.raised.find(({ type }) => type === "payment_intent.succeeded")?.request().body ?? "",
  );
  const marked = (json: string): string =>
    json.replace(/"(cs|pi|ch|txn|evt)_(test_)?[0-9a-zA-Z]{12,}"/g, `"$1_${MARK}"`);
  const compact = (json: string): string[] => marked(JSON.stringify(JSON.parse(json))).split(MARK);
  const pretty = (): string => marked(JSON.stringify(event, null, 2));
  event.data.object.description = "";
  // Hex that doesn't repeat, so that the padding compresses no better than a real description would.
  const padding = Array.from({ length: 50 }, (_, n) =>
    createHmac("sha256", "pad").update(String(n)).digest("hex"),
  ).join("");
  event.data.object.description = padding.slice(0, Math.max(EVENT_BYTES - pretty().length, 0));
  return {
    session: compact(await call(`checkout/sessions/${id}?expand[0]=payment_intent.latest_charge.balance_transaction`)),
    intent: compact(await call(`payment_intents/${intentId}?expand[0]=latest_charge.balance_transaction`)),
    event: pretty().split(MARK),
  };
}

const shapes = await captureShapes();

export function webhook(n: number): Buffer {
  const body = shapes.event.join(digits(n));
  const time = Math.floor(Date.now() / 1000);
  const signature = createHmac("sha256", WEBHOOK_SECRET).update(`${time}.${body}`).digest("hex");
  return post("/webhooks/stripe", { "stripe-signature": `t=${time},v1=${signature}` }, body);
}

/** One webhook for each of the payments, and repeats of earlier ones that make up a tenth of all. */
export function webhooks(first: number, payments: number): Buffer[] {
  const requests: Buffer[] = [];
  for (let count = 1; count <= payments; count++) {
    requests.push(webhook(first + count - 1));
    if (count % 9 === 0) requests.push(webhook(first + Math.max(count - 1 - ((count * 7919) % 500), 0)));
  }
  return requests;
}

export function serveProvider(delayMs: number): Promise<Endpoint> {
  return serve((path, _body, answer) => {
    const [, kind, id = ""] = /\/(cs|pi)_(\d+)/.exec(path) ?? [];
    const json = kind
      ? (kind === "cs" ? shapes.session : shapes.intent).join(id)
      : '{"id":"acct_bench","data":[],"has_more":false}';
    if (delayMs > 0) setTimeout(answer, delayMs, json);
    else answer(json);
  });
}

export interface Shop extends Endpoint {
  /** Resolves once this many notices have come in all. */
  heard(count: number): Promise<void>;
}

export async function serveShop(): Promise<Shop> {
  let count = 0;
  let waiting: { count: number; resolve(): void } | undefined;
  const endpoint = await serve((_path, _body, answer) => {
    answer("");
    if (++count === waiting?.count) waiting.resolve();
  });
  return {
    ...endpoint,
    heard: (wanted) =>
      new Promise((resolve, reject) => {
        waiting = { count: wanted, resolve };
        if (count >= wanted) resolve();
        setTimeout(() => reject(new Error(`The shop heard ${count} of ${wanted} notices.`)), 180_000).unref();
      }),
  };
}
