import { once } from "node:events";
import { createServer, type RequestListener } from "node:http";
import type { AddressInfo } from "node:net";

export interface Loopback {
  url: string;
  close(): void;
}

/** Serves on 127.0.0.1. Port zero picks a free one. */
export async function listenOnLoopback(listener: RequestListener, port = 0): Promise<Loopback> {
  // Longer than any client keeps an idle connection, so that none is cut just as it is used again.
  const server = createServer({ keepAliveTimeout: 120_000 }, listener);
  await once(server.listen(port, "127.0.0.1"), "listening");
  return {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`,
    close: () => server.close().closeAllConnections(),
  };
}
