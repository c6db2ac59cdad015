import { z } from "zod";
import { text } from "../../platform/input.ts";

const LINES_MAX = 200;
const quantity = z.int().min(1).max(1_000_000).default(1);
export const sku = text(100);

const PERCENT_HINT = 'must be a percentage from 0 to 100 as decimal text, such as "15" or "7.5"';

/** Kept in its shortest form, so that "15" and "15.0" are one rate. */
export const taxPercent = z
  .string({ error: PERCENT_HINT })
  .regex(/^(100(\.0{1,4})?|\d{1,2}(\.\d{1,4})?)$/, PERCENT_HINT)
  .transform((value) => String(Number(value)));

export const orderLines = z
  .array(
    z.strictObject({
      name: text(250),
      quantity,
      /** Negative for a discount. */
      unitAmountMinor: z.int(),
      sku: sku.optional(),
      /** The rate of tax that the price includes. */
      taxPercent: taxPercent.optional(),
    }),
  )
  .max(LINES_MAX);

export const linesToRefund = z
  .array(
    z
      .strictObject({
        sku: sku.optional(),
        /** The line's place in the order's `lines`, from 0. */
        line: z.int().min(0).optional(),
        quantity,
      })
      .refine(({ sku, line }) => (sku === undefined) !== (line === undefined), "must have either `sku` or `line`"),
  )
  .min(1)
  .max(LINES_MAX);
