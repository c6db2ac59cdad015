import { expect, test } from "vitest";
import { DAY, HOUR, MINUTE } from "../../../src/platform/time.ts";
import { PROVIDER_NAMES } from "../../../src/providers/list.ts";
import { installation } from "../../cli/support.ts";
import { createWorld, type World } from "../../support/world.ts";
import { ALWAYS } from "../reports/support.ts";

const MARK = "zqmark";
const ADA = { id: "ada", email: `${MARK}@example.com` };
const DESK = { actor: "privacy desk" };

const described = {
  description: `For ${MARK}`,
  returnUrl: `https://shop.example/${MARK}`,
  metadata: { address: { street: MARK } },
};
const marked = { ...described, customer: ADA, lines: [{ name: `Mug for ${MARK}`, unitAmountMinor: 10_000 }] };

/** Every `table.column` whose text matches, in whatever tables there are. */
async function placesOf({ sql }: World, pattern = MARK) {
  const columns = await sql(`
    select table_name as tab, column_name as col, data_type as type from information_schema.columns where table_schema = 'paidonce'`);
  const searches = columns.map(({ tab, col, type }) => {
    const text = type === "bytea" ? `encode("${col}", 'escape')` : `"${col}"::text`;
    return `select '${tab}.${col}' as place where exists (select from paidonce.${tab} where ${text} ~* $1)`;
  });
  return (await sql(searches.join(" union all "), [pattern])).map(({ place }) => place).sort();
}

const LAST_FOUR = '"last4": ?"';

test("erasing leaves no trace of any flow in any table, and the books as they were", async () => {
  const world = await createWorld({
    providers: ["stripe"],
    reconcileDaily: false,
    confirm: ({ reference }) => (reference === "refused" ? { refuse: `${MARK} is abroad` } : true),
    email: {
      from: "orders@shop.example",
      send({ to }) {
        if (to === ADA.email) throw new Error(`no mailbox ${to}`);
      },
    },
    alerts: { email: ["desk@shop.example"] },
  });
  const { payments, simulator } = world;
  const sale = await world.order({ ...marked, key: "sale" });
  const attempt = await world.attempt(sale, { saveCard: true, consent: `I, ${MARK}, agree.` });
  simulator.pay(attempt.id, { outcome: "declined" });
  simulator.pay(attempt.id);
  await world.settle();
  const paymentId = (await world.get(sale)).payments[0].id;
  await payments.refunds.create({ key: "r", paymentId, amountMinor: 100, reason: `${MARK} complained` });
  const onTerms = await world.order(marked);
  await payments.orders.confirm(onTerms.id, { terms: `${MARK} (a friend): pays later` });
  const slip = await payments.payments.record(onTerms.id, { method: "bank_transfer", amountMinor: 5, reference: "s" });
  await payments.payments.reverse(slip.id, { reason: `Not ${MARK}'s` });
  await payments.orders.cancel(onTerms.id, { reason: `${MARK} moved` });
  await world.paidOrder({ ...marked, reference: "refused" });
  const [refused] = await world.openCases();
  await payments.cases.resolve(refused.id, { remedy: "refund", note: `Rang ${MARK}` });
  const plan = { customerId: ADA.id, email: ADA.email, amountMinor: 900, currency: "USD", entitlement: "club" };
  const membership = await payments.memberships.create({ ...plan, ...described, key: "m", interval: "month" });
  await world.pass(24 * HOUR, 3 * HOUR);
  // Her mail is parked, with its error in a case, once somebody else's gets through.
  const other = await world.order({ customer: { email: "other@example.com" } });
  await payments.payments.record(other.id, { method: "bank_transfer", amountMinor: 10_000, reference: "other" });
  await world.pass(12 * HOUR, 3 * HOUR);
  await payments.memberships.cancel(membership.id, { when: "now" });
  await world.settle();
  for (const { id, remedies } of await world.openCases())
    if (remedies.includes("dismiss")) await payments.cases.resolve(id, { remedy: "dismiss", note: MARK });
  await world.pass(MINUTE);

  expect(await placesOf(world)).toEqual(
    expect.arrayContaining([
      ...["customer_email", "description", "lines", "metadata", "return_url"].map((column) => `orders.${column}`),
      ...["orders.terms", "orders.cancel_reason", "orders.refusal", "refunds.reason", "attempts.card_consent"],
      ...["cards.consent", "cases.summary", "cases.evidence", "cases.actions", "history.steps", "history.order_shown"],
      ...["notices.body", "notices.last_error", "memberships.customer_email", "memberships.metadata"],
      "event_bodies.body",
    ]),
  );
  expect(await placesOf(world, LAST_FOUR)).toContain("payments.method");
  const report = await payments.reports.payments(ALWAYS);
  const ledger = await world.sql("select * from paidonce.ledger");

  const erasure = await payments.customers.erase({ customerId: ADA.id }, DESK);
  expect(erasure).toMatchObject({ orders: 4, memberships: 1, cards: 1, payloadsKept: 0, otherCustomerIds: [] });
  expect(await placesOf(world)).toEqual([]);
  expect(await placesOf(world, LAST_FOUR)).toEqual([]);
  await world.pass(2 * HOUR);
  expect(await world.sql("select token, last4, expiry_year from paidonce.cards")).toEqual([
    { token: "", last4: null, expiry_year: null },
  ]);
  expect(await world.sql("select from paidonce.provider_customers")).toEqual([]);
  expect(await payments.reports.payments(ALWAYS)).toEqual(report);
  expect(await world.sql("select * from paidonce.ledger")).toEqual(ledger);
  expect((await payments.search({ q: ADA.email })).orders).toEqual([]);
  expect((await payments.notices.list({ orderId: sale.id, type: "order.confirmed" })).data[0].data).toMatchObject({
    order: { id: sale.id, paidMinor: 10_000, customer: { id: ADA.id, email: null } },
  });

  expect(await world.order({ ...marked, key: "sale" })).toMatchObject({ id: sale.id, description: null });
  await expect(world.order({ ...marked, key: "sale", amountMinor: 1 })).rejects.toMatchObject({ code: "key_reused" });
  await payments.memberships.create({ ...plan, ...described, key: "m", interval: "month" });
  expect(await payments.customers.erase({ customerId: ADA.id }, DESK)).toMatchObject({ orders: 0, cards: 0 });
  expect((await payments.actions.list({ subjectId: ADA.id })).data).toMatchObject([DESK]);
  expect(await payments.orders.timeline(sale.id)).toContainEqual(expect.objectContaining({ kind: "action", ...DESK }));
  expect(await placesOf(world)).toEqual([]);
});

