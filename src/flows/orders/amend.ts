import type { z } from "zod";
import type { Engine } from "../../core/engine/engine.ts";
import type { ActingOnOrder } from "../../core/records/acting.ts";
import { orderView } from "../../core/records/views.ts";
import * as rules from "../../core/rules/amendments.ts";
import type { Order } from "../../core/shapes/orders.ts";
import { validate } from "../../platform/errors.ts";
import { id } from "../../platform/input.ts";
import { command } from "../operations/command.ts";
import { orderInput } from "./create.ts";

export const amendmentInput = orderInput.pick({
  key: true,
  amountMinor: true,
  description: true,
  lines: true,
  expiresAt: true,
});

/** What `orders.amend` takes. `key` names the amendment within its order. A field that is left out stays, and null clears it. */
export type AmendmentInput = z.input<typeof amendmentInput>;

export async function amendOrder(
  engine: Engine,
  orderId: string,
  input: AmendmentInput,
  by?: ActingOnOrder,
): Promise<Order> {
  const asked = validate(amendmentInput, input);
  const place = { orderId: validate(id, orderId) };
  return orderView(engine, await command(engine, place, by, (draft) => rules.amendOrder(draft, asked)));
}
