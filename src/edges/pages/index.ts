import { type Context, Hono } from "hono";
import { documentsOf } from "../../billing/invoices/read.ts";
import { readBill } from "../../billing/memberships/bills.ts";
import type { Engine } from "../../core/engine/engine.ts";
import { readRecord } from "../../core/records/load.ts";
import { isBeingTried, isUnanswered } from "../../core/rules/doubts.ts";
import { orderOf } from "../../core/rules/draft.ts";
import { shopIn } from "../../core/settings/language.ts";
import { mayHaveLostPayment } from "../../core/settlement/lost-checkouts.ts";
import { orderOfReturn } from "../../flows/attempts/fixed-return.ts";
import { noteReturn, noteSent, promptLookUp } from "../../flows/attempts/prompt.ts";
import { messageOf, PaidonceError } from "../../platform/errors.ts";
import { SECOND } from "../../platform/time.ts";
import { PRIVATE_HEADERS, redirect, render, type Screen } from "./frame.ts";
import { logoResponse } from "./logo.ts";
import { orderScreen, pageModel } from "./order-screen.ts";
import { wordsFor } from "./renewals.ts";
import { askAgainScreen, badLinkScreen, downScreen, handOverScreen, unknownReturnScreen } from "./screens.ts";
import { startFromForm } from "./start.ts";
import { buyerStatus, liveCheckout, needsFreshLookUp, type Visit } from "./status.ts";
import { type Translator, translatorFor } from "./translator.ts";

/** One request whose pay link has been verified. */
interface Call {
  request: Context["req"];
  engine: Engine;
  orderId: string;
  payUrl: string;
}

type Answer = (call: Call) => Promise<Response>;
type Fail = (error: PaidonceError, translator: Translator, publicUrl?: string) => Promise<Response> | Response;
type FindOrder = (engine: Engine, request: Context["req"]) => Promise<string | null> | string | null;

const byToken: FindOrder = async ({ links }, request) => {
  const token = request.param("token") ?? "";
  const orderId = links.orderIdOf(token);
  return orderId && (await links.opens(orderId, token)) ? orderId : null;
};
const byProvidersIds: FindOrder = (engine, request) => orderOfReturn(engine, new URL(request.url).searchParams);

const RETRY_SECONDS = "10";

/** A shop may send buyers to a checkout without us, so one that is older than this may have been paid. */
const FIRST_ARRIVAL_MS = 3 * SECOND;

/** The token is the only credential and no cookie is read, so any origin may ask. */
const JSON_HEADERS = { ...PRIVATE_HEADERS, "access-control-allow-origin": "*" };

