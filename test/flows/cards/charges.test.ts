import { expect, test } from "vitest";
import { DAY, HOUR, MINUTE } from "../../../src/platform/time.ts";
import {
  ADA,
  CLERK,
  caseKinds,
  failNextMoneyCall,
  owedIds,
  transfer,
  worldWithCard,
} from "../../support/ways-to-pay.ts";
import type { World } from "../../support/world.ts";

const moneyCalls = (world: World) => world.simulator.calls.filter(({ kind }) => kind === "money").length;

/** Makes inserts into a table fail with this SQLSTATE, the first `times` times. */
async function failInserts(world: World, table: string, code: string, times: number) {
  await world.sql(`
    create sequence failures;
    create function fail() returns trigger language plpgsql as $$ begin
      if nextval('failures') <= ${times} then raise 'the write failed' using errcode = '${code}'; end if;
      return new;
    end $$;
    create trigger fail before insert on paidonce.${table} for each row execute function fail()`);
  return () => world.sql(`drop trigger fail on paidonce.${table}`);
}

test("the answer settles a charge, and the webhook then only confirms it", async () => {
  const { world, order, charge, charged } = await worldWithCard("stripe");
  world.simulator.faults.webhook = () => ({ copies: 1, delayMs: HOUR });
  const attempts = await Promise.all([charge(), charge(), charge()]);
  expect(new Set(attempts.map(({ id }) => id)).size).toBe(1);
  expect(await world.get(order)).toMatchObject({ status: "confirmed", paidMinor: 7000 });
  const before = (await world.payments.events.list()).data.length;
  await world.pass(HOUR);
  const events = (await world.payments.events.list()).data;
  expect(events.length).toBeGreaterThan(before);
  expect(new Set(events.map(({ status }) => status))).toEqual(new Set(["ok"]));
  expect(world.heardOf(order)).toEqual(["order.paid", "order.confirmed"]);
  expect(charged()).toEqual([7000]);
});

test("an order released on terms ships despite a decline, and is listed as owed until it is paid", async () => {
  const { world, order, charge, charged } = await worldWithCard("stripe");
  world.simulator.cardOutcome = "declined";
  const declined = await charge({ key: "monday" });
  expect(await charge({ key: "monday", terms: "trade account" })).toMatchObject({ id: declined.id, status: "failed" });
  expect(await world.get(order)).toMatchObject({ status: "confirmed", terms: "trade account", outstandingMinor: 7000 });
  expect(await charge({ key: "tuesday", terms: "trade account" })).toMatchObject({ status: "failed" });
  await world.pass(60 * DAY, 30 * DAY);
  expect(await owedIds(world)).toEqual([order.id]);

  world.simulator.cardOutcome = "succeeded";
  expect(await charge({ key: "monday" })).toMatchObject({ id: declined.id, status: "failed" });
  expect(await charge({ key: "friday" })).toMatchObject({ status: "succeeded" });
  await world.settle();
  expect(await owedIds(world)).toEqual([]);
  expect(world.heardOf(order).filter((type) => type.startsWith("order."))).toEqual(["order.confirmed", "order.paid"]);
  expect(charged()).toEqual([7000]);
});

test.each(["stripe", "paystack", "myfatoorah", "stitch"] as const)(
  "when the bank wants the cardholder on %s, the buyer pays by the link",
  async (provider) => {
    const { world, order, charge, charged } = await worldWithCard(provider);
    world.simulator.cardOutcome = "needs_buyer";
    expect(await charge()).toMatchObject({ status: "failed", url: order.payUrl, declines: [{ retry: "with_buyer" }] });
    world.simulator.pay((await world.attempt(order)).id);
    await world.pass(MINUTE);
    expect(world.heardOf(order)).toEqual(["charge.declined", "order.paid", "order.confirmed"]);
    expect(charged()).toEqual([7000]);
  },
);

test.each(["stripe", "paystack", "payfast", "myfatoorah", "stitch", "razorpay"] as const)(
  "a lost reply on %s is never a second charge",
  async (provider) => {
    const { world, order, charge, charged } = await worldWithCard(provider);
    failNextMoneyCall(world, "lost_reply");
    const attempt = await charge();
    expect(attempt.status).toBe("processing");
    expect((await charge()).id).toBe(attempt.id);
    await expect(charge({ key: "again" })).rejects.toMatchObject({ code: "payment_processing" });
    await expect(world.attempt(order)).rejects.toMatchObject({ code: "payment_processing" });
    await world.pass(MINUTE);
    await world.pass(2 * DAY, DAY);
    expect(await world.get(order)).toMatchObject({ status: "confirmed", paidMinor: 7000 });
    expect(charged()).toEqual([7000]);
    expect(await caseKinds(world)).toEqual([]);
  },
);

