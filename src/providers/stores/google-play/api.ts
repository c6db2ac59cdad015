import { z } from "zod";
import type { ProviderIo } from "../../contract/adapter.ts";
import { ProviderError, type ProviderErrorKind, parseJson, readAnswer } from "../../contract/provider-error.ts";
import type { AccessToken } from "./access-token.ts";
import type { Account } from "./settings.ts";

const MESSAGE_CHARACTERS_MAX = 300;
const PERMISSION_REMEDY =
  "Check packageName and the service account's permissions in Play Console. New ones can take a day to work.";

const envelope = z.object({
  error: z.object({ message: z.string(), errors: z.array(z.object({ reason: z.string().optional() })).optional() }),
});

/** `error` is Google's own, and so absent where something in between wrote the answer. */
export interface Answer {
  status: number;
  body: unknown;
  error: { message: string; reason: string } | undefined;
}

/** The Play Developer API, for one app and one task. */
export class Api {
  readonly account: Account;
  readonly io: ProviderIo;
  readonly #token: AccessToken;

  constructor(account: Account, token: AccessToken, io: ProviderIo) {
    this.account = account;
    this.io = io;
    this.#token = token;
  }

  /** It leaves judging the answer to the caller. */
  async call(method: "GET" | "POST", path: string): Promise<Answer> {
    const { apiUrl = "https://androidpublisher.googleapis.com", packageName } = this.account;
    const url = `${apiUrl}/androidpublisher/v3/applications/${packageName}${path}`;
    const token = await this.#token.get(this.io);
    const headers = { authorization: `Bearer ${token}` };
    const response = await this.io.request(
      method === "GET"
        ? { method, url, headers }
        : { method, url, headers: { ...headers, "content-type": "application/json" }, body: "{}" },
    );
    if (response.status === 401) this.#token.forget();
    const body = parseJson(response.body);
    const said = response.status < 300 ? undefined : envelope.safeParse(body).data?.error;
    const error = said && {
      message: said.message.replaceAll(token, "[access token]").slice(0, MESSAGE_CHARACTERS_MAX),
      reason: said.errors?.[0]?.reason ?? "",
    };
    return { status: response.status, body, error };
  }
}

/** The body of an answer that worked. Any other answer is thrown. */
export function dataOf<Schema extends z.ZodType>(answer: Answer, schema: Schema): z.output<Schema> {
  if (answer.status < 300) return readAnswer(schema, answer.body);
  const kind = kindOf(answer);
  const said = `Google Play answered ${answer.status}: ${answer.error?.message ?? "no reason given"}`;
  throw new ProviderError(kind, kind === "credentials" ? `${said} ${PERMISSION_REMEDY}` : said);
}

/** Google itself says that it has no such token or order for this app. */
export function saysMissing(answer: Answer): boolean {
  return kindOf(answer) === "rejected";
}

function kindOf({ status, error }: Answer): ProviderErrorKind {
  if (status === 429 || /quota|limitExceeded/i.test(error?.reason ?? "")) return "throttled";
  if (status === 401 || status === 403 || error?.reason === "applicationNotFound") return "credentials";
  return error && [400, 404, 410].includes(status) ? "rejected" : "unavailable";
}
