import type { IncomingMessage, ServerResponse } from "node:http";
import { getRequestListener } from "@hono/node-server";
import { Hono } from "hono";
import type { Library } from "../engine/library.ts";
import type { Lifecycle } from "../engine/lifecycle.ts";
import { receiveWebhook } from "../gateway-log/receive.ts";
import { PaidonceError } from "../platform/errors.ts";

/** The same routes, for either kind of server. */
export interface Handlers {
  /** A Web-standard handler. */
  fetch(request: Request): Promise<Response>;
  /** A handler for node:http, Express and the like. */
  listener(request: IncomingMessage, response: ServerResponse): void;
}

export function createHandlers({ ready }: Lifecycle, _library: Library): Handlers {
  const app = new Hono();
  app.post("/webhooks/:account", async (c) => {
    const body = Buffer.from(await c.req.arrayBuffer());
    await receiveWebhook(await ready(), c.req.param("account"), {
      body,
      header: (name) => c.req.header(name),
      peerAddress: undefined,
    });
    return c.body(null, 200);
  });
  app.onError((error) => new Response(error.message, { status: error instanceof PaidonceError ? error.status : 500 }));
  return {
    fetch: async (request) => app.fetch(request),
    listener: getRequestListener(app.fetch, { overrideGlobalObjects: false }),
  };
}
