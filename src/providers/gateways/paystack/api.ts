import { z } from "zod";
import { describeFailure, kindOfStatus, ProviderApi } from "../../adapter-kit/calls.ts";
import { optionalText } from "../../adapter-kit/fields.ts";
import { followPages } from "../../adapter-kit/paging.ts";
import { ProviderError, type ProviderErrorKind, readAnswer } from "../../contract/provider-error.ts";
import { paging, parseBody } from "./objects.ts";
import type { Account } from "./settings.ts";

/** The outer `status` says only that the call worked, and nothing about the payment. */
const envelope = z.object({
  status: z.boolean(),
  message: optionalText,
  type: optionalText,
  code: optionalText,
  data: z.unknown().optional(),
  meta: z.unknown().optional(),
});
type Envelope = z.output<typeof envelope>;

/** An answer, with Paystack's own envelope unless a proxy wrote it. */
export interface Answer {
  httpStatus: number;
  body: Envelope | undefined;
}

const PAGE_SIZE = "100";

/** Paystack's API. */
export class Api extends ProviderApi<Account> {
  /** A POST if there are fields. The caller checks the answer. */
  async call(path: string, fields?: object): Promise<Answer> {
    const { apiUrl, secretKey } = this.account;
    const headers = { authorization: `Bearer ${secretKey}` };
    const response = await this.sendJson(fields ? "POST" : "GET", apiUrl + path, headers, fields);
    const body = envelope.safeParse(parseBody(response.body)).data;
    if (body?.message) body.message = body.message.replaceAll(secretKey, "[secret key]");
    return { httpStatus: response.status, body };
  }

  /** Every page of a list. Only `meta` tells where it ends, since Paystack may cap the size of a page. */
  pages<Row>(path: string, filter: Record<string, string>, row: z.ZodType<Row>): AsyncGenerator<Row[]> {
    const query = new URLSearchParams({ ...filter, perPage: PAGE_SIZE });
    const schema = z.array(row);
    return followPages(`Paystack's list of ${path}`, async () => {
      const answer = await this.call(`${path}?${query}`);
      const rows = dataOf(answer, schema);
      const meta = readAnswer(paging, answer.body?.meta);
      if ("page" in meta && meta.page < meta.pageCount) query.set("page", String(meta.page + 1));
      else if ("next" in meta && meta.next) query.set("next", meta.next);
      else return { rows, hasMore: false, next: null };
      return { rows, hasMore: true, next: query.toString() };
    });
  }
}

/** The `data` of an answer that worked. Any other answer is thrown. */
export function dataOf<Data>(answer: Answer, schema: z.ZodType<Data>): Data {
  const { httpStatus, body } = answer;
  if (httpStatus < 300 && body?.status) return readAnswer(schema, body.data);
  throw new ProviderError(kindOf(answer), describeFailure("Paystack", httpStatus, body?.message));
}

/** Paystack gives 400 or 404 for what it doesn't know, and 400 for much else, so the message decides. */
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
  if (!body || ![400, 403, 404, 422].includes(httpStatus)) return kindOfStatus(httpStatus, false);
  // A key can be limited to a list of addresses, and then fails wherever the shop moves to.
  const aboutKey = /^invalid key|\bIP address is not allowed/i.test(body.message ?? "");
  if (httpStatus === 403 || body.code?.toLowerCase() === "invalid_key" || aboutKey) return "credentials";
  // A processor's error comes from past Paystack, where money may have moved.
  return body.type === "processor_error" || saysDuplicate(answer) ? "unavailable" : "rejected";
}
