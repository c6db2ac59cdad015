import { hash } from "node:crypto";
import { type Context, Hono } from "hono";
import { generateCookie, getCookie } from "hono/cookie";
import { getCustomer } from "../../../billing/customers/customers.ts";
import { findLink, mailNewLink, type StoredLink } from "../../../billing/customers/links.ts";
import { shopsAddressOf } from "../../../billing/memberships/letters.ts";
import { type MembershipRow, willRenew } from "../../../billing/memberships/membership.ts";
import { findMembership, readMembership } from "../../../billing/memberships/read.ts";
import * as own from "../../../billing/memberships/self-service.ts";
import type { Engine } from "../../../core/engine/engine.ts";
import { shopIn } from "../../../core/settings/language.ts";
import { messageSetting } from "../../../core/settings/mail.ts";
import { removeCard } from "../../../flows/cards/cards.ts";
import { pageQuery } from "../../../platform/database/pages.ts";
import { type ErrorCode, messageOf, PaidonceError } from "../../../platform/errors.ts";
import { id } from "../../../platform/input.ts";
import { DAY, SECOND } from "../../../platform/time.ts";
import { redirect, render, type Screen } from "../frame.ts";
import { badLinkScreen } from "../screens.ts";
import { translatorFor } from "../translator.ts";
import { type OwnMembership, readAccount, readOwnMembership } from "./account.ts";
import { overviewScreen } from "./overview.ts";
import * as screens from "./screens.ts";
import type { Problem, View } from "./view.ts";

/** One request whose link is known. */
interface Call extends View {
  request: Context["req"];
  token: string;
  link: StoredLink;
}

type Answer = (call: Call) => Promise<Response>;

/** Brings a member back from the provider's page. An address with the token in it would be kept on the order, and by the provider. */
const COOKIE = "paidonce_member";

const LOCALE = `
  select coalesce((select locale from paidonce.memberships where customer_id = $1 order by position + 0 desc limit 1),
    (select locale from paidonce.orders where customer_id = $1 order by position desc limit 1)) as locale`;

const CARD_PROBLEMS: Partial<Record<ErrorCode, Problem>> = {
  provider_unavailable: "providerProblem",
  payment_processing: "earlierCheckoutProblem",
  too_many_attempts: "tooManyProblem",
  checkout_refused: "cardRefusedProblem",
  amount_not_accepted: "cardRefusedProblem",
  not_supported: "cardRefusedProblem",
};

/** The member's own page. It sits under `/pay`, which is already open to the public. The caller limits bodies. */
export function memberPages(ready: () => Promise<Engine>): Hono {
  const route =
    (answer: Answer, whenExpired: Answer = expired) =>
    async (c: Context) => {
      const acceptLanguage = c.req.header("accept-language");
      let engine: Engine | undefined;
      try {
        engine = await ready();
        const { shop, publicUrl } = engine.settings;
        const translator = translatorFor(shop, acceptLanguage);
        if (isFromOtherSite(c.req, publicUrl))
          return await render(translator, screens.otherSiteScreen(translator), 403, publicUrl);
        const token = c.req.param("token") ?? getCookie(c, COOKIE) ?? "";
        const link = await findLink(engine, token);
        if (!link) return await render(translator, badLinkScreen(translator), 404, publicUrl);
        await engine.links.keepFresh();
        const [latest] = await engine.db.query<{ locale: string | null }>(LOCALE, [link.customerId]);
        const spoken = translatorFor(shopIn(shop, latest?.locale), acceptLanguage);
        const call = {
          engine,
          translator: spoken,
          home: `${engine.links.member()}/${token}`,
          request: c.req,
          token,
          link,
        };
        return await (link.expiresAt > engine.clock.now() ? answer : whenExpired)(call);
      } catch (error) {
        const status = error instanceof PaidonceError && error.status === 503 ? 503 : 500;
        if (status === 500) engine?.log.error({ error: messageOf(error) }, "a member's page failed");
        const translator = translatorFor(engine?.settings.shop ?? {}, acceptLanguage);
        return render(translator, screens.accountDownScreen(translator), status, engine?.settings.publicUrl);
      }
    };
  const goHome: Answer = async ({ home }) => redirect(home);
  const both = ["GET", "POST"];

  return new Hono()
    .basePath("/pay/member")
    .get("/", route(goHome))
    .get("/:token", route(overview))
    .post("/:token/new-link", route(goHome, sendNewLink))
    .on(both, "/:token/memberships/:id/cancel", route(aboutMembership(cancel)))
    .post("/:token/memberships/:id/resume", route(aboutMembership(resume)))
    .on(both, "/:token/memberships/:id/card", route(aboutMembership(changeCard)))
    .on(both, "/:token/cards/:id/remove", route(remove));
}

/**
 * No form is taken without the link's token, so another site can post only if the link has leaked to it. Even then a
 * browser gives it away. Our own pages send no referrer, which makes their origin "null".
 */
function isFromOtherSite(request: Context["req"], publicUrl: string): boolean {
  if (request.method !== "POST") return false;
  const site = request.header("sec-fetch-site");
  if (site) return site !== "same-origin";
  return !["null", new URL(publicUrl).origin].includes(request.header("origin") ?? "null");
}

function show({ translator, engine, link }: Call, screen: Screen, status = 200): Promise<Response> {
  const frame = { testMode: engine.accounts.defaultMode === "test", backUrl: link.returnUrl };
  return render(translator, { ...screen, ...frame }, status, engine.settings.publicUrl);
}

async function overview(call: Call): Promise<Response> {
  const cursor = (list: string): string | undefined => pageQuery.cursor.safeParse(call.request.query(list)).data;
  const cursors = { payments: cursor("payments"), invoices: cursor("invoices") };
  return show(call, overviewScreen(call, await readAccount(call.engine, call.link.customerId, cursors)));
}

