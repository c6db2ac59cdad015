import { z } from "zod";
import type { NetworkRequest } from "../../../platform/network.ts";
import { describeFailure, kindOfStatus, ProviderApi } from "../../adapter-kit/calls.ts";
import { lenient, optionalText, text } from "../../adapter-kit/fields.ts";
import { followPages } from "../../adapter-kit/paging.ts";
import { ProviderError, readAnswer } from "../../contract/provider-error.ts";
import { count, flag, parseBody } from "./objects.ts";
import type { Account } from "./settings.ts";

const fieldErrors = lenient(z.array(z.object({ Name: optionalText, Error: optionalText })));

const envelope = z.object({
  IsSuccess: lenient(flag),
  Message: optionalText,
  ValidationErrors: fieldErrors,
  FieldsErrors: fieldErrors,
  Data: z.unknown().optional(),
});

const gatewayError = z.object({ ErrorMessage: text });

/** An answer, whichever of MyFatoorah's shapes it came in. */
export interface Answer {
  httpStatus: number;
  /** `refused` is a refusal by MyFatoorah itself, and `invalid` one that names what is wrong with the request. */
  outcome: "worked" | "refused" | "invalid" | "unclear";
  reasons: string[];
  data: unknown;
}

/** Both generations of MyFatoorah's API. */
export class Api extends ProviderApi<Account> {
  /** The caller checks the answer. */
  async call(method: NetworkRequest["method"], path: string, fields?: object, key?: string): Promise<Answer> {
    const { apiUrl, apiKey } = this.account;
    const headers = {
      authorization: `Bearer ${apiKey}`,
      accept: "application/json",
      ...(key && { "idempotency-key": key }),
    };
    const response = await this.sendJson(method, apiUrl + path, headers, fields);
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
  throw errorOf(answer);
}

export function errorOf(answer: Answer): ProviderError {
  const remedy = answer.httpStatus === 401 ? " (check the key's expiry and permissions, and mode and country)" : "";
  // Only a failed validation is sure to have come before any money moved.
  const kind = kindOfStatus(answer.httpStatus, answer.outcome === "invalid");
  return new ProviderError(kind, describeFailure("MyFatoorah", answer.httpStatus, answer.reasons.join("; ")) + remedy);
}

export function wasRefused({ outcome }: Answer): boolean {
  return outcome === "refused" || outcome === "invalid";
}

/** The status of "no such thing" is not documented, so the message decides. */
export function saysMissing(answer: Answer): boolean {
  const missing = /^no (invoices?|payments?|transactions?|data) match/i;
  return wasRefused(answer) && answer.reasons.some((reason) => missing.test(reason));
}

/** The schema of one page of a list. */
export function pageOf<Row>(
  row: z.ZodType<Row>,
): z.ZodType<{ Items: Row[] | null; Pagination: { PagesCount: number } }> {
  return z.object({ Items: z.array(row).nullable(), Pagination: z.object({ PagesCount: count }) });
}

/** Every page of a list, by number. There are none if `isAbsent` is true of the first answer. */
export function pages<Row>(
  schema: ReturnType<typeof pageOf<Row>>,
  call: (number: number) => Promise<Answer>,
  isAbsent: (answer: Answer) => boolean,
): AsyncGenerator<Row[]> {
  return followPages<Row, number>("MyFatoorah's list", async (number = 1) => {
    const answer = await call(number);
    if (number === 1 && isAbsent(answer)) return null;
    const { Items, Pagination } = dataOf(answer, schema);
    return { rows: Items ?? [], hasMore: number < Pagination.PagesCount, next: number + 1 };
  });
}
