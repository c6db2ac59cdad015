import { type Context, Hono } from "hono";
import { noteReturn, promptLookUp } from "../attempts/prompt.ts";
import { readBook } from "../books/load.ts";
import type { Engine } from "../engine/engine.ts";
import { messageOf, PaidonceError } from "../platform/errors.ts";
import { MINUTE, SECOND } from "../platform/time.ts";
import { orderOf } from "../rules/draft.ts";
import { PRIVATE_HEADERS, render, type Screen } from "./frame.ts";
import { orderScreen, pageModel } from "./order-screen.ts";
import { consentText } from "./pay-form.ts";
import { badLinkScreen, downScreen, handOverScreen } from "./screens.ts";
import { startFromForm } from "./start.ts";
import { buyerStatus, liveCheckout, type Visit } from "./status.ts";
import { type Voice, voiceOf } from "./voice.ts";

/** One request under a genuine pay link. */
interface Call {
  request: Context["req"];
  engine: Engine;
  orderId: string;
  payUrl: string;
  voice: Voice;
}

type Answer = (call: Call) => Promise<Response>;
type Fail = (error: PaidonceError, voice: Voice, publicUrl?: string) => Promise<Response> | Response;

const RETRY_SECONDS = "10";

/** Nobody pays this quickly, so a buyer who arrives within it is arriving for the first time. */
const FIRST_ARRIVAL_MS = 3 * SECOND;

/** The token is the only credential and no cookie is read, so any origin may ask. */
const JSON_HEADERS = { ...PRIVATE_HEADERS, "access-control-allow-origin": "*" };

/** The buyer's pages, and the same status as JSON. Every route starts with `/pay`. The caller limits bodies. */
export function buyerPages(ready: () => Promise<Engine>): Hono {
  const route = (answer: Answer, fail: Fail) => async (c: Context) => {
    const acceptLanguage = c.req.header("accept-language");
    let engine: Engine | undefined;
    try {
      engine = await ready();
      const orderId = engine.links.orderIdOf(c.req.param("token") ?? "");
      if (!orderId) throw badLink();
      const voice = voiceOf(engine.settings.shop, acceptLanguage);
      return await answer({ request: c.req, engine, orderId, payUrl: engine.links.pay(orderId), voice });
    } catch (error) {
      const voice = voiceOf(engine?.settings.shop ?? {}, acceptLanguage);
      return fail(publicError(error, engine), voice, engine?.settings.publicUrl);
    }
  };
  const page = (answer: Answer) => route(answer, failAsPage);

  return new Hono()
    .get("/pay/:token", page(showOrder))
    .post("/pay/:token", page(start))
    .get("/pay/:token/attempts/:id", page(handOver))
    .on(["GET", "POST"], "/pay/:token/return", page(comeBack))
    .on(["GET", "POST"], "/pay/:token/back", page(backOut))
    .get("/pay/:token/status", route(status, failAsJson))
    .post("/pay/:token/refresh", route(refresh, failAsJson))
    .options("/pay/:token/:call{status|refresh}", (c) =>
      c.body(null, 204, { ...JSON_HEADERS, "access-control-allow-headers": "*" }),
    )
    .get(
      "/pay/*",
      page(() => Promise.reject(badLink())),
    );
}

async function visitOf({ engine, orderId, request }: Call): Promise<Visit> {
  const book = await readBook(engine.db, { orderId });
  const now = engine.clock.now();
  const returned = Number(request.query("returned"));
  // Another process may have stamped it, by a clock a little ahead of ours.
  const returnedAt = Number.isSafeInteger(returned) && returned <= now + MINUTE ? returned : null;
  return { book, order: orderOf(book), now, returnedAt };
}

function show({ voice, engine }: Call, screen: Screen, httpStatus = 200): Promise<Response> {
  return render(voice, screen, httpStatus, engine.settings.publicUrl);
}

function redirect(url: string): Response {
  return new Response(null, { status: 303, headers: { ...PRIVATE_HEADERS, location: new URL(url).href } });
}

