import qs from "qs";
import type { z } from "zod";
import type { NetworkRequest, NetworkResponse } from "../../platform/network.ts";
import type { Instant } from "../../platform/time.ts";
import type { ApiCall } from "./simulator.ts";

/** A request that matched a route. */
export interface Call {
  method: NetworkRequest["method"];
  path: string;
  /** The path's `:name` parts, decoded. */
  params: Record<string, string>;
  /** The query string, without its question mark. */
  query: string;
  /** Names are lower case. */
  headers: Record<string, string | undefined>;
  body: string;
}

/** One address of a provider. Where two match, the first in the list wins. */
export interface Route {
  method: NetworkRequest["method"];
  /** Such as `/v1/refunds/:id`. */
  path: string;
  /** A `page` is for browsers: no credentials, faults, rate limit or call log. */
  kind: ApiCall["kind"] | "page" | ((call: Call) => ApiCall["kind"]);
  /** Skips the check of credentials, as for the call that gives out a token. */
  open?: boolean;
  /** May throw `Refused` or `BadInput`. It never waits, so each call is atomic. */
  answer(call: Call): NetworkResponse;
}

/** Makes routes from a table whose handlers take the simulator's state first. */
export function routeTable<State>(
  state: State,
  rows: [Route["method"], string, Route["kind"], (state: State, call: Call) => NetworkResponse][],
): Route[] {
  return rows.map(([method, path, kind, answer]) => ({ method, path, kind, answer: (call) => answer(state, call) }));
}

export function readRoute(path: string, answer: Route["answer"]): Route {
  return { method: "GET", path, kind: "read", answer };
}

/** Ends a call with this answer. */
export class Refused extends Error {
  readonly response: NetworkResponse;

  constructor(response: NetworkResponse) {
    super(`The simulated provider refused with ${response.status}: ${response.body}`);
    this.response = response;
  }
}

/** Ends a call with the provider's own 400, which is never stored under an idempotency key. */
export class BadInput extends Error {
  readonly field: string | undefined;

  constructor(message: string, field?: string) {
    super(message);
    this.field = field;
  }
}

export function json(body: unknown, status = 200, headers?: Record<string, string>): NetworkResponse {
  return { status, headers: { "content-type": "application/json", ...headers }, body: JSON.stringify(body) };
}

export function redirect(url: string): NetworkResponse {
  // A header can't hold a line break or raw Unicode, and the URL parser encodes both.
  return { status: 303, headers: { location: new URL(url).href }, body: "" };
}

/** Gives the input as the schema reads it, or throws `BadInput` naming the first wrong field. */
export function checked<Schema extends z.ZodType>(schema: Schema, input: unknown): z.output<Schema> {
  const result = schema.safeParse(input);
  if (result.success) return result.data;
  const issue = result.error.issues[0];
  const unknownKeys = issue?.code === "unrecognized_keys" ? issue.keys.slice(0, 1) : [];
  const field = [...(issue?.path ?? []), ...unknownKeys].join(".");
  throw new BadInput(`${field || "request"}: ${issue?.message}`, field || undefined);
}

/** Reads a JSON body. An empty one counts as `{}`. */
export function readJson<Schema extends z.ZodType>(text: string, schema: Schema): z.output<Schema> {
  let input: unknown;
  try {
    input = JSON.parse(text || "{}");
  } catch {
    throw new BadInput("The body is not valid JSON.");
  }
  return checked(schema, input);
}

/** Reads a form or a query string, with brackets as nesting. All values are text. */
export function readForm<Schema extends z.ZodType>(text: string, schema: Schema): z.output<Schema> {
  return checked(schema, qs.parse(text, { depth: 8, arrayLimit: 1000, parameterLimit: 10_000 }));
}

/** A browser's form POST, for `browserReturn` or a webhook. */
export function formPost(url: string, fields: [string, string][] | Record<string, string>): NetworkRequest {
  const headers = { "content-type": "application/x-www-form-urlencoded" };
  return { method: "POST", url, headers, body: new URLSearchParams(fields).toString() };
}

/** A browser's GET, with these parameters added to those that the address has. */
export function browserGet(url: string, parameters: Record<string, string> = {}): NetworkRequest {
  const target = new URL(url);
  for (const [name, value] of Object.entries(parameters)) target.searchParams.append(name, value);
  return { method: "GET", url: target.href };
}

export function basicAuthorization(user: string, password: string): string {
  return `Basic ${Buffer.from(`${user}:${password}`).toString("base64")}`;
}

export function unixSeconds(at: Instant): number {
  return Math.floor(at / 1000);
}

/** A share of a sum in hundredths of a percent, rounded half up, as providers work out fees. */
export function basisPoints(amount: number, points: number): number {
  return Number((BigInt(amount) * BigInt(points) + 5000n) / 10_000n);
}
