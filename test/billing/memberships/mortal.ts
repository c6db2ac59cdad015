import type pg from "pg";
import { optionsSchema } from "../../../src/core/settings/options.ts";
import { createLibrary } from "../../../src/edges/calls/library.ts";
import { createHandlers } from "../../../src/edges/http/handlers.ts";
import { createLifecycle } from "../../../src/edges/library/lifecycle.ts";
import type { PaymentsOptions } from "../../../src/index.ts";

export type Fate = "before" | "after" | undefined;

/**
 * An engine that can die just before or just after any commit. From then on none of its statements, requests or
 * handlers has any effect, and PostgreSQL rolls back what it had open.
 */
export async function mortalEngine(options: PaymentsOptions, fateAtCommit: () => Fate) {
  let state: "starting" | "alive" | "dead" = "starting";
  const whileAlive =
    (action) =>
    async (...args) => {
      if (state === "dead") throw new Error("killed");
      return action(...args);
    };
  const on = Object.fromEntries(Object.entries(options.on).map(([type, handler]) => [type, whileAlive(handler)]));
  const lifecycle = createLifecycle(optionsSchema.parse({ ...options, on, network: whileAlive(options.network) }));

  lifecycle.platform.db.pool.on("connect", (client: pg.PoolClient) => {
    const send = whileAlive(client.query.bind(client));
    let inTransaction = false;
    client.query = (async (config: pg.QueryConfig) => {
      const { text } = config;
      inTransaction = text.startsWith("begin") || (inTransaction && text !== "commit" && text !== "rollback");
      const commits = !inTransaction && !/^\s*(select|rollback)/.test(text);
      const fate = commits && state === "alive" ? fateAtCommit() : undefined;
      const result = fate === "before" ? undefined : await send(config);
      if (!fate) return result;
      state = "dead";
      throw new Error("killed");
    }) as never;
  });
  await lifecycle.ready();
  state = "alive";
  const library = createLibrary(lifecycle.ready);
  return { ...library, ...createHandlers(lifecycle, library), stop: lifecycle.stop, isDead: () => state === "dead" };
}