/** The buyer's pages, and the same status as JSON. Every route starts with `/pay`. The caller limits bodies. */
export function buyerPages(ready: () => Promise<Engine>): Hono {
  const route =
    (answer: Answer, fail: Fail, findOrder = byToken, failGenuine = fail) =>
    async (c: Context) => {
      const acceptLanguage = c.req.header("accept-language");
      let engine: Engine | undefined;
      try {
        engine = await ready();
        const orderId = await findOrder(engine, c.req);
        if (!orderId) throw badLink();
        await engine.links.keepFresh();
        return await answer({ request: c.req, engine, orderId, payUrl: engine.links.pay(orderId) });
      } catch (error) {
        const translator = translatorFor(engine?.settings.shop ?? {}, acceptLanguage);
        const isGenuine = engine?.links.orderIdOf(c.req.param("token") ?? "");
        return (isGenuine ? failGenuine : fail)(publicError(error, engine), translator, engine?.settings.publicUrl);
      }
    };
  const page = (answer: Answer) => route(answer, failAsPage);
  // The link may have been rotated while the buyer was at the provider.
  const returning = (answer: Answer) => route(answer, failAsPage, byToken, failAsReturn);

  return new Hono()
    .get("/pay/logo", async () => logoResponse((await ready()).settings.shop))
    .get("/pay/return", route(comeBack, failAsReturn, byProvidersIds))
    .get("/pay/:token", page(showOrder))
    .post("/pay/:token", page(start))
    .get("/pay/:token/attempts/:id", page(handOver))
    .on(["GET", "POST"], "/pay/:token/return", returning(comeBack))
    .on(["GET", "POST"], "/pay/:token/back", returning(backOut))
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

async function visitOf({ engine, orderId }: Call): Promise<Visit> {
  // Asked first, or a payment that joins its order between the two reads would show in neither.
  const awaitsRestore = await mayHaveLostPayment(engine, orderId);
  const record = await readRecord(engine.db, { orderId });
  const bill = await readBill(engine.db, record);
  return { record, order: orderOf(record), now: engine.clock.now(), awaitsRestore, bill };
}

function translatorOf({ engine, request }: Call, visit: Visit): Translator {
  const shop = shopIn(engine.settings.shop, visit.order.locale);
  return wordsFor(translatorFor(shop, request.header("accept-language")), visit);
}

/** The order, after asking the provider if the buyer is about to be told that they have not paid. */
async function checkedVisit(call: Call): Promise<Visit> {
  const visit = await visitOf(call);
  if (!needsFreshLookUp(visit)) return visit;
  await promptLookUp(call.engine, call.orderId, "read");
  return visitOf(call);
}

function show(call: Call, visit: Visit, draw: (translator: Translator) => Screen, httpStatus = 200): Promise<Response> {
  const translator = translatorOf(call, visit);
  const screen = { ...draw(translator), testMode: visit.order.mode === "test" };
  return render(translator, screen, httpStatus, call.engine.settings.publicUrl);
}

async function showOrder(call: Call): Promise<Response> {
  const model = pageModel(call.engine, await checkedVisit(call));
  const { paidMinor, confirmedAt } = model.visit.order;
  if (paidMinor > 0 || confirmedAt !== null) model.documents = await documentsOf(call.engine, call.orderId);
  const choosing = call.request.query("choose") !== undefined;
  return show(call, model.visit, (translator) => orderScreen(translator, model, choosing));
}

async function start(call: Call): Promise<Response> {
  const { engine, request, payUrl } = call;
  const form = new URLSearchParams(await request.text());
  const visit = await visitOf(call);
  const outcome = await startFromForm(engine, visit, form, translatorOf(call, visit));
  if (typeof outcome === "string") return redirect(outcome);
  // Closing the earlier checkout may have found it paid.
  const model = pageModel(engine, await checkedVisit(call));
  return model.status.canPay
    ? show(call, model.visit, (translator) => orderScreen(translator, model, true, outcome), outcome.status)
    : redirect(payUrl);
}

async function handOver(call: Call): Promise<Response> {
  const { engine, orderId, request, payUrl } = call;
  let visit = await visitOf(call);
  const attempt = liveCheckout(visit);
  const account = engine.accounts.all.find(({ id }) => id === attempt?.accountId);
  if (!attempt || !account || attempt.id !== request.param("id")) return redirect(payUrl);
  // A checkout that can't be closed may take a second payment, so a buyer who comes again is looked up first.
  const wasThere = attempt.returned || attempt.declinesWhenSent !== null;
  const comesAgain = !account.canClose && (wasThere || visit.now - attempt.createdAt > FIRST_ARRIVAL_MS);
  if (comesAgain) {
    await promptLookUp(engine, orderId);
    visit = await visitOf(call);
  }
  const live = liveCheckout(visit);
  if (live?.id !== attempt.id || !live.action || live.action.kind === "widget") return redirect(payUrl);
  const provider = account.adapter.label;
  const { action } = live;
  // Where the provider has no id for the checkout, each visit opens a new one, and any of them can be paid.
  const opensAnother = live.checkoutId === null && isBeingTried(live) && request.query("warned") === undefined;
  if (comesAgain && request.query("anyway") === undefined && (isUnanswered(live) || opensAnother)) {
    const links = { provider, checkUrl: `${payUrl}/return`, payAnywayUrl: `${payUrl}/attempts/${live.id}?anyway` };
    return show(call, visit, (translator) =>
      askAgainScreen(translator, isUnanswered(live) ? "uncheckedText" : "againText", links),
    );
  }
  await noteSent(engine, live.id);
  if (action.kind === "redirect") return redirect(action.url);
  return show(call, visit, (translator) => handOverScreen(translator, action, provider));
}

/** What the request carries could be forged. It only decides how soon a decline that the provider confirms is shown. */
async function comeBack({ engine, orderId, payUrl, request }: Call): Promise<Response> {
  const fields = new URLSearchParams(request.method === "POST" ? await request.text() : new URL(request.url).search);
  const declinedAt = engine.accounts.all.filter(({ adapter }) => adapter.checkouts.mayFollowDecline?.(fields));
  await noteReturn(
    engine,
    orderId,
    declinedAt.map(({ id }) => id),
  );
  await promptLookUp(engine, orderId);
  return redirect(payUrl);
}

async function backOut({ engine, orderId, payUrl }: Call): Promise<Response> {
  await promptLookUp(engine, orderId);
  return redirect(`${payUrl}?choose`);
}

async function status(call: Call): Promise<Response> {
  // A page that polls would soon use up the order's limit of look-ups, which a buyer who opens the link needs.
  const visit = await (call.request.query("watching") === undefined ? checkedVisit(call) : visitOf(call));
  return Response.json(buyerStatus(visit), { headers: JSON_HEADERS });
}

async function refresh(call: Call): Promise<Response> {
  await promptLookUp(call.engine, call.orderId);
  return Response.json(buyerStatus(await visitOf(call)), { headers: JSON_HEADERS });
}

function badLink(): PaidonceError {
  return new PaidonceError("not_found", "No order has this link. Use the order's payUrl, whole.");
}

/** What went wrong inside is for the log alone. */
export function publicError(error: unknown, engine: Engine | undefined): PaidonceError {
  const known = error instanceof PaidonceError ? error : undefined;
  if (known?.code === "not_found") return badLink();
  if (known?.status !== 503) engine?.log.error({ error: messageOf(error) }, "a buyer's page failed");
  return new PaidonceError(
    known?.status === 503 ? known.code : "internal_error",
    "The order can't be read just now. Try again shortly.",
  );
}

export async function failAsPage(error: PaidonceError, translator: Translator, publicUrl?: string): Promise<Response> {
  if (error.code === "not_found") return render(translator, badLinkScreen(translator), error.status, publicUrl);
  const response = await render(translator, downScreen(translator), error.status, publicUrl);
  response.headers.set("retry-after", RETRY_SECONDS);
  response.headers.set("refresh", RETRY_SECONDS);
  return response;
}

/** Whoever comes back from a provider may have just paid, so they are not told to get a new link. */
function failAsReturn(error: PaidonceError, translator: Translator, publicUrl?: string): Promise<Response> {
  if (error.code !== "not_found") return failAsPage(error, translator, publicUrl);
  return render(translator, unknownReturnScreen(translator), error.status, publicUrl);
}

function failAsJson({ code, status, message }: PaidonceError): Response {
  const headers = new Headers({ ...JSON_HEADERS, "content-type": "application/problem+json" });
  if (status === 503) headers.set("retry-after", RETRY_SECONDS);
  return new Response(JSON.stringify({ title: code, status, code, detail: message }), { status, headers });
}
