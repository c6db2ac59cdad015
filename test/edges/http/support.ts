import { once } from "node:events";
import { connect } from "node:net";
import { expect, onTestFinished } from "vitest";
import type { Handlers } from "../../../src/edges/http/handlers.ts";
import { serveHttp } from "../../../src/edges/http/server.ts";
import { API_KEY, createWorld, type World, type WorldOptions } from "../../support/world.ts";

export const ORDER = { amountMinor: 4999, currency: "USD" };
export const BEARER = { authorization: `Bearer ${API_KEY}` };

export async function read(response: Response) {
  const text = await response.text();
  const { status, headers } = response;
  return { status, headers, text, body: headers.get("content-type")?.includes("json") ? JSON.parse(text) : undefined };
}

export type Reply = Awaited<ReturnType<typeof read>>;

/** Calls such as `api("POST /v1/orders", body, key("a"))`. Text and bytes are sent as they are. */
export function client(url: string) {
  return async (address: string, body?: unknown, headers: Record<string, string> = {}) => {
    const [method, path] = address.split(" ");
    const sent = typeof body === "string" || Buffer.isBuffer(body) ? body : JSON.stringify(body);
    return read(
      await fetch(url + path, { method, body: sent, headers: { ...BEARER, ...headers }, redirect: "manual" }),
    );
  };
}

export const key = (value: string) => ({ "idempotency-key": value });

export async function createShop(options: Partial<WorldOptions> = {}) {
  const world = await createWorld({ providers: ["stripe"], ...options });
  return { world, api: client(world.url) };
}

export async function serve(listener: Handlers["listener"]) {
  const server = await serveHttp({ listener }, { port: 0 });
  onTestFinished(server.close);
  return server.url;
}

export function expectProblem(reply: Reply, status: number, code: string, fields?: string[]) {
  expect(reply.body).toMatchObject({ status, code, title: expect.any(String), detail: expect.any(String) });
  expect(reply.status).toBe(status);
  expect(reply.headers.get("content-type")).toBe("application/problem+json");
  if (fields) expect(reply.body.fields.map(({ field }) => field)).toEqual(fields);
}

/** A genuine webhook about a new payment, which has not been delivered. */
export async function signedWebhook(world: World) {
  world.dropWebhooks();
  await world.checkout();
  const { headers, body } = world.simulator.webhooks.raised.at(-1).request();
  return { method: "POST", headers, body };
}

/** Sends a request's head and leaves the body to the test. */
export async function openRequest(url: string, address: string, headers: Record<string, string | number>) {
  const socket = connect(Number(new URL(url).port), "127.0.0.1");
  onTestFinished(() => void socket.destroy());
  await once(socket, "connect");
  const lines = Object.entries({ host: "shop", ...BEARER, ...headers }).map(([name, value]) => `${name}: ${value}\r\n`);
  socket.write(`${address} HTTP/1.1\r\n${lines.join("")}\r\n`);
  const request = { socket, answer: "" };
  socket.on("data", (chunk) => (request.answer += chunk)).on("error", () => {});
  return request;
}
