import { html } from "hono/html";
import type { Payments } from "../../edges/create-payments.ts";
import { messageOf } from "../../platform/errors.ts";
import type { NetworkRequest, NetworkResponse } from "../../platform/network.ts";
import type { CheckoutAction } from "../../providers/contract/adapter.ts";
import type { Delivery, Message, Refusal } from "../../providers/contract/messages.ts";

/** A webhook that verified. */
export interface VerifiedWebhook {
  message: Message;
  body: Buffer;
}

type Verify = (delivery: Pick<Delivery, "body" | "header">) => Promise<Message | Refusal | undefined>;
type Form = Extract<CheckoutAction, { kind: "form" }>;

function page(content: ReturnType<typeof html>): NetworkResponse {
  const body = html`<!doctype html><html lang="en"><meta charset="utf-8"><title>paidonce verify</title>${content}</html>`;
  return { status: 200, headers: { "content-type": "text/html; charset=utf-8" }, body: String(body) };
}

/** What the provider and the buyer's browser reach during a run. */
export class Callbacks {
  readonly heard: VerifiedWebhook[] = [];
  /** Why the latest webhook that did not verify was refused. */
  refusal: string | undefined;
  /** While it is set, it gets the webhooks too. */
  engine: Pick<Payments, "fetch"> | undefined;
  readonly #forms = new Map<string, Form>();
  readonly #verify: Verify;

  constructor(verify: Verify) {
    this.#verify = verify;
  }

  /** A form can't be printed as a link, so it gets a page. Gives its path. */
  show(attemptId: string, form: Form): string {
    const path = `/verify/pay/${attemptId}`;
    this.#forms.set(path, form);
    return path;
  }

  async handle(request: NetworkRequest): Promise<NetworkResponse> {
    const { pathname } = new URL(request.url);
    const form = this.#forms.get(pathname);
    if (form) {
      const fields = form.fields.map(([name, value]) => html`<input type="hidden" name="${name}" value="${value}">`);
      return page(html`<form method="post" action="${form.url}">${fields}<button>Go to the provider</button></form>`);
    }
    if (request.method !== "POST" || !pathname.includes("/webhooks/")) {
      return page(html`<p>You can close this tab, and go back to the terminal.</p>`);
    }
    const { method, url, headers = {}, body = "" } = request;
    const bytes = Buffer.from(body);
    const result = await this.#verify({ body: bytes, header: (name) => headers[name] }).catch(
      (error): Refusal => ({ refused: "malformed", detail: messageOf(error) }),
    );
    if (!result || "refused" in result) {
      this.refusal = result?.detail;
      return { status: 401, headers: {}, body: "" };
    }
    this.heard.push({ message: result, body: bytes });
    const answer = await this.engine?.fetch(new Request(url, { method, headers, body }));
    return { status: answer?.status ?? 200, headers: {}, body: "" };
  }
}
