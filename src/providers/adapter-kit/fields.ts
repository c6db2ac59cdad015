import { z } from "zod";

/** A string that is not empty. */
export const text = z.string().min(1);

/** A time in any form that `Date.parse` reads. Gives an instant. */
export const parsedTime = z.string().transform(Date.parse).refine(Number.isFinite, "not a time");

/** For a field that decides no sum: a missing or invalid value is null, and the rest of the answer is still read. */
export function lenient<Value>(schema: z.ZodType<Value>): z.ZodType<Value | null> {
  return schema.nullable().default(null).catch(null);
}

/** As `lenient`, with undefined in place of null. */
export function lenientOptional<Value>(schema: z.ZodType<Value>): z.ZodType<Value | undefined> {
  return schema.optional().catch(undefined);
}

/** Providers write "none" as null, as "" or by leaving the field out. All three give null. */
export const optionalText = lenient(text);
