import { parse } from "csv-parse/sync";
import { stringify } from "csv-stringify/sync";
import { BUYER } from "../conformance/stand-in.ts";
import type { Played } from "./play.ts";
import type { Exchange } from "./session.ts";
import { withStandIns } from "./stand-ins.ts";

// Each is matched against a field's name, as lower-case words with spaces between.
const SECRET =
  /\b(secret|password|passphrase|signature|assertion|(access|refresh|id|client|session) token|(api|merchant|private) ?key)\b/;
/** Anyone who has such a link can read about the buyer. */
const PRIVATE_LINK = /\b(receipt|invoice) (url|pdf)\b/;
const PERSONAL =
  /\b(e?mail|phone|mobile|msisdn|contact|address|street|city|postal|zip|ip|vpa|iban|birth|dob|party|\w*holder|(first|last|sur|user)?name|billing|shipping|beneficiary|number|pan|fingerprint|tax ids?|national|civil|user agent)\b/;
/** What another system on the account wrote here could be anything. */
const FREE_TEXT =
  /\b(description|metadata|notes?|comments?|memo|narration|custom|evidence|user defined|merchant data)\b/;
/** Charges a saved card, or opens a checkout. */
const TOKEN = /\b(token( id)?|(authorization|access) code|payment method)$/;
/** Some such fields hold a plain word instead. */
const TOKEN_VALUE = /^(?=.*\d)[\w+/=-]{10,}$/;
/** Says what an object is, and nothing of a person. */
const STRUCTURAL = /^(id|typename|object|type|status)$/;

const HEADERS_KEPT = /^(content-type|retry-after|.*idempoten.*|.*request-id|.*version)$/i;
const EMAIL = /[\w.+-]{1,64}(@|%40)[a-z\d-]{1,63}(\.[a-z\d-]{1,63})+/gi;
const REMOVED = "[removed]";

type Kind = "plain" | "free_text" | "personal" | "secret";

function wordsOf(field: string): string {
  return field
    .replace(/([a-z])([A-Z])/g, "$1 $2")
    .replace(/[^a-z]+/gi, " ")
    .trim()
    .toLowerCase();
}

function kindOf(field: string, around: Kind): Kind {
  const words = wordsOf(field);
  if (around === "secret" || SECRET.test(words) || PRIVATE_LINK.test(words)) return "secret";
  if (around === "personal" && STRUCTURAL.test(words)) return "plain";
  if (around === "personal" || PERSONAL.test(words)) return "personal";
  return FREE_TEXT.test(words) && !/\berror\b/.test(words) ? "free_text" : around;
}

/** Removes secrets and personal data from a run. A value keeps its shape, so that the adapter can still read the reply. */
export function redact(played: Played[], secrets: string[], runId: string): Played[] {
  const spellings = secrets
    .filter(Boolean)
    .flatMap((secret) => [secret, encodeURIComponent(secret), JSON.stringify(secret).slice(1, -1)]);
  const sent = played.flatMap(({ exchanges }) => exchanges.map(({ request }) => request.body ?? "")).join();

  const tokens = new Set<string>();
  function noteToken(name: unknown, value: unknown): void {
    if (typeof name !== "string" || !TOKEN.test(wordsOf(name))) return;
    const token = typeof value === "object" && value !== null && "id" in value ? value.id : value;
    if (typeof token === "string" && TOKEN_VALUE.test(token)) tokens.add(token);
  }

  function text(value: string): string {
    return spellings.reduce((rest, secret) => rest.replaceAll(secret, REMOVED), value).replace(EMAIL, BUYER.email);
  }

  function field(value: string, kind: Kind): string {
    if (kind === "secret") return value && REMOVED;
    const isOurs = value.includes(`${runId}-`) || (kind === "free_text" && sent.includes(value));
    // Some providers put a whole document, as JSON or CSV, in one field.
    if (kind === "plain" || isOurs) return /^\{"|\n/.test(value) ? body(value) : text(value);
    return value.includes("@") ? BUYER.email : value.replace(/\p{L}/gu, "x").replace(/\p{N}/gu, "0");
  }

  function json(value: unknown, kind: Kind): unknown {
    if (typeof value === "string") return field(value, kind);
    if (typeof value !== "object" || value === null) return value;
    if (JSON.isRawJSON(value)) return kind === "plain" ? value : 0;
    if (Array.isArray(value)) return value.map((item) => json(item, kind));
    const fields = value as Record<string, unknown>;
    noteToken(fields.object ?? fields.entity, value);
    for (const [name, item] of Object.entries(fields)) noteToken(name, item);
    // An error's description is the provider's own, and is what a failure is read by.
    const inner = ([name, item]: [string, unknown]): unknown =>
      name === "description" && "code" in value ? json(item, kind) : json(item, kindOf(name, kind));
    return Object.fromEntries(Object.entries(value).map((entry) => [entry[0], inner(entry)]));
  }

  function form(value: string): string {
    for (const [name, item] of new URLSearchParams(value)) noteToken(name, item);
    const pairs = [...new URLSearchParams(value)].map(([name, item]) => [name, field(item, kindOf(name, "plain"))]);
    return String(new URLSearchParams(pairs));
  }

  function csv(value: string): string {
    const [header = [], ...rows]: string[][] = parse(value, { bom: true, skip_empty_lines: true });
    for (const row of rows) for (const [column, item] of row.entries()) noteToken(header[column], item);
    const cell = (item: string, column: number): string => field(item, kindOf(header[column] ?? "", "plain"));
    return stringify([header, ...rows.map((row) => row.map(cell))]);
  }

  function body(value: string): string {
    try {
      if (/^\s*[[{"]/.test(value) && !/^"[^"\n]*",/.test(value))
        return JSON.stringify(json(JSON.parse(value, keepDigits), "plain"));
      if (/^[^\s=<]+=\S*$/.test(value)) return form(value);
      return /^[^\n<({]*,[^\n<({]*\n/.test(value) ? csv(value) : text(value);
    } catch {
      // Its fields can't be told apart, so none of it is safe to keep.
      return `[removed: ${value.length} characters that could not be parsed]`;
    }
  }

  function headers<Value>(all: Record<string, Value> = {}): Record<string, Value> {
    return Object.fromEntries(Object.entries(all).filter(([name]) => HEADERS_KEPT.test(name)));
  }

  function exchange({ at, request, response, error }: Exchange): Exchange {
    const { origin, pathname, search } = new URL(request.url);
    const url = text(`${origin}${pathname}`) + (search && `?${form(search)}`);
    return {
      at,
      request: {
        method: request.method,
        url,
        headers: headers(request.headers),
        body: request.body && body(request.body),
      },
      response: response && { status: response.status, headers: headers(response.headers), body: body(response.body) },
      error: error && text(error),
    };
  }

  const redacted = played.map(({ detail, exchanges, bodies, ...rest }) => ({
    ...rest,
    detail: text(detail),
    exchanges: exchanges.map(exchange),
    bodies: bodies.map((each) => each.map(body)),
  }));
  return JSON.parse(withStandIns(JSON.stringify(redacted), tokens));
}

/** An id past 2^53, or a sum such as 10.50, must come back as it was written. */
function keepDigits(_name: string, value: unknown, context?: { source?: string }): unknown {
  return typeof value === "number" && context?.source ? JSON.rawJSON(context.source) : value;
}
