import { optionsSchema, type PaymentsOptions } from "../core/settings/options.ts";
import { validate } from "../platform/errors.ts";
import type { Library } from "./calls/library.ts";
import { createLibrary } from "./calls/library.ts";
import { createHandlers, type Handlers } from "./http/handlers.ts";
import { createLifecycle } from "./library/lifecycle.ts";

/** One installation of paidonce, as this process sees it. */
export interface Payments extends Library, Handlers {
  /** Migrates, checks the database and the accounts, and starts the workers unless `workers` is false. */
  start(options?: { workers?: boolean }): Promise<void>;
  /** Waits for the work in progress, and closes the pool if it is ours. */
  stop(): Promise<void>;
}

/**
 * Checks the options and gives the library and its HTTP handlers. It connects on first use.
 * @example
 * const payments = createPayments({ database, publicUrl: "https://shop.example/payments", accounts, on });
 * app.all("/payments/*", (c) => payments.fetch(c.req.raw, c.env));
 * await payments.start();
 */
export function createPayments(options: PaymentsOptions): Payments {
  const lifecycle = createLifecycle(validate(optionsSchema, options, "invalid_config"));
  const library = createLibrary(lifecycle.ready);
  return { ...library, ...createHandlers(lifecycle, library), start: lifecycle.start, stop: lifecycle.stop };
}
