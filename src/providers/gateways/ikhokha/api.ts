import { z } from "zod";
import { describeFailure, kindOfStatus, ProviderApi, REASON_CHARACTERS_MAX } from "../../adapter-kit/calls.ts";
import { ProviderError, type ProviderErrorKind, parseJson, readAnswer } from "../../contract/provider-error.ts";
import type { Account } from "./settings.ts";
import { sign } from "./signature.ts";

const ROOT = "/public-api/v1/api";

const explained = z.object({ message: z.string().catch("no reason given") });

export interface Answer {
  status: number;
  json: unknown;
  /** Fit for an error. Undefined unless the body is a JSON object, as a proxy's page is not. */
  message: string | undefined;
}

interface Parts {
  query?: Record<string, string>;
  signsQuery?: boolean | undefined;
  /** Makes it a POST. */
  fields?: object;
}

/** iKhokha's API. */
export class Api extends ProviderApi<Account> {
  /** Makes one signed call. The caller checks the answer. */
  async call(route: string, { query, signsQuery, fields }: Parts = {}): Promise<Answer> {
    const { apiUrl, appId, appSecret } = this.account;
    const path = ROOT + route;
    const target = query ? `${path}?${new URLSearchParams(query)}` : path;
    const signature = sign(appSecret, signsQuery ? target : path, fields ? JSON.stringify(fields) : "");
    const headers = { accept: "application/json", "ik-appid": appId, "ik-sign": signature };
    const { status, body } = await this.sendJson(fields ? "POST" : "GET", apiUrl + target, headers, fields);
    const json = parseJson(body);
    const message = explained.safeParse(json).data?.message.replaceAll(appSecret, "[app secret]");
    return { status, json, message: message?.slice(0, REASON_CHARACTERS_MAX) };
  }
}

/** The body of an answer that worked. Any other answer is thrown. */
export function dataOf<Body>(answer: Answer, schema: z.ZodType<Body>): Body {
  if (answer.status < 300) return readAnswer(schema, answer.json);
  throw new ProviderError(kindOf(answer), describeFailure("iKhokha", answer.status, answer.message));
}

export function saysMissing({ status, message }: Answer): boolean {
  return message !== undefined && (status === 404 || (status === 400 && /not found/i.test(message)));
}

function kindOf({ status, message }: Answer): ProviderErrorKind {
  if (status === 403) return "credentials";
  return kindOfStatus(status, message !== undefined && [400, 404, 422].includes(status));
}
