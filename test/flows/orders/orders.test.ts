import pg from "pg";
import { describe, expect, onTestFinished, test } from "vitest";
import { createPayments } from "../../../src/index.ts";
import { HOUR, MINUTE, SECOND } from "../../../src/platform/time.ts";
import { numbered } from "../../support/database.ts";
import { createWorld } from "../../support/world.ts";

const providers = ["stripe" as const];

describe("an order's key", () => {
  test("gives one order to requests that race, in two processes", async () => {
    const world = await createWorld({ providers });
    const input = { key: "basket", amountMinor: 4999, currency: "usd" };
    const engines = [world.payments, world.open()];
    const orders = await Promise.all(Array.from({ length: 30 }, (_, n) => engines[n % 2].orders.create(input)));
    expect(new Set(orders.map(({ id }) => id)).size).toBe(1);
    expect((await world.payments.orders.list({ key: "basket" })).data).toMatchObject([{ currency: "USD" }]);
  });

  test.each([
    [{ amountMinor: 5000 }, "amountMinor was 10000, and is now 5000"],
    [{ currency: "JPY" }, "is now JPY"],
    [{ customer: { email: "other@example.com" } }, "customer.email differs"],
    [{ customer: { id: "c1", email: "buyer@example.com" } }, "customer.id differs"],
  ])("is refused with %j, saying what differs", async (change, difference) => {
    const world = await createWorld({ providers });
    await world.order({ key: "basket" });
    await expect(world.order({ key: "basket", ...change })).rejects.toMatchObject({
      code: "key_reused",
      message: expect.stringContaining(difference),
    });
  });

  test("still finds its order after the deadline, when a new order would be refused", async () => {
    const world = await createWorld({ providers });
    const expiresAt = new Date(world.clock.now() + MINUTE);
    const { id } = await world.order({ key: "basket", expiresAt });
    await world.pass(HOUR);
    expect(await world.order({ key: "basket", expiresAt })).toMatchObject({ id, status: "cancelled" });
    await expect(world.order({ expiresAt })).rejects.toThrow("expiresAt: must be in the future");
  });
});

test("bad input names its field", async () => {
  const world = await createWorld({ providers });
  const cycle = {};
  Object.assign(cycle, { cycle });
  for (const [input, problem] of [
    [{ amountMinor: 819.9999999999999 }, "amountMinor: must be a whole number"],
    [{ amountMinor: "820" }, "amountMinor: must be a whole number"],
    [{ amountMinor: -1 }, "amountMinor: must be at least 0"],
    [{ amountMinor: 1e13 }, "amountMinor: must be at most"],
    [{ currency: "RAND" }, "currency: must be an ISO 4217 code"],
    [{ key: "" }, "key:"],
    [{ description: "a\0b" }, "description: must be valid Unicode"],
    [{ returnUrl: "javascript:alert(1)" }, "returnUrl: must be a full http"],
    [{ customer: { email: "a@b\r\nBcc: c@d" } }, "customer.email: must be one email address"],
    [{ metadata: cycle }, "metadata: must be nested at most"],
    [{ metadata: { note: "x".repeat(20_000) } }, "metadata: must be at most"],
    [{ expiresAt: "01/02/2027" }, "expiresAt: must be an ISO 8601 time"],
  ]) {
    await expect(world.order(input)).rejects.toThrow(problem);
  }
  expect((await world.payments.orders.list()).data).toEqual([]);
});

test("an order commits or rolls back with the caller's own transaction", async () => {
  const world = await createWorld({ providers });
  const client = new pg.Client(world.database);
  await client.connect();
  onTestFinished(() => client.end());
  for (const [ending, amountMinor, left] of [
    ["rollback", 0, 0],
    ["rollback", 500, 0],
    ["commit", 0, 1],
  ] as const) {
    await client.query("begin");
    await world.payments.orders.create({ key: "mine", amountMinor, currency: "USD" }, { transaction: client });
    await world.settle();
    expect(world.heard).toEqual([]);
    await client.query(ending);
    expect((await world.payments.orders.list()).data).toHaveLength(left);
  }
  await world.settle();
  expect(world.heard.map(({ type }) => type)).toEqual(["order.paid", "order.confirmed"]);
});

