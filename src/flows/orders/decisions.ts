import { z } from "zod";
import type { Engine } from "../../core/engine/engine.ts";
import type { ActingOnOrder } from "../../core/records/acting.ts";
import { captureView, orderView } from "../../core/records/views.ts";
import { byId } from "../../core/rules/draft.ts";
import * as status from "../../core/rules/order-status.ts";
import { heldAttempt, requestCapture, requestRelease } from "../../core/rules/reservations.ts";
import type { Capture, Order } from "../../core/shapes/orders.ts";
import { PaidonceError, validate } from "../../platform/errors.ts";
import { amountMinor, id, idempotencyKey, text } from "../../platform/input.ts";
import { command } from "../operations/command.ts";

export const cancelInput = z.strictObject({ reason: text(500).nullish() });

export async function cancelOrder(
  engine: Engine,
  orderId: string,
  input: z.input<typeof cancelInput> = {},
  by?: ActingOnOrder,
): Promise<Order> {
  const { reason = null } = validate(cancelInput, input);
  return orderView(
    engine,
    await command(engine, { orderId: validate(id, orderId) }, by, (draft) => status.cancelOrder(draft, reason)),
  );
}

export const confirmInput = z.strictObject({
  /** Why it may ship before it is covered, such as `cash_on_delivery`. */
  terms: text(200).nullish(),
});

export async function confirmOrder(
  engine: Engine,
  orderId: string,
  input: z.input<typeof confirmInput> = {},
  by?: ActingOnOrder,
): Promise<Order> {
  const { terms = null } = validate(confirmInput, input);
  const record = await command(engine, { orderId: validate(id, orderId) }, by, (draft) => {
    if (draft.order?.kind === "purchase" && draft.order.status !== "confirmed") {
      const how = "A subscription ships nothing, and a one-off confirms itself once it has a customer";
      throw new PaidonceError("not_supported", `A purchase's order is not yours to confirm. ${how}.`);
    }
    status.confirmOrder(draft, terms);
  });
  return orderView(engine, record);
}

export const captureInput = z.strictObject({
  /** Names the invoice, within this order. */
  key: idempotencyKey,
  /** Left out, it is all that is still reserved. `undefined` is refused, as it is more often a slip. */
  amountMinor: amountMinor(1).exactOptional(),
  /** False keeps the rest reserved for a later invoice. */
  final: z.boolean().default(true),
});

export async function captureOrder(
  engine: Engine,
  orderId: string,
  input: z.input<typeof captureInput>,
  by?: ActingOnOrder,
): Promise<Capture> {
  const { key, amountMinor: amount = null, final } = validate(captureInput, input);
  const captureId = engine.ids.carried("capture", validate(id, orderId), key);
  const record = await command(engine, { orderId }, by, (draft) => {
    const held = heldAttempt(draft);
    const account = held && engine.accounts.withId(held.accountId);
    if (!final && account && !account.adapter.reservations?.severalCaptures) {
      throw new PaidonceError(
        "not_supported",
        `"${account.name}" allows one capture of a reservation. Capture once, with \`final\` left true.`,
      );
    }
    requestCapture(draft, { id: captureId, amountMinor: amount, final });
  });
  return captureView(byId(record.operations, captureId));
}

/** Lets go of whatever is still reserved. */
export async function releaseOrder(engine: Engine, orderId: string, by?: ActingOnOrder): Promise<Order> {
  return orderView(engine, await command(engine, { orderId: validate(id, orderId) }, by, requestRelease));
}
