import { z } from "zod";
import type { NetworkRequest } from "../../../platform/network.ts";
import { describeFailure, kindOfStatus, ProviderApi } from "../../adapter-kit/calls.ts";
import { lenient, optionalText, text } from "../../adapter-kit/fields.ts";
import { followPages } from "../../adapter-kit/paging.ts";
import { ProviderError, type ProviderErrorKind, parseJson, readAnswer } from "../../contract/provider-error.ts";
import { collection } from "./objects.ts";
import type { Account } from "./settings.ts";

const envelope = z.object({
  error: z.object({
    code: text,
    description: text,
    metadata: lenient(z.object({ payment_id: optionalText })),
  }),
});

export interface Answer {
  status: number;
  body: unknown;
  /** Undefined for a success, and for a failure that a proxy wrote. */
  error: z.output<typeof envelope>["error"] | undefined;
}

const PAGE_SIZE = 100;

/** Writes a path, with each id escaped so that it stays one segment. */
export function path(parts: TemplateStringsArray, ...ids: string[]): string {
  return String.raw(parts, ...ids.map(encodeURIComponent));
}

/** Razorpay's API. */
export class Api extends ProviderApi<Account> {
  /** The caller checks the answer. */
  async call(method: NetworkRequest["method"], address: string, fields?: object, headers?: object): Promise<Answer> {
    const { apiUrl, keyId, keySecret } = this.account;
    const credentials = Buffer.from(`${keyId}:${keySecret}`).toString("base64");
    const authorized = { authorization: `Basic ${credentials}`, ...headers };
    const response = await this.sendJson(method, `${apiUrl}/v1${address}`, authorized, fields);
    const body = parseJson(response.body);
    const error = response.status < 300 ? undefined : envelope.safeParse(body).data?.error;
    if (error)
      error.description = error.description.replaceAll(keySecret, "[secret]").replaceAll(credentials, "[secret]");
    return { status: response.status, body, error };
  }

  /** One object, or null if Razorpay says that it has none by that id. */
  async find<Data>(address: string, schema: z.ZodType<Data>): Promise<Data | null> {
    const answer = await this.call("GET", address);
    return saysMissing(answer) ? null : dataOf(answer, schema);
  }

  async get<Data>(address: string, schema: z.ZodType<Data>): Promise<Data> {
    return dataOf(await this.call("GET", address), schema);
  }

  /** Only a short page tells where a list ends. Rows that arrive meanwhile can make one come twice. */
  pages<Row extends { id: string }>(
    address: string,
    filter: Record<string, string>,
    row: z.ZodType<Row>,
    pageSize = PAGE_SIZE,
  ): AsyncGenerator<Row[]> {
    const schema = collection(row);
    return followPages(`Razorpay's list of ${address}`, async (_cursor, skip) => {
      const query = new URLSearchParams({ ...filter, count: String(pageSize), skip: String(skip) });
      const rows = await this.get(`${address}?${query}`, schema);
      return { rows, hasMore: rows.length >= pageSize, next: rows[0]?.id };
    });
  }
}

/** The body of an answer that worked. Any other answer is thrown. */
export function dataOf<Data>(answer: Answer, schema: z.ZodType<Data>): Data {
  if (answer.status < 300) return readAnswer(schema, answer.body);
  throw new ProviderError(kindOf(answer), describeFailure("Razorpay", answer.status, answer.error?.description));
}

/** Razorpay answers 400 to nearly everything, so the message decides. */
export function says({ status, error }: Answer, words: RegExp): boolean {
  return status === 400 && words.test(error?.description ?? "");
}

export function saysMissing(answer: Answer): boolean {
  return says(answer, /^the id provided does not exist|is not a valid id/i);
}

function kindOf(answer: Answer): ProviderErrorKind {
  const { status, error } = answer;
  if (says(answer, /too many requests/i)) return "throttled";
  if (says(answer, /\bapi (key|secret)\b|^authentication failed\.?$/i)) return "credentials";
  // These are about an earlier request, which may have moved money.
  if (says(answer, /idempoten|duplicate|in progress|already (been )?(paid|processed)/i)) return "unavailable";
  return kindOfStatus(status, status === 400 && error?.code === "BAD_REQUEST_ERROR");
}
