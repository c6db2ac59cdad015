import { z } from "zod";
import type { Capture, Order, Refund } from "../../../core/shapes/orders.ts";
import type { Page } from "../../../platform/database/pages.ts";

/** The compiler demands one schema of the right type for each field of the view, and no others. */
export function view<View>(shape: { [Field in keyof View]-?: z.ZodType<View[Field]> }): z.ZodType<View> {
  return z.object(shape) as z.ZodType as z.ZodType<View>;
}

/** An enumeration that the compiler holds to every member of the type. */
export function oneOf<Word extends string>(words: Record<NoInfer<Word>, unknown>): z.ZodType<Word> {
  return z.enum(Object.keys(words) as Word[]);
}

/** For words that are there to be shown, and whose set grows with every feature. */
export function anyWord<Word extends string>(): z.ZodType<Word> {
  return z.string() as z.ZodType as z.ZodType<Word>;
}

export function page<Item>(item: z.ZodType<Item>): z.ZodType<Page<Item>> {
  return z.object({ data: z.array(item), next: z.string().nullable() });
}

export const text = z.string();
export const maybeText = text.nullable();
export const int = z.int();
export const flag = z.boolean();
export const time = z.string().meta({ format: "date-time" });
export const maybeTime = time.nullable();
export const money = { amountMinor: int, currency: text };
export const mode = oneOf<Order["mode"]>({ test: 0, live: 0 });
export const outcome = oneOf<Refund["status"] | Capture["status"]>({ pending: 0, succeeded: 0, failed: 0 });
export const details = z.record(text, z.union([text, z.number(), flag, z.null()]));
export const anyObject = z.record(text, z.unknown());
