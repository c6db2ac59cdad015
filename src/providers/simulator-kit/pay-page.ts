import { html, raw } from "hono/html";
import { z } from "zod";
import { describeAmount, type Money } from "../../platform/money/amounts.ts";
import type { NetworkRequest, NetworkResponse } from "../../platform/network.ts";
import type { PayOptions, PayResult } from "./simulator.ts";
import { type Call, type Route, readForm, redirect } from "./wire.ts";

/** One checkout, as its hosted page shows it. */
export interface PayPage extends Money {
  description: string;
  payable: boolean;
  /** Where "Back to shop" leads. Null if the shop gave no address. */
  backUrl: string | null;
  pay(options: PayOptions): PayResult | null;
}

type Markup = ReturnType<typeof html>;

export const PAY_PAGE_PATH = "/simulator/pay";

const choice = z.object({ outcome: z.enum(["succeeded", "declined", "slow"]) });

const OUTCOME_NOTES = {
  succeeded: "The payment went through.",
  declined: "The payment was declined.",
  slow: "The payment is on its way.",
};

const STYLE = `
body{margin:0;background:#f3f4f6;color:#111827;font:1rem/1.5 system-ui,sans-serif}
header{padding:.6rem 1rem;background:#fde68a;text-align:center}
main{box-sizing:border-box;width:min(26rem,100% - 2rem);margin:2rem auto;padding:1.5rem;background:#fff;
border-radius:.75rem;box-shadow:0 1px 3px #0003;overflow-wrap:anywhere}
h1{margin:0;font-size:1.1rem}.sum{margin:0 0 1rem;font-size:2rem;font-weight:700}
[role=alert]{padding:.75rem;border-left:4px solid #92400e;background:#fffbeb}
form{display:grid;gap:.6rem}a{display:inline-block;margin-top:.75rem;padding:.6rem 0;color:#3730a3}
button{min-height:3rem;border:1px solid #6b7280;border-radius:.5rem;background:#fff;color:inherit;font:inherit;
font-weight:600;cursor:pointer}button:first-of-type{border-color:#3730a3;background:#3730a3;color:#fff}
:focus-visible{outline:3px solid #111827;outline-offset:2px}`;

/** A page in the simulator's frame. `content` comes from hono's `html`, which escapes what is put into it. */
export function simulatorPage(label: string, content: Markup, status = 200): NetworkResponse {
  const page = html`<!doctype html>
<html lang="en">
<head><meta charset="utf-8"><meta name="viewport" content="width=device-width, initial-scale=1">
<title>${label} simulator</title><link rel="icon" href="data:,"><style>${raw(STYLE)}</style></head>
<body><header><strong>${label} simulator.</strong> No real money moves.</header><main>${content}</main></body>
</html>`;
  const headers = { "content-type": "text/html; charset=utf-8", "cache-control": "no-store" };
  return { status, headers, body: String(page) };
}

/** The hosted page, and the buyer's choice on it. */
export function payPageRoutes(label: string, find: (token: string) => PayPage | null): Route[] {
  const show = (call: Call, note?: string): NetworkResponse => {
    const page = find(call.params.token ?? "");
    if (page) return simulatorPage(label, checkout(page, note));
    return simulatorPage(label, html`<h1>There is no such checkout</h1><p>Start again from the shop.</p>`, 404);
  };
  const choose = (call: Call): NetworkResponse => {
    const { outcome } = readForm(call.body, choice);
    const result = find(call.params.token ?? "")?.pay({ outcome });
    if (!result) return show(call);
    const { browserReturn } = result;
    if (!browserReturn) return show(call, OUTCOME_NOTES[outcome]);
    if (browserReturn.method === "GET") return redirect(browserReturn.url);
    return simulatorPage(label, returnForm(browserReturn, OUTCOME_NOTES[outcome]));
  };
  const path = `${PAY_PAGE_PATH}/:token`;
  return [
    { method: "GET", path, kind: "page", answer: (call) => show(call) },
    { method: "POST", path, kind: "page", answer: choose },
  ];
}

function checkout(page: PayPage, note: string | undefined): Markup {
  const buttons = html`<form method="post">
<button name="outcome" value="succeeded">Pay</button>
<button name="outcome" value="declined">Decline</button>
<button name="outcome" value="slow">Pay slowly</button>
</form>`;
  return html`<h1>${page.description}</h1>
<p class="sum">${describeAmount(page.amountMinor, page.currency)}</p>
${note && html`<p role="alert">${note}</p>`}
${page.payable ? buttons : html`<p>This checkout takes no more payments.</p>`}
${page.backUrl && /^https?:/i.test(page.backUrl) && html`<a href="${page.backUrl}">Back to shop</a>`}`;
}

/** With no script, only a press of a button can make a browser POST. */
function returnForm({ url, body }: NetworkRequest, note: string): Markup {
  const fields = [...new URLSearchParams(body)].map(
    ([name, value]) => html`<input type="hidden" name="${name}" value="${value}">`,
  );
  return html`<h1>${note}</h1><p>The shop will show you your order.</p>
<form method="post" action="${url}">${fields}<button>Continue to shop</button></form>`;
}
