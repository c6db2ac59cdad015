import { expect, test } from "vitest";
import { MIGRATIONS } from "../../../src/platform/package-files.ts";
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

test("the migration wakes a clearing renewal and a part-paid order that nothing else would look at", async () => {
  const { club } = await debitAfter(5);
  const order = await club.order({ expiresAt: new Date(club.clock.now() + 1000) });
  await club.payments.payments.record(
    order.id,
    { method: "bank_transfer", amountMinor: 1, reference: "EFT" },
    { actor: "clerk" },
  );
  // As 0.1.0 left them: nothing is due, and access ends with the grace.
  await club.sql(`
    update paidonce.orders set due_at = null;
    update paidonce.attempts set due_at = due_at + interval '1 year';
    update paidonce.memberships set due_at = null;
    update paidonce.grants set leeway_ms = 0`);
  await club.days(3);
  expect([await club.hasAccess(), await club.openCases()]).toEqual([false, []]);

  const { sql } = MIGRATIONS.find(({ name }) => name.includes("inquiries"));
  await club.sql(sql.match(/^update [^;]+;/gm).join(""));
  await club.settle();
  expect([await club.hasAccess(), await club.openCases()]).toMatchObject([true, [{ kind: "short_payment" }]]);
});
