import { z } from "zod";
import type { Engine } from "../../core/engine/engine.ts";
import { type Acting, causeOf } from "../../core/records/acting.ts";
import { keepAction, NOTE_START } from "../../core/records/actions.ts";
import type { OperatorAction } from "../../core/shapes/support.ts";
import { getOrder } from "../../flows/orders/read.ts";
import { validate } from "../../platform/errors.ts";
import { id, text } from "../../platform/input.ts";
import { isoTime } from "../../platform/time.ts";

export const noteInput = z.strictObject({ text: text(2000) });

type NoteInput = z.input<typeof noteInput>;

async function leaveNote(
  engine: Engine,
  about: Pick<OperatorAction, "subjectId" | "orderId">,
  input: NoteInput,
  by?: Acting,
): Promise<OperatorAction> {
  const action = { actor: causeOf(by).actor ?? "the shop", text: NOTE_START + validate(noteInput, input).text };
  await keepAction(engine, { actor: action.actor }, action.text, about);
  return { ...action, ...about, at: isoTime(engine.clock.now()) };
}

export async function noteOnOrder(
  engine: Engine,
  orderId: string,
  input: NoteInput,
  by?: Acting,
): Promise<OperatorAction> {
  await getOrder(engine, orderId);
  return leaveNote(engine, { subjectId: orderId, orderId }, input, by);
}

export function noteOnCustomer(
  engine: Engine,
  customerId: string,
  input: NoteInput,
  by?: Acting,
): Promise<OperatorAction> {
  return leaveNote(engine, { subjectId: validate(id, customerId), orderId: null }, input, by);
}
