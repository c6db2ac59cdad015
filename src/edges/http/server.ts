import { once } from "node:events";
import { createServer, type Server } from "node:http";
import { type AddressInfo, isIPv6 } from "node:net";
import { messageOf, PaidonceError } from "../../platform/errors.ts";
import { SECOND } from "../../platform/time.ts";
import type { Handlers } from "./handlers.ts";

/** A server that is listening. */
export interface HttpServer {
  url: string;
  /** Takes no more connections, and resolves once the requests in flight are answered. */
  close(): Promise<void>;
}

const TIMEOUTS = {
  headersTimeout: 10 * SECOND,
  // Longer than a body's own limit, whose answer is a problem document. This ends a request already refused.
  requestTimeout: 30 * SECOND,
  // Outlasts the 60 seconds of common load balancers, so that it is never we who close a connection about to be used.
  keepAliveTimeout: 65 * SECOND,
  connectionsCheckingInterval: SECOND,
};

const CONNECTIONS_MAX = 20_000;

/** Leaves the workers time to stop within the 30 seconds that orchestrators allow after SIGTERM. */
const DRAIN_MS_MAX = 20 * SECOND;

const LISTEN_PROBLEMS: Record<string, string> = {
  EADDRINUSE: "the port is already in use. Stop what is using it, or choose another with --port.",
  EACCES: "this user may not use that port. Choose one above 1023 with --port.",
  EADDRNOTAVAIL: "that is not an address of this machine. Choose another host.",
};

/** Serves the handlers on node:http, on loopback unless a host is named. Port 0 takes any free port. */
export async function serveHttp(
  { listener }: Pick<Handlers, "listener">,
  { port, host = "127.0.0.1" }: { port: number; host?: string | undefined },
): Promise<HttpServer> {
  let closing: Promise<void> | undefined;
  const server = createServer(TIMEOUTS, (request, response) => {
    if (closing) response.setHeader("connection", "close");
    listener(request, response);
  });
  server.maxConnections = CONNECTIONS_MAX;
  const name = isIPv6(host) ? `[${host}]` : host;
  try {
    // After an outage, providers reconnect in thousands at once.
    await once(server.listen({ port, host, backlog: 4096 }), "listening");
  } catch (error) {
    const why = LISTEN_PROBLEMS[(error as NodeJS.ErrnoException).code ?? ""] ?? messageOf(error);
    throw new PaidonceError("invalid_config", `Can't listen on ${name}:${port}: ${why}`);
  }
  return {
    url: `http://${name}:${(server.address() as AddressInfo).port}`,
    close: () => (closing ??= drain(server)),
  };
}

async function drain(server: Server): Promise<void> {
  // `close` ends only the connections that are idle at that moment.
  const endIdle = setInterval(() => server.closeIdleConnections(), 50);
  const endAll = setTimeout(() => server.closeAllConnections(), DRAIN_MS_MAX);
  await once(server.close(), "close");
  clearInterval(endIdle);
  clearTimeout(endAll);
}
