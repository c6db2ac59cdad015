import { createHash } from "node:crypto";
import type { NetworkResponse } from "../../../../platform/network.ts";
import { HOUR, type Instant, MINUTE, SECOND } from "../../../../platform/time.ts";
import {
  type Call,
  type Failure,
  json,
  Refused,
  type WebhookPolicy,
  type World,
} from "../../../simulator-kit/index.ts";
import type { Sale, State } from "./state.ts";

export type Pairs = [string, string][];

export function phpQuery(pairs: Pairs): string {
  return new URLSearchParams(pairs).toString().replaceAll("*", "%2A");
}

export function digest(pairs: Pairs): string {
  return createHash("md5").update(phpQuery(pairs)).digest("hex");
}

export function inRand(cents: number): string {
  const digits = String(Math.abs(cents)).padStart(3, "0");
  return `${cents < 0 ? "-" : ""}${digits.slice(0, -2)}.${digits.slice(-2)}`;
}

export function wallClock(at: Instant): string {
  return new Date(at + 2 * HOUR).toISOString().slice(0, 19).replace("T", " ");
}

export function success(response: unknown, more?: object): NetworkResponse {
  return json({ code: 200, status: "success", data: { response, message: "Success", ...more } });
}

function failed(code: number, response: unknown, message: string | false): NetworkResponse {
  return json({ code, status: "failed", data: { response, message } }, code);
}

export function refuse(response: unknown, message: string | false = false, code = 400): never {
  throw new Refused(failed(code, response, message));
}

export function failure({ status, message }: Failure): NetworkResponse {
  const words: Record<number, string> = {
    401: "Merchant authorisation failed",
    404: "Service / endpoint not found",
    429: "Signature rate limit reached",
  };
  return failed(status, words[status] ?? message, false);
}

export function authorized({ merchantId, passphrase, world }: State, { headers, query, body }: Call): boolean {
  const signed = new URLSearchParams(`${query}&${body}`);
  // The sandbox is another system behind the same host, and knows other merchants.
  if ((signed.get("testing") === "true") !== (world.mode === "test")) return false;
  signed.delete("testing");
  for (const name of ["merchant-id", "version", "timestamp"]) signed.set(name, headers[name] ?? "");
  signed.set("passphrase", passphrase);
  signed.sort();
  const dated = /^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d/.test(headers.timestamp ?? "");
  return (
    dated &&
    headers["merchant-id"] === merchantId &&
    headers.version === "v1" &&
    headers.signature === digest([...signed])
  );
}

export function webhookPolicy(mode: World["mode"]): WebhookPolicy {
  return {
    // PayFast doesn't say when it gives up. The sandbox never tries again.
    retryDelaysMs: mode === "live" ? [0, ...[10, 20, 40, 80, 160, 320].map((minutes) => minutes * MINUTE)] : [],
    timeoutMs: 30 * SECOND,
    acknowledges: ({ status }) => status === 200,
  };
}

interface News {
  id: string;
  status: "COMPLETE" | "PENDING" | "FAILED" | "CANCELLED";
  feeCents?: number;
  token?: string | undefined;
}

export function announce(
  state: State,
  { attemptId, cents, fields }: Sale,
  { id, status, feeCents = 0, token }: News,
): void {
  const echo = (...names: string[]): Pairs => names.map((name) => [name, fields[name] ?? ""]);
  const sums = { amount_gross: inRand(cents), amount_fee: inRand(feeCents), amount_net: inRand(cents + feeCents) };
  const pairs: Pairs = [
    ["m_payment_id", attemptId ?? ""],
    ["pf_payment_id", id],
    ["payment_status", status],
    ...echo("item_name", "item_description"),
    ...(status === "CANCELLED" ? [] : Object.entries(sums)),
    ...echo(...["str", "int"].flatMap((kind) => [1, 2, 3, 4, 5].map((number) => `custom_${kind}${number}`))),
    ...echo("name_first", "name_last", "email_address"),
    ["merchant_id", state.merchantId],
    ...(token ? Object.entries({ token, billing_date: "" }) : []),
  ];
  state.announced.add(phpQuery(pairs));
  const body = phpQuery([...pairs, ["signature", digest([...pairs, ["passphrase", state.passphrase]])]]);
  const headers = { "content-type": "application/x-www-form-urlencoded" };
  state.world.raise({ type: status, attemptId, url: fields.notify_url, sign: () => ({ headers, body }) });
}
