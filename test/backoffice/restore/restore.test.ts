import { execFile } from "node:child_process";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { promisify } from "node:util";
import { describe, expect, test } from "vitest";
import { findBinaries } from "../../../src/platform/private-database/binaries.ts";
import { DAY, MINUTE } from "../../../src/platform/time.ts";
import { createClub } from "../../billing/memberships/support.ts";
import { installation } from "../../cli/support.ts";
import { temporaryFolder } from "../../support/cli.ts";
import { createDatabase } from "../../support/database.ts";
import { createWorld } from "../../support/world.ts";

const bin = await findBinaries({});
const tool = (name: string, ...args: string[]) => promisify(execFile)(join(bin, name), args);

// The embedded PostgreSQL has no pg_dump.
describe.runIf(existsSync(join(bin, "pg_dump")))("restoring a backup", () => {
  test.each([
    ["stripe", "has"],
    ["paystack", "lacks"],
  ] as const)("repeats no money and loses no payment on %s, which %s refund keys", async (provider) => {
    const world = await createWorld({ providers: [provider] });
    const { payments, simulator } = world;
    const customer = { id: "customer", email: "buyer@example.com" };
    await world.pay(await world.order({ customer }), {}, { saveCard: true });
    await world.settle();
    const [card] = (await payments.customers.get(customer.id)).cards;
    const refundOf = ({ id, payments: [payment] }) => ({ key: id, paymentId: payment.id, amountMinor: 1000 });
    const [plannedRefund, laterRefund] = [refundOf(await world.paidOrder()), refundOf(await world.paidOrder())];
    const [plannedCharge, laterCharge] = [await world.order({ customer }), await world.order({ customer })];
    const charge = { cardId: card.id, key: "charge" };
    const unpaid = await world.order();
    const checkout = await world.attempt(unpaid);

    // The backup catches a refund and a charge that are planned and not yet sent.
    await payments.pause();
    await payments.refunds.create(plannedRefund);
    await payments.attempts.create(plannedCharge.id, charge);
    await payments.resume({ force: true });
    expect(await world.sql("select from paidonce.operations where status = 'planned'")).toHaveLength(2);
    const dump = join(temporaryFolder(), "backup.dump");
    await tool("pg_dump", "--format=custom", "--file", dump, world.database);

    // All this is lost with the database.
    const heardBeforeBackup = world.heard.length;
    await world.settle();
    await payments.refunds.create(laterRefund);
    await payments.attempts.create(laterCharge.id, charge);
    simulator.pay(checkout.id);
    const lostCharge = { key: "charged", amountMinor: 7000, currency: simulator.currency, customer };
    await payments.attempts.create((await payments.orders.create(lostCharge)).id, charge);
    const lost = await world.paidOrder();
    await world.settle();
    const heardSinceBackup = world.heard.splice(0).slice(heardBeforeBackup);
    const books = structuredClone(simulator.books());
    expect(books).toHaveLength(8);
    expect(books.flatMap(({ refunds }) => refunds)).toHaveLength(2);
    world.dropWebhooks();

    const database = await createDatabase();
    await tool("pg_restore", "--single-transaction", "--no-owner", "--dbname", database, dump);
    const cli = installation([simulator], database);
    const restored = world.open({ database });
    await cli.json("pause");
    await restored.runOnce();
    expect(await cli.run("resume")).toMatchObject({ code: 1, stderr: expect.stringContaining("paidonce reconcile") });
    await cli.json("reconcile");
    await restored.runOnce();
    expect(world.heard).toEqual([]);
    await cli.json("resume");

    // The shop asks again for what it asked since the backup, long after any key at the provider has expired.
    world.clock.advance(40 * 24 * 60 * MINUTE);
    await restored.refunds.create(laterRefund);
    await restored.attempts.create(laterCharge.id, charge);
    const chargedAgain = await restored.orders.create(lostCharge);
    await restored.attempts.create(chargedAgain.id, charge);
    for (let round = 0; round < 3; round++) {
      await restored.runOnce();
      world.clock.advance(10 * MINUTE);
    }

    expect(simulator.books()).toEqual(books);
    for (const { key } of [plannedRefund, laterRefund]) {
      expect(await restored.orders.get(key)).toMatchObject({ refundedMinor: 1000, refunds: [{ status: "succeeded" }] });
    }
    const idsOf = (notices: typeof world.heard, orderIds: string[]) =>
      notices
        .filter(({ order, type }) => orderIds.includes(order?.id) && !type.startsWith("case."))
        .map(({ id, type }) => `${type} ${id}`)
        .sort();
    const survivors = [
      plannedRefund.key,
      laterRefund.key,
      plannedCharge.id,
      laterCharge.id,
      chargedAgain.id,
      unpaid.id,
    ];
    expect(idsOf(world.heard, survivors)).toEqual(idsOf(heardSinceBackup, survivors));
    const cases = (await restored.cases.list({ status: "open" })).data;
    expect(cases).toMatchObject([{ kind: "unmatched_payment", paymentId: lost.payments[0].id }]);

    // Making the lost order again under its key gives the same order, and so the same notices.
    const { key, amountMinor, currency } = lost;
    const again = await restored.orders.create({ key, amountMinor, currency });
    await cli.json("cases", "resolve", cases[0].id, "assign", "--order", again.id);
    await restored.runOnce();
    expect(idsOf(world.heard, [lost.id])).toEqual(idsOf(heardSinceBackup, [lost.id]));
    expect((await restored.audit()).violations).toEqual([]);
  });

  test("asks no buyer to pay while their payment on a lost checkout may yet come back", async () => {
    const world = await createWorld({ providers: ["stripe"] });
    const paid = await world.order();
    const expired = await world.order({ expiresAt: new Date(world.clock.now() + 60 * MINUTE) });
    const unpaid = await world.order();
    const dump = join(temporaryFolder(), "backup.dump");
    await tool("pg_dump", "--format=custom", "--file", dump, world.database);
    const lost = await world.order();
    for (const order of [paid, expired, lost]) await world.pay(order);
    world.dropWebhooks();

    const database = await createDatabase();
    await tool("pg_restore", "--single-transaction", "--no-owner", "--dbname", database, dump);
    world.clock.advance(90 * MINUTE);
    const restored = world.open({ database });
    await restored.pause();
    await restored.runOnce();
    const statusOf = async ({ payUrl }) => (await restored.fetch(new Request(`${payUrl}/status`))).json();
    const waiting = { state: "confirming", canPay: false, settled: false };
    for (const order of [paid, expired, unpaid]) expect(await statusOf(order)).toMatchObject(waiting);
    expect(await (await restored.fetch(new Request(`${paid.payUrl}?choose`))).text()).not.toContain("<form");
    const posted = await restored.fetch(new Request(paid.payUrl, { method: "POST", body: "account=stripe" }));
    expect(posted.headers.get("location")).toBe(paid.payUrl);
    await expect(restored.attempts.create(paid.id)).rejects.toMatchObject({ code: "payment_processing" });

    world.clock.advance(1);
    const { amountMinor, currency } = lost;
    const fresh = await restored.orders.create({ key: "since the pause", amountMinor, currency });
    expect(await statusOf(fresh)).toMatchObject({ state: "pay", canPay: true });

    // The payments are found, and wait in suspense until they are matched.
    await restored.reconcile();
    expect(await statusOf(paid)).toMatchObject(waiting);
    expect(await statusOf(unpaid)).toMatchObject({ state: "pay", canPay: true });
    await restored.resume();
    expect(await statusOf(paid)).toMatchObject({ state: "paid" });

    expect(await statusOf(await restored.orders.create({ key: lost.key, amountMinor, currency }))).toMatchObject(
      waiting,
    );
    world.clock.advance(MINUTE);
    await restored.runOnce();
    expect(await statusOf(lost)).toMatchObject({ state: "paid" });
  });

  test.each(["before", "after"])(
    "charges no member who paid by link, with the backup from %s the decline",
    async (when) => {
      const club = await createClub();
      const { simulator, clock } = club;
      const dump = join(temporaryFolder(), "backup.dump");
      const backUp = () => tool("pg_dump", "--format=custom", "--file", dump, club.database);
      const membership = await club.join({ interval: "week" });
      if (when === "before") await backUp();
      simulator.cardOutcome = "declined";
      await club.pass(7 * DAY + MINUTE);
      if (when === "after") await backUp();
      const renewal = (await club.orders(membership)).at(-1);
      await club.pay(renewal);
      await club.settle();
      simulator.cardOutcome = "succeeded";
      const books = structuredClone(simulator.books());
      club.dropWebhooks();

      const database = await createDatabase();
      await tool("pg_restore", "--single-transaction", "--no-owner", "--dbname", database, dump);
      clock.advance(DAY + MINUTE);
      const restored = club.open({ database });
      await restored.pause();
      await restored.reconcile();
      await restored.resume();
      for (let day = 0; day < 4; day++) {
        await restored.runOnce();
        clock.advance(DAY);
      }
      expect(simulator.books()).toEqual(books);
      expect(await restored.orders.get(renewal.id)).toMatchObject({ covered: true });
      expect(await restored.memberships.get(membership.id)).toMatchObject({ status: "active" });
      expect((await restored.cases.list({ status: "open" })).data).toEqual([]);
      expect((await restored.audit()).violations).toEqual([]);
    },
  );
});

test("a refund that carries no id of ours is not sent again after a restore, until a person says so", async () => {
  const world = await createWorld({ providers: ["payfast"] });
  const { payments, simulator } = world;
  const [payment] = (await world.paidOrder()).payments;
  // To the restored database, a refund that the shop asked for after the backup looks just like this.
  simulator.refund(payment.providerReference, 1000);
  await payments.pause();
  await payments.reconcile();
  await payments.resume();

  const repeated = await payments.refunds.create({ key: "lost", paymentId: payment.id, amountMinor: 1000 });
  expect(repeated).toMatchObject({ status: "failed", failureReason: expect.stringContaining("found after a restore") });
  expect(simulator.books()[0].refunds).toHaveLength(1);
  const [found] = await world.openCases();
  await payments.cases.resolve(found.id, { remedy: "refund" });
  expect(simulator.books()[0].refunds).toHaveLength(2);
});
