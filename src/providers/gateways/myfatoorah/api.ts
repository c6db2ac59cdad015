import { z } from "zod";
import type { NetworkRequest } from "../../../platform/network.ts";
import type { ProviderIo } from "../../contract/adapter.ts";
import { ProviderError, type ProviderErrorKind, readAnswer } from "../../contract/provider-error.ts";
import { flag, maybe, parseBody, text } from "./objects.ts";
import type { Account } from "./settings.ts";

const fieldErrors = maybe(z.array(z.object({ Name: maybe(text), Error: maybe(text) })));

const envelope = z.object({
  IsSuccess: maybe(flag),
  Message: maybe(text),
  ValidationErrors: fieldErrors,
  FieldsErrors: fieldErrors,
  Data: z.unknown().optional(),
});

const gatewayError = z.object({ ErrorMessage: text });

/** An answer, whichever of MyFatoorah's shapes it came in. */
export interface Answer {
  httpStatus: number;
  /** `refused` is MyFatoorah's own no, and `invalid` one that names what is wrong with the request. */
  outcome: "worked" | "refused" | "invalid" | "unclear";
  reasons: string[];
  data: unknown;
}

const REASON_CHARACTERS_MAX = 300;

/** Both generations of MyFatoorah's API, for one account and one task. */
export class Api {
  readonly account: Account;
  readonly io: ProviderIo;

  constructor(account: Account, io: ProviderIo) {
    this.account = account;
    this.io = io;
  }

  /** It leaves judging the answer to the caller. */
  async call(method: NetworkRequest["method"], path: string, fields?: object, key?: string): Promise<Answer> {
    const { apiUrl, apiKey } = this.account;
    const headers = {
      authorization: `Bearer ${apiKey}`,
      accept: "application/json",
      ...(fields && { "content-type": "application/json" }),
      ...(key && { "idempotency-key": key }),
    };
    const response = await this.io.request({ method, url: apiUrl + path, headers, body: JSON.stringify(fields) });
    const answer = interpret(response.status, response.body);
    return { ...answer, reasons: answer.reasons.map((reason) => reason.replaceAll(apiKey, "[API key]")) };
  }
}

function interpret(httpStatus: number, responseBody: string): Answer {
  const body = envelope.safeParse(parseBody(responseBody)).data;
  const data = body?.Data;
  if (body?.IsSuccess && httpStatus < 300) return { httpStatus, outcome: "worked", reasons: [], data };

  const fields = [...(body?.ValidationErrors ?? []), ...(body?.FieldsErrors ?? [])];
  const fromGateway = gatewayError.safeParse(data).data?.ErrorMessage;
  const reasons = [body?.Message, fromGateway, ...fields.flatMap((field) => [field.Name, field.Error])];
  const refused = body?.IsSuccess === false && [200, 400, 404, 422].includes(httpStatus);
  const refusal = fields.length > 0 && !fromGateway ? "invalid" : "refused";
  return { httpStatus, outcome: refused ? refusal : "unclear", reasons: reasons.flatMap((each) => each ?? []), data };
}

/** The `Data` of an answer that worked. Any other answer is thrown. */
export function dataOf<Data>(answer: Answer, schema: z.ZodType<Data>): Data {
  if (answer.outcome === "worked") return readAnswer(schema, answer.data);
  const reason = answer.reasons.join("; ").slice(0, REASON_CHARACTERS_MAX) || "no reason given";
  const remedy = answer.httpStatus === 401 ? " (check the key's expiry and permissions, and mode and country)" : "";
  throw new ProviderError(kindOf(answer), `MyFatoorah answered ${answer.httpStatus}: ${reason}${remedy}`);
}

export function wasRefused({ outcome }: Answer): boolean {
  return outcome === "refused" || outcome === "invalid";
}

/** The status of "no such thing" is not documented, so the words decide. */
export function saysMissing(answer: Answer): boolean {
  const missing = /^no (invoices?|payments?|transactions?|data) match/i;
  return wasRefused(answer) && answer.reasons.some((reason) => missing.test(reason));
}

/** Only a failed validation is sure to have come before any money moved. */
function kindOf({ httpStatus, outcome }: Answer): ProviderErrorKind {
  if (httpStatus === 429) return "throttled";
  if (httpStatus === 401) return "credentials";
  return outcome === "invalid" ? "rejected" : "unavailable";
}
