import type { RequestListener } from "node:http";
import { getRequestListener } from "@hono/node-server";
import { serveHttp } from "../../edges/http/server.ts";
import { allFinished } from "../../platform/collections.ts";
import { demoApp } from "./app.ts";
import { scratchDatabase } from "./scratch-database.ts";
import { openShop, type Shop } from "./shop.ts";
import { openStoryRunner, type StoryRunner } from "./story-runner.ts";

export interface Demo {
  url: string;
  shop: Shop;
  storyRunner: StoryRunner;
  close(): Promise<void>;
}

/** Serves the demo on loopback, with databases of its own on the server that `serverUrl` names. */
export async function startDemo(serverUrl: string, port: number): Promise<Demo> {
  await using cleanup = new AsyncDisposableStack();
  const shopDatabase = await scratchDatabase(serverUrl, cleanup);
  const storyDatabase = await scratchDatabase(serverUrl, cleanup);

  // The shop must know its address, so the port opens first, and early requests wait.
  const { promise: serving, resolve: ready } = Promise.withResolvers<RequestListener>();
  const server = await serveHttp({ listener: async (...exchange) => (await serving)(...exchange) }, { port });
  cleanup.defer(server.close);
  cleanup.defer(() => ready((_request, response) => response.writeHead(503).end()));

  const closedAtEnd = <Part extends Shop | StoryRunner>(part: Part): Part => {
    cleanup.defer(part.sandbox.close);
    return part;
  };
  const opening = [
    openShop(shopDatabase, server.url).then(closedAtEnd),
    openStoryRunner(storyDatabase).then(closedAtEnd),
  ] as const;
  await allFinished<unknown>([...opening]);
  const [shop, storyRunner] = await Promise.all(opening);
  ready(getRequestListener(demoApp(shop, storyRunner).fetch, { overrideGlobalObjects: false }));
  const opened = cleanup.move();
  return { url: server.url, shop, storyRunner, close: () => opened.disposeAsync() };
}
