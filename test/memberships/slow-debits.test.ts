import { expect, test } from "vitest";
import { createClub } from "./support.ts";

/** Ada pays by link. She begins a bank debit for her renewal this many days after it fell due. */
async function debitAfter(days: number) {
  const club = await createClub();
  const membership = await club.join({ cardId: null });
  await club.payByLink(membership);
  const { period } = await club.renew(membership);
  await club.days(days);
  const { attempt } = await club.pay({ id: period.orderId }, { outcome: "slow" });
  await club.settle();
  return { club, attempt };
}

test.each([
  ["succeeded", true],
  ["failed", false],
] as const)("a timely debit keeps access past the grace; once it has %s, access is %s", async (outcome, access) => {
  const { club, attempt } = await debitAfter(5);
  await club.days(5);
  expect(await club.hasAccess()).toBe(true);
  expect(club.told("access.")).toEqual(["access.started"]);
  club.simulator.clear(attempt.id, outcome);
  await club.settle();
  expect(await club.hasAccess()).toBe(access);
});

test("a debit that is begun after the grace brings no access until it clears", async () => {
  const { club } = await debitAfter(8);
  expect(await club.hasAccess()).toBe(false);
});

test("access ends when the debit is overdue", async () => {
  const { club } = await debitAfter(0);
  await club.days(20);
  expect(await club.hasAccess()).toBe(true);
  await club.days(2);
  expect(await club.hasAccess()).toBe(false);
});
