import { type Command, Option } from "commander";
import type { PaymentsOptions } from "../../core/settings/options.ts";
import { DEFAULT_PORT, portFor } from "../../edges/config/addresses.ts";
import { loadConfig } from "../../edges/config/load.ts";
import { createPayments } from "../../edges/create-payments.ts";
import { serveHttp } from "../../edges/http/server.ts";
import { isDatabaseAway } from "../../platform/database/database.ts";
import { messageOf, PaidonceError } from "../../platform/errors.ts";
import { SECOND, systemClock } from "../../platform/time.ts";
import { orPrivateDatabase } from "../database.ts";
import { type CommonOptions, configOption, parsePort } from "../options.ts";
import { print, printNote } from "../output.ts";
import { stopRequested } from "../shutdown.ts";

interface ServeOptions extends CommonOptions {
  port?: number;
  host: string;
  role: "web" | "worker" | "all";
}

export function define(command: Command): void {
  const port = `the port (default: PORT, else that of a loopback publicUrl, else ${DEFAULT_PORT})`;
  const role = "web answers requests, worker does the background work and opens no port";
  command
    .addOption(configOption())
    .option("--port <number>", port, parsePort)
    .option("--host <address>", "the address to listen on; 0.0.0.0 for all", "127.0.0.1")
    .addOption(new Option("--role <role>", role).choices(["web", "worker", "all"]).default("all"))
    .addHelpText("after", "\nWith no DATABASE_URL it runs a private PostgreSQL in .paidonce/. SIGTERM drains it.")
    .action(serve);
}

async function serve({ config, port, host, role }: ServeOptions): Promise<void> {
  const options = await loadConfig(config);
  const address = { host, port: port ?? defaultPort(options.publicUrl) };
  const payments = createPayments({
    ...options,
    database: await orPrivateDatabase(options.database, { create: true, keepRunning: true }),
  });
  /** Gives the reason that the database is unreachable, or null once it is ready. */
  const open = (): Promise<string | null> =>
    payments.start({ workers: false }).then(
      () => null,
      (error) => (isDatabaseAway(error) ? messageOf(error) : Promise.reject(error)),
    );
  try {
    let away = await open();
    const server = role === "worker" ? undefined : await serveHttp(payments, address);
    const stopping = stopRequested();
    const stopped = new AbortController();
    void stopping.then(() => stopped.abort());
    if (away) printNote(`${away} paidonce is waiting for it${server ? `, and answering 503 on ${server.url}` : "."}`);
    while (away && !stopped.signal.aborted) {
      await systemClock.sleep(SECOND, stopped.signal);
      away = await open();
    }
    if (!away) {
      if (role !== "web") await payments.start();
      const ready = server ? `paidonce is listening on ${server.url}` : "paidonce is working, with no port open";
      print(ready, ...describe(options));
    }
    await stopping;
    print("Finishing the work in hand. Signal again to stop at once.");
    await server?.close();
  } finally {
    await payments.stop();
  }
}

function describe({ publicUrl, accounts }: PaymentsOptions): string[] {
  const base = publicUrl.replace(/\/+$/, "");
  const lines = Object.entries(accounts).map(([name, { label, mode, verify }]) => {
    const webhooks = verify ? `, webhooks at ${base}/webhooks/${name}` : "";
    return `Account ${name}: ${label}, ${mode} mode${webhooks}`;
  });
  return [`Buyers and providers reach it at ${base}`, ...(lines.length > 0 ? lines : ["It has no accounts"])];
}

function defaultPort(publicUrl: string): number {
  try {
    if (process.env.PORT) return parsePort(process.env.PORT);
  } catch (error) {
    throw new PaidonceError("invalid_config", `PORT is not valid. ${messageOf(error)}`);
  }
  return portFor(publicUrl);
}