async function stale(call: Call): Promise<Response> {
  const account = await readAccount(call.engine, call.link.customerId);
  return show(call, overviewScreen(call, account, "staleAccountProblem"), 409);
}

/** The membership whose member can be mailed a new link, if this one came by mail. */
async function mailable({ engine, link: { membershipId } }: Call): Promise<string | null> {
  if (membershipId === null || !messageSetting(engine.settings.email, "memberLink")) return null;
  return (await shopsAddressOf(engine, await readMembership(engine.db, membershipId))) && membershipId;
}

async function expired(call: Call): Promise<Response> {
  return show(call, screens.expiredScreen(call, (await mailable(call)) !== null), 410);
}

async function sendNewLink(call: Call): Promise<Response> {
  const membershipId = await mailable(call);
  if (membershipId === null) return expired(call);
  await mailNewLink(call.engine, membershipId);
  return show(call, screens.newLinkScreen(call));
}

/** Null unless a form was sent. */
async function formOf({ request }: Call): Promise<URLSearchParams | null> {
  return request.method === "POST" ? new URLSearchParams(await request.text()) : null;
}

type MembershipAnswer = (call: Call, membership: OwnMembership, form: URLSearchParams | null) => Promise<Response>;

function aboutMembership(answer: MembershipAnswer): Answer {
  return async (call) => {
    const { engine, request, link, translator } = call;
    const membershipId = id.safeParse(request.param("id")).data ?? "";
    const row = await findMembership(engine.db, membershipId);
    if (row?.customerId !== link.customerId) return show(call, badLinkScreen(translator), 404);
    return answer(call, await readOwnMembership(engine, row), await formOf(call));
  };
}

/** Does what a form asks, unless it is stale. A second press of its button finds the work done, and is not an error. */
async function act(
  call: Call,
  { row }: OwnMembership,
  form: URLSearchParams,
  { isDone, work }: { isDone(row: MembershipRow): boolean; work(): Promise<Response | undefined> },
): Promise<Response> {
  if (form.get("seen") === own.stampOf(row) && row.endedAt === null) {
    try {
      return (await work()) ?? redirect(call.home);
    } catch (error) {
      if (!(error instanceof PaidonceError && error.code === "transition_refused")) throw error;
    }
  }
  return isDone(await readMembership(call.engine.db, row.id)) ? redirect(call.home) : stale(call);
}

const isCancelled = ({ cancelAtPeriodEnd, endedAt }: MembershipRow): boolean => cancelAtPeriodEnd || endedAt !== null;

const cancel: MembershipAnswer = async (call, membership, form) => {
  const { row } = membership;
  if (form) return act(call, membership, form, { isDone: isCancelled, work: () => own.cancelOwn(call.engine, row) });
  return isCancelled(row) ? redirect(call.home) : show(call, screens.cancelScreen(call, membership));
};

const resume: MembershipAnswer = (call, membership, form) =>
  act(call, membership, form ?? new URLSearchParams(), {
    isDone: (row) => !isCancelled(row),
    work: () => own.resumeOwn(call.engine, membership.row),
  });

const changeCard: MembershipAnswer = async (call, membership, form) => {
  const { engine, link } = call;
  const { row } = membership;
  const { cards } = await getCustomer(engine, link.customerId);
  const ask = (problem?: Problem, status?: number): Promise<Response> =>
    show(call, screens.cardScreen(call, membership, cards, problem), status);
  if (!form) return willRenew(row) ? ask() : redirect(call.home);

  const choice = form.get("card");
  const card = cards.find(({ id }) => id === choice);
  const account = own.accountsForNewCard(engine, row).find(({ name }) => screens.NEW_CARD + name === choice);
  const work = async (): Promise<Response | undefined> => {
    try {
      if (card) return await own.chooseOwnCard(engine, row, card.id);
      if (!account) return await ask("choiceProblem", 400);
      const consent = screens.cardConsent(call, membership);
      return leaveFor(call, await own.startOwnCard(engine, row, { account: account.name, consent }));
    } catch (error) {
      if (!(error instanceof PaidonceError && CARD_PROBLEMS[error.code])) throw error;
      engine.log.warn({ membershipId: row.id, error: error.message }, "a member could not change their card");
      return ask(CARD_PROBLEMS[error.code], error.status);
    }
  };
  return act(call, membership, form, { isDone: ({ cardId }) => cardId !== null && cardId === choice, work });
};

function leaveFor({ engine, token }: Call, url: string): Response {
  const { pathname: path, protocol } = new URL(engine.links.member());
  const options = {
    path,
    httpOnly: true,
    sameSite: "Lax",
    secure: protocol === "https:",
    maxAge: DAY / SECOND,
  } as const;
  const response = redirect(url);
  response.headers.set("set-cookie", generateCookie(COOKIE, token, options));
  return response;
}

const USERS =
  "select id from paidonce.memberships where customer_id = $1 and card_id = $2 and ended_at is null order by id";

async function remove(call: Call): Promise<Response> {
  const { engine, link, request, home } = call;
  const card = (await getCustomer(engine, link.customerId)).cards.find(({ id }) => id === request.param("id"));
  if (!card) return redirect(home);
  const users = await engine.db.query(USERS, [link.customerId, card.id]);
  const seen = hash("sha256", JSON.stringify([card.consent.at, users])).slice(0, 24);
  const form = await formOf(call);
  if (!form) return show(call, screens.removeCardScreen(call, card, { isUsed: users.length > 0, seen }));
  if (form.get("seen") !== seen) return stale(call);
  await removeCard(engine, link.customerId, card.id, own.THE_MEMBER);
  return redirect(home);
}