test("with every provider, a guest is erased by email, and what comes later is erased again", async () => {
  const world = await createWorld({ providers: [...PROVIDER_NAMES], reconcileDaily: false });
  const { payments, simulators } = world;
  const bystander = await world.paidOrder({ currency: world.simulator.currency, description: "Not hers" });
  const hisPayloads = () =>
    world.sql("select body from paidonce.event_bodies join paidonce.events on id = event_id where order_id = $1", [
      bystander.id,
    ]);
  const kept = await hisPayloads();
  for (const { provider: account, currency } of Object.values(simulators)) {
    const order = await world.order({ ...marked, customer: null, currency });
    await world.pay(order, {}, { account, email: ADA.email.toUpperCase() });
  }
  await world.pass(MINUTE);
  const orders = () => payments.orders.list({ limit: 50 }).then(({ data }) => data.slice(0, -1));
  for (const { id, reservedMinor } of await orders())
    if (reservedMinor) await payments.orders.capture(id, { key: "k" });
  await world.pass(MINUTE);
  expect(await placesOf(world)).toEqual(
    expect.arrayContaining(["orders.buyer_email", "attempts.action", "attempts.details", "event_bodies.body"]),
  );

  expect(await payments.customers.erase({ email: ADA.email })).toMatchObject({ orders: PROVIDER_NAMES.length });
  expect(await placesOf(world)).toEqual([]);

  for (const { webhooks } of Object.values(simulators))
    for (const each of webhooks.raised) await world.send(each.request());
  const refundable = (await orders())
    .map((order) => order.payments[0])
    .filter(({ account }) => world.accounts[`${account}`].refunds);
  for (const { id } of refundable) await payments.refunds.create({ key: id, paymentId: id, reason: MARK });
  await world.pass(MINUTE);
  await payments.reconcile();
  expect(await placesOf(world)).toEqual(expect.arrayContaining(["event_bodies.body", "refunds.reason"]));
  await world.pass(2 * DAY, DAY);
  expect(await placesOf(world)).toEqual([]);
  expect((await payments.refunds.list({ status: "succeeded" })).data).toHaveLength(refundable.length);
  expect(await world.get(bystander)).toEqual(bystander);
  expect(await hisPayloads()).toEqual(expect.arrayContaining(kept));
});

