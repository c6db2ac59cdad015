import type { OrderLine } from "../../contract/adapter.ts";

const TEXT_CHARACTERS_MAX = 255;

/** Cuts text to Klarna's limit, never in the middle of a character. */
export function clip(text: string): string {
  return text.slice(0, TEXT_CHARACTERS_MAX).replace(/[\ud800-\udbff]$/, "");
}

export function wireLine({ name, quantity, unitAmountMinor }: OrderLine, reference?: string): object {
  return {
    name: clip(name.trim()) || "Order",
    quantity,
    unit_price: unitAmountMinor,
    total_amount: quantity * unitAmountMinor,
    type: unitAmountMinor < 0 ? "discount" : undefined,
    reference,
  };
}
