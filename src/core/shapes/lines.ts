import type { z } from "zod";
import type { OrderLine } from "../../providers/contract/adapter.ts";
import { int, object, text } from "./parts.ts";

// The adapter contract owns this type.
const lineFields = {
  name: text,
  quantity: int,
  unitAmountMinor: int,
  sku: text.optional(),
  taxPercent: text.optional(),
};
export const line: z.ZodType<OrderLine> = object(lineFields);
