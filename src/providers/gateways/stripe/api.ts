import { z } from "zod";
import type { NetworkResponse } from "../../../platform/network.ts";
import { HOUR } from "../../../platform/time.ts";
import type { ProviderIo } from "../../contract/adapter.ts";
import { ProviderError, type ProviderErrorKind, parseJson, readAnswer } from "../../contract/provider-error.ts";
import { errorAnswer } from "./objects.ts";

/** Pinned, so that the version chosen in the account's dashboard changes nothing. */
export const API_VERSION = "2026-12-16.endive";

/** Stripe may forget a key after 24 hours. The last hour is left for clocks and queues. */
export const KEY_LIFETIME_MS = 23 * HOUR;

const PAGE_SIZE = 100;
const MESSAGE_LENGTH_MAX = 300;

type Param = string | number | boolean | null | undefined | Param[] | Params;
export interface Params {
  [name: string]: Param;
}

type ErrorBody = z.output<typeof errorAnswer>["error"];

/** An answer other than 2xx. `body` is undefined where it didn't come from Stripe itself, as with a proxy's page. */
export class StripeError extends ProviderError {
  readonly status: number;
  readonly #body: ErrorBody | undefined;

  constructor(kind: ProviderErrorKind, message: string, status: number, body: ErrorBody | undefined) {
    super(kind, message);
    this.status = status;
    this.#body = body;
  }

  /** A getter, so that logging the error doesn't print an intent's client secret. */
  get body(): ErrorBody | undefined {
    return this.#body;
  }
}

function errorKind(status: number, body: ErrorBody | undefined): ProviderErrorKind {
  if (status === 429 || (status === 400 && body?.code === "rate_limit")) return "throttled";
  if (status === 401 || (status === 403 && body)) return "credentials";
  // A clash of keys means that an earlier request under this key got through, and may have acted.
  if (!body || body.type === "idempotency_error") return "unavailable";
  return status === 400 || status === 402 || status === 404 ? "rejected" : "unavailable";
}

function stripeError({ status, headers, body: text }: NetworkResponse): StripeError {
  const body = errorAnswer.safeParse(parseJson(text)).data?.error;
  const kind = errorKind(status, body);
  const said = body?.message?.slice(0, MESSAGE_LENGTH_MAX).replace(/(?:\b(?:sk|rk|whsec)|_secret)_\S+/g, "[secret]");
  const parts = [
    `Stripe answered ${status}`,
    body?.code && ` (${body.code.slice(0, 80)})`,
    said && `: ${said}`,
    kind === "credentials" && " Check secretKey and its permissions.",
    headers["request-id"] && ` [${headers["request-id"]}]`,
  ];
  return new StripeError(kind, parts.filter(Boolean).join(""), status, body);
}

function formPairs(name: string, value: Param): [string, string][] {
  if (value === null || value === undefined) return [];
  if (typeof value !== "object") return [[name, String(value)]];
  return Object.entries(value).flatMap(([key, inner]) => formPairs(name ? `${name}[${key}]` : key, inner));
}

/** Stripe's form encoding, with brackets for nesting. Null and undefined are left out. */
function encodeForm(params: Params): string {
  return new URLSearchParams(formPairs("", params)).toString();
}

/** A path to one object. The id may come from a message, so it can't add segments or a query. */
export function pathOf(collection: string, id: string, action?: string): string {
  return `${collection}/${encodeURIComponent(id)}${action ? `/${action}` : ""}`;
}

/** Turns one kind of refusal into null. */
export function nullWhen(matches: (error: StripeError) => boolean): (error: unknown) => null {
  return (error) => {
    if (error instanceof StripeError && matches(error)) return null;
    throw error;
  };
}

/** Stripe itself says that there is no such object. Any other 404 may be a wrong `apiUrl`. */
export const nullIfMissing = nullWhen(
  ({ status, body }) => status === 404 && (body?.code === "resource_missing" || /^No such/.test(body?.message ?? "")),
);

/** A request named an object that Stripe doesn't have, or no longer has. */
export function namesMissing(error: unknown, param: string): boolean {
  return error instanceof StripeError && error.body?.code === "resource_missing" && error.body.param === param;
}

export interface Credentials {
  apiUrl: string;
  secretKey: string;
}

/** Stripe's API over the engine's network. Each request is sent once. */
export class Api {
  readonly #credentials: Credentials;
  readonly io: ProviderIo;

  constructor(credentials: Credentials, io: ProviderIo) {
    this.#credentials = credentials;
    this.io = io;
  }

  async get<Schema extends z.ZodType>(schema: Schema, path: string, params?: Params): Promise<z.output<Schema>> {
    return readAnswer(schema, await this.#send("GET", params ? `${path}?${encodeForm(params)}` : path, {}));
  }

  async post<Schema extends z.ZodType>(
    schema: Schema,
    path: string,
    params: Params,
    idempotencyKey?: string,
  ): Promise<z.output<Schema>> {
    const headers: Record<string, string> = { "content-type": "application/x-www-form-urlencoded" };
    if (idempotencyKey) headers["idempotency-key"] = idempotencyKey;
    return readAnswer(schema, await this.#send("POST", path, headers, encodeForm(params)));
  }

  /** Every page of a list, newest first. */
  async *pages<Item extends { id: string }>(
    item: z.ZodType<Item>,
    path: string,
    params: Params,
  ): AsyncIterable<Item[]> {
    const list = z.object({ data: z.array(item), has_more: z.boolean().optional() });
    let after: string | undefined;
    for (;;) {
      const page = await this.get(list, path, { ...params, limit: PAGE_SIZE, starting_after: after });
      yield page.data;
      if (!page.has_more) return;
      const last = page.data.at(-1)?.id;
      if (!last || last === after) throw new ProviderError("unavailable", `Stripe's list of ${path} does not advance`);
      after = last;
    }
  }

  /** A whole list, oldest first. */
  async all<Item extends { id: string }>(item: z.ZodType<Item>, path: string, params: Params): Promise<Item[]> {
    const items: Item[] = [];
    for await (const page of this.pages(item, path, params)) items.push(...page);
    return items.reverse();
  }

  async #send(method: "GET" | "POST", path: string, headers: Record<string, string>, body?: string): Promise<unknown> {
    const { apiUrl, secretKey } = this.#credentials;
    const response = await this.io.request({
      method,
      url: `${apiUrl}/v1/${path}`,
      headers: { ...headers, authorization: `Bearer ${secretKey}`, "stripe-version": API_VERSION },
      body,
    });
    if (response.status < 200 || response.status > 299) throw stripeError(response);
    return parseJson(response.body);
  }
}

export type Connect = (io: ProviderIo) => Api;
