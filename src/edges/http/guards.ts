import { hash, timingSafeEqual } from "node:crypto";
import type { MiddlewareHandler } from "hono";
import type { ApiKey, Scope } from "../../core/settings/api-keys.ts";
import { PaidonceError } from "../../platform/errors.ts";
import type { Edge, EdgeEnv } from "./edge.ts";

/** For each part of the site by itself, so that a crowd on a public page leaves the API its room. */
const IN_HAND_MAX = { requests: 2000, bytes: 64 * 1024 * 1024 };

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

/** Turns a request away if too many are in hand, and otherwise reads its body into the variable `body`. */
export function admit({ bodies }: Edge, bodyBytesMax: number): MiddlewareHandler<EdgeEnv> {
  const inHand = { requests: 0, bytes: 0 };
  return async (c, next) => {
    const { incoming } = c.env;
    let body: Buffer = Buffer.alloc(0);
    if (c.req.method !== "GET" && c.req.method !== "HEAD")
      body = await (incoming ? bodies.ofNode(incoming, bodyBytesMax) : bodies.ofWeb(c.req.raw, bodyBytesMax));
    // Counted only from here, so that a slow sender holds nobody's place.
    if (inHand.requests >= IN_HAND_MAX.requests || inHand.bytes >= IN_HAND_MAX.bytes)
      throw new PaidonceError("overloaded", "Too many requests are waiting. Try again shortly.");
    c.set("body", body);
    inHand.requests++;
    inHand.bytes += body.length;
    try {
      await next();
    } finally {
      inHand.requests--;
      inHand.bytes -= body.length;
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
