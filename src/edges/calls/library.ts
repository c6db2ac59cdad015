import type { Engine } from "../../core/engine/engine.ts";
import type { Purpose } from "../library/holds.ts";
import { Call, type Route } from "./call.ts";
import * as calls from "./list.ts";

interface Group {
  [name: string]: Call | Group;
}

/** A call as users see it: its action without the engine. A group of calls keeps its names and doc comments. */
type Bound<Declared> = Declared extends { action: (engine: Engine, ...args: infer Args) => infer Result }
  ? (...args: Args) => Promise<Awaited<Result>>
  : { -readonly [Name in keyof Declared]: Bound<Declared[Name]> };

/** Every call that the HTTP API has. Each throws a `PaidonceError` for an expected failure. */
export interface Library extends Bound<typeof calls> {}

type Ready = (purpose?: Purpose) => Promise<Engine>;

export function createLibrary(ready: Ready): Library {
  const bind = (declared: Call | Group): unknown =>
    declared instanceof Call
      ? async (...args: never[]) => declared.action(await engineForCall(ready, declared), ...args)
      : Object.fromEntries(Object.entries(declared).map(([name, each]) => [name, bind(each)]));
  return bind(calls) as Library;
}

/** Another process may have rotated the secret that pay links are made with. */
export async function engineForCall(ready: Ready, { purpose }: Call | Route): Promise<Engine> {
  const engine = await ready(purpose);
  await engine.links.keepFresh();
  return engine;
}

function routesIn(declared: Call | Group): Route[] {
  if (!(declared instanceof Call)) return Object.values(declared).flatMap(routesIn);
  return declared.route ? [declared.route] : [];
}

export const ROUTES = routesIn(calls);