test.each([{ email: ADA.email }, { customerId: ADA.id }])(
  "a membership's notices are heard first, and then lose the email that was typed to pay it: %j",
  async (name) => {
    const world = await createWorld({ providers: ["paystack"], reconcileDaily: false });
    const { memberships, customers } = world.payments;
    const plan = { customerId: ADA.id, amountMinor: 9000, currency: world.simulator.currency, entitlement: "club" };
    const { id } = await memberships.create({ ...plan, key: "m", interval: "month" });
    await world.settle();
    await world.pay({ id: (await memberships.get(id)).period?.orderId ?? "" }, {}, { email: ADA.email });
    await world.settle();
    await memberships.cancel(id, { when: "now" });
    await expect(customers.erase(name)).rejects.toThrow("has not taken");
    await world.settle();
    await customers.erase(name);
    expect(await placesOf(world)).toEqual([]);
    expect(await placesOf(world, LAST_FOUR)).toEqual([]);
  },
);

test("a description that the provider repeats does not come back with a later look-up", async () => {
  const world = await createWorld({ providers: ["klarna"], reconcileDaily: false });
  const { payments } = world;
  const { order } = await world.checkout({ ...described, customer: ADA });
  await world.pass(MINUTE);
  await payments.orders.capture(order.id, { key: "part", amountMinor: 5000 });
  await world.pass(MINUTE);
  await payments.orders.release(order.id, { key: "rest" });
  await world.pass(MINUTE);
  expect(await placesOf(world)).toContain("attempts.details");
  await payments.customers.erase({ customerId: ADA.id });
  await payments.refunds.create({ key: "r", paymentId: (await world.get(order)).payments[0].id });
  await world.pass(2 * DAY, DAY);
  expect(await world.get(order)).toMatchObject({ refundedMinor: 5000 });
  expect(await placesOf(world)).toEqual([]);
});

test("it is refused, with nothing erased, while anything needs the data", async () => {
  const world = await createWorld({ providers: ["stripe"], reconcileDaily: false, confirm: "manual" });
  const { payments, simulator } = world;
  const customer = ADA;
  const [done, unconfirmed, disputed, refunding] = [
    await world.paidOrder({ customer }),
    await world.paidOrder({ customer }),
    await world.paidOrder({ customer }),
    await world.paidOrder({ customer }),
  ];
  await payments.orders.confirm(done.id);
  simulator.dispute(disputed.payments[0].providerReference);
  simulator.faults.slowRefunds = true;
  await payments.refunds.create({ key: "r", paymentId: refunding.payments[0].id });
  const basket = await world.order({ customer });
  const onTerms = await world.order({ customer });
  await payments.orders.confirm(onTerms.id, { terms: "net 30" });
  const { order: slow } = await world.checkout({ customer }, { outcome: "slow" });
  const plan = { customerId: "ada", amountMinor: 900, currency: "USD", entitlement: "club", trialDays: 7 };
  const membership = await payments.memberships.create({ ...plan, key: "m", interval: "month" });
  await world.settle();
  const unheard = await world.order({ customer });
  await payments.orders.cancel(unheard.id);

  const { code, fields } = await payments.customers.erase({ customerId: "ada" }).catch((error) => error);
  expect(code).toBe("data_in_use");
  expect(Object.fromEntries(fields.map(({ field, message }) => [field, message]))).toEqual({
    [membership.id]: expect.stringContaining("Cancel the membership"),
    [unconfirmed.id]: expect.stringContaining("not yet confirmed"),
    [disputed.id]: expect.stringContaining("open dispute"),
    [refunding.id]: expect.stringContaining("on its way"),
    [slow.id]: expect.stringContaining("on its way"),
    [onTerms.id]: expect.stringContaining("still to be paid"),
    [unheard.id]: expect.stringContaining("has not taken"),
  });
  expect((await world.get(done)).customer).toEqual(ADA);
  expect((await world.get(basket)).status).toBe("pending");
  await expect(payments.customers.erase({})).rejects.toMatchObject({ code: "invalid_request" });
});

