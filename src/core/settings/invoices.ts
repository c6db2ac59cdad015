import { z } from "zod";
import { text } from "../../platform/input.ts";

/** Turns on invoices and credit notes. */
export interface InvoiceSettings {
  /** As the law knows the shop. `address` may have several lines. Documents that are already issued keep the old details. */
  seller: { name: string; address: string; taxId?: string };
  /** Starts every number. The default is `INV`, which gives `INV-000001`. Changing it does not restart the count. */
  prefix?: string;
}

const filledIn = (lengthMax: number): z.ZodString => text(lengthMax).regex(/\S/, "must not be blank");

export const invoicesSchema: z.ZodType<InvoiceSettings> = z.strictObject({
  seller: z.strictObject({ name: filledIn(200), address: filledIn(500), taxId: filledIn(50).optional() }),
  prefix: z
    .string()
    .regex(/^[A-Za-z0-9][A-Za-z0-9/_.-]{0,19}$/, "must be up to 20 letters, digits and - / _ . such as INV")
    .optional(),
});
