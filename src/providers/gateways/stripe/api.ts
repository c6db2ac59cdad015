import { z } from "zod";
import type { NetworkResponse } from "../../../platform/network.ts";
import { HOUR } from "../../../platform/time.ts";
import { kindOfStatus, ProviderApi, REASON_CHARACTERS_MAX } from "../../adapter-kit/calls.ts";
import { allRows, followPages } from "../../adapter-kit/paging.ts";
import type { ProviderIo } from "../../contract/adapter.ts";
import { ProviderError, type ProviderErrorKind, parseJson, readAnswer } from "../../contract/provider-error.ts";
import { errorAnswer } from "./objects.ts";
import type { Account } from "./settings.ts";

/** Pinned, so that the version chosen in the account's dashboard changes nothing. */
export const API_VERSION = "2026-12-16.endive";

/** Stripe may forget a key after 24 hours. The last hour is left for clocks and queues. */
export const KEY_LIFETIME_MS = 23 * HOUR;

const PAGE_SIZE = 100;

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
  if (status === 400 && body?.code === "rate_limit") return "throttled";
  if (status === 403 && body) return "credentials";
  // An idempotency error means that an earlier request under this key got through, and may have acted.
  return kindOfStatus(
    status,
    [400, 402, 404].includes(status) && body !== undefined && body.type !== "idempotency_error",
  );
}

function stripeError({ status, headers, body: text }: NetworkResponse): StripeError {
  const body = errorAnswer.safeParse(parseJson(text)).data?.error;
  const kind = errorKind(status, body);
  const reason = body?.message
    ?.slice(0, REASON_CHARACTERS_MAX)
    .replace(/(?:\b(?:sk|rk|whsec)|_secret)_\S+/g, "[secret]");
  const parts = [
    `Stripe answered ${status}`,
    body?.code && ` (${body.code.slice(0, 80)})`,
    reason && `: ${reason}`,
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

/** For `catch`: turns the errors that match into null, and rethrows the others. */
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

/** For a call whose refusal means that there is nothing left to do. */
export const nullIfRejected = nullWhen(({ kind }) => kind === "rejected");

/** A request named an object that Stripe doesn't have, or no longer has. */
export function namesMissing(error: unknown, param: string): boolean {
  return error instanceof StripeError && error.body?.code === "resource_missing" && error.body.param === param;
}

/** Stripe's API over the engine's network. Each request is sent once. */
export class Api extends ProviderApi<Account> {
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
  pages<Item extends { id: string }>(item: z.ZodType<Item>, path: string, params: Params): AsyncIterable<Item[]> {
    const list = z.object({ data: z.array(item), has_more: z.boolean().optional() });
    return followPages(`Stripe's list of ${path}`, async (after: string | undefined) => {
      const page = await this.get(list, path, { ...params, limit: PAGE_SIZE, starting_after: after });
      return { rows: page.data, hasMore: page.has_more === true, next: page.data.at(-1)?.id };
    });
  }

  /** A whole list, oldest first. */
  async all<Item extends { id: string }>(item: z.ZodType<Item>, path: string, params: Params): Promise<Item[]> {
    return (await allRows(this.pages(item, path, params))).reverse();
  }

  async #send(method: "GET" | "POST", path: string, headers: Record<string, string>, body?: string): Promise<unknown> {
    const { apiUrl, secretKey } = this.account;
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
