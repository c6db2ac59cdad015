import type { NetworkResponse } from "../../../../platform/network.ts";
import { DAY } from "../../../../platform/time.ts";
import { type Failure, json, type KeyPolicy, Refused, type View } from "../../../simulator-kit/index.ts";

export function invalid(message: string, more: { code?: string; param?: string } = {}, status = 400): Refused {
  return new Refused(json({ error: { type: "invalid_request_error", message, ...more } }, status));
}

/** An id in the path that names nothing is a 404. One in a parameter is a 400. */
export function found<Row>(rows: Pick<View<Row>, "get">, id: string | undefined, what: string, param?: string): Row {
  const row = rows.get(id ?? "");
  if (row) return row;
  throw invalid(`No such ${what}: '${id}'`, { code: "resource_missing", param: param ?? "id" }, param ? 400 : 404);
}

export function failure({ status, message, field }: Failure): NetworkResponse {
  const param = field?.replace(/\.([^.]+)/g, "[$1]");
  const type = status >= 500 ? "api_error" : "invalid_request_error";
  // The same key would only bring the stored 500 back, so Stripe tells its SDKs not to try.
  const headers = status === 500 ? { "stripe-should-retry": "false" } : undefined;
  return json({ error: { type, code: codeOf({ status, message, field }), message, param } }, status, headers);
}

function codeOf({ status, message, field }: Failure): string | undefined {
  if (status === 429) return "rate_limit";
  if (field === "payment_method_types") return "payment_method_types_no_longer_supported";
  if (message.includes("Unrecognized key")) return "parameter_unknown";
  return message.includes("received undefined") ? "parameter_missing" : undefined;
}

export const KEY_POLICY: KeyPolicy = {
  keyOf: (call) => (call.method === "POST" ? call.headers["idempotency-key"] : undefined),
  lifetimeMs: DAY,
  keeps: ({ status }) => status !== 403,
  replayHeaders: { "idempotent-replayed": "true" },
  mismatch(key) {
    const message = `The key '${key}' was first used with other parameters. Use another key for another request.`;
    return json({ error: { type: "idempotency_error", message } }, 400);
  },
  inUse(key) {
    const message = `Another request with the key '${key}' is still in progress. Try again later.`;
    return json({ error: { type: "invalid_request_error", code: "idempotency_key_in_use", message } }, 409);
  },
};
