import { once } from "node:events";
import { createServer, type IncomingMessage, type RequestListener, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { messageOf } from "../../platform/errors.ts";
import type { NetworkRequest, NetworkResponse } from "../../platform/network.ts";
import { ConnectionCut } from "./api.ts";

type Handle = (request: NetworkRequest) => Promise<NetworkResponse>;

export interface Listening {
  url: string;
  close(): Promise<void>;
}

const BODY_BYTES_MAX = 1024 * 1024;
/** Longer than any client keeps an idle connection, so that none is cut unless a fault says so. */
const KEEP_ALIVE_MS = 120_000;

/** Serves on 127.0.0.1. Port zero picks a free one. */
export async function listenOnLoopback(listener: RequestListener, port = 0): Promise<Listening> {
  const server = createServer({ keepAliveTimeout: KEEP_ALIVE_MS }, listener);
  await once(server.listen(port, "127.0.0.1"), "listening");
  return {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`,
    async close() {
      server.close().closeAllConnections();
      await once(server, "close");
    },
  };
}

/** As `listenOnLoopback`, for a handler that takes and gives whole bodies. */
export function serveOnLoopback(handle: Handle, port: number): Promise<Listening> {
  const listener: RequestListener = (request, response) => {
    const chunks: Buffer[] = [];
    let bytes = 0;
    request.on("data", (chunk: Buffer) => {
      bytes += chunk.length;
      if (bytes <= BODY_BYTES_MAX) chunks.push(chunk);
    });
    request.on("end", () => {
      if (bytes > BODY_BYTES_MAX) response.writeHead(413).end("The body is over 1 MB.");
      else void answer(handle, request, Buffer.concat(chunks).toString(), response);
    });
  };
  return listenOnLoopback(listener, port);
}

async function answer(handle: Handle, request: IncomingMessage, body: string, response: ServerResponse): Promise<void> {
  try {
    const reply = await handle({
      method: request.method as NetworkRequest["method"],
      url: `http://127.0.0.1${request.url?.startsWith("/") ? request.url : "/"}`,
      headers: request.headers as Record<string, string>,
      body,
    });
    response.writeHead(reply.status, { ...reply.headers, "content-length": Buffer.byteLength(reply.body) });
    response.end(reply.body);
  } catch (error) {
    if (error instanceof ConnectionCut) request.socket.destroy();
    else response.writeHead(500, { "content-type": "text/plain" }).end(`The simulator failed: ${messageOf(error)}`);
  }
}
