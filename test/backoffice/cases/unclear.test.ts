import { describe, expect, test } from "vitest";
import { systemNetwork } from "../../../src/platform/network.ts";
import { DAY, HOUR } from "../../../src/platform/time.ts";
import { createWorld } from "../../support/world.ts";

/** A provider that calls one of its statuses by a name that no adapter knows, until `garbling.on` is false. */
async function puzzled(provider, status: string | RegExp) {
  const garbling = { on: true };
  const word = new RegExp(`"(?:${typeof status === "string" ? status : status.source})"`, "g");
  const world = await createWorld({
    providers: [provider],
    reconcileDaily: false,
    async network(request, timeoutMs) {
      const response = await systemNetwork(request, timeoutMs);
      return garbling.on ? { ...response, body: response.body.replaceAll(word, '"Novel"') } : response;
    },
  });
  const kinds = async () => (await world.openCases()).map(({ kind }) => kind);
  async function choose(kind, remedy) {
    const found = (await world.openCases()).find((each) => each.kind === kind);
    expect(found?.summary).toMatch(/novel/i);
    return world.payments.cases.resolve(found.id, { remedy, note: "From the dashboard." }, { actor: "Sam" });
  }
  return { ...world, garbling, kinds, choose };
}

describe.each([
  ["stripe", "needs_response"],
  ["razorpay", "open"],
  ["paystack", "awaiting-merchant-feedback"],
  ["myfatoorah", "PENDING"],
])("a dispute at %s in a state that we don't know", (provider, status) => {
  test.each([
    ["won", "lost"],
    ["lost", "won"],
  ])("is %s on a person's word, until the provider says that it is %s", async (found, truth) => {
    const world = await puzzled(provider, status);
    world.garbling.on = false;
    const order = await world.paidOrder();
    world.garbling.on = true;
    const reference = world.simulator.dispute(world.simulator.books()[0].reference);
    await world.settle();
    const standing = async () => {
      const [{ lost }] = await world.sql(`select coalesce(sum(case debit when 'disputes' then amount_minor
        else -amount_minor end), 0)::int as lost from paidonce.ledger where kind = 'dispute'`);
      return [(await world.get(order)).disputes[0].status, lost, await world.kinds()];
    };

    expect((await world.choose("dispute_unclear", `record_${found}`)).status).toBe("resolved");
    await world.pass(3 * HOUR);
    expect(await standing()).toEqual([found, found === "lost" ? 10_000 : 0, []]);

    world.simulator.settleDispute(reference, truth);
    await world.pass(6 * HOUR, 3 * HOUR);
    expect(await standing()).toEqual([truth, truth === "lost" ? 10_000 : 0, []]);
  });
});

test.each([
  ["stripe", "pending"],
  ["razorpay", "pending"],
  ["paystack", "pending"],
  ["stitch", "TransactionPending"],
  ["myfatoorah", /Pending|PENDING/],
])("a refund at %s in a state that we don't know is settled by a person", async (provider, status) => {
  const world = await puzzled(provider, status);
  world.garbling.on = false;
  const order = await world.paidOrder();
  world.garbling.on = true;
  world.simulator.faults.slowRefunds = true;
  await world.payments.refunds.create({ key: "r", paymentId: order.payments[0].id, amountMinor: 4000 });
  await world.pass(HOUR);
  await world.choose("refund_unclear", "record_succeeded");
  await world.pass(2 * DAY, DAY);
  expect([(await world.get(order)).refundedMinor, await world.kinds()]).toEqual([4000, []]);

  world.simulator.settleRefund(world.simulator.books()[0].refunds[0].reference, "failed");
  await world.pass(7 * DAY);
  expect([(await world.get(order)).refundedMinor, await world.kinds()]).toEqual([0, ["refund_failed"]]);
});

describe.each([
  ["razorpay", "authorized"],
  ["stitch", "PaymentPending"],
])("a payment at %s in a state that we don't know", (provider, status) => {
  test("holds its order until a person frees it, and counts if the money comes after all", async () => {
    const world = await puzzled(provider, status);
    const { order, attempt } = await world.checkout({}, { outcome: "slow" });
    await world.settle();
    await expect(world.attempt(order)).rejects.toMatchObject({ code: "payment_processing" });
    await world.choose("payment_unclear", "record_failed");
    await world.pass(3 * HOUR, HOUR);
    await world.payments.orders.refresh(order.id);
    expect(await world.kinds()).toEqual([]);
    expect((await world.attempt(order)).id).not.toBe(attempt.id);

    world.simulator.clear(attempt.id, "succeeded");
    await world.settle();
    expect([(await world.get(order)).status, await world.kinds()]).toEqual(["confirmed", []]);
  });
});
