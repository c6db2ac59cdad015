import { type Context, Hono } from "hono";
import { html } from "hono/html";
import { routePath } from "hono/route";
import type { Engine } from "../../core/engine/engine.ts";
import type { Settings } from "../../core/settings/options.ts";
import { withoutReturnIds } from "../../flows/attempts/fixed-return.ts";
import { notFound, PaidonceError } from "../../platform/errors.ts";
import type { Library } from "../calls/library.ts";
import { type Action, SESSION_ENDED, showAction, takeAction } from "./actions/action.ts";
import { ACTIONS } from "./actions/list.ts";
import { outcomeOf } from "./actions/once.ts";
import { wrongFilterForm } from "./filters.ts";
import { type FrameState, redirect, render, renderAlone } from "./frame.ts";
import { card, empty, link } from "./parts.ts";
import { takeUpload } from "./screens/bank-import.ts";
import { SCREENS } from "./screens/list.ts";
import { consolePath, identityOf, refuseOtherSites, signOut } from "./session.ts";
import { closedPage, signInPage, takeSignIn, withCookies } from "./sign-in.ts";
import { type Screen, type Visit, withQuery } from "./visit.ts";

const ROOT = "/console";

/** More open cases than this are shown as "20+", so that a flood of cases doesn't slow every page. */
const CASES_COUNTED_MAX = 20;

const PROBLEM_TITLES: Record<number, string> = { 403: "Not allowed", 404: "Not found", 503: "Not available just now" };

/** Every route starts with `/console`. The caller limits bodies. */
export function consoleApp(
  { ready, explain }: { ready(): Promise<Engine>; explain(error: unknown, route: string): PaidonceError },
  library: Library,
  settings: Settings,
  pathOf: (request: Request) => string,
): Hono {
  const { operators, identify, timeZone } = settings.console;
  const base = consolePath(settings.publicUrl);
  const app = new Hono({ getPath: pathOf });

  const signedIn = (show: (visit: Visit, c: Context) => Promise<Screen | Response>) => async (c: Context) => {
    const engine = await ready();
    const path = c.req.path.slice(ROOT.length);
    const query = Object.fromEntries(Object.entries(c.req.query()).filter(([, value]) => value !== ""));
    const operator = await identityOf(c, engine);
    if (!operator && c.req.method !== "POST") return signInPage(settings, withQuery(path, query));
    if (!operator) {
      const amount = path.startsWith("/do/") ? (await formOf(c)).amountMinor : undefined;
      const ended = new PaidonceError("unauthorized", SESSION_ENDED);
      return signInPage(settings, withQuery(path, { ...query, interrupted: amount || "-" }), "", ended);
    }
    const id = c.req.param("id") ?? query.id ?? "";
    const href: Visit["href"] = (to, values) => withQuery(base + to, values);
    const visit: Visit = { library, engine, operator, path, query, id, timeZone, now: engine.clock.now(), href };
    const screen = await show(visit, c).catch((error) => {
      if (error instanceof PaidonceError && error.status < 500) return problemScreen(visit, error);
      throw error;
    });
    if (screen instanceof Response) return screen;
    const page = await render(visit, screen, await frameStateOf(visit));
    if (operator.role === "act") return page;
    return new Response(await withoutReturnIds(engine, engine.links.withheldFrom(await page.text())), page);
  };

  app.use(async (c, next) => {
    if (operators.length === 0 && !identify) return closedPage();
    if (c.req.method !== "GET" && c.req.method !== "HEAD") refuseOtherSites(c, settings.publicUrl);
    return next();
  });
  app.get(`${ROOT}/sign-in`, () => redirect(base));
  app.post(`${ROOT}/sign-in`, async (c) => takeSignIn(c, await ready(), await formOf(c)));
  app.post(`${ROOT}/sign-out`, async (c) => {
    await signOut(c, await ready());
    return withCookies(c, redirect(base));
  });
  for (const [path, show] of Object.entries(SCREENS)) app.get(ROOT + path, signedIn(show));
  app.get(
    `${ROOT}/do/:action`,
    signedIn(async (visit, c) => showAction(visit, actionOf(c))),
  );
  app.post(
    `${ROOT}/do/:action`,
    signedIn(async (visit, c) => takeAction(visit, actionOf(c), await formOf(c))),
  );
  app.post(
    `${ROOT}/bank/import`,
    signedIn((visit, c) => takeUpload(visit, c.req.raw)),
  );
  app.all(
    "*",
    signedIn(() => Promise.reject(new PaidonceError("not_found", "The console has no page at this address."))),
  );
  app.onError((error, c) => {
    const { status, message } = explain(error, routePath(c));
    const content = html`<p>${message}</p><p><a href="${base}">Go to the overview</a></p>`;
    return renderAlone({ title: problemTitle(status), content, status }, settings.shop.name);
  });
  return app;
}

async function formOf(c: Context): Promise<Record<string, string>> {
  return Object.fromEntries(new URLSearchParams(await c.req.text()));
}

function actionOf(c: Context): Action {
  const name = c.req.param("action") ?? "";
  const action = Object.hasOwn(ACTIONS, name) && ACTIONS[name];
  if (!action) throw notFound("action", name);
  return action;
}

async function frameStateOf({ library, engine, query }: Visit): Promise<FrameState> {
  const [{ data, next }, paused, outcome] = await Promise.all([
    library.cases.list({ status: "open", snoozed: false, limit: CASES_COUNTED_MAX }),
    library.isPaused(),
    outcomeOf(engine, query.done),
  ]);
  return { openCases: data.length > 0 ? `${data.length}${next ? "+" : ""}` : null, paused, outcome };
}

function problemTitle(status: number): string {
  return PROBLEM_TITLES[status] ?? "That didn't work";
}

function problemScreen(visit: Visit, error: PaidonceError): Screen {
  const { status, message } = error;
  const filters = wrongFilterForm(visit, error);
  if (filters) return { title: "Check the filter", status, content: card(null, filters) };
  return {
    title: problemTitle(status),
    status,
    content: card(null, empty(message, link(visit, "", "Go to the overview"))),
  };
}
