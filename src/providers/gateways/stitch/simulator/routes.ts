import { z } from "zod";
import type { NetworkResponse } from "../../../../platform/network.ts";
import { HOUR, SECOND } from "../../../../platform/time.ts";
import {
  BadInput,
  type Call,
  type Failure,
  json,
  type Route,
  readForm,
  redirect,
} from "../../../simulator-kit/index.ts";
import { execute, kindOfCall } from "./executor.ts";
import type { State } from "./state.ts";
import { PAGE_PATH } from "./views.ts";

const TOKEN_PATH = "/connect/token";
const TOKEN_LIFE_MS = HOUR;
const SCOPES = [
  "client_paymentrequest",
  "client_refund",
  "client_recurringpaymentconsentrequest",
  "transaction_initiate",
];

const signInForm = z.object({
  grant_type: z.literal("client_credentials"),
  audience: z.literal("https://secure.stitch.money/connect/token"),
  client_id: z.string(),
  client_secret: z.string(),
  scope: z.string().transform((scope) => scope.split(" ")),
});

const pageQuery = z.object({ id: z.string(), redirect_uri: z.url({ protocol: /^https?$/ }).optional() });

/** Undefined without a token that is still good. */
export function scopesOf({ tokens, world }: State, { headers }: Call): string[] | undefined {
  const held = tokens.get(headers.authorization ?? "");
  return held && world.now() < held.until ? held.scopes : undefined;
}

function signIn(state: State, { body }: Call): NetworkResponse {
  const { world, tokens } = state;
  const { client_id: id, client_secret: secret, scope: scopes } = readForm(body, signInForm);
  if (id !== state.clientId || secret !== state.clientSecret) return json({ error: "invalid_client" }, 400);
  if (scopes.some((scope) => !SCOPES.includes(scope))) return json({ error: "invalid_scope" }, 400);
  for (const [header, { until }] of tokens) if (until <= world.now()) tokens.delete(header);
  const token = world.random(64);
  tokens.set(`Bearer ${token}`, { scopes, until: world.now() + TOKEN_LIFE_MS });
  return json({
    access_token: token,
    expires_in: TOKEN_LIFE_MS / SECOND,
    token_type: "Bearer",
    scope: scopes.join(" "),
  });
}

function openPage(state: State, { query }: Call): NetworkResponse {
  const { id, redirect_uri: returnUrl } = readForm(query, pageQuery);
  if (returnUrl) {
    const { pathname } = new URL(returnUrl);
    state.listedReturnPath ??= pathname;
    if (pathname !== state.listedReturnPath) throw new BadInput("The redirect_uri is not on the client's list.");
  }
  if (returnUrl && (state.requests.get(id) ?? state.consents.get(id))) state.returnUrls.set(id, returnUrl);
  return redirect(state.world.payPageUrl(id));
}

export function routes(state: State): Route[] {
  return [
    { method: "POST", path: TOKEN_PATH, kind: "write", open: true, answer: (call) => signIn(state, call) },
    {
      method: "POST",
      path: "/graphql",
      kind: kindOfCall,
      answer: (call) => execute(call, { state, scopes: scopesOf(state, call) ?? [] }),
    },
    { method: "GET", path: PAGE_PATH, kind: "page", answer: (call) => openPage(state, call) },
  ];
}

export function failure({ status, message }: Failure, { path }: Call): NetworkResponse {
  if (path === TOKEN_PATH && status === 401) return json({ error: "invalid_client" }, 400);
  if (path === TOKEN_PATH) return json({ error: status === 400 ? "invalid_request" : "server_error" }, status);
  if (status === 401) return json({ errors: [{ message, extensions: { code: "UNAUTHENTICATED" } }] });
  const code = status === 400 ? "BAD_USER_INPUT" : "INTERNAL_SERVER_ERROR";
  // A fault inside Stitch is a GraphQL error like any other, and comes with 200.
  return json({ errors: [{ message, extensions: { code } }] }, status === 500 ? 200 : status);
}
