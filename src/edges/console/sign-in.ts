import type { Context } from "hono";
import { html } from "hono/html";
import type { Engine } from "../../core/engine/engine.ts";
import type { Settings } from "../../core/settings/options.ts";
import { PaidonceError } from "../../platform/errors.ts";
import { field, hidden } from "./fields.ts";
import { redirect, renderAlone } from "./frame.ts";
import { note } from "./parts.ts";
import { consolePath, signIn } from "./session.ts";

export function closedPage(): Promise<Response> {
  const content = html`<p>Nobody can sign in until the config has <code>console.operators</code>, or the app passes
<code>console.identify</code>.</p>`;
  return renderAlone({ title: "The console is closed", content, status: 403 });
}

/** `next` is the console path to go on to. */
export function signInPage(settings: Settings, next: string, name = "", problem?: PaidonceError): Promise<Response> {
  const { operators, identify, signInUrl } = settings.console;
  const form = html`<form class="stack" method="post" action="${consolePath(settings.publicUrl)}/sign-in">${hidden({ next })}
${field({ name: "name", label: "Name", autocomplete: "username" }, name)}
${field({ name: "password", label: "Password", type: "password", autocomplete: "current-password" })}
<button class="button first">Sign in</button></form>`;
  const throughHost = signInUrl
    ? html`<p><a href="${signInUrl}">Sign in through the app</a></p>`
    : identify && html`<p>Sign in to the app with an account that may see payments, then load this page again.</p>`;
  const content = [problem && note(problem.message, "bad"), operators.length > 0 && form, throughHost];
  return renderAlone({ title: "Sign in", content, status: problem?.status ?? 401 }, settings.shop.name);
}

export async function takeSignIn(c: Context, engine: Engine, form: Record<string, string>): Promise<Response> {
  const { name = "", password = "", next = "" } = form;
  try {
    await signIn(c, engine, name, password);
  } catch (error) {
    if (!(error instanceof PaidonceError) || error.status >= 500) throw error;
    const response = await signInPage(engine.settings, next, name, error);
    if (error.status === 429) response.headers.set("retry-after", "60");
    return response;
  }
  const inConsole = /^(\/[\w-]+)*(\?[!-~]*)?$/.test(next);
  return withCookies(c, redirect(consolePath(engine.settings.publicUrl) + (inConsole ? next : "")));
}

/** Adds the cookies that were set on the context. */
export function withCookies(c: Context, response: Response): Response {
  for (const cookie of c.res.headers.getSetCookie()) response.headers.append("set-cookie", cookie);
  return response;
}
