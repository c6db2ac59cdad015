import { z } from "zod";
import { describeFailure, kindOfStatus, ProviderApi } from "../../adapter-kit/calls.ts";
import type { TokenCache } from "../../adapter-kit/tokens.ts";
import type { ProviderIo } from "../../contract/adapter.ts";
import { ProviderError, type ProviderErrorKind, parseJson, readAnswer } from "../../contract/provider-error.ts";
import type { Account } from "./settings.ts";

const PERMISSION_REMEDY =
  "Check packageName and the service account's permissions in Play Console. New ones can take a day to work.";

const envelope = z.object({
  error: z.object({ message: z.string(), errors: z.array(z.object({ reason: z.string().optional() })).optional() }),
});

/** `error` is Google's own, and so absent where a proxy wrote the answer. */
export interface Answer {
  status: number;
  body: unknown;
  error: { message: string; reason: string } | undefined;
}

/** The Play Developer API. */
export class Api extends ProviderApi<Account> {
  readonly #tokens: TokenCache;

  constructor(account: Account, tokens: TokenCache, io: ProviderIo) {
    super(account, io);
    this.#tokens = tokens;
  }

  /** The caller checks the answer. */
  async call(method: "GET" | "POST", path: string): Promise<Answer> {
    const { apiUrl = "https://androidpublisher.googleapis.com", packageName } = this.account;
    const url = `${apiUrl}/androidpublisher/v3/applications/${packageName}${path}`;
    const token = await this.#tokens.get(this.io);
    const headers = { authorization: `Bearer ${token}` };
    const response = await this.sendJson(method, url, headers, method === "POST" ? {} : undefined);
    if (response.status === 401) this.#tokens.forget(token);
    const body = parseJson(response.body);
    const parsed = response.status < 300 ? undefined : envelope.safeParse(body).data?.error;
    const error = parsed && {
      message: parsed.message.replaceAll(token, "[access token]"),
      reason: parsed.errors?.[0]?.reason ?? "",
    };
    return { status: response.status, body, error };
  }
}

/** The body of an answer that worked. Any other answer is thrown. */
export function dataOf<Schema extends z.ZodType>(answer: Answer, schema: Schema): z.output<Schema> {
  if (answer.status < 300) return readAnswer(schema, answer.body);
  const kind = kindOf(answer);
  const message = describeFailure("Google Play", answer.status, answer.error?.message);
  throw new ProviderError(kind, kind === "credentials" ? `${message} ${PERMISSION_REMEDY}` : message);
}

/** Google itself says that it has no such token or order for this app. */
export function saysMissing(answer: Answer): boolean {
  return kindOf(answer) === "rejected";
}

function kindOf({ status, error }: Answer): ProviderErrorKind {
  if (/quota|limitExceeded/i.test(error?.reason ?? "")) return "throttled";
  if (status === 403 || error?.reason === "applicationNotFound") return "credentials";
  return kindOfStatus(status, error !== undefined && [400, 404, 410].includes(status));
}