test("without keys, a charge that can't be found is a case, and a person's word allows a new one", async () => {
  const { world, order, charge, charged } = await worldWithCard("payfast");
  failNextMoneyCall(world, "unreachable");
  await charge();
  await world.pass(DAY, 6 * HOUR);
  expect(moneyCalls(world)).toBe(1);
  const [unknown] = await world.openCases();
  expect(unknown).toMatchObject({ kind: "operation_unknown", orderId: order.id });

  await world.payments.cases.resolve(unknown.id, { remedy: "record_failed", note: "Not in the dashboard." }, CLERK);
  expect(await charge()).toMatchObject({ status: "succeeded" });
  await world.pass(DAY);
  expect(charged()).toEqual([7000]);
  expect(await caseKinds(world)).toEqual([]);
});

test("a person's word that a charge succeeded is not money, and can be taken back if it never shows", async () => {
  const { world, order, charge, charged } = await worldWithCard("payfast");
  failNextMoneyCall(world, "unreachable");
  await charge();
  await world.pass(HOUR, 20 * MINUTE);
  const [{ id }] = await world.openCases();
  await world.payments.cases.resolve(id, { remedy: "record_succeeded", note: "I think I saw it." }, CLERK);
  await world.pass(4 * DAY, DAY);
  expect(await world.get(order)).toMatchObject({ status: "pending", paidMinor: 0 });
  expect(await world.openCases()).toMatchObject([{ id }]);
  await world.payments.cases.resolve(id, { remedy: "record_failed", note: "That was another order." }, CLERK);
  expect(await charge()).toMatchObject({ status: "succeeded" });
  expect(charged()).toEqual([7000]);
  expect(await caseKinds(world)).toEqual([]);
});

test("an unanswered charge is not resent once the order has been paid in another way", async () => {
  const { world, order, charge, charged } = await worldWithCard("stripe");
  failNextMoneyCall(world, "unreachable");
  await charge();
  await transfer(world, order, 7000, "EFT 1");
  await world.pass(HOUR, 20 * MINUTE);
  expect(charged()).toEqual([]);
  const [unknown] = await world.openCases();
  await world.payments.cases.resolve(unknown.id, { remedy: "record_failed", note: "Never confirmed." }, CLERK);
  await world.settle();
  expect(world.heardOf(order)).not.toContain("charge.declined");
  expect(await caseKinds(world)).toEqual([]);
});

test("a charge that waits is dropped if its card is removed meanwhile", async () => {
  const { world, card, order, charge, charged } = await worldWithCard("payfast");
  await world.payments.pause();
  await charge();
  await world.payments.customers.removeCard(ADA.id, card.id);
  await world.payments.resume({ force: true });
  await world.pass(MINUTE);
  expect((await world.get(order)).attempts).toMatchObject([
    { declines: [{ message: "This saved card can no longer be used." }] },
  ]);
  expect(charged()).toEqual([]);
});

test("a transaction that conflicts after the provider has charged is run again, and the charge is not", async () => {
  const { world, order, charge, charged } = await worldWithCard("payfast");
  await failInserts(world, "payments", "40001", 1);
  await charge();
  await charge();
  await world.pass(MINUTE);
  expect(await world.sql("select last_value::int from failures")).toEqual([{ last_value: 2 }]);
  expect(await world.get(order)).toMatchObject({ status: "confirmed", paidMinor: 7000 });
  expect(charged()).toEqual([7000]);
});

test("with no committed intent there is no charge", async () => {
  const { world, charge } = await worldWithCard("payfast");
  await failInserts(world, "operations", "25006", 1000);
  await expect(charge()).rejects.toThrow();
  await world.pass(HOUR);
  expect(moneyCalls(world)).toBe(0);
});

test("a charge that can't be recorded is not made again, however many schedulers ask", async () => {
  const { world, card, order, charged } = await worldWithCard("payfast");
  const mend = await failInserts(world, "payments", "25006", 1000);
  const schedulers = [world.payments, world.open()];
  for (let night = 0; night < 3; night++) {
    await Promise.all(schedulers.map((shop) => shop.attempts.create(order.id, { cardId: card.id })));
    await world.pass(DAY);
  }
  expect((await world.get(order)).paidMinor).toBe(0);
  await mend();
  await world.pass(HOUR);
  expect(await world.get(order)).toMatchObject({ status: "confirmed", paidMinor: 7000 });
  expect(charged()).toEqual([7000]);
});

test("an outright rejection, which no webhook follows, is a decline and counts towards the limit", async () => {
  const { world, order, charge, charged } = await worldWithCard("stripe");
  await world.sql("update paidonce.cards set token = 'pm_unknown_to_the_provider'");
  for (let tries = 0; tries < 20; tries++) expect((await charge()).status).toBe("failed");
  await expect(charge()).rejects.toMatchObject({ code: "too_many_attempts" });
  await world.settle();
  expect(world.heardOf(order)).toEqual(Array(20).fill("charge.declined"));
  expect(charged()).toEqual([]);
});

test("a card that paid part of an order is charged again for a transfer that was reversed", async () => {
  const { world, order, charge, charged } = await worldWithCard("stripe");
  const mistake = await transfer(world, order, 2000, "EFT 1");
  await charge();
  await world.payments.payments.reverse(mistake.id, { reason: "Another customer's." });
  await charge();
  expect(charged()).toEqual([5000, 2000]);
});
