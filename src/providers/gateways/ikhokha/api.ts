import { z } from "zod";
import { describeFailure, kindOfStatus, REASON_CHARACTERS_MAX } from "../../adapter-kit/calls.ts";
import type { ProviderIo } from "../../contract/adapter.ts";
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

/** Makes one signed call, and leaves judging the answer to the caller. */
export async function call(account: Account, io: ProviderIo, route: string, parts: Parts): Promise<Answer> {
  const path = ROOT + route;
  const target = parts.query ? `${path}?${new URLSearchParams(parts.query)}` : path;
  const body = parts.fields && JSON.stringify(parts.fields);
  const response = await io.request({
    method: body ? "POST" : "GET",
    url: account.apiUrl + target,
    headers: {
      accept: "application/json",
      "ik-appid": account.appId,
      "ik-sign": sign(account.appSecret, parts.signsQuery ? target : path, body ?? ""),
      ...(body && { "content-type": "application/json" }),
    },
    body,
  });
  const json = parseJson(response.body);
  const message = explained.safeParse(json).data?.message.replaceAll(account.appSecret, "[app secret]");
  return { status: response.status, json, message: message?.slice(0, REASON_CHARACTERS_MAX) };
}

/** The body of an answer that worked. Any other answer is thrown. */
export function bodyOf<Body>(answer: Answer, schema: z.ZodType<Body>): Body {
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
