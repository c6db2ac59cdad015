import { z } from "zod";
import type { Engine } from "../../core/engine/engine.ts";
import type { ActingOnOrder } from "../../core/records/acting.ts";
import type { Scope } from "../../core/settings/api-keys.ts";
import type { Purpose } from "../library/holds.ts";

type Method = "GET" | "POST" | "DELETE";

/** The function that does a call's work. The library gives it the engine, and then the caller's arguments. */
type Action = (engine: Engine, ...args: never[]) => unknown;

/** What an HTTP request holds, once it has been checked. */
interface Request<Ids = string[], Input = unknown> {
  /** The path's parameters, in order. */
  ids: Ids;
  input: Input;
  /** Its actor is the person whom the request names, or else the API key. */
  by: ActingOnOrder;
  /** The person whom the request names, if any. */
  person: string | undefined;
}

/** Each `:parameter` of an address is one argument. */
type IdsIn<Address> = Address extends `${string}/:${infer Rest}` ? [string, ...IdsIn<Rest>] : [];

/** What may be returned for a response: the thing itself, an array for `{ data }`, or a stream of CSV. */
type ResultFor<Response> = Promise<
  | Response
  | ReadableStream
  | (Response extends { data: infer Items } ? ({ data: Items } extends Response ? Items : never) : never)
>;

interface RouteDeclaration<Address, Takes, Response> {
  /** The OpenAPI operation id. */
  name: string;
  address: Address;
  /** What an API key must be allowed in order to call it. */
  scope: Scope;
  summary: string;
  /** The query of a GET, or else the body. A body's `key` travels as the Idempotency-Key header. */
  takes?: Takes;
  /** The response, from `core/shapes`. */
  gives: z.ZodType<Response>;
  /** It acts on an order, so it takes that order's revision in If-Match. */
  ifMatch?: boolean;
  /** Set it on a call that creates orders or does background work, since that tells what kind of process this is. */
  purpose?: Purpose;
  /**
   * By default the action is given the path's parameters, then the input if it `takes` any, and then `by`.
   * The compiler asks for `serve` when the action's parameters or its result don't fit that.
   */
  serve?(engine: Engine, request: Request<IdsIn<Address>, z.input<Takes>>): ResultFor<NoInfer<Response>>;
}

type ServedByDefault<Address, Takes, Response> = (
  engine: Engine,
  ...args: [...IdsIn<Address>, ...(Takes extends z.ZodObject ? [z.input<Takes>] : []), ActingOnOrder]
) => ResultFor<Response>;

/** One route of the HTTP API. It is served, validated and documented from this alone. */
export interface Route
  extends Required<Omit<RouteDeclaration<string, z.ZodObject, unknown>, "address" | "purpose" | "serve">> {
  purpose?: Purpose;
  method: Method;
  path: string;
  serve(engine: Engine, request: Request): unknown;
}

export class Call<Does extends Action = Action> {
  readonly action: Does;
  readonly route: Route | undefined;
  readonly purpose: Purpose | undefined;

  constructor(action: Does, { route, purpose = route?.purpose }: { route?: Route; purpose?: Purpose } = {}) {
    this.action = action;
    this.route = route;
    this.purpose = purpose;
  }
}

export const NOTHING = z.strictObject({});

/**
 * Declares a call of the library and, with `route`, of the HTTP API and its OpenAPI document.
 * The doc comment above the declaration is what users see in their editor.
 */
export function call<
  Does extends Action,
  Address extends `${Method} /v1/${string}`,
  Response,
  Takes extends z.ZodObject | undefined = undefined,
>(
  action: Does,
  route?: RouteDeclaration<Address, Takes, Response> &
    NoInfer<Does extends ServedByDefault<Address, Takes, Response> ? unknown : { serve: unknown }>,
): Call<Does> {
  if (!route) return new Call(action);
  const { address, takes, ifMatch = false, ...rest } = route as RouteDeclaration<string, z.ZodObject, unknown>;
  const [method, path] = address.split(" ") as [Method, string];
  const serve: Route["serve"] = (engine, { ids, input, by }) =>
    action(engine, ...([...ids, ...(takes ? [input] : []), by] as never[]));
  return new Call(action, { route: { method, path, takes: takes ?? NOTHING, ifMatch, serve, ...rest } });
}

export function takesKey({ method, takes }: Route): boolean {
  return method !== "GET" && "key" in takes.shape;
}
