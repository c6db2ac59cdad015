import { STATUS_CODES } from "node:http";
import { z } from "zod";
import type { Platform } from "../../core/engine/engine.ts";
import { int, shape, text } from "../../core/shapes/parts.ts";
import { ERROR_STATUS, type ErrorCode, messageOf, PaidonceError } from "../../platform/errors.ts";
import { type Instant, SECOND } from "../../platform/time.ts";

/** An RFC 9457 problem document. */
export const Problem = shape(
  "Problem",
  z.object({
    type: text,
    title: text,
    status: int,
    code: z.enum(Object.keys(ERROR_STATUS) as ErrorCode[]),
    detail: text,
    fields: z.array(z.object({ field: text, message: text })),
  }),
);
type Problem = z.output<typeof Problem>;

/** A response that either kind of server can send. */
export interface Answer {
  status: number;
  headers: Record<string, string>;
  body: string;
}

const HEADERS_BY_STATUS: Record<number, Record<string, string>> = {
  401: { "www-authenticate": "Bearer" },
  408: { connection: "close" },
  429: { "retry-after": "60" },
  503: { "retry-after": "5" },
};

export function problemAnswer({ status, code, message, fields }: PaidonceError): Answer {
  const problem: Problem = {
    type: "about:blank",
    title: STATUS_CODES[status] ?? "Error",
    status,
    code,
    detail: message,
    fields,
  };
  return {
    status,
    headers: { "content-type": "application/problem+json", "cache-control": "no-store", ...HEADERS_BY_STATUS[status] },
    body: JSON.stringify(problem),
  };
}

export function toResponse({ status, headers, body }: Answer, more?: Record<string, string>): Response {
  return new Response(body, { status, headers: { ...headers, ...more } });
}

export function wrongMethod(allowed: string): PaidonceError {
  return new PaidonceError("method_not_allowed", `This address takes only ${allowed}.`);
}

/** An outage fails thousands of requests for one reason, so that reason is logged only this often. */
const LOG_EVERY_MS = 10 * SECOND;

/** Logs a failure if it is ours, and gives what its caller may be told. `route` must hold no token. */
export type Explain = (error: unknown, route: string) => PaidonceError;

export function explainer({ log, clock }: Pick<Platform, "log" | "clock">): Explain {
  const loggedAt = new Map<ErrorCode, Instant>();
  return (error, route) => {
    if (!(error instanceof PaidonceError)) {
      // Other properties of an error can hold a query's values or a request's headers.
      log.error({ route, error: messageOf(error), stack: (error as Error | undefined)?.stack }, "a request failed");
      return internalError();
    }
    const { code, status, message } = error;
    if (status < 500 && code !== "invalid_config") return error;
    if (clock.now() - (loggedAt.get(code) ?? -Infinity) >= LOG_EVERY_MS) {
      loggedAt.set(code, clock.now());
      log[status === 503 ? "warn" : "error"]({ route, code, error: message }, "requests are failing");
    }
    // A wrong config is no fault of the caller's, and a provider that got a 4xx might not try again.
    if (code === "invalid_config") return internalError();
    // The database driver's message names hosts and users, so the caller doesn't get it.
    if (code === "database_unavailable")
      return new PaidonceError(code, "The database can't be used. Try again shortly.");
    return error;
  };
}

function internalError(): PaidonceError {
  return new PaidonceError("internal_error", "Something went wrong here, and the server's log says what. Try again.");
}
