import { z } from "zod";
import type { NetworkResponse } from "../../../../platform/network.ts";
import { DAY, HOUR, isoTime } from "../../../../platform/time.ts";
import { type Call, json, type Route, readForm, readJson, readRoute } from "../../../simulator-kit/index.ts";
import { addLink, type Link, type State, signatureOf } from "./state.ts";

const ROOT = "/public-api/v1/api";
const BY_REFERENCE = `${ROOT}/getStatus/external`;

/** Dates in the history are taken as South African. */
const UTC_OFFSET_MS = 2 * HOUR;

const newLink = z.object({
  entityID: z.string().min(1),
  amount: z.int().positive(),
  currency: z.literal("ZAR"),
  requesterUrl: z.url(),
  mode: z.literal("live"),
  description: z.string().default(""),
  externalTransactionID: z.string().min(1),
  urls: z.object({
    callbackUrl: z.url(),
    successPageUrl: z.url(),
    failurePageUrl: z.url(),
    cancelUrl: z.url().optional(),
  }),
});

const byReference = z.object({ externalReference: z.string() });
const dates = z.object({ startDate: z.iso.date(), endDate: z.iso.date() });

/** The signature is checked against the body as iKhokha would write it, so any other spelling fails. */
export function isSigned(state: State, { path, query, headers, body }: Call): boolean {
  const target = state.quirks.signsQuery && path === BY_REFERENCE ? `${path}?${query}` : path;
  return headers["ik-appid"] === state.appId && headers["ik-sign"] === signatureOf(state, target + compact(body));
}

function compact(body: string): string {
  try {
    return JSON.stringify(JSON.parse(body));
  } catch {
    return body;
  }
}

export function routes(state: State): Route[] {
  const { links, quirks } = state;
  const status = (link: Link | undefined): NetworkResponse => {
    if (link) return json(shown(state, link));
    const message = quirks.missingStatus === 500 ? "Internal server error" : "Paylink not found";
    return json({ message }, quirks.missingStatus);
  };
  return [
    { method: "POST", path: `${ROOT}/payment`, kind: "write", answer: ({ body }) => createLink(state, body) },
    readRoute(BY_REFERENCE, ({ query }) =>
      status(links.lagged.by("reference", readForm(query, byReference).externalReference).at(-1)),
    ),
    readRoute(`${ROOT}/getStatus/:id`, ({ params }) => status(links.lagged.get(params.id ?? ""))),
    readRoute(`${ROOT}/payments/history`, ({ query }) => history(state, query)),
  ];
}

function createLink(state: State, body: string): NetworkResponse {
  const { externalTransactionID, amount, description, urls } = readJson(body, newLink);
  if (state.quirks.repeatedReference === "refused" && state.links.by("reference", externalTransactionID).length > 0) {
    return json({ responseCode: "94", message: "Duplicate externalTransactionID" });
  }
  const { id } = addLink(state, { reference: externalTransactionID, amount, description, urls, paidAt: null });
  const paylinkUrl = state.world.payPageUrl(id);
  return json({ responseCode: "00", message: "", paylinkUrl, paylinkID: id, externalTransactionID });
}

function history(state: State, query: string): NetworkResponse {
  const { startDate, endDate } = readForm(query, dates);
  const from = Date.parse(startDate) - UTC_OFFSET_MS;
  const to = Date.parse(endDate) - UTC_OFFSET_MS + (state.quirks.includesEndDate ? DAY : 0);
  const data = Array.from(state.links.lagged.newestFirst({ from, to }), (link) => shown(state, link));
  return json(state.quirks.wrapsHistory ? { data } : data);
}

function shown({ quirks }: State, { id, paidAt, createdAt, amount, description }: Link): object {
  return {
    paylinkID: id,
    status: paidAt === null ? quirks.unpaidStatus : "PAID",
    createdAt: isoTime(createdAt),
    amount,
    ...(quirks.returnsDescription && { description }),
  };
}
