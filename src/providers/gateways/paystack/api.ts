import { z } from "zod";
import type { NetworkResponse } from "../../../platform/network.ts";
import type { ProviderIo } from "../../contract/adapter.ts";
import { ProviderError, type ProviderErrorKind, readAnswer } from "../../contract/provider-error.ts";
import { lenient, paging, parseBody, text } from "./objects.ts";
import type { Account } from "./settings.ts";

/** The outer `status` says only that the call worked, and nothing about the payment. */
const envelope = z.object({
  status: z.boolean(),
  message: lenient(text),
  type: lenient(text),
  code: lenient(text),
  data: z.unknown().optional(),
  meta: z.unknown().optional(),
});
type Envelope = z.output<typeof envelope>;

/** An answer, with Paystack's own envelope unless something in between wrote it. */
export interface Answer {
  httpStatus: number;
  body: Envelope | undefined;
}

const PAGE_SIZE = "100";
const MESSAGE_CHARACTERS_MAX = 300;

/** Paystack's API, for one account and one task. */
export class Api {
  readonly #account: Account;
  readonly io: ProviderIo;

  constructor(account: Account, io: ProviderIo) {
    this.#account = account;
    this.io = io;
  }

  /** A POST if there are fields. It leaves judging the answer to the caller. */
  async call(path: string, fields?: object): Promise<Answer> {
    const url = this.#account.apiUrl + path;
    const authorization = `Bearer ${this.#account.secretKey}`;
    const response: NetworkResponse = await this.io.request(
      fields
        ? {
            method: "POST",
            url,
            headers: { authorization, "content-type": "application/json" },
            body: JSON.stringify(fields),
          }
        : { method: "GET", url, headers: { authorization } },
    );
    const body = envelope.safeParse(parseBody(response.body)).data;
    if (body?.message) body.message = body.message.replaceAll(this.#account.secretKey, "[secret key]");
    return { httpStatus: response.status, body };
  }

  /** Every page of a list. Only `meta` tells where it ends, since Paystack may cap the size of a page. */
  async *pages<Row>(path: string, filter: Record<string, string>, row: z.ZodType<Row>): AsyncGenerator<Row[]> {
    const query = new URLSearchParams({ ...filter, perPage: PAGE_SIZE });
    const rows = z.array(row);
    for (;;) {
      const asked = query.toString();
      const answer = await this.call(`${path}?${asked}`);
      yield dataOf(answer, rows);
      const meta = readAnswer(paging, answer.body?.meta);
      if ("page" in meta && meta.page < meta.pageCount) query.set("page", String(meta.page + 1));
      else if ("next" in meta && meta.next) query.set("next", meta.next);
      else return;
      if (query.toString() === asked) throw new ProviderError("unavailable", `Paystack repeats a page of ${path}`);
    }
  }
}

/** The `data` of an answer that worked. Any other answer is thrown. */
export function dataOf<Data>(answer: Answer, schema: z.ZodType<Data>): Data {
  const { httpStatus, body } = answer;
  if (httpStatus < 300 && body?.status) return readAnswer(schema, body.data);
  const reason = body?.message?.slice(0, MESSAGE_CHARACTERS_MAX) ?? "no reason given";
  throw new ProviderError(kindOf(answer), `Paystack answered ${httpStatus}: ${reason}`);
}

/** Paystack gives 400 or 404 for what it doesn't know, and 400 for much else, so its words decide. */
export function saysMissing({ httpStatus, body }: Answer, thing: "transaction" | "authorization"): boolean {
  if (!body || body.status || (httpStatus !== 400 && httpStatus !== 404)) return false;
  return body.code === `${thing}_not_found` || new RegExp(`^${thing}\\b.* not found`, "i").test(body.message ?? "");
}

/** The reference has been used, so an earlier request arrived. */
export function saysDuplicate({ httpStatus, body }: Answer): boolean {
  if (!body || body.status) return false;
  return httpStatus === 409 || /duplicate|reference.* (already|unique)/i.test(`${body.code} ${body.message}`);
}

function kindOf(answer: Answer): ProviderErrorKind {
  const { httpStatus, body } = answer;
  if (httpStatus === 429) return "throttled";
  if (httpStatus === 401) return "credentials";
  if (!body || ![400, 403, 404, 422].includes(httpStatus)) return "unavailable";
  // A key can be limited to a list of addresses, and then fails wherever the shop moves to.
  const aboutKey = /^invalid key|\bIP address is not allowed/i.test(body.message ?? "");
  if (httpStatus === 403 || body.code?.toLowerCase() === "invalid_key" || aboutKey) return "credentials";
  // A processor's error comes from past Paystack, where money may have moved.
  return body.type === "processor_error" || saysDuplicate(answer) ? "unavailable" : "rejected";
}
