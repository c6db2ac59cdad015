import { describe, expect, it } from "vitest";
import { seededRandom } from "../../../kit/testing/random.ts";
import { type NetworkRequest, systemNetwork } from "../../../platform/network.ts";
import { DAY, HOUR, MINUTE } from "../../../platform/time.ts";
import type { CheckoutRequest, Query } from "../../contract/adapter.ts";
import { paystack } from "./index.ts";
import { paystackSimulator } from "./simulator/index.ts";

const START = Date.parse("2027-01-01T00:00:00Z");
const SHOP = "http://127.0.0.1:0";
const money = { amountMinor: 100_000, currency: "NGN" };

const checkoutOf = (attemptId: string): CheckoutRequest => ({
  ...money,
  attemptId,
  kind: "hosted",
  description: "A kettle",
  reference: null,
  lines: [],
  customer: { id: "c", email: "first@example.com", providerId: null },
  returnUrl: `${SHOP}/return`,
  cancelUrl: `${SHOP}/cancel`,
  webhookUrl: SHOP,
  expiresAt: START + HOUR,
  saveCard: false,
  reserve: false,
});

function rig(options: Parameters<typeof paystackSimulator>[0] = {}) {
  const time = { at: START };
  const now = () => time.at;
  const simulator = paystackSimulator({ clock: { now, sleep: async () => {} }, random: seededRandom(1), ...options });
  const adapter = paystack(simulator.settings as never);
  const sent: NetworkRequest[] = [];
  const request = (call: NetworkRequest) => {
    sent.push(call);
    return simulator.handle(call);
  };
  const io = { now, request };
  const open = (id: string, more: Partial<CheckoutRequest> = {}) =>
    adapter.checkouts.create({ ...checkoutOf(id), ...more }, io);
  const look = (attemptId: string, more: Partial<Query> = {}) =>
    adapter.lookUp({ attemptId, attempt: null, thorough: false, deliveries: async () => [], ...more }, io);
  const paid = async (id: string, more: Partial<CheckoutRequest> = {}) => {
    await open(id, more);
    simulator.pay(id);
  };
  const refund = (paymentReference: string, operationId: string, sum = { ...money, amountMinor: 1000 }) =>
    adapter.refunds?.send({ ...sum, operationId, paymentReference, paymentDetails: {}, reason: "Broken" }, io);
  const savedCard = async () => {
    await paid("saving", { saveCard: true });
    const { token = "", details = {} } = (await look("saving"))?.card ?? {};
    const card = { token, details, providerCustomerId: null };
    const customer = { id: "c", email: "changed@example.com" };
    const charge = (id: string) =>
      adapter.cards?.charge({ ...checkoutOf(id), operationId: id, checkoutId: null, card, customer }, io);
    return { card, charge };
  };
  const activity = async (from = START) => {
    const found = [];
    for await (const page of adapter.listActivity?.({ from, to: now() + 1 }, io) ?? []) found.push(...page);
    return found;
  };
  const messages = () =>
    simulator.webhooks.raised.map((webhook) => {
      const { body = "", headers = {} } = webhook.request();
      const header = (name: string) => headers[name];
      return adapter.verify?.({ body: Buffer.from(body), header, url: SHOP, peerAddress: undefined, now: now() }, io);
    });
  return { time, simulator, adapter, io, sent, open, look, paid, refund, savedCard, activity, messages };
}