test("what any provider sends after an erasure goes too, such as its answer to removing the card", async () => {
  const world = await createWorld({ providers: [...PROVIDER_NAMES], reconcileDaily: false });
  const keepers = Object.values(world.simulators).filter(({ provider }) => world.accounts[provider].cards);
  for (const { provider: account, currency } of keepers)
    await world.pay(await world.order({ ...marked, currency }), {}, { account, saveCard: true });
  await world.pass(5 * MINUTE);
  await world.payments.customers.erase({ customerId: ADA.id });
  expect(await placesOf(world)).not.toContain("event_bodies.body");
  await world.pass(MINUTE);
  expect(await placesOf(world)).toContain("event_bodies.body");
  await world.pass(2 * DAY, DAY);
  expect(await placesOf(world)).toEqual([]);
});

test("baskets are cancelled and erased, unless one turns out to be paid, and nothing waits for ever", async () => {
  const world = await createWorld({ providers: ["paystack"], reconcileDaily: false });
  const { payments, simulator } = world;
  const erase = () => payments.customers.erase({ customerId: ADA.id }, DESK);
  const { order: stuck } = await world.checkout(marked, { outcome: "slow" });
  const partPaid = await world.order(marked);
  await payments.orders.confirm(partPaid.id, { terms: "net 30" });
  await payments.payments.record(partPaid.id, { method: "bank_transfer", amountMinor: 5, reference: "part" });
  await world.settle();
  await world.pass(20 * DAY, 10 * DAY);
  for (const { id } of await world.openCases()) await payments.cases.resolve(id, { remedy: "dismiss", note: "lost" });
  const [untouched, opened] = [await world.order(marked), await world.order(marked)];
  const attempt = await world.attempt(opened);
  await world.settle();
  const { order: paid } = await world.checkout(marked);
  await expect(erase()).rejects.toThrow(`${paid.id} has a notice`);
  await world.settle();

  expect(await erase()).toMatchObject({ orders: 5 });
  expect(await placesOf(world)).toEqual([]);
  await world.settle();
  for (const order of [untouched, opened, stuck]) expect(world.heardOf(order)).toContain("order.cancelled");
  expect(world.heardOf(paid)).toContain("order.confirmed");
  expect(await world.get(partPaid)).toMatchObject({ status: "confirmed", outstandingMinor: 9995 });
  simulator.pay(attempt.id);
  await world.settle();
  expect(await world.openCases()).toMatchObject([{ kind: "paid_after_cancel", orderId: opened.id }]);
});

test("the command erases a card and the payloads that have no order, and names the customer behind an email", async () => {
  const world = await createWorld({ providers: ["paystack"], stores: ["revenuecat"], reconcileDaily: false });
  const { payments, simulator } = world;
  await world.pay(await world.order(marked), {}, { saveCard: true });
  world.stores.revenuecat.buy({ customerId: ADA.id, trial: true });
  await world.settle();
  const store = (id: number, body: string, orderId?: string) =>
    world.sql(
      `with made as (
         insert into paidonce.events (id, account_id, key, key_is_signed, repeat, type, message, status, received_at, order_id)
         values ($1, 1, '', false, true, '', '{}', 'ok', now(), $3))
       insert into paidonce.event_bodies values ($1, $2)`,
      [id, Buffer.from(body), orderId],
    );
  await store(1001, `to=${encodeURIComponent(ADA.email.toUpperCase())}`);
  await store(1002, `"not.${ADA.email}"`);
  await store(1003, `"${ADA.email}"`, (await world.order({ customer: null })).id);
  expect(await placesOf(world)).toContain("cards.details");

  const cli = installation([simulator], world.database, { payloadDays: 30 });
  expect((await cli.run("erase", "--email", ADA.email, "--by", "desk")).stdout).toMatch(
    /^Erased the personal data of 1 order, 0 memberships, 1 card and \d payloads\.\n.* used by customer ada\./,
  );
  await payments.customers.erase({ customerId: ADA.id });
  await world.pass(MINUTE);
  expect(await world.sql("select event_id::int from paidonce.event_bodies")).toEqual([{ event_id: 1002 }]);
  expect(await placesOf(world)).toEqual(["event_bodies.body"]);
  expect((await payments.customers.get(ADA.id)).entitlements).toMatchObject([{ active: true }]);

  await world.pay(await world.order({ customer: ADA }), {}, { saveCard: true });
  await world.settle();
  expect((await payments.customers.get(ADA.id)).cards).toMatchObject([{ last4: expect.stringMatching(/^\d{4}$/) }]);
});
