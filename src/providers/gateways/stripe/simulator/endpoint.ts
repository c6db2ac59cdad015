import { z } from "zod";
import { isCurrency } from "../../../../platform/money/currencies.ts";
import { BadInput, type Call, checked, json, type Route, readForm } from "../../../simulator-kit/index.ts";
import type { Account } from "./account.ts";
import { expanded, expansions } from "./expand.ts";
import type { Kind, Row } from "./records.ts";

export const integer = z
  .string()
  .regex(/^\d{1,15}$/, "Invalid non-negative integer")
  .transform(Number);
export const positive = integer.refine((value) => value > 0, "This value must be greater than or equal to 1");
export const flag = z.enum(["true", "false"]).transform((value) => value === "true");
export const text = z.string().min(1, "An empty string would unset it, and it can't be unset").max(5000);
export const url = z.url({ protocol: /^[a-z][a-z0-9+.-]*$/, error: "Not a valid URL" });
export const email = z.string().regex(/^[^@\s]+@[^@\s]+$/, "Invalid email address");
export const currency = z
  .string()
  .toLowerCase()
  .refine((code) => isCurrency(code.toUpperCase()), "Invalid currency");
export const metadata = z
  .record(z.string().max(40), z.string().max(500))
  .refine((entries) => Object.keys(entries).length <= 50, "Metadata can have up to 50 keys")
  // An empty value unsets its key.
  .transform((entries) => Object.fromEntries(Object.entries(entries).filter(([, value]) => value !== "")));

/** Parameters that Stripe takes and that change nothing here. */
export function ignored(names: string): Record<never, z.ZodType> {
  return Object.fromEntries(names.split(/\s+/).map((name) => [name, z.unknown().optional()]));
}

/** One page of a list or a search. */
export interface Page {
  object: "list" | "search_result";
  data: Row[];
  has_more: boolean;
  next_page?: string | null;
}

interface Endpoint<Fields extends z.ZodRawShape> {
  /** A `read` is a GET, and the others are POSTs. */
  kind: Route["kind"];
  path: string;
  gives: Kind | [Kind];
  takes: Fields;
  run(given: z.output<z.ZodObject<Fields>>, id: string): Row | Page;
}

const anyForm = z.looseObject({ expand: z.array(z.string()).optional() });
const KEY_LENGTH_MAX = 255;

/** A route that refuses unknown parameters and obeys `expand[]`. */
export function endpoint<Fields extends z.ZodRawShape>(account: Account, spec: Endpoint<Fields>): Route {
  const { kind, path, gives } = spec;
  const isRead = kind === "read";
  const schema = z.strictObject(spec.takes);
  const answer: Route["answer"] = (call: Call) => {
    if ((call.headers["idempotency-key"]?.length ?? 0) > KEY_LENGTH_MAX) {
      throw new BadInput(`An idempotency key can have up to ${KEY_LENGTH_MAX} characters.`);
    }
    const { expand = [], ...given } = readForm(`${call.query}&${call.body}`, anyForm);
    const paths = typeof gives === "string" ? expansions(expand, gives, false) : expansions(expand, gives[0], true);
    const result = spec.run(checked(schema, given), call.params.id ?? "");
    const show = (row: Row): object => expanded(account, row, paths, isRead);
    return json("data" in result ? { ...result, data: result.data.map(show), url: call.path } : show(result));
  };
  return { method: isRead ? "GET" : "POST", path, kind, answer };
}
