import { createHmac } from "node:crypto";
import { z } from "zod";
import { formatAmount, type Money, parseAmount } from "../../../../platform/money/amounts.ts";
import type { NetworkResponse } from "../../../../platform/network.ts";
import { type Instant, isoTime, MINUTE } from "../../../../platform/time.ts";
import { BadInput, checked, type Failure, json, type KeyPolicy } from "../../../simulator-kit/index.ts";
import type { Invoice, State } from "./state.ts";

const jsonNumber = z.custom<RawJSON>(JSON.isRawJSON, "must be a number").transform(({ rawJSON }) => rawJSON);

/** Dinars as a JSON number, read as fils. */
export const fils = jsonNumber
  .pipe(z.string().regex(/^\d{1,12}(\.\d{1,3})?$/, "must have at most three decimals"))
  .transform((dinars) => parseAmount(dinars, "KWD"))
  .pipe(z.int().positive());

export const pageNumber = jsonNumber.transform(Number).pipe(z.int().positive());
export const instant = z.iso.datetime().transform(Date.parse);

export function readBody<Schema extends z.ZodType>(body: string, schema: Schema): z.output<Schema> {
  let input: unknown;
  try {
    input = JSON.parse(body, (_key, value, { source = "" }) =>
      typeof value === "number" ? JSON.rawJSON(source) : value,
    );
  } catch {
    throw new BadInput("The body is not valid JSON.");
  }
  return checked(schema, input);
}

/** Sums are written with no padding: "20" and "0.4". */
export function decimal({ amountMinor, currency }: Money): string {
  return formatAmount(amountMinor, currency)
    .replace(/(\.\d*?)0+$/, "$1")
    .replace(/\.$/, "");
}

export function timestamp(at: Instant): string {
  return isoTime(at).replace("Z", "0000Z");
}

export function ok({ quirks }: State, Data: unknown, status = 200): NetworkResponse {
  const body = JSON.stringify({
    IsSuccess: quirks.otherSpellings ? "true" : true,
    Message: "",
    ValidationErrors: null,
    Data,
  });
  return { status, headers: { "content-type": "application/json" }, body };
}

export function noMatch({ quirks }: State, message: string): NetworkResponse {
  const [IsSuccess, Message] = quirks.otherSpellings ? ["false", `${message}!`] : [false, message];
  return json({ IsSuccess, Message, ValidationErrors: null, Data: null }, quirks.notFoundStatus);
}

export function failure({ quirks }: State, { status, message, field }: Failure): NetworkResponse {
  if (status === 401) return { status, headers: {}, body: "" };
  if (status !== 400) return json({ Message: message, MessageDetail: message }, status);
  const errors = {
    [quirks.otherSpellings ? "FieldsErrors" : "ValidationErrors"]: [{ Name: field ?? "", Error: message }],
  };
  return json({ IsSuccess: false, Message: "Invalid data", ...errors, Data: null }, status);
}

/** A known key gives the first answer, even to another body. */
export function keyPolicy({ quirks }: State): KeyPolicy | undefined {
  if (quirks.keys === "none") return undefined;
  return {
    keyOf: ({ method, path, headers }) =>
      method !== "GET" && /^\/(v3\/payments|v2\/MakeRefund)/.test(path) ? headers["idempotency-key"] : undefined,
    lifetimeMs: 250 * MINUTE,
    keeps: ({ status }) => quirks.keys === "all_answers" || status < 300,
    ...(quirks.locksKeys && { inUse: () => json({ IsSuccess: false, Message: "The request is in progress" }, 409) }),
  };
}

const EVENT_CODES = {
  PAYMENT_STATUS_CHANGED: 1,
  REFUND_STATUS_CHANGED: 2,
  BALANCE_TRANSFERRED: 3,
  DISPUTE_STATUS_CHANGED: 6,
};

/** Logs an event and sends it. Only `signed` is under the signature. */
export function announce(
  state: State,
  Name: keyof typeof EVENT_CODES,
  about: Invoice | null,
  Data: object,
  signed: string,
): void {
  const { world, quirks } = state;
  if (Name === "PAYMENT_STATUS_CHANGED" && !quirks.announcesPayments) return;
  const id = `WH-${state.nextId()}`;
  const at = world.now();
  const Event = { Code: EVENT_CODES[Name], Name, CountryIsoCode: "KWT", CreationDate: timestamp(at), Reference: id };
  const signature = createHmac("sha256", state.webhookSecret).update(signed).digest("base64");
  const { body } = state.events.put({ id, at, signature, body: { Event, Data } });
  const headers = { "MyFatoorah-Signature": signature, "MyFatoorah-Webhook-Version": "v2" };
  world.raise({
    type: Name,
    attemptId: about?.externalId ?? null,
    sign: () => ({ headers, body: JSON.stringify(body) }),
  });
}
