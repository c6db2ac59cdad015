// Bare HTTP/1.1 over sockets. The load shares two cores with what it measures, so it must cost next to nothing.
import { once } from "node:events";
import { type AddressInfo, connect, createServer, type Socket } from "node:net";

/** Calls back with each message's head and body. Every peer here sends Content-Length. */
function readMessages(socket: Socket, onMessage: (head: string, body: string) => void): void {
  let buffered = "";
  socket.setNoDelay(true).on("data", (chunk: Buffer) => {
    buffered += chunk.toString("latin1");
    for (let end = buffered.indexOf("\r\n\r\n"); end >= 0; end = buffered.indexOf("\r\n\r\n")) {
      const head = buffered.slice(0, end);
      const chunkedEnd = /transfer-encoding: chunked/i.test(head) ? "0\r\n\r\n".length : 0;
      const length = end + 4 + Number(/content-length: (\d+)/i.exec(head)?.[1] ?? chunkedEnd);
      if (buffered.length < length) return;
      const body = buffered.slice(end + 4, length);
      buffered = buffered.slice(length);
      onMessage(head, body);
    }
  });
}

export interface Endpoint {
  url: string;
  close(): void;
}

export async function serve(
  handle: (path: string, body: string, answer: (json: string) => void) => void,
): Promise<Endpoint> {
  const server = createServer((socket) => {
    socket.on("error", () => {});
    readMessages(socket, (head, body) =>
      handle(head.slice(head.indexOf(" ") + 1, head.indexOf(" HTTP/")), body, (json) =>
        socket.write(
          `HTTP/1.1 200 OK\r\ncontent-type: application/json\r\ncontent-length: ${json.length}\r\n\r\n${json}`,
          "latin1",
        ),
      ),
    );
  });
  await once(server.listen({ port: 0, host: "127.0.0.1", backlog: 4096 }), "listening");
  return { url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`, close: () => void server.close() };
}

export function post(path: string, headers: Record<string, string>, body: string): Buffer {
  const all = {
    host: "127.0.0.1",
    "content-type": "application/json",
    ...headers,
    "content-length": Buffer.byteLength(body),
  };
  const lines = Object.entries(all).map(([name, value]) => `${name}: ${value}\r\n`);
  return Buffer.from(`POST ${path} HTTP/1.1\r\n${lines.join("")}\r\n${body}`);
}

export interface Connection {
  /** Resolves on a 200, and rejects on anything else. */
  send(request: Buffer): Promise<void>;
  close(): void;
}

export async function open(url: string): Promise<Connection> {
  const socket = connect(Number(new URL(url).port), "127.0.0.1");
  await once(socket, "connect");
  let waiting: { resolve(): void; reject(error: Error): void } | undefined;
  socket.on("error", (error) => waiting?.reject(error));
  readMessages(socket, (head, body) =>
    head.startsWith("HTTP/1.1 200") ? waiting?.resolve() : waiting?.reject(new Error(`${head}\n${body}`)),
  );
  return {
    send: (request) =>
      new Promise((resolve, reject) => {
        waiting = { resolve, reject };
        socket.write(request);
      }),
    close: () => void socket.destroy(),
  };
}

const CONNECTIONS = 64;

/** Sends every request, each connection waiting for its last answer. Gives each one's time in milliseconds. */
export async function flood(url: string, requests: Buffer[]): Promise<number[]> {
  const times: number[] = [];
  const remaining = requests.values();
  const sending = Array.from({ length: CONNECTIONS }, async () => {
    const connection = await open(url);
    for (const request of remaining) {
      const sentAt = performance.now();
      await connection.send(request);
      times.push(performance.now() - sentAt);
    }
    connection.close();
  });
  await Promise.all(sending);
  return times;
}
