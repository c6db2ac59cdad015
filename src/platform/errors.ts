import { closestMatch } from "leven";
import type { z } from "zod";

/** Every error that a caller can be given, with its HTTP status. The codes are stable. */
export const ERROR_STATUS = {
  invalid_request: 400,
  invalid_config: 400,
  webhook_refused: 400,
  unauthorized: 401,
  forbidden: 403,
  not_found: 404,
  method_not_allowed: 405,
  request_timeout: 408,
  key_reused: 409,
  order_changed: 409,
  line_changed: 409,
  quote_expired: 409,
  order_not_payable: 409,
  order_not_covered: 409,
  payment_processing: 409,
  transition_refused: 409,
  refund_exceeds_balance: 409,
  payment_disputed: 409,
  remedy_not_offered: 409,
  nothing_reserved: 409,
  capture_exceeds_reservation: 409,
  insufficient_balance: 409,
  purchase_taken: 409,
  data_in_use: 409,
  payload_removed: 409,
  too_large: 413,
  amount_not_accepted: 422,
  not_supported: 422,
  checkout_refused: 422,
  statement_unreadable: 422,
  statement_unclear: 422,
  too_many_attempts: 429,
  body_already_read: 500,
  internal_error: 500,
  provider_unavailable: 503,
  database_unavailable: 503,
  clock_wrong: 503,
  overloaded: 503,
} as const;

/** The stable name of a failure. docs/errors.md gives each one's cause and remedy. */
export type ErrorCode = keyof typeof ERROR_STATUS;

/** One wrong field of a request or a config. */
export interface FieldProblem {
  field: string;
  message: string;
}

/** An expected failure. Its message names the cause and the remedy, and never holds a secret. */
export class PaidonceError extends Error {
  override readonly name = "PaidonceError";
  readonly code: ErrorCode;
  readonly status: number;
  readonly fields: FieldProblem[];

  constructor(code: ErrorCode, message: string, fields: FieldProblem[] = []) {
    super(message);
    this.code = code;
    this.status = ERROR_STATUS[code];
    this.fields = fields;
  }
}

export function notFound(what: string, id: string): PaidonceError {
  return new PaidonceError("not_found", `There is no ${what} ${JSON.stringify(id.slice(0, 80))}. Check the id.`);
}

export function invalidFields(code: "invalid_request" | "invalid_config", fields: FieldProblem[]): PaidonceError {
  const message = fields.map(({ field, message }) => (field ? `${field}: ${message}` : message)).join("; ");
  return new PaidonceError(code, message, fields);
}

export function wrongField(field: string, message: string): PaidonceError {
  return invalidFields("invalid_request", [{ field, message }]);
}

const PROBLEMS_SHOWN_MAX = 10;
const NAME_SHOWN_MAX = 80;

/** The name that was probably meant, whatever its case, hyphens and underscores. */
function nearest(given: string, names: string[]): string | undefined {
  const bare = (name: string): string => name.slice(0, NAME_SHOWN_MAX).toLowerCase().replace(/[-_ ]/g, "");
  const maxDistance = Math.max(Math.floor(bare(given).length / 3), 2);
  const match = closestMatch(bare(given), names.map(bare), { maxDistance });
  return names.find((name) => bare(name) === match);
}

/** The keys that an object, or a record with a fixed set of them, allows. */
function keysOf(schema: unknown): string[] {
  const { shape = {}, keyType } = schema as { shape?: object; keyType?: { options?: string[] } };
  return keyType?.options ?? Object.keys(shape);
}

/** Parses again to learn more than zod's issues tell. Only input that has already failed pays for it. */
function fieldProblems(schema: z.ZodType, input: unknown): FieldProblem[] {
  const allowedKeys = new Map<unknown, string[]>();
  const { error } = schema.safeParse(input, {
    reportInput: true,
    error(issue) {
      if (issue.code === "unrecognized_keys") allowedKeys.set(issue.input, keysOf(issue.inst));
      if (issue.code === "invalid_value")
        return `must be ${issue.values.map((value) => JSON.stringify(value)).join(" or ")}`;
      if (issue.code === "too_small" && issue.input === "") return "must not be empty";
      return issue.code === "invalid_type" && issue.input === undefined ? "is required" : undefined;
    },
  });
  const unknownKeys: FieldProblem[] = [];
  const others: FieldProblem[] = [];
  for (const issue of error?.issues ?? []) {
    if (issue.code === "unrecognized_keys") {
      const allowed = allowedKeys.get(issue.input) ?? [];
      for (const key of issue.keys.slice(0, PROBLEMS_SHOWN_MAX - unknownKeys.length)) {
        const listed = allowed.length > 0 ? ` (the known ones are ${allowed.join(", ")})` : "";
        const field = [...issue.path, key.slice(0, NAME_SHOWN_MAX)].join(".");
        unknownKeys.push({ field, message: `is not a known name${suggestion(key, allowed) || listed}` });
      }
    } else if (others.length < PROBLEMS_SHOWN_MAX) {
      const hint = issue.code === "invalid_value" ? suggestion(issue.input, issue.values.map(String)) : "";
      others.push({ field: issue.path.join("."), message: issue.message + hint });
    }
  }
  // A mistyped name comes first, since it is often why another field is missing.
  return [...unknownKeys, ...others].slice(0, PROBLEMS_SHOWN_MAX);
}

function suggestion(given: unknown, names: string[]): string {
  const meant = typeof given === "string" ? nearest(given, names) : undefined;
  return meant ? ` (did you mean "${meant}"?)` : "";
}

/** Checks input at an edge. The error names each wrong field and never repeats its value. */
export function validate<Schema extends z.ZodType>(
  schema: Schema,
  input: unknown,
  code: "invalid_request" | "invalid_config" = "invalid_request",
): z.output<Schema> {
  const result = schema.safeParse(input);
  if (result.success) return result.data;
  throw invalidFields(code, fieldProblems(schema, input));
}

export function messageOf(error: unknown): string {
  // A refused connection to a name with several addresses has no message of its own, only those of its inner errors.
  if (error instanceof AggregateError && !error.message) return messageOf(error.errors[0]);
  return error instanceof Error ? error.message : String(error);
}
