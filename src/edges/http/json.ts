import { isUtf8 } from "node:buffer";
import { messageOf, PaidonceError, wrongField } from "../../platform/errors.ts";

/** Well past the deepest legal request, which is an order with metadata. */
const JSON_DEPTH_MAX = 32;

/** For one array or object. Validating more would cost seconds, only to list what is wrong with each. */
const JSON_MEMBERS_MAX = 10_000;

// It drops a byte order mark, which Windows tools put first.
const utf8 = new TextDecoder();

/** Reads a request's JSON object. An empty body is an empty object. */
export function parseJsonObject(body: Buffer): Record<string, unknown> {
  if (!isUtf8(body)) throw new PaidonceError("invalid_request", "The body is not valid UTF-8. Send JSON in UTF-8.");
  const value = parse(utf8.decode(body).trim() || "{}");
  if (typeof value !== "object" || value === null || Array.isArray(value))
    throw new PaidonceError("invalid_request", "The body must be a JSON object, such as {}.");
  check(value, []);
  return value as Record<string, unknown>;
}

function parse(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch (error) {
    // The parser's own message quotes the body.
    const where = / at position \d+/.exec(messageOf(error))?.[0] ?? "";
    throw new PaidonceError("invalid_request", `The body is not valid JSON${where}. Send a JSON object.`);
  }
}

/** Refuses JSON that parsing would silently change or drop. */
function check(value: unknown, path: string[]): void {
  const names = typeof value === "object" && value !== null ? Object.keys(value) : [];
  let message: string | undefined;
  if (path.at(-1) === "__proto__") message = "can't be used as a name";
  else if (typeof value === "number" && Math.abs(value) > Number.MAX_SAFE_INTEGER)
    message = "is too large a number to be kept exactly";
  else if (path.length > JSON_DEPTH_MAX) message = `must be nested at most ${JSON_DEPTH_MAX} deep`;
  else if (names.length > JSON_MEMBERS_MAX) message = `must have at most ${JSON_MEMBERS_MAX} members`;
  if (message) throw wrongField(path.join(".").slice(0, 100), message);
  for (const name of names) {
    path.push(name);
    check((value as Record<string, unknown>)[name], path);
    path.pop();
  }
}
