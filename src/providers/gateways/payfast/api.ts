import { z } from "zod";
import type { NetworkResponse } from "../../../platform/network.ts";
import { describeFailure, kindOfStatus, ProviderApi, REASON_CHARACTERS_MAX } from "../../adapter-kit/calls.ts";
import { ProviderError, type ProviderErrorKind, parseJson } from "../../contract/provider-error.ts";
import type { Account } from "./settings.ts";
import { apiSignature, encodeFields } from "./signatures.ts";
import { plainText, timestamp } from "./values.ts";

const envelope = z.object({
  code: z.coerce.number(),
  status: z.string(),
  data: z.looseObject({ response: z.unknown().optional(), message: z.unknown().optional() }),
});

export interface Answer extends NetworkResponse {
  /** PayFast's own envelope, which a CSV, a bare object and a proxy's page don't have. */
  envelope: z.output<typeof envelope> | undefined;
  /** The HTTP status or, where that is 200, the envelope's code. */
  code: number;
  /** PayFast's message, on one line and with no secret. */
  reason: string;
}

const FORM = { "content-type": "application/x-www-form-urlencoded" };
const reasonText = z.union([z.string(), z.object({ reason: z.string() }).transform(({ reason }) => reason)]);

/** PayFast's API and site. The caller checks each answer. */
export class Api extends ProviderApi<Account> {
  /** No field may be blank: PayFast's documentation and its code sign blanks differently. */
  async call(method: "GET" | "POST" | "PUT", path: string, fields: Record<string, string> = {}): Promise<Answer> {
    const { apiUrl, merchantId, passphrase, mode } = this.account;
    const signed = { "merchant-id": merchantId, version: "v1", timestamp: timestamp(this.io.now()) };
    const headers = { ...signed, signature: apiSignature({ ...signed, ...fields }, passphrase) };
    const query = encodeFields(
      Object.entries({ ...(method === "GET" && fields), ...(mode === "test" && { testing: "true" }) }),
    );
    const url = `${apiUrl}${path}${query && `?${query}`}`;
    if (method === "GET") return this.#read(await this.io.request({ method, url, headers }));
    const body = encodeFields(Object.entries(fields));
    const length = { "content-length": String(body.length) };
    return this.#read(await this.io.request({ method, url, headers: { ...headers, ...FORM, ...length }, body }));
  }

  /** Posts a form to PayFast's site, which takes no API credentials. */
  async post(path: string, body: string): Promise<Answer> {
    return this.#read(await this.io.request({ method: "POST", url: this.account.siteUrl + path, headers: FORM, body }));
  }

  /** Whether PayFast says that it sent this notification. */
  async confirms(signedText: string): Promise<boolean> {
    const answer = await this.post("/eng/query/validate", signedText);
    const outcome = answer.status === 200 && answer.body.trim().split("\n", 1)[0]?.trim();
    if (outcome === "VALID" || outcome === "INVALID") return outcome === "VALID";
    const kind = kindOf(answer);
    const message = `PayFast answered a confirmation with ${answer.status}, and neither VALID nor INVALID`;
    throw new ProviderError(kind === "rejected" ? "unavailable" : kind, message);
  }

  #read(response: NetworkResponse): Answer {
    const parsed = envelope.safeParse(parseJson(response.body)).data;
    const { passphrase } = this.account;
    const words = [parsed?.data.response, parsed?.data.message]
      .flatMap((part) => reasonText.safeParse(part).data ?? [])
      .filter((part) => !/^(true|false|)$/.test(part))
      .join(": ")
      .replaceAll(encodeFields([["", passphrase]]).slice(1), "[passphrase]")
      .replaceAll(passphrase, "[passphrase]");
    const code = response.status === 200 ? (parsed?.code ?? 200) : response.status;
    return { ...response, envelope: parsed, code, reason: plainText(words, REASON_CHARACTERS_MAX) };
  }
}

/** What a call that worked gave, with or without an envelope. Any other answer is thrown. */
export function resultOf(answer: Answer): unknown {
  if (answer.code !== 200 || (answer.envelope && answer.envelope.status !== "success")) throw errorOf(answer);
  return answer.envelope ? answer.envelope.data.response : (parseJson(answer.body) ?? answer.body);
}

/** The live service says "true" where the sandbox says true. */
export function saysDone({ code, envelope }: Answer): boolean {
  return code === 200 && envelope?.status === "success" && String(envelope.data.response) === "true";
}

/** The message must start with it: "endpoint not found" is about our access, not about a record. */
export function saysMissing({ code, reason }: Answer): boolean {
  return (code === 400 || code === 404) && /^not found/i.test(reason);
}

export function errorOf(answer: Answer): ProviderError {
  const kind = kindOf(answer);
  const remedy =
    kind === "credentials" ? " (check merchantId, passphrase, mode and PayFast's list of allowed addresses)" : "";
  return new ProviderError(kind, describeFailure("PayFast", answer.code, answer.reason) + remedy);
}

export function kindOf({ code, envelope, reason }: Answer): ProviderErrorKind {
  if (code === 400 && /signature/i.test(reason)) return "credentials";
  const isRefusal = code === 200 ? envelope?.status === "failed" : envelope !== undefined && [400, 404].includes(code);
  // Trouble between PayFast and a bank leaves open whether money moved.
  return kindOfStatus(code, isRefusal && !/timed? ?out|communicat/i.test(reason));
}