describe("checkouts", () => {
  it("is paid on the hosted page, over HTTP", async () => {
    const simulator = paystackSimulator();
    await simulator.listen({ manualWebhooks: true });
    try {
      const io = { now: Date.now, request: (request: NetworkRequest) => systemNetwork(request, 5000) };
      const { action } = await paystack(simulator.settings as never).checkouts.create(checkoutOf("a"), io);
      const url = "url" in action ? action.url : "";
      expect((await io.request({ method: "GET", url })).body).toContain(`${SHOP}/cancel`);
      const { headers } = await io.request({ method: "POST", url, body: "outcome=succeeded" });
      expect(headers.location).toBe(`${SHOP}/return?trxref=a&reference=a`);
      expect(simulator.books()).toMatchObject([{ attemptId: "a", ...money }]);
    } finally {
      await simulator.close();
    }
  });

  it("stays payable while abandoned, and takes one call to see paid", async () => {
    const { open, look, simulator, sent } = rig();
    expect((await open("a", { kind: "widget" })).action).toEqual({ kind: "widget", token: expect.any(String) });
    expect(await look("a")).toMatchObject({ state: "open", payable: true, payments: [] });
    simulator.pay("a");
    sent.length = 0;
    expect(await look("a")).toMatchObject({ state: "succeeded", payments: [{ ...money, reference: "a" }] });
    expect(sent).toHaveLength(1);
  });

  it("never makes a second checkout under one reference", async () => {
    const { open } = rig();
    await open("a");
    await expect(open("a")).rejects.toThrow("Duplicate Transaction Reference");
  });

  it.each([
    [{ customer: { id: null, email: null, providerId: null } }, "email"],
    [{ amountMinor: 0, saveCard: true }, "only with a payment"],
    [{ reserve: true }, "can't reserve"],
  ])("refuses %j without a call", async (request, words) => {
    const { open, sent } = rig();
    await expect(open("a", request)).rejects.toThrow(words);
    expect(sent).toEqual([]);
  });

  it("finds declines with no webhook, and keeps them after a success", async () => {
    const { open, look, simulator } = rig();
    await open("a");
    simulator.pay("a", { outcome: "declined" });
    simulator.pay("a", { outcome: "declined" });
    const declines = ["a:1", "a:2"].map((reference) => ({ reference, message: "Insufficient Funds" }));
    expect(await look("a")).toMatchObject({ state: "failed", payable: true, declines });
    expect(simulator.webhooks.raised).toEqual([]);
    simulator.pay("a");
    expect(await look("a")).toMatchObject({ state: "succeeded", declines });
  });

  it("reports the sum that was taken, and a fee that was passed on apart from it", async () => {
    const { open, look, simulator } = rig({ quirks: { passesFeesOn: true } });
    await open("a");
    simulator.pay("a", { amountMinor: 10_000 });
    expect((await look("a"))?.payments).toMatchObject([{ amountMinor: 10_000, surchargeMinor: 150 }]);
  });

  it("counts francs in hundredths on the wire, both ways", async () => {
    const { paid, look, refund, sent } = rig();
    await paid("a", { amountMinor: 2000, currency: "XOF" });
    await refund("a", "op", { amountMinor: 500, currency: "XOF" });
    expect(sent.map(({ body = "" }) => JSON.parse(body).amount)).toEqual([200_000, 50_000]);
    expect((await look("a"))?.payments).toMatchObject([
      { amountMinor: 2000, fee: { amountMinor: 30 }, refunds: [{ amountMinor: 500 }] },
    ]);
  });
});

describe.each([
  { name: "the usual account", quirks: {} },
  {
    name: "an account with every quirk the other way",
    quirks: {
      signatures: "both",
      passesFeesOn: true,
      keepsRefundReferences: true,
      linksRefunds: false,
      numbersRefundEvents: false,
      announcesDisputePayouts: true,
      partialRefundReverses: false,
      keepsLog: false,
      notFoundStatus: 404,
      pageSizeMax: 2,
      longIds: true,
    } as const,
  },
])("money going back, on $name", ({ quirks }) => {
  it("finds a refund by our id after a lost reply, among other payments' refunds", async () => {
    const { paid, look, refund, simulator, adapter } = rig({ quirks });
    for (const id of ["a", "b"]) await paid(id);
    simulator.faults.api = ({ kind }) => (kind === "money" ? "lost_reply" : undefined);
    await expect(refund("a", "op-1")).rejects.toThrow();
    for (let count = 0; count < 3; count++) simulator.refund("b", 1000);
    const byHand = simulator.refund("a", 1000);
    expect((await look("a", { thorough: true }))?.payments[0]?.refunds).toMatchObject([
      { reference: byHand, operationId: null },
      { operationId: "op-1", amountMinor: 1000, status: "succeeded" },
    ]);
    expect(adapter.refunds?.keyLifetimeMs).toBe(0);
    expect(await look("unknown")).toBeNull();
  });

  it("keeps a reversed payment, and follows its refund to failure", async () => {
    const { paid, look, refund, simulator } = rig({ quirks });
    await paid("a");
    const { reference = "" } = (await refund("a", "op-1", money)) ?? {};
    await expect(refund("a", "op-2", money)).rejects.toMatchObject({ kind: "rejected" });
    const seen = (status: string) => ({ state: "succeeded", payments: [{ ...money, refunds: [{ status }] }] });
    expect(await look("a", { thorough: true })).toMatchObject(seen("succeeded"));
    simulator.settleRefund(reference, "failed");
    expect(await look("a", { thorough: true })).toMatchObject(seen("failed"));
  });

  it("counts an auto-accepted dispute once, and not as a refund too", async () => {
    const { paid, look, simulator, activity } = rig({ quirks });
    await paid("a");
    const reference = simulator.dispute("a") ?? "";
    expect((await look("a", { thorough: true }))?.payments[0]?.disputes).toMatchObject([
      { reference, status: "open", withdrawnMinor: 0, respondBy: START + DAY },
    ]);
    simulator.settleDispute(reference, "lost");
    expect((await look("a"))?.payments).toMatchObject([
      { refunds: [], disputes: simulator.books()[0]?.disputes.map((row) => ({ ...row, status: "lost" })) },
    ]);
    expect((await activity()).map(({ claim }) => claim.kind)).not.toContain("refund");
  });

  it("names the payment in every webhook and on every page of the lists", async () => {
    const { paid, simulator, activity, messages } = rig({ quirks });
    const ids = ["a", "b", "c", "d", "e"];
    for (const id of ids) {
      await paid(id);
      simulator.refund(id, 1000);
      simulator.dispute(id, 1000);
    }
    const subjectOf = (id: string) => ({ subject: { attemptId: id, paymentReference: id } });
    expect(messages()).toMatchObject(ids.flatMap((id) => Array(4).fill(subjectOf(id))));
    const newestFirst = ids.toReversed().map(subjectOf);
    expect(await activity()).toMatchObject([...newestFirst, ...newestFirst, ...newestFirst]);
  });
});

