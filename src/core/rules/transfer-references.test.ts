import { hash } from "node:crypto";
import { expect, test } from "vitest";
import { quotedOrderPrefixes, transferReference } from "./transfer-references.ts";

const ID = "ord_24cf4b8bad4834b000000000";
const REFERENCE = "RF314K7MQ2XD90TB";

/** ISO 11649's own test of a reference. */
function isCreditorReference(reference: string) {
  const digits = [...(reference.slice(4) + reference.slice(0, 4))].map((character) => Number.parseInt(character, 36));
  return BigInt(digits.join("")) % 97n === 1n;
}

test("every reference is a creditor reference that leads back to its order", () => {
  expect(isCreditorReference("RF18539007547034")).toBe(true);
  expect(transferReference(ID)).toBe(REFERENCE);
  for (let n = 0; n < 2000; n++) {
    const id = `ord_${hash("sha256", String(n)).slice(0, 24)}`;
    const reference = transferReference(id);
    expect([isCreditorReference(reference), quotedOrderPrefixes(reference)]).toEqual([true, [id.slice(0, 19)]]);
  }
});

test.each([
  "rf31 4k7m q2xd 90tb",
  "Order RF31-4K7M-Q2XD-90TB, thanks",
  "SVWZ+RF314K7M\r\nQ2XD90TBEREF+NOTPROVIDED",
  "?20SVWZ+Danke RF314K7?21MQ2XD90TB?32A BUYER",
  "RF314K7MQ2XD9OTB",
  "RF3l4K7MQ2XD90TB",
  "ＲＦ３１４Ｋ７ＭＱ２ＸＤ９０ＴＢ",
  "SURF 12 RF314K7MQ2XD90TB RF314K7MQ2XD90TB",
])("a reference is found in %j", (text) => {
  expect(quotedOrderPrefixes(text)).toEqual([ID.slice(0, 19)]);
});

test("a wrong or swapped character never leads to the order", () => {
  const slips = [...REFERENCE].flatMap((character, place) => [
    [...REFERENCE].with(place, character === "7" ? "8" : "7").join(""),
    REFERENCE.slice(0, place) + REFERENCE.slice(place + 1),
    ...(place > 0 ? [[...REFERENCE].toSpliced(place - 1, 2, character, REFERENCE[place - 1]).join("")] : []),
  ]);
  expect(slips.flatMap(quotedOrderPrefixes)).not.toContain(ID.slice(0, 19));
});
