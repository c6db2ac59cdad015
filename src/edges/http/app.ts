import { type Context, Hono } from "hono";
import { routePath } from "hono/route";
import { STATEMENT_BYTES_MAX } from "../../backoffice/statement-files/statement-file.ts";
import type { Settings } from "../../core/settings/options.ts";
import { batcher } from "../../platform/batcher.ts";
import { PaidonceError } from "../../platform/errors.ts";
import { type Library, ROUTES } from "../calls/library.ts";
import { invoicePages } from "../invoices/routes.ts";
import { buyerPages } from "../pages/index.ts";
import { memberPages } from "../pages/member/index.ts";
import { apiHandler } from "./api.ts";
import type { Edge, EdgeEnv } from "./edge.ts";
import { admit, requireKey, requireScope, restoreBody } from "./guards.ts";
import { problemAnswer, toResponse, wrongMethod } from "./problems.ts";
import { webhookAccountOf } from "./webhooks.ts";

const API_BODY_BYTES_MAX = 1024 * 1024;

/** A bank's file in base64, with its options. */
const STATEMENT_BODY_BYTES_MAX = Math.ceil(STATEMENT_BYTES_MAX / 3) * 4 + API_BODY_BYTES_MAX;

/** A form of ours, or what a provider posts when it sends the buyer back. */
const FORM_BYTES_MAX = 64 * 1024;

const NO_STORE = { "cache-control": "no-store" };

/** Every route but the webhooks'. `pathOf` gives a request's path without the mount's prefix. */
export function createApp(
  edge: Edge,
  library: Library,
  settings: Settings,
  pathOf: (request: Request) => string,
): Hono<EdgeEnv> {
  const { ready, explain } = edge;
  const { apiKeys, publicUrl } = settings;
  const app = new Hono<EdgeEnv>({ getPath: pathOf });
  const withKey = requireKey(apiKeys);

  const [admitCall, admitStatement] = [admit(edge, API_BODY_BYTES_MAX), admit(edge, STATEMENT_BODY_BYTES_MAX)];
  app.use("/v1/*", withKey, (c, next) => {
    const isStatement = c.req.path === "/v1/statements" && c.var.caller.may.includes("manage");
    return (isStatement ? admitStatement : admitCall)(c, next);
  });
  for (const route of ROUTES) app.on(route.method, route.path, requireScope(route.scope), apiHandler(ready, route));

  app.use("/pay/*", admit(edge, FORM_BYTES_MAX), restoreBody);
  app.route("/", invoicePages(ready));
  app.route("/", memberPages(ready));
  app.route("/", buyerPages(ready));

  let consolePages: Promise<Hono> | undefined;
  const [admitForm, admitUpload] = [admit(edge, FORM_BYTES_MAX), admit(edge, STATEMENT_BODY_BYTES_MAX)];
  const hasBanks = Object.keys(settings.banks).length > 0;
  app.use(
    "/console/*",
    (c, next) => (hasBanks && c.req.path === "/console/bank/import" ? admitUpload : admitForm)(c, next),
    restoreBody,
  );
  app.all("/console/*", async (c) => {
    consolePages ??= import("../console/app.ts").then(({ consoleApp }) => consoleApp(edge, library, settings, pathOf));
    return (await consolePages).fetch(c.req.raw);
  });

  const ping = shared(async () => {
    const { db, clock } = await ready();
    const fault = clock.fault();
    if (fault) throw fault;
    await db.query("select 1");
  });
  const scrape = shared(async () => (await import("./metrics.ts")).scrape(await ready()));
  let document: Promise<string> | undefined;
  app.get("/livez", (c) => c.json({ status: "alive" }, 200, NO_STORE));
  app.get("/healthz", async (c) => {
    await ping();
    return c.json({ status: "ready" }, 200, NO_STORE);
  });
  app.get("/metrics", withKey, requireScope("metrics"), async (c) => {
    const { text, contentType } = await scrape();
    return c.body(text, 200, { ...NO_STORE, "content-type": contentType });
  });
  app.get("/openapi.json", async (c) => {
    document ??= import("./openapi.ts").then(({ openApiDocument }) => JSON.stringify(openApiDocument(publicUrl)));
    return c.body(await document, 200, { "content-type": "application/json" });
  });

  app.notFound((c) => unrouted(app, c));
  app.onError((error, c) => toResponse(problemAnswer(explain(error, routePath(c)))));
  return app;
}

/** Callers that wait share one run, so a flood of probes takes one connection. */
function shared<Result>(work: () => Promise<Result>): () => Promise<Result> {
  const join = batcher<null, Result>({
    sizeMax: Infinity,
    run: async (callers) => Array<Result>(callers.length).fill(await work()),
  });
  return () => join(null);
}

function unrouted(app: Hono<EdgeEnv>, { req: { path, method } }: Context): Response {
  const takes = (wanted: string): boolean =>
    app.router.match(wanted, path)[0].some(([[, route]]) => route.method === wanted);
  const allowed = webhookAccountOf(path) ? ["POST"] : ["GET", "POST", "DELETE"].filter(takes);
  if (allowed.length === 0 || allowed.includes(method)) {
    const detail =
      "Nothing is at this address. /openapi.json lists the routes, which sit under the path of `publicUrl`.";
    return toResponse(problemAnswer(new PaidonceError("not_found", detail)));
  }
  const allow = allowed.join(", ");
  return toResponse(problemAnswer(wrongMethod(allow)), { allow });
}
