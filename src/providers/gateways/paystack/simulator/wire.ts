import { createHmac } from "node:crypto";
import { z } from "zod";
import type { NetworkResponse } from "../../../../platform/network.ts";
import { HOUR, MINUTE, SECOND } from "../../../../platform/time.ts";
import {
  type Failure,
  json,
  Refused,
  unixSeconds,
  type WebhookPolicy,
  type World,
} from "../../../simulator-kit/index.ts";
import type { State, Transaction } from "./state.ts";

/** Paystack takes a sum as a number or as text. */
export const wholeNumber = z.union([z.int(), z.string().regex(/^\d+$/).transform(Number)]).pipe(z.int().positive());

const LONG_ID = "long id ";

/** An id as a JSON number. One that a float can't hold is marked for `serialize` to unquote. */
export function numericId(id: string): number | string {
  return id.length > 15 ? LONG_ID + id : Number(id);
}

function serialize(body: unknown): string {
  return JSON.stringify(body).replace(new RegExp(`"${LONG_ID}(\\d+)"`, "g"), "$1");
}

export function ok(message: string, data?: unknown, meta?: object): NetworkResponse {
  const body = serialize({ status: true, message, data, meta });
  return { status: 200, headers: { "content-type": "application/json" }, body };
}

function problem(status: number, code: string, message: string, headers?: Record<string, string>): NetworkResponse {
  const meta = { nextStep: "Check the request and try again" };
  const type = status === 429 ? "api_error" : "validation_error";
  return json({ status: false, message, meta, type, code }, status, headers);
}

export function refuse(code: string, message: string, status = 400): never {
  throw new Refused(problem(status, code, message));
}

export function failure({ status, message }: Failure): NetworkResponse {
  if (status >= 500) return { status, headers: { "content-type": "text/html" }, body: `<h1>${message}</h1>` };
  if (status === 401) return problem(status, "invalid_Key", "Invalid key");
  if (status !== 429) return problem(status, status === 404 ? "not_found" : "invalid_params", message);
  return problem(status, "rate_limited", message, { "x-ratelimit-remaining": "0", "x-ratelimit-reset": "1" });
}

export function webhookPolicy(mode: World["mode"]): WebhookPolicy {
  const repeat = (times: number, delayMs: number): number[] => Array.from({ length: times }, () => delayMs);
  return {
    retryDelaysMs: mode === "live" ? [...repeat(4, 3 * MINUTE), ...repeat(72, HOUR)] : repeat(10, HOUR),
    timeoutMs: 30 * SECOND,
    acknowledges: ({ status }) => status === 200,
  };
}

/** An event has no id and no time. Its slashes are escaped, so a check of re-serialised JSON fails. */
export function announce(state: State, event: string, about: Transaction, data: object): void {
  const body = serialize({ event, data }).replaceAll("/", "\\/");
  const hmac = (key: string, message: string): string => createHmac("sha512", key).update(message).digest("hex");
  state.world.raise({
    type: event,
    attemptId: about.attemptId,
    sign(now) {
      const headers: Record<string, string> = {};
      if (state.quirks.signatures !== "timestamped") headers["x-paystack-signature"] = hmac(state.secretKey, body);
      if (state.quirks.signatures !== "legacy") {
        const time = unixSeconds(now);
        headers["paystack-signature"] = `t=${time},v1=whk_1:${hmac(state.signingSecret, `${time}.${body}`)}`;
      }
      return { headers, body };
    },
  });
}