test("what can't hold the order in the caller's transaction is refused", async () => {
  const world = await createWorld({ providers });
  const create = (transaction) =>
    world.payments.orders.create({ key: "mine", amountMinor: 500, currency: "USD" }, { transaction });
  await expect(create(new pg.Pool({ connectionString: world.database }))).rejects.toThrow("A pool is none of these");
  await expect(create({ $queryRaw() {} })).rejects.toThrow("or a template tag");
  await expect(create(async () => 1)).rejects.toThrow("must give the statement's rows");
  const outside = (strings, ...values) => world.sql(numbered(strings), values);
  await expect(create(outside)).rejects.toThrow("is not in a transaction");
  expect((await world.payments.orders.list()).data).toEqual([]);
});

test("the app's own pool is used, left open, and left with its own settings", async () => {
  const world = await createWorld({ providers });
  const pool = new pg.Pool({ connectionString: world.database, max: 1 });
  const payments = createPayments({ database: pool, publicUrl: world.url, accounts: world.accounts });
  const order = await payments.orders.create({ key: "pooled", amountMinor: 1000, currency: "USD" });
  await payments.orders.cancel(order.id);
  await payments.stop();
  expect((await pool.query("show enable_seqscan")).rows).toEqual([{ enable_seqscan: "on" }]);
  await pool.end();
});

describe("transitions", () => {
  const reach = {
    pending: (world) => world.order(),
    paid: (world) => world.paidOrder(),
    confirmed: async (world) => world.payments.orders.confirm((await world.paidOrder()).id),
    "confirmed on terms": async (world) => world.payments.orders.confirm((await world.order()).id, { terms: "net 30" }),
    cancelled: async (world) => world.payments.orders.cancel((await world.order()).id),
    async refunded(world) {
      const order = await world.paidOrder();
      await world.payments.refunds.create({ key: order.id, paymentId: order.payments[0].id });
      return order;
    },
  };
  const act = {
    cancel: (orders, id) => orders.cancel(id),
    confirm: (orders, id) => orders.confirm(id),
    "confirm on terms": (orders, id) => orders.confirm(id, { terms: "net 30" }),
  };
  const TABLE = [
    ["pending", "cancel", "cancelled"],
    ["pending", "confirm", "order_not_covered"],
    ["pending", "confirm on terms", "confirmed"],
    ["paid", "cancel", "transition_refused"],
    ["paid", "confirm", "confirmed"],
    ["confirmed", "cancel", "transition_refused"],
    ["confirmed", "confirm", "confirmed"],
    ["confirmed on terms", "cancel", "cancelled"],
    ["cancelled", "cancel", "cancelled"],
    ["cancelled", "confirm", "transition_refused"],
    ["cancelled", "confirm on terms", "transition_refused"],
    ["refunded", "cancel", "transition_refused"],
    ["refunded", "confirm on terms", "transition_refused"],
  ];

  test("follow the table, and a refused one is logged and changes nothing", async () => {
    const world = await createWorld({ providers, confirm: "manual" });
    const { orders } = world.payments;
    for (const [from, action, expected] of TABLE) {
      const before = await world.get(await reach[from](world));
      const outcome = await act[action](orders, before.id).then(
        ({ status }) => status,
        ({ code }) => code,
      );
      expect([from, action, outcome]).toEqual([from, action, expected]);
      const refused = (await orders.timeline(before.id)).some(({ kind }) => kind === "refused_transition");
      expect(refused).toBe(expected.includes("_"));
      if (refused) expect(await world.get(before)).toEqual(atNextRevision(before));
    }
  });

  test("are repeated by the database, with the other money rules", async () => {
    const world = await createWorld({ providers });
    await world.paidOrder();
    const copy = (table, columns, changed) =>
      `insert into paidonce.${table} (${Object.keys(changed)}, ${columns}) select ${Object.values(changed)}, ${columns} from paidonce.${table}`;
    for (const [sql, complaint] of [
      ["update paidonce.orders set status = 'pending'", "only moves forward"],
      ["update paidonce.orders set status = 'cancelled'", "only moves forward"],
      ["update paidonce.orders set amount_minor = 20000", "never changes"],
      ["update paidonce.attempts set status = 'failed'", "stays successful"],
      ["update paidonce.ledger set amount_minor = 1", "append-only"],
      ["delete from paidonce.ledger", "append-only"],
      ["delete from paidonce.payments", "never deleted"],
      [
        copy("notices", "destination, stream, type, body, created_at", {
          id: "id || 'x'",
          sequence: "sequence + 9",
          due_at: "now()",
        }),
        "one_ship_notice_an_order",
      ],
      [
        copy("ledger", "payment_id, kind, debit, credit, amount_minor, currency, mode, method, cause, posted_at", {
          sequence: "sequence + 9",
        }),
        "a_payment_posts_once",
      ],
    ]) {
      await expect(world.sql(sql)).rejects.toThrow(complaint);
    }
  });
});