async function showOrder(call: Call): Promise<Response> {
  const model = pageModel(call.engine, await visitOf(call));
  return show(call, orderScreen(call.voice, model, call.request.query("choose") !== undefined));
}

async function start(call: Call): Promise<Response> {
  const { engine, request, voice, payUrl } = call;
  const form = new URLSearchParams(await request.text());
  const visit = await visitOf(call);
  const outcome = await startFromForm(engine, visit, form, consentText(voice, visit));
  if (typeof outcome === "string") return redirect(outcome);
  // Closing the earlier checkout may have found it paid.
  const model = pageModel(engine, await visitOf(call));
  return model.status.canPay ? show(call, orderScreen(voice, model, true, outcome), outcome.status) : redirect(payUrl);
}

async function handOver(call: Call): Promise<Response> {
  const { engine, orderId, request, payUrl, voice } = call;
  let visit = await visitOf(call);
  const attempt = liveCheckout(visit);
  const account = engine.accounts.all.find(({ id }) => id === attempt?.accountId);
  if (!attempt || !account || attempt.id !== request.param("id")) return redirect(payUrl);
  // A checkout that can't be closed may take a second payment, so a buyer who comes again is looked up first.
  if (!account.canClose && visit.now - attempt.createdAt > FIRST_ARRIVAL_MS) {
    await promptLookUp(engine, orderId);
    visit = await visitOf(call);
  }
  const { action } = attempt;
  if (liveCheckout(visit)?.id !== attempt.id || !action || action.kind === "widget") return redirect(payUrl);
  if (action.kind === "redirect") return redirect(action.url);
  const screen = handOverScreen(voice, action, account.adapter.label);
  return show(call, { ...screen, testMode: visit.order.mode === "test" });
}

/** Whatever the request carries could be forged, so none of it is read. */
async function comeBack({ engine, orderId, payUrl }: Call): Promise<Response> {
  const returnedAt = engine.clock.now();
  await noteReturn(engine, orderId);
  await promptLookUp(engine, orderId);
  return redirect(`${payUrl}?returned=${returnedAt}`);
}

async function backOut({ engine, orderId, payUrl }: Call): Promise<Response> {
  await promptLookUp(engine, orderId);
  return redirect(`${payUrl}?choose`);
}

async function status(call: Call): Promise<Response> {
  return Response.json(buyerStatus(await visitOf(call)), { headers: JSON_HEADERS });
}

async function refresh(call: Call): Promise<Response> {
  await promptLookUp(call.engine, call.orderId);
  return status(call);
}

function badLink(): PaidonceError {
  return new PaidonceError("not_found", "No order has this link. Use the order's payUrl, whole.");
}

/** What went wrong inside is for the log alone. */
function publicError(error: unknown, engine: Engine | undefined): PaidonceError {
  const known = error instanceof PaidonceError ? error : undefined;
  if (known?.code === "not_found") return badLink();
  if (known?.status !== 503) engine?.log.error({ error: messageOf(error) }, "a buyer's page failed");
  return new PaidonceError(
    known?.status === 503 ? known.code : "internal_error",
    "The order can't be read just now. Try again shortly.",
  );
}

async function failAsPage(error: PaidonceError, voice: Voice, publicUrl?: string): Promise<Response> {
  if (error.code === "not_found") return render(voice, badLinkScreen(voice), error.status, publicUrl);
  const response = await render(voice, downScreen(voice), error.status, publicUrl);
  response.headers.set("retry-after", RETRY_SECONDS);
  response.headers.set("refresh", RETRY_SECONDS);
  return response;
}

function failAsJson({ code, status, message }: PaidonceError): Response {
  const headers = new Headers({ ...JSON_HEADERS, "content-type": "application/problem+json" });
  if (status === 503) headers.set("retry-after", RETRY_SECONDS);
  return new Response(JSON.stringify({ title: code, status, code, detail: message }), { status, headers });
}
