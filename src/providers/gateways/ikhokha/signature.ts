import { createHmac } from "node:crypto";

/** The `IK-SIGN` of a request or a callback. The escaping is for the signature only, and never goes on the wire. */
export function sign(secret: string, path: string, body: string): string {
  const escaped = (path + body).replace(/["'\\]/g, "\\$&").replaceAll("\0", "\\0");
  return createHmac("sha256", secret).update(escaped).digest("hex");
}
