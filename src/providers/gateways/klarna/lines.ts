import { clip } from "../../adapter-kit/text.ts";
import type { OrderLine } from "../../contract/adapter.ts";

export const TEXT_CHARACTERS_MAX = 255;

export function wireLine({ name, quantity, unitAmountMinor }: OrderLine, reference?: string): object {
  return {
    name: clip(name.trim(), TEXT_CHARACTERS_MAX) || "Order",
    quantity,
    unit_price: unitAmountMinor,
    total_amount: quantity * unitAmountMinor,
    type: unitAmountMinor < 0 ? "discount" : undefined,
    reference,
  };
}
