import type { IncomingMessage } from "node:http";
import type { Engine } from "../../core/engine/engine.ts";
import type { ApiKey } from "../../core/settings/api-keys.ts";
import type { Bodies } from "./bodies.ts";
import type { Explain } from "./problems.ts";

/** What every route is given. */
export interface Edge {
  ready(): Promise<Engine>;
  bodies: Bodies;
  explain: Explain;
}

export interface EdgeEnv {
  /** `incoming` is set when the request came through `listener`. */
  Bindings: { incoming?: IncomingMessage };
  Variables: { body: Buffer; caller: Omit<ApiKey, "key"> };
}