describe("lists", () => {
  it("finds a payment made in the window on a checkout from long before", async () => {
    const { open, paid, simulator, activity, time } = rig();
    await paid("early");
    await open("late");
    time.at += 20 * DAY;
    simulator.pay("late");
    expect(await activity(time.at - HOUR)).toMatchObject([{ subject: { attemptId: "late" } }]);
  });

  it("leaves out snapshots that would hide a refund", async () => {
    const { paid, simulator, adapter, io } = rig();
    for (const id of ["a", "b"]) await paid(id);
    simulator.refund("a", 1000);
    const found = [];
    for await (const page of adapter.listSnapshots?.({ from: START, to: START + 1 }, io) ?? []) found.push(...page);
    expect(found).toMatchObject([{ attemptId: "b", state: "succeeded" }]);
  });
});

describe("saved cards", () => {
  it("charges under the email that saved the card, until the card is removed", async () => {
    const { savedCard, adapter, io } = rig();
    const { card, charge } = await savedCard();
    expect(await charge("a")).toMatchObject({ attemptId: "a", state: "succeeded" });
    await adapter.cards?.remove?.(card, io);
    await adapter.cards?.remove?.(card, io);
    await expect(charge("b")).rejects.toMatchObject({ kind: "unusable_card" });
  });

  it.each([0, MINUTE])("charges once when resent after a lost reply, with reads %i ms behind", async (lagMs) => {
    const { savedCard, simulator } = rig();
    const { charge } = await savedCard();
    simulator.faults.api = ({ kind }) => (kind === "money" ? "lost_reply" : undefined);
    await expect(charge("a")).rejects.toThrow();
    Object.assign(simulator.faults, { api: () => undefined, lagMs });
    expect((await charge("a"))?.state).toBe(lagMs ? undefined : "succeeded");
    expect(simulator.books().map(({ attemptId }) => attemptId)).toEqual(["saving", "a"]);
  });

  it.each([
    ["declined", "later"],
    ["declined_for_good", "never"],
    ["needs_buyer", "with_buyer"],
  ] as const)("gives %s as a decline, the same in a later look-up", async (outcome, retry) => {
    const { savedCard, simulator, look } = rig();
    const { charge } = await savedCard();
    simulator.cardOutcome = outcome;
    const first = await charge("a");
    expect(first).toMatchObject({ state: "failed", payable: false, declines: [{ retry }] });
    const details = first?.details ?? {};
    const attempt = { ...money, id: "a", kind: "card" as const, checkoutId: null, createdAt: START, details };
    const declines = [{ reference: first?.declines?.[0]?.reference, retry }];
    expect(await look("a", { attempt })).toMatchObject({ state: "failed", payable: false, declines });
  });
});

describe("the simulator", () => {
  it.each([
    ["test", 11, 10 * HOUR],
    ["live", 77, 12 * MINUTE + 72 * HOUR],
  ] as const)("retries a %s webhook on Paystack's schedule unless it gets exactly 200", async (mode, tries, spanMs) => {
    let count = 0;
    const network = async () => ({ status: 204, headers: {}, body: String(++count) });
    const { paid, simulator, time } = rig({ mode, network });
    simulator.webhookUrl = SHOP;
    await paid("a");
    for (let due = simulator.webhooks.nextDueAt(); due !== null; due = simulator.webhooks.nextDueAt()) {
      time.at = due;
      await simulator.webhooks.deliverDue();
    }
    expect([count, time.at - START]).toEqual([tries, spanMs]);
  });

  it("sends the same bytes for two equal refunds, where events have no id", async () => {
    const { paid, simulator } = rig({ quirks: { numbersRefundEvents: false } });
    await paid("a");
    for (const _ of [1, 2]) simulator.refund("a", 1000);
    const processed = simulator.webhooks.raised.filter(({ type }) => type === "refund.processed");
    expect(processed[1]?.request().body).toBe(processed[0]?.request().body ?? "none");
  });

  it("repeats itself for one seed", async () => {
    const play = async () => {
      const { paid, simulator } = rig();
      await paid("a");
      simulator.payElsewhere(money);
      return simulator.webhooks.raised.map((webhook) => webhook.request());
    };
    expect(await play()).toEqual(await play());
  });
});
