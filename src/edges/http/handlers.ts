import type { IncomingMessage, ServerResponse } from "node:http";
import { getRequestListener } from "@hono/node-server";
import { getPath } from "hono/utils/url";
import type { Library } from "../calls/library.ts";
import type { Lifecycle } from "../library/lifecycle.ts";
import { createApp } from "./app.ts";
import { Bodies } from "./bodies.ts";
import type { Edge, EdgeEnv } from "./edge.ts";
import { explainer } from "./problems.ts";
import { takeNodeWebhook, takeWebWebhook, webhookAccountOf } from "./webhooks.ts";

/** The same routes, for either kind of server. Both work unbound, with or without the mount's prefix in the path. */
export interface Handlers {
  /**
   * A Web-standard handler. It takes whatever else a host passes, and finds the peer's address in Hono's Node bindings.
   * @example app.all("/payments/*", (c) => payments.fetch(c.req.raw, c.env));
   */
  fetch(request: Request, ...host: unknown[]): Promise<Response>;
  /**
   * A handler for node:http, Express and the like. Mount it before any body parser.
   * @example app.use("/payments", payments.listener);
   */
  listener(request: IncomingMessage, response: ServerResponse): void;
}

export function createHandlers({ ready, platform }: Lifecycle, library: Library): Handlers {
  const edge: Edge = { ready, bodies: new Bodies(platform.clock), explain: explainer(platform) };
  const prefix = new URL(platform.settings.publicUrl).pathname.replace(/\/$/, "");
  const spellings = prefix ? [`${prefix}/`, `${getPath({ url: `http://host${prefix}` } as Request)}/`] : [];
  const pathOf = (request: Request): string => unprefixed(getPath(request)).replace(/(?<=.)\/$/, "");
  const app = createApp(edge, library, platform.settings, pathOf);
  const roots = new Set(["webhooks", ...app.routes.map(({ path }) => path.split("/")[1])]);

  /** Strips the prefix only if one of our routes follows it, or a prefix such as /pay would be stripped twice. */
  function unprefixed(path: string): string {
    const found = spellings.find((spelling) => path.startsWith(spelling));
    const rest = found && path.slice(found.length - 1);
    return rest && roots.has(rest.split("/", 2)[1]) ? rest : path;
  }

  const viaApp = getRequestListener(app.fetch, { overrideGlobalObjects: false });
  return {
    async fetch(request, bindings) {
      const account = request.method === "POST" && webhookAccountOf(pathOf(request));
      if (!account) return app.fetch(request, {});
      const peerAddress = (bindings as EdgeEnv["Bindings"] | undefined)?.incoming?.socket?.remoteAddress;
      return takeWebWebhook(edge, account, request, peerAddress);
    },
    listener(request, response) {
      const account = request.method === "POST" && webhookAccountOf(unprefixed(request.url ?? ""));
      void (account ? takeNodeWebhook(edge, account, request, response) : viaApp(request, response));
    },
  };
}
