import { v5 as uuidOf } from "uuid";
import { z } from "zod";
import type { NetworkRequest, NetworkResponse } from "../../../platform/network.ts";
import { describeFailure, kindOfStatus, ProviderApi } from "../../adapter-kit/calls.ts";
import { ProviderError, parseJson, readAnswer } from "../../contract/provider-error.ts";
import type { Account } from "./settings.ts";

/** Never change it: a resend after an upgrade must carry the key that the first send did. */
const KEY_NAMESPACE = "6f1d5c0e-8a47-4b39-9c52-3e7b0d94a1f6";

const klarnaError = z.object({
  error_code: z.string(),
  error_messages: z.array(z.string()).catch([]),
  correlation_id: z.string().catch("none"),
});

/** Klarna's own account of an error. Undefined where there is no body, or a proxy wrote it. */
export function errorIn({ body }: NetworkResponse): z.output<typeof klarnaError> | undefined {
  return klarnaError.safeParse(parseJson(body)).data;
}

/** Klarna's API. */
export class Api extends ProviderApi<Account> {
  /** The caller checks the answer. Calls with the same `key` are carried out once. */
  call(method: NetworkRequest["method"], path: string, fields?: object, key?: string): Promise<NetworkResponse> {
    const headers = {
      authorization: `Basic ${this.account.apiKey}`,
      ...(method === "POST" && { "content-type": "application/json" }),
      ...(key && { "klarna-idempotency-key": uuidOf(key, KEY_NAMESPACE) }),
    };
    return this.sendJson(method, this.account.apiUrl + path, headers, fields);
  }

  /** Throws unless the call worked. It reads no body, since the calls that move money answer with none. */
  check(response: NetworkResponse): NetworkResponse {
    if (response.status < 300) return response;
    // A 403 is a business refusal, and says nothing against the key.
    const isRefusal = [400, 403, 404, 422].includes(response.status) && errorIn(response) !== undefined;
    throw new ProviderError(kindOfStatus(response.status, isRefusal), this.describe(response));
  }

  dataOf<Body>(response: NetworkResponse, schema: z.ZodType<Body>): Body {
    return readAnswer(schema, parseJson(this.check(response).body));
  }

  describe(response: NetworkResponse): string {
    const error = errorIn(response);
    const hint = response.status === 401 ? "check apiKey and region" : undefined;
    const reason =
      error && `${error.error_code} (correlation id ${error.correlation_id}) ${error.error_messages.join(" ")}`;
    return describeFailure("Klarna", response.status, reason?.replaceAll(this.account.apiKey, "[API key]") ?? hint);
  }
}
