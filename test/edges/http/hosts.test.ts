import type { IncomingMessage } from "node:http";
import { buffer } from "node:stream/consumers";
import { getRequestListener } from "@hono/node-server";
import { Hono } from "hono";
import { mount } from "hono/mount";
import { Hono as Hono4 } from "hono-4";
import { expect, test } from "vitest";
import { serveHttp } from "../../../src/edges/http/server.ts";
import type { Payments } from "../../../src/index.ts";
import { client, createShop, expectProblem, key, ORDER, read, serve, signedWebhook } from "./support.ts";

const globals = { Request, Response };
const web = (handler) => getRequestListener(handler, { overrideGlobalObjects: false });

const HOSTS: Record<string, (payments: Payments, prefix: string) => Payments["listener"]> = {
  "node:http": ({ listener }) => listener,
  "a router that strips the prefix":
    ({ listener }, prefix) =>
    (request, response) => {
      request.url = request.url.slice(encodeURI(prefix).length);
      listener(request, response);
    },
  "a Hono route": ({ fetch }, prefix) => web(new Hono().all(`${prefix}/*`, (c) => fetch(c.req.raw, c.env)).fetch),
  "Hono's mount": ({ fetch }, prefix) => web(new Hono().all(`${prefix}/*`, mount(fetch)).fetch),
  "a Hono 4 route": ({ fetch }, prefix) => web(new Hono4().all(`${prefix}/*`, (c) => fetch(c.req.raw, c.env)).fetch),
  "Hono 4's mount": ({ fetch }, prefix) => web(new Hono4().mount(prefix, fetch).fetch),
  "a Web-standard route with arguments of its own": ({ fetch }) =>
    web((request) => fetch(request, { params: Promise.resolve({}) }, null)),
};

test("the handlers work under a prefix on every kind of host, and leave the globals alone", async () => {
  const { world } = await createShop();
  const webhook = await signedWebhook(world);
  const token = (await world.order()).payUrl.split("/").at(-1);
  const pageStatus = (await fetch(`${world.url}/pay/${token}`, { redirect: "manual" })).status;
  const prefixes = ["/api/payments", "/pay", "/v1", "/café"];
  for (const prefix of prefixes) {
    const payments = world.open({ publicUrl: `https://shop.example${prefix}` });
    for (const [name, host] of Object.entries(HOSTS)) {
      const url = (await serve(host(payments, prefix))) + prefix;
      const api = client(url);
      const replies = [
        await api("POST /v1/orders", ORDER, key("k")),
        await api("GET /v1/orders/?limit=1"),
        await api("GET /healthz"),
        await read(await fetch(`${url}/webhooks/stripe?from=test`, webhook)),
        await api(`GET /pay/${token}`),
      ];
      expect(
        replies.map(({ status }) => status),
        `${name} at ${prefix}`,
      ).toEqual([200, 200, 200, 200, pageStatus]);
    }
  }
  const stored = await world.sql("select body from paidonce.event_bodies");
  expect(stored).toEqual(Array(prefixes.length * Object.keys(HOSTS).length).fill({ body: Buffer.from(webhook.body) }));
  expect({ Request, Response }).toEqual(globals);
});

test("the adapter is told the peer's address where the host gives it", async () => {
  const { world } = await createShop();
  const peers: unknown[] = [];
  const { stripe } = world.accounts;
  const verify = (delivery, io) => peers.push(delivery.peerAddress) && stripe.verify(delivery, io);
  const payments = world.open({ publicUrl: "https://shop.example/p", accounts: { stripe: { ...stripe, verify } } });
  for (const host of Object.values(HOSTS))
    expectProblem(
      await client(await serve(host(payments, "/p")))("POST /p/webhooks/stripe", {}),
      400,
      "webhook_refused",
    );
  expect(peers).toEqual([...Array(6).fill("127.0.0.1"), undefined]);
});

test("a body that a parser has eaten is named as such, and one kept as bytes is used", async () => {
  const { world } = await createShop();
  const webhook = await signedWebhook(world);
  const afterParser = (parse: (bytes: Buffer) => unknown) =>
    serve(async (request: IncomingMessage & { body?: unknown }, response) => {
      request.body = parse(await buffer(request));
      world.payments.listener(request, response);
    });
  const parsed = await afterParser((bytes) => JSON.parse(bytes.toString() || "{}"));
  const used = new Request(`${world.url}/webhooks/stripe`, webhook);
  await used.json();
  for (const reply of [
    await read(await fetch(`${parsed}/webhooks/stripe`, webhook)),
    await client(parsed)("POST /v1/orders", ORDER, key("k")),
    await read(await world.payments.fetch(used)),
  ]) {
    expectProblem(reply, 500, "body_already_read");
    expect(reply.body.detail).toMatch(/body parser has already read.*Mount paidonce before express\.json\(\)/);
  }
  expect(world.logged).toEqual([expect.stringContaining("body_already_read")]);
  expect((await client(parsed)("POST /v1/sweep")).status).toBe(200);
  expect((await fetch(`${await afterParser((bytes) => bytes)}/webhooks/stripe`, webhook)).status).toBe(200);
});

test("the server names a taken port, and answers the request in hand before it closes", async () => {
  let arrive: (response) => void;
  const arrived = new Promise<{ end(text: string): void }>((resolve) => {
    arrive = resolve;
  });
  const handlers = { listener: (_request, response) => arrive(response) };
  const { url, close } = await serveHttp(handlers, { port: 0 });
  await expect(serveHttp(handlers, { port: Number(new URL(url).port) })).rejects.toThrow(
    /127\.0\.0\.1:\d+.*already in use/,
  );

  const reply = fetch(url).then(read);
  const response = await arrived;
  const closing = close();
  response.end("finished");
  expect((await reply).text).toBe("finished");
  await Promise.all([closing, close()]);
  await expect(fetch(url)).rejects.toThrow();
});
