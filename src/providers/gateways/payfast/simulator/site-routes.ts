import { html } from "hono/html";
import { BadInput, json, type Route, redirect, simulatorPage } from "../../../simulator-kit/index.ts";
import type { State, Visit } from "./state.ts";
import { digest, type Pairs, phpQuery } from "./wire.ts";

const numbered = (stem: string): string[] => [1, 2, 3, 4, 5].map((number) => `${stem}${number}`);

const SIGNING_ORDER = [
  ..."merchant_id merchant_key return_url cancel_url notify_url fica_idnumber name_first name_last".split(" "),
  ..."email_address cell_number m_payment_id amount item_name item_description".split(" "),
  ...numbered("custom_int"),
  ...numbered("custom_str"),
  ..."email_confirmation confirmation_address payment_method subscription_type billing_date".split(" "),
  ..."recurring_amount frequency cycles".split(" "),
];

const CHARACTERS_MAX = { email_address: 100, m_payment_id: 100, item_name: 100, item_description: 255 };

/** Gives the visit, or what is wrong with the form. */
function takeForm(state: State, body: string): Visit | string {
  const form = new URLSearchParams(body);
  const pairs: Pairs = SIGNING_ORDER.map((name) => [name, (form.get(name) ?? "").replaceAll("\\", "").trim()]);
  const given = pairs.filter(([, value]) => value !== "");
  const fields: Visit["fields"] = Object.fromEntries(given);
  if (fields.merchant_id !== state.merchantId || fields.merchant_key !== state.merchantKey) return "Invalid merchant";
  const checksSignature = form.has("signature") || state.quirks.requiresSignature;
  if (checksSignature && form.get("signature") !== digest([...given, ["passphrase", state.passphrase]])) {
    return "Generated signature does not match submitted signature";
  }
  if (!fields.item_name || !/^\d+\.\d\d$/.test(fields.amount ?? "")) return "item_name and amount are required";
  const long = Object.entries(CHARACTERS_MAX).find(([name, most]) => [...(fields[name] ?? "")].length > most);
  if (long) return `${long[0]} is too long`;
  const cents = Number(fields.amount?.replace(".", ""));
  if (cents < 500 && !(cents === 0 && fields.subscription_type)) return "The amount must be at least R5.00";
  return state.visits.put({
    id: state.world.random(32),
    attemptId: fields.m_payment_id ?? null,
    cents,
    fields,
    paid: false,
  });
}

/** What PayFast serves on its site, apart from the API. */
export function siteRoutes(state: State): Route[] {
  return [
    {
      method: "POST",
      path: "/eng/process",
      kind: "page",
      answer({ body }) {
        const visit = takeForm(state, body);
        if (typeof visit === "string") return simulatorPage("PayFast", html`<h1>${visit}</h1>`, 400);
        return redirect(state.world.payPageUrl(visit.id));
      },
    },
    {
      method: "POST",
      path: "/onsite/process",
      kind: "write",
      open: true,
      answer({ body }) {
        const visit = new URLSearchParams(body).get("email_address")
          ? takeForm(state, body)
          : "email_address is required";
        if (typeof visit === "string") throw new BadInput(visit);
        return json({ uuid: visit.id });
      },
    },
    {
      method: "POST",
      path: "/eng/query/validate",
      kind: "read",
      open: true,
      answer({ body }) {
        const known = state.announced.has(phpQuery([...new URLSearchParams(body)]));
        return { status: 200, headers: { "content-type": "text/plain" }, body: known ? "VALID" : "INVALID" };
      },
    },
  ];
}
