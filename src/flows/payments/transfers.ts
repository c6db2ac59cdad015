import { z } from "zod";
import type { Engine } from "../../core/engine/engine.ts";
import type { ActingOnOrder } from "../../core/records/acting.ts";
import { orderView } from "../../core/records/views.ts";
import * as rules from "../../core/rules/transfers.ts";
import type { Order } from "../../core/shapes/orders.ts";
import { validate } from "../../platform/errors.ts";
import { amountMinor, id, text } from "../../platform/input.ts";
import { withSlot } from "../attempts/slot.ts";
import { command } from "../operations/command.ts";

/** Any open checkout is closed and looked up first, so that a buyer who has just paid there is not asked again. */
export async function chooseTransfer(engine: Engine, orderId: string, email: string | null): Promise<void> {
  await withSlot(engine, orderId, { cause: "return" }, { take: (draft) => rules.chooseTransfer(draft, email) });
}

export const writeOffInput = z.strictObject({
  /** All that the order lacks, so that a caller who is out of date forgives no more than they meant to. */
  amountMinor: amountMinor(1),
  reason: text(500),
});

export async function writeOffOrder(
  engine: Engine,
  orderId: string,
  input: z.input<typeof writeOffInput>,
  by?: ActingOnOrder,
): Promise<Order> {
  const { amountMinor: amount, reason } = validate(writeOffInput, input);
  const record = await command(engine, { orderId: validate(id, orderId) }, by, (draft) =>
    rules.writeOffShortfall(draft, amount, reason),
  );
  return orderView(engine, record);
}
