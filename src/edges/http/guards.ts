import { hash, timingSafeEqual } from "node:crypto";
import type { MiddlewareHandler } from "hono";
import type { ApiKey, Scope } from "../../core/settings/api-keys.ts";
import { PaidonceError } from "../../platform/errors.ts";
import type { Edge, EdgeEnv } from "./edge.ts";

/** The API, the buyer's pages and the console each have this limit, so a crowd on one can't block the others. */
const IN_FLIGHT_MAX = { requests: 2000, bytes: 64 * 1024 * 1024 };

// Digests have one length, so the comparison doesn't tell a key's length either.
const digest = (key: string): Buffer => hash("sha256", key, "buffer");

/** Lets through only requests that carry one of the keys, and sets `caller`. With no keys, that is none. */
export function requireKey(keys: ApiKey[]): MiddlewareHandler<EdgeEnv> {
  const known = keys.map(({ key, ...caller }) => ({ digest: digest(key), caller }));
  return (c, next) => {
    const given = digest(/^Bearer +(\S+)$/i.exec(c.req.header("authorization") ?? "")?.[1] ?? "");
    const [match] = known.filter((each) => timingSafeEqual(each.digest, given));
    if (match) {
      c.set("caller", match.caller);
      return next();
    }
    throw new PaidonceError(
      "unauthorized",
      keys.length === 0
        ? "This address is closed until the config has `apiKeys`."
        : "Send `Authorization: Bearer <key>` with one of the config's `apiKeys`.",
    );
  };
}

/** Follows `requireKey`. */
export function requireScope(scope: Scope): MiddlewareHandler<EdgeEnv> {
  return (c, next) => {
    const { name, may } = c.var.caller;
    if (may.includes(scope)) return next();
    throw new PaidonceError(
      "forbidden",
      `This needs the scope "${scope}", which the key "${name}" lacks. Use another key, or add the scope to its \`may\`.`,
    );
  };
}

/** Turns a request away if too many are in flight, and otherwise reads its body into the variable `body`. */
export function admit({ bodies }: Edge, bodyBytesMax: number): MiddlewareHandler<EdgeEnv> {
  const inFlight = { requests: 0, bytes: 0 };
  return async (c, next) => {
    const { incoming } = c.env;
    let body: Buffer = Buffer.alloc(0);
    if (c.req.method !== "GET" && c.req.method !== "HEAD")
      body = await (incoming ? bodies.ofNode(incoming, bodyBytesMax) : bodies.ofWeb(c.req.raw, bodyBytesMax));
    // Counted only from here, so that a slow upload doesn't use up the limit.
    if (inFlight.requests >= IN_FLIGHT_MAX.requests || inFlight.bytes >= IN_FLIGHT_MAX.bytes)
      throw new PaidonceError("overloaded", "Too many requests are waiting. Try again shortly.");
    c.set("body", body);
    inFlight.requests++;
    inFlight.bytes += body.length;
    try {
      await next();
    } finally {
      inFlight.requests--;
      inFlight.bytes -= body.length;
    }
  };
}

/** After `admit`, puts the body back for routes that read it through Hono. */
export const restoreBody: MiddlewareHandler<EdgeEnv> = (c, next) => {
  const { url, method, headers } = c.req.raw;
  if (["POST", "PUT", "PATCH", "DELETE"].includes(method))
    c.req.raw = new Request(url, { method, headers, body: c.var.body });
  return next();
};
