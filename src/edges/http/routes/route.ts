import { z } from "zod";
import type { ActingOnOrder } from "../../../core/records/acting.ts";
import type { Scope } from "../../../core/settings/api-keys.ts";
import type { Library } from "../../library/library.ts";
import type { RESPONSES } from "../responses/list.ts";

export type ResponseName = keyof typeof RESPONSES;

export const NOTHING = z.strictObject({});

interface Call<Input> {
  /** The path's first parameter. */
  id: string;
  /** Its second. */
  subId: string;
  input: Input;
  /** Its actor is the person whom the request names, or else the key. */
  by: ActingOnOrder;
  /** Only a person, for a call that a shop may poll, and that would otherwise fill the timeline. */
  person: string | undefined;
}

/** One row of the API: it is served, validated and documented from this alone. */
export interface Route {
  /** The OpenAPI operation id. */
  name: string;
  method: "GET" | "POST" | "DELETE";
  path: string;
  /** What a key must be allowed in order to call it. */
  scope: Scope;
  summary: string;
  /** The query of a GET, or else the body. A body's `key` travels as the Idempotency-Key header. */
  takes: z.ZodObject;
  gives: ResponseName;
  /** It acts on an order, so it takes that order's revision in If-Match. */
  guarded?: boolean;
  call(library: Library, call: Call<never>): Promise<unknown>;
}

/** The compiler checks that the call takes what `takes` allows, and returns what `gives` describes, or CSV. */
export function route<Takes extends z.ZodObject, Gives extends ResponseName>(
  name: string,
  address: `${Route["method"]} /v1/${string}`,
  scope: Scope,
  summary: string,
  [takes, gives]: [Takes, Gives],
  call: (library: Library, call: Call<z.input<Takes>>) => Promise<z.output<(typeof RESPONSES)[Gives]> | ReadableStream>,
): Route {
  const [method, path] = address.split(" ") as [Route["method"], string];
  return { name, method, path, scope, summary, takes, gives, call };
}

export function guarded(plain: Route): Route {
  return { ...plain, guarded: true };
}

export function takesKey({ method, takes }: Route): boolean {
  return method !== "GET" && "key" in takes.shape;
}