describe("the shop's check", () => {
  test("stands between paid and confirmed, and is tried again when it throws", async () => {
    let calls = 0;
    const confirm = () => {
      if (++calls === 1) throw new Error("the warehouse is down");
      return true as const;
    };
    const world = await createWorld({ providers, confirm });
    const order = await world.paidOrder();
    expect([order.status, world.heardOf(order)]).toEqual(["paid", ["order.paid"]]);
    await world.pass(2 * SECOND);
    expect(world.heardOf(order)).toEqual(["order.paid", "order.confirmed"]);
  });

  test("can't be skipped by a process that lacks it", async () => {
    const world = await createWorld({ providers, confirm: () => ({ refuse: "sold out" }) });
    const { order } = await world.checkout();
    await world.simulator.webhooks.deliverDue();
    await world.open({ confirm: "automatic" }).runOnce();
    expect((await world.get(order)).status).toBe("paid");
  });

  test("opens a case when it refuses, whose refund ends the order unshipped", async () => {
    const world = await createWorld({ providers, confirm: () => ({ refuse: "sold out" }) });
    const order = await world.paidOrder();
    const [found] = await world.openCases();
    expect(found).toMatchObject({ kind: "confirmation_refused", summary: expect.stringContaining("sold out") });
    await world.payments.cases.resolve(found.id, { remedy: "refund" });
    await world.settle();
    expect(world.heardOf(order)).toEqual(["order.paid", "case.opened", "refund.succeeded", "order.refunded"]);
    expect(await world.openCases()).toEqual([]);
  });
});

test("refunding a refused order whose money is only reserved releases it", async () => {
  const world = await createWorld({ providers: ["klarna"], confirm: () => ({ refuse: "sold out" }) });
  const { order, attempt } = await world.checkout();
  await world.pass(MINUTE);
  const [found] = await world.openCases();
  await world.payments.cases.resolve(found.id, { remedy: "refund" });
  await world.settle();
  expect(await world.get(order)).toMatchObject({ status: "cancelled", reservedMinor: 0 });
  expect(world.simulator.reservation(attempt.id)).toMatchObject({ releasedMinor: 10_000 });
  expect(await world.openCases()).toEqual([]);
});

test("a shop's own table does not land in our schema on the private database", async () => {
  const world = await createWorld({ providers });
  await world.sql("create table shipments ()");
  expect(await world.sql("select schemaname from pg_tables where tablename = 'shipments'")).toEqual([
    { schemaname: "public" },
  ]);
});

test("a paid order that awaits confirmation can be cancelled once its bank payment is reversed", async () => {
  const world = await createWorld({ providers, confirm: "manual" });
  const { orders, payments } = world.payments;
  for (const keptMinor of [0, 4000]) {
    const order = await world.order();
    const transfer = (amountMinor: number) =>
      payments.record(order.id, { method: "bank_transfer", amountMinor, reference: `EFT ${amountMinor}` });
    if (keptMinor > 0) await transfer(keptMinor);
    const mistake = await transfer(10_000 - keptMinor);
    await expect(orders.cancel(order.id)).rejects.toThrow("Refund it");
    await payments.reverse(mistake.id, { reason: "Another customer's." });
    expect((await orders.cancel(order.id)).status).toBe("cancelled");
    expect((await world.openCases()).map(({ kind }) => kind)).toEqual(keptMinor > 0 ? ["paid_after_cancel"] : []);
  }
});

function atNextRevision(order) {
  const revision = order.revision + 1;
  return { ...order, revision, payments: order.payments.map((payment) => ({ ...payment, revision })) };
}
