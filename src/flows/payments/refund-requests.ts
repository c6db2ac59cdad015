import type { z } from "zod";
import { debtOf } from "../../core/rules/debts.ts";
import { type Draft, note } from "../../core/rules/draft.ts";
import type { OrderRecord, RefundLine, RefundRow } from "../../core/rules/record.ts";
import {
  areSameLines,
  assertLinesLeft,
  findLines,
  linesMinor,
  replacedByLines,
} from "../../core/rules/refund-lines.ts";
import { keyReused, SURPLUS } from "../../core/rules/refunds.ts";
import { surplusMinor } from "../../core/rules/surplus.ts";
import { PaidonceError, wrongField } from "../../platform/errors.ts";
import { amountMinor, id, idempotencyKey, metadata, text } from "../../platform/input.ts";
import { describeAmount } from "../../platform/money/amounts.ts";
import { linesToRefund } from "../orders/lines.ts";

/** What a refund takes, whether it is asked of a payment or of an order. */
export const refundFields = {
  key: idempotencyKey,
  /**
   * Left out, it is what was paid for its `lines`, or all that is owed for the refund that it replaces, or else all that
   * is left. `undefined` is refused, as it is more often a slip.
   */
  amountMinor: amountMinor(1).exactOptional(),
  /** The order's lines that it gives back. */
  lines: linesToRefund.exactOptional(),
  /** The id of the failed refund that this one makes good, or `surplus` if it returns an overpayment. `null` says that it is neither. */
  replaces: id.nullish(),
  reason: text(255).nullish(),
  metadata: metadata.nullish(),
};

type Asked = Omit<z.output<z.ZodObject<typeof refundFields>>, "key">;

/** What a route takes. JSON drops an undefined field, so a caller's slip would otherwise refund everything. */
export function withSumOrLines<Input extends z.ZodObject>(input: Input): Input {
  return input.refine(({ amountMinor, lines }) => amountMinor !== undefined || lines !== undefined, {
    path: ["amountMinor"],
    error: "is required, unless `lines` are named",
    when: () => true,
  });
}

/** After an order is amended down, "one mug" may be the mug that was taken off it or another, which would be refunded as well. */
function assertClearOfSurplus(
  { order }: OrderRecord,
  { lines, replaces, amountMinor = 1 }: Asked,
  extraMinor: number,
): void {
  const extra = order && describeAmount(Math.max(extraMinor, 0), order.currency);
  if (replaces === SURPLUS && lines) throw wrongField("lines", "must be left out, as a surplus paid for none of them");
  if (replaces === SURPLUS && amountMinor > extraMinor)
    throw new PaidonceError("refund_exceeds_balance", `The surplus that is left to return is ${extra ?? "nothing"}.`);
  if (lines && replaces === undefined && order?.amendments && extraMinor > 0) {
    const remedy =
      'Return that with `replaces: "surplus"` and no lines, or give `replaces: null` if these lines go back as well';
    throw wrongField("lines", `are those of the amended order, for which ${extra} too much is paid. ${remedy}`);
  }
}

/** Fills in what a request leaves out. `lost` is the refund that it made before a restore, if that has been found. */
export function workOut(
  record: OrderRecord,
  asked: Asked,
  leftMinor: number,
  lost?: RefundRow,
): { amountMinor: number; lines: RefundLine[] | undefined; replaces: string | null | undefined } {
  const extraMinor = record.order ? surplusMinor(record, record.order) : 0;
  if (!lost) assertClearOfSurplus(record, asked, extraMinor);
  const lines = asked.lines && findLines(record, asked.lines);
  const others = {
    ...record,
    refunds: record.refunds.map((each) => (each === lost ? { ...each, lines: null } : each)),
  };
  const replaces = lines && asked.replaces === undefined ? replacedByLines(others, lines) : asked.replaces;
  const failed = record.refunds.find((refund) => refund.id === replaces);
  if (lines) assertLinesLeft(others, lines, failed);
  if (asked.amountMinor !== undefined) return { amountMinor: asked.amountMinor, lines, replaces };
  let wholeMinor = lines ? linesMinor(others, lines, failed) : leftMinor;
  if (replaces === SURPLUS) wholeMinor = lost?.amountMinor ?? Math.min(extraMinor, leftMinor);
  if (lines && wholeMinor === 0) throw wrongField("amountMinor", "is required, as nothing was paid for these lines");
  if (failed) {
    const { owedMinor, certainMinor } = debtOf(record, failed);
    if (certainMinor !== owedMinor)
      throw wrongField(
        "amountMinor",
        "is required, as money that has gone back since the refund failed may have been in its place",
      );
    wholeMinor = lines ? Math.min(wholeMinor, owedMinor) : owedMinor;
  }
  return { amountMinor: Math.max(wholeMinor, 1), lines, replaces };
}

/** Throws if a repeated request names other lines. A refund that a restore lost, and a look-up found, gets its own back. */
export function assertSameRefund(draft: Draft, earlier: RefundRow, asked: Asked): void {
  if (earlier.origin === "provider") {
    earlier.metadata ??= asked.metadata ?? null;
    if (asked.lines && !earlier.lines) {
      const lines = findLines(draft, asked.lines);
      assertLinesLeft(draft, lines, undefined);
      earlier.lines = lines;
      note(draft, "refund", `The request for refund ${earlier.id} came again, and named its lines.`);
    }
  }
  if (asked.lines && !areSameLines(asked.lines, earlier.lines ?? [])) throw keyReused("key", "other lines");
}
