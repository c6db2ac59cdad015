// The process that the kill drill kills. It is an ordinary engine, which waits inside the ship handler to be killed there.
import { once } from "node:events";
import { createPayments } from "../../edges/create-payments.ts";
import { createLogger } from "../../platform/log.ts";
import type { Instant } from "../../platform/time.ts";
import { listenOnLoopback } from "../../providers/simulator-kit/server.ts";
import { testClock } from "../testing/clock.ts";
import { networkForMovedClock } from "../testing/network.ts";
import { adapterFor } from "../testing/simulators.ts";
import { withShipping } from "./sandbox.ts";
import { loadShopCode } from "./shop-code.ts";

export interface ChildOptions {
  database: string;
  publicUrl: string;
  /** The simulator's. */
  settings: Record<string, unknown>;
  configFile: string | undefined;
  now: Instant;
}

export interface Progress {
  at: "started" | "listening" | "shipping" | "idle";
  url?: string;
}

function report(progress: Progress): void {
  process.send?.(progress);
}

process.once("disconnect", () => process.exit(1));
report({ at: "started" });
const [{ database, publicUrl, settings, configFile, now }] = (await once(process, "message")) as [ChildOptions];
const shop = configFile === undefined ? {} : await loadShopCode(configFile, database);
const payments = createPayments({
  ...shop,
  on: withShipping(shop.on, () => new Promise(() => report({ at: "shipping" }))),
  database,
  publicUrl,
  accounts: { [String(settings.provider)]: await adapterFor({ settings }) },
  // Frozen, so that the leases which it takes end when the drill says, however slow the machine.
  clock: testClock({ start: now, frozen: true }),
  network: networkForMovedClock(shop.notify),
  logger: createLogger("silent"),
});
await payments.start({ workers: false });
report({ at: "listening", url: (await listenOnLoopback(payments.listener)).url });
await once(process, "message");
await payments.runOnce();
report({ at: "idle" });
