import { isUtf8 } from "node:buffer";
import type { Context, Handler } from "hono";
import { z } from "zod";
import { PLAIN_TEXT_FORMATS } from "../../backoffice/books/account-names.ts";
import type { Engine } from "../../core/engine/engine.ts";
import { withoutReturnIds } from "../../flows/attempts/fixed-return.ts";
import { type FieldProblem, invalidFields, notFound, PaidonceError, validate } from "../../platform/errors.ts";
import { id as idSchema, text } from "../../platform/input.ts";
import { NOTHING, type Route, takesKey } from "../calls/call.ts";
import { engineForCall } from "../calls/library.ts";
import type { EdgeEnv } from "./edge.ts";
import { keyOf } from "./idempotency.ts";
import { parseJsonObject } from "./json.ts";

export const KEY_HEADER = "Idempotency-Key";
export const ACTOR_HEADER = "Paidonce-Actor";

export const REVISION_HEADER = "If-Match";

export const revisionHeader = z
  .string()
  .regex(/^("\d{1,9}"|\d{1,9})$/, 'must be the order\'s `revision`, such as "7"')
  .optional();
export const actorHeader = text(200).optional();

/** Turns a request into the route's call, and its result into JSON, or into a file if it is a stream. */
export function apiHandler(ready: () => Promise<Engine>, route: Route): Handler<EdgeEnv> {
  const idNames = idNamesIn(route.path);
  return async (c) => {
    const ids = idNames.map((name) => checkId(c.req.param(name)));
    const person = headerText(c, ACTOR_HEADER) || undefined;
    check(actorHeader, person, new Map([["", ACTOR_HEADER]]));
    const { name, may } = c.var.caller;
    const input = route.method === "GET" ? queryOf(c, route.takes) : await bodyOf(c, route, ids[0] ?? "", ready);
    const by = { actor: person ?? name, ifRevision: revisionOf(c, route) };
    const engine = await engineForCall(ready, route);
    const returned = await route.serve(engine, { ids, input, by, person });
    const result = Array.isArray(returned) ? { data: returned } : returned;
    c.header("cache-control", "no-store");
    if (!(result instanceof ReadableStream)) {
      if (may.includes("sell")) return c.json(result);
      return c.body(await withoutPayLinks(engine, result), 200, { "content-type": "application/json" });
    }
    const { format } = input as { format?: string };
    const ending = PLAIN_TEXT_FORMATS.find((each) => each === format);
    return c.body(result, 200, {
      "content-type": `text/${ending ? "plain" : "csv"}; charset=utf-8`,
      "content-disposition": `attachment; filename="${route.path.split("/").at(-1)}.${ending ?? "csv"}"`,
    });
  };
}

/** Hides pay links from a key that may not sell. Checkout ids too, as the return address gives a pay link for one. */
function withoutPayLinks(engine: Engine, result: unknown): Promise<string> {
  const json = JSON.stringify(result, (name, value) => (name === "checkoutId" && value ? "withheld" : value));
  return withoutReturnIds(engine, engine.links.withheldFrom(json));
}

function revisionOf(c: Context, route: Route): number | undefined {
  const header = c.req.header(REVISION_HEADER);
  if (header === undefined) return undefined;
  // Ignoring it would let the caller believe that a stale request would have been refused.
  if (!route.ifMatch) throw wrong([{ field: REVISION_HEADER, message: "is only for calls that act on an order" }]);
  check(revisionHeader, header, new Map([["", REVISION_HEADER]]));
  return Number(header.replaceAll('"', ""));
}

export function idNamesIn(path: string): string[] {
  return path.match(/(?<=:)\w+/g) ?? [];
}

function checkId(id = ""): string {
  if (!idSchema.safeParse(id).success) throw notFound("record", id);
  return id;
}

function queryOf(c: Context, schema: z.ZodType): unknown {
  const entries = Object.entries(c.req.queries());
  const repeated = entries.find(([, values = []]) => values.length > 1);
  if (repeated) throw wrong([{ field: repeated[0], message: "must be given once" }]);
  return check(schema, Object.fromEntries(entries.map(([name, values]) => [name, values?.[0]])));
}

async function bodyOf(c: Context<EdgeEnv>, route: Route, id: string, ready: () => Promise<Engine>): Promise<unknown> {
  // An option such as `dryRun` that was put in the query must not be passed over.
  queryOf(c, NOTHING);
  const body = parseJsonObject(c.var.body);
  if (!takesKey(route)) return check(route.takes, body);
  if ("key" in body) throw wrong([{ field: "key", message: `must be sent as the ${KEY_HEADER} header` }]);
  const header = headerText(c, KEY_HEADER);
  const key = header && (await keyOf(await ready(), route.name, id, header));
  return check(route.takes, { ...body, key }, new Map([["key", KEY_HEADER]]));
}

/** Servers give a header's bytes as Latin-1. Reading them as UTF-8 makes a key the same as the library's. */
function headerText(c: Context, name: string): string | undefined {
  const value = c.req.header(name);
  const bytes = Buffer.from(value ?? "", "latin1");
  return value && isUtf8(bytes) ? bytes.toString() : value;
}

/** Gives the input as it came, since that is what the library takes. `headers` names fields that came as one. */
function check(schema: z.ZodType, input: unknown, headers = new Map<string, string>()): unknown {
  try {
    validate(schema, input);
    return input;
  } catch (error) {
    if (!(error instanceof PaidonceError)) throw error;
    throw wrong(error.fields.map(({ field, message }) => ({ field: headers.get(field) ?? field, message })));
  }
}

function wrong(fields: FieldProblem[]): PaidonceError {
  return invalidFields("invalid_request", fields);
}
