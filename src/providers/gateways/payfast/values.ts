import { z } from "zod";
import { type Money, parseAmount } from "../../../platform/money/amounts.ts";
import { HOUR, type Instant } from "../../../platform/time.ts";
import { belowMinimum } from "../../adapter-kit/amounts.ts";

export const CURRENCY = "ZAR";
const LEAST_MINOR = 500;

export function refusal({ amountMinor, currency }: Money): string | null {
  if (currency !== CURRENCY) return `PayFast takes ${CURRENCY}, and not ${currency}.`;
  return belowMinimum("PayFast", { amountMinor, currency }, LEAST_MINOR);
}

/** Rand as text, read as cents. A comma is taken only between thousands, so "1,50" is never misread. */
export const rand = z
  .string()
  .regex(/^-?(\d{1,12}|[1-9]\d{0,2}(,\d{3}){1,3})\.\d{2}$/, 'must be rand with two decimals, such as "1,234.50"')
  .transform((text) => parseAmount(text.replaceAll(",", ""), CURRENCY));

/** PayFast shows a fee as a negative sum. Blank or absent, it is unknown. */
export const fee = z.preprocess(
  (text) => text || undefined,
  rand.optional().transform((minor): Money | null => {
    return minor === undefined ? null : { amountMinor: Math.abs(minor), currency: CURRENCY };
  }),
);

/** The JSON API gives cents as a number or as text. */
export const cents = z.union([
  z.int(),
  z
    .string()
    .regex(/^-?\d{1,15}$/)
    .transform(Number),
]);

export const paymentId = z.string().regex(/^\d{1,20}$/, "must be PayFast's payment id, in digits");

/** South Africa has no summer time. */
const ZONE = { suffix: "+02:00", offsetMs: 2 * HOUR };

/** A time as PayFast writes it, with no zone. */
export const localTime = z
  .string()
  .transform((text) => `${text.replace(" ", "T")}${ZONE.suffix}`)
  .pipe(z.iso.datetime({ offset: true, error: 'must be a time such as "2027-01-04 10:15:30"' }))
  .transform((text): Instant => Date.parse(text));

export function timestamp(at: Instant): string {
  return new Date(at + ZONE.offsetMs).toISOString().slice(0, 19) + ZONE.suffix;
}

export function localDate(at: Instant): string {
  return timestamp(at).slice(0, 10);
}

/** Drops what a browser or PayFast would rewrite after we signed it: backslashes, line breaks and padding. */
export function plainText(text: string, charactersMax: number): string {
  const plain = text
    .toWellFormed()
    .replaceAll("\\", "")
    .replace(/[\p{Cc}\s]+/gu, " ")
    .trim();
  return [...plain].slice(0, charactersMax).join("").trim();
}

export function itemName(description: string): string {
  return plainText(description, 100) || "Order";
}
