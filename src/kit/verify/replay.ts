import type { NetworkRequest } from "../../platform/network.ts";
import type { Adapter } from "../../providers/contract/adapter.ts";
import { type Played, play, REPLAYABLE } from "./play.ts";
import { type Check, type Exchange, LAG_MS, VerifySession } from "./session.ts";
import type { Recording } from "./verify.ts";

const routeOf = ({ method, url }: NetworkRequest): string => `${method} ${new URL(url).pathname}`;

/**
 * Plays a recording's checks again, with its replies in the provider's place and no network. A check that failed
 * because the adapter misread a reply passes once the adapter is mended. `adapter` may hold any keys.
 */
export function replay(recording: Recording, adapter: Adapter): Promise<Played[]> {
  let now = Date.parse(recording.startedAt);
  let waiting: Exchange[] = [];
  let bodies: string[][] = [];
  // The adapter may now ask once more than it did, and is then given the same answer again.
  const latest = new Map<string, Exchange>();
  const session = new VerifySession(adapter, recording, {
    now: () => now,
    pause: async (ms) => {
      now += ms;
    },
    async network(request) {
      const route = routeOf(request);
      const index = waiting.findIndex((exchange) => routeOf(exchange.request) === route);
      const exchange = index < 0 ? latest.get(route) : waiting.splice(index, 1)[0];
      if (!exchange) throw new Error(`the recording has no reply to ${route}`);
      latest.set(route, exchange);
      now = Math.max(now, exchange.at);
      if (!exchange.response) throw new Error(exchange.error);
      return exchange.response;
    },
    bodies: () => ((bodies.length > 1 ? bodies.shift() : bodies[0]) ?? []).map((body) => Buffer.from(body)),
    // The wait is as long as it was in the recorded run.
    visit: async () => Math.max((waiting.at(-1)?.at ?? now) - now, 0) + LAG_MS,
  });
  const checks = REPLAYABLE.flatMap((check): Check[] => {
    const recorded = recording.checks.find(({ name }) => name === check.name);
    if (!recorded || recorded.status === "not_tried") return [];
    const run: Check["run"] = () => {
      waiting = [...recorded.exchanges];
      bodies = [...recorded.bodies];
      return check.run(session);
    };
    return [{ name: check.name, run }];
  });
  return play(session, checks);
}
