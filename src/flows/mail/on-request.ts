import { crc32 } from "node:zlib";
import { z } from "zod";
import type { Engine } from "../../core/engine/engine.ts";
import type { Acting } from "../../core/records/acting.ts";
import { keepAction } from "../../core/records/actions.ts";
import { readRecord } from "../../core/records/load.ts";
import { addressOf, buyerNotice } from "../../core/records/mail.ts";
import { writeNotices } from "../../core/records/notices.ts";
import { orderOf } from "../../core/rules/draft.ts";
import { BUYER, noticeTypeOf } from "../../core/settings/destinations.ts";
import type { Notice } from "../../core/shapes/support.ts";
import { PaidonceError, validate } from "../../platform/errors.ts";
import { id, idempotencyKey } from "../../platform/input.ts";
import { getNotice } from "../notices/list.ts";
import { stillTrue } from "./order-letters.ts";

export const mailInput = z.strictObject({ key: idempotencyKey, message: z.enum(["receipt", "paymentRequest"]) });

type Message = z.output<typeof mailInput>["message"];

const IS_ON = "select from paidonce.destinations where name = $1 and types ? $2";

/** Whether some process of the shop sends this message. */
export async function sendsMail({ db }: Engine, message: Message): Promise<boolean> {
  return (await db.query(IS_ON, [BUYER, noticeTypeOf(message)])).length > 0;
}

export async function mailBuyer(
  engine: Engine,
  orderId: string,
  input: z.input<typeof mailInput>,
  by?: Acting,
): Promise<Notice> {
  const { key, message } = validate(mailInput, input);
  const record = await readRecord(engine.db, { orderId: validate(id, orderId) });
  const now = engine.clock.now();
  if (!(await sendsMail(engine, message)))
    throw new PaidonceError("not_supported", "The shop does not send this mail.");
  if (!addressOf(orderOf(record))) throw new PaidonceError("not_supported", "The order has no email address.");
  if (!stillTrue({ message, orderId }, record, now)) {
    const why = message === "receipt" ? "Nothing is paid, so there is no receipt." : "The order can't be paid now.";
    throw new PaidonceError("transition_refused", why);
  }
  const cause = `${orderId} ${message} ${key}`;
  // It is in the order's stream, where erasing finds it, and below the numbers that the shop's notices take.
  const notice = buyerNotice(
    engine,
    { id: cause, stream: orderId, sequence: ~(crc32(cause) >>> 1) },
    { message, orderId },
    now,
  );
  await writeNotices(engine.db, [notice]);
  await keepAction(engine, by, `had the ${message === "receipt" ? "receipt" : "pay link"} mailed`, {
    subjectId: orderId,
    orderId,
  });
  engine.wake(`notices:${BUYER}`);
  return getNotice(engine, notice.id);
}
