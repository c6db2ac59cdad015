import { z } from "zod";
import { AMOUNT_MINOR_MAX } from "./money/amounts.ts";

/** Text that PostgreSQL can store as it was given. */
export function text(lengthMax: number): z.ZodString {
  return z
    .string()
    .min(1)
    .max(lengthMax)
    .refine((value) => value.isWellFormed() && !value.includes("\0"), "must be valid Unicode with no NUL character");
}

/** The caller's name for one request. Over HTTP it is the Idempotency-Key header. */
export const idempotencyKey = text(255);

export const id = text(255);

export const emailAddress = text(254).regex(/^[^\s@<>,;"]+@[^\s@<>,;"]+$/, "must be one email address");

export function amountMinor(least: 0 | 1): z.ZodInt {
  return z
    .int({ error: "must be a whole number of minor units, such as 4999 for 49.99" })
    .min(least, `must be at least ${least}`)
    .max(AMOUNT_MINOR_MAX, `must be at most ${AMOUNT_MINOR_MAX}`);
}

const INSTANT_HINT = "must be an ISO 8601 time with an offset, such as 2027-01-31T12:00:00Z";

/** Gives an Instant. */
export const time = z
  .union([z.iso.datetime({ offset: true, error: INSTANT_HINT }), z.date()], { error: INSTANT_HINT })
  .transform((value) => new Date(value).getTime());

/** Turns a check that throws on bad text into one that gives false. */
export function orFalse(check: (value: string) => boolean): (value: string) => boolean {
  return (value) => {
    try {
      return check(value);
    } catch {
      return false;
    }
  };
}

/** `Intl` would also take abbreviations such as IST, which stand for several zones. */
export const isTimeZone = orFalse((timeZone) => Boolean(new Temporal.ZonedDateTime(0n, timeZone)));

export const timeZone = z
  .string()
  .refine(isTimeZone, "must be an IANA time zone such as Africa/Johannesburg")
  .default("UTC");

const METADATA_BYTES_MAX = 16 * 1024;
const METADATA_DEPTH_MAX = 8;

/** Stops at the first thing wrong, so that a cycle or a huge value costs no more than a legal one. */
function metadataProblem(value: unknown, depth: number, budget: { bytes: number }): string | null {
  budget.bytes -= typeof value === "string" ? Buffer.byteLength(value) + 2 : 2;
  if (budget.bytes < 0) return `must be at most ${METADATA_BYTES_MAX} bytes`;
  if (typeof value === "string")
    return value.isWellFormed() && !value.includes("\0") ? null : "must be valid Unicode with no NUL character";
  if (value === null || value === undefined || typeof value === "boolean" || Number.isFinite(value)) return null;
  if (
    typeof value !== "object" ||
    !(Array.isArray(value) || [Object.prototype, null].includes(Object.getPrototypeOf(value)))
  ) {
    return "must hold only JSON values";
  }
  if (depth > METADATA_DEPTH_MAX) return `must be nested at most ${METADATA_DEPTH_MAX} deep`;
  for (const part of Array.isArray(value) ? value : Object.entries(value).flat()) {
    const problem = metadataProblem(part, depth + 1, budget);
    if (problem) return problem;
  }
  return null;
}

export const metadata = z.record(z.string(), z.unknown()).superRefine((value, context) => {
  const message = metadataProblem(value, 1, { bytes: METADATA_BYTES_MAX });
  if (message) context.addIssue({ code: "custom", message });
});

/** Whether `Intl` can read the text as a language tag. */
export const isLocale = orFalse((tag) => Intl.getCanonicalLocales(tag).length > 0);

export const locale = z.string().max(35).refine(isLocale, "must be a language tag such as en-ZA or ar-KW");
