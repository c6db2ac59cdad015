import { writeFile } from "node:fs/promises";
import { join } from "node:path";
import { json } from "node:stream/consumers";
import { pathToFileURL } from "node:url";
import { SECOND } from "../src/platform/time.ts";
import { listenOnLoopback } from "../src/providers/simulator-kit/server.ts";
import type { Simulator } from "../src/providers/simulator-kit/simulator.ts";

export const API_KEY = "faults-api-key-0123456789";

/** Just longer than a lease. */
export const CLOCK_STEP_MS = 25 * SECOND;

export interface Shop {
  url: string;
  /** The ids of the ship notices that reached the endpoint, by order. */
  shipNotices: Map<string, Set<string>>;
}

export async function startShop(cleanup: AsyncDisposableStack): Promise<Shop> {
  const shipNotices: Shop["shipNotices"] = new Map();
  const { url, close } = await listenOnLoopback(async (request, response) => {
    // The sender may be killed in mid-body.
    const notice = (await json(request).catch(() => null)) as { type: string; data: { order: { id: string } } } | null;
    if (notice?.type === "order.confirmed") {
      const { id } = notice.data.order;
      shipNotices.set(id, (shipNotices.get(id) ?? new Set<string>()).add(String(request.headers["webhook-id"])));
    }
    response.end();
  });
  cleanup.defer(close);
  return { url, shipNotices };
}

interface Setting {
  dist: string;
  database: string;
  shop: Shop;
  simulators: Simulator[];
}

/** A config as a user would write it. `shipments` has no unique key, so a handler that commits twice shows. */
export function writeConfig(folder: string, { dist, database, shop, simulators }: Setting): Promise<void> {
  const urlOf = (path: string): string => JSON.stringify(pathToFileURL(join(dist, path)));
  const imports = simulators.map(
    ({ provider }) => `import { ${provider} } from ${urlOf(`providers/gateways/${provider}/index.js`)};`,
  );
  const accounts = simulators.map(({ settings: { provider, ...keys } }) => {
    return `${provider}: ${provider}(${JSON.stringify({ ...keys, requestsPerSecond: 10_000 })})`;
  });
  const text = `
    ${imports.join("\n")}
    import { testClock } from ${urlOf("kit/testing/clock.js")};

    const clock = testClock();
    process.on("SIGUSR2", () => clock.advance(${CLOCK_STEP_MS}));

    export default {
      clock,
      database: ${JSON.stringify(database)},
      publicUrl: "http://127.0.0.1",
      apiKeys: ["${API_KEY}"],
      accounts: { ${accounts.join(", ")} },
      notify: { url: "${shop.url}", secret: "whsec_${Buffer.from(API_KEY).toString("base64")}" },
      on: {
        "order.confirmed": ({ order, transaction }) =>
          transaction((tx) => tx.query("insert into shipments (order_id) values ($1)", [order.id])),
      },
    };`;
  return writeFile(join(folder, "paidonce.config.mjs"), text, { mode: 0o600 });
}
