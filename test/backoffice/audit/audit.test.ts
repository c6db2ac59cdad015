import pg from "pg";
import { expect, onTestFinished, test } from "vitest";
import { INVARIANTS } from "../../../src/backoffice/audit/audit.ts";
import { DAY, HOUR, MINUTE } from "../../../src/platform/time.ts";
import type { StripeSimulator } from "../../../src/providers/gateways/stripe/simulator/index.ts";
import { BASKET, INVOICES } from "../../billing/invoices/support.ts";
import { savedCard } from "../../support/money.ts";
import { createWorld, type World } from "../../support/world.ts";

/** A shop that has been through every flow, with each order under a key that says which. */
async function busyShop() {
  const world = await createWorld({ providers: ["stripe"], banks: { main: { currency: "USD" } }, invoices: INVOICES });
  const { payments, simulator } = world;
  const by = { actor: "Operator" };
  const customer = { id: "customer-1" };
  const refund = (order, amountMinor?: number) =>
    payments.refunds.create({ key: order.key, paymentId: order.payments[0].id, ...(amountMinor && { amountMinor }) });

  const { cardId } = await savedCard(world);
  const plan = { amountMinor: 900, currency: simulator.currency, interval: "week", entitlement: "pro" } as const;
  await payments.memberships.create({ key: "member", customerId: customer.id, cardId, ...plan });
  await world.settle();
  await world.pass(8 * DAY);

  for (const customerId of ["subscriber-1", "subscriber-2"]) (simulator as StripeSimulator).billing.buy({ customerId });
  await world.paidOrder({ key: "plain" });
  await world.order({ key: "free", amountMinor: 0 });
  await refund(await world.paidOrder({ key: "part-refunded", ...BASKET }), 2500);
  await refund(await world.paidOrder({ key: "refunded" }));
  simulator.dispute((await world.paidOrder({ key: "disputed" })).payments[0].providerReference);
  await world.checkout({ key: "short" }, { amountMinor: 4000 });
  await world.checkout({ key: "surplus" }, { amountMinor: 12_000 });
  await world.checkout({ key: "foreign" }, { currency: "EUR" });
  await world.checkout({ key: "slow" }, { outcome: "slow" });
  await world.checkout({ key: "declined" }, { outcome: "declined" });
  await payments.orders.cancel((await world.checkout({ key: "late" })).order.id);
  await payments.orders.confirm((await world.order({ key: "on-terms" })).id, { terms: "30 days" });
  const held = await world.attempt(await world.order({ key: "held" }), { reserve: true });
  simulator.pay(held.id);
  simulator.payElsewhere({
    amountMinor: 700,
    currency: simulator.currency,
    attemptId: held.id.replace(/.{24}$/, "0".repeat(24)),
  });

  await world.paidOrder({ key: "top-up", kind: "top_up", customer });
  const spent = await world.order({ key: "spent", amountMinor: 3000, customer });
  await payments.payments.record(spent.id, { method: "balance", amountMinor: 3000, reference: "spend" });
  const bank = await world.order({ key: "overshot", customer });
  await payments.payments.record(bank.id, { method: "bank_transfer", amountMinor: 10_500, reference: "B1" }, by);
  const wrong = await world.order({ key: "mistake" });
  const cash = await payments.payments.record(wrong.id, { method: "bank_transfer", amountMinor: 50, reference: "B2" });
  await payments.payments.reverse(cash.id, { reason: "Typed on the wrong order." }, by);
  await world.pass(20 * MINUTE, 10 * MINUTE);

  simulator.adjustBalance({ kind: "reserve", amountMinor: -500 });
  simulator.payOut({ shortMinor: 25 });
  await payments.reconcile();
  const { transferReference } = await world.order({ key: "transferred" });
  const today = new Date(world.clock.now()).toISOString().slice(0, 10);
  const file = `Date,Text,Amount\n${today},${transferReference},100.00\n${today},Rent,-900.00`;
  await payments.statements.import({ bank: "main", file });

  simulator.faults.slowRefunds = true;
  await refund(await world.paidOrder({ key: "refunding" }), 1000);
  await world.attempt(await world.order({ key: "open" }));
  await world.order({ key: "expiring", expiresAt: new Date(world.clock.now() + HOUR).toISOString() });
  await world.settle();
  return world;
}

const order = (key: string) => `(select id from orders where key = '${key}')`;
const payment = (key: string) => `(select id from payments where order_id = ${order(key)})`;
const setOrder = (key: string, change: string) => `update orders set ${change} where key = '${key}'`;
const setLine = (key: string, kind: string, change: string) =>
  `update ledger set ${change} where payment_id = ${payment(key)} and kind = '${kind}'`;
const dropCase = (kind: string) => `delete from cases where kind = '${kind}'`;
const MORE = "amount_minor = amount_minor + 1";

const DAMAGE: [invariant: string, sql: string][] = [
  ["order_paid_sum", setOrder("plain", "paid_minor = 10001")],
  ["order_paid_sum", `update payments set order_id = ${order("open")} where id = ${payment("plain")}`],
  ["report_slots_match_ledger", "delete from report_slots; update report_progress set sealed_to = 'infinity'"],
  ["ledger_days_match_ledger", `update ledger_days set ${MORE}`],
  ["order_refunded_sum", setOrder("part-refunded", "refunded_minor = 0")],
  ["order_refunding_sum", setOrder("refunding", "refunding_minor = 0")],
  ["order_disputed_sum", "update disputes set status = 'won'"],
  ["order_credited_sum", setOrder("overshot", "credited_minor = 0")],
  ["order_reserved_sum", setOrder("held", "reserved_minor = 1")],
  ["amendments_lead_to_the_sum", setOrder("open", `amendments = '[{"fromMinor": 1, "amountMinor": 2}]'`)],
  ["order_due_sum", setOrder("open", "due_minor = 1")],
  ["status_has_its_money", setOrder("open", "status = 'paid', paid_at = now()")],
  ["status_has_its_money", setOrder("plain", "status = 'refunded'")],
  ["money_has_its_status", setOrder("plain", "status = 'pending'")],
  ["money_has_its_status", setOrder("refunded", "status = 'confirmed'")],
  ["status_has_its_time", setOrder("late", "cancelled_at = null")],
  ["shippable_only_when_covered", setOrder("disputed", "shippable = true")],
  ["one_ship_notice", `delete from notices where stream = ${order("plain")} and type = 'order.confirmed'`],
  ["one_ship_notice", `update notices set type = 'order.confirmed' where stream = ${order("late")} and sequence = 1`],
  [
    "one_ship_notice",
    `drop index one_ship_notice_an_order; update notices set type = 'order.confirmed' where stream = ${order("plain")}`,
  ],
  ["notice_sequence", `delete from notices where stream = ${order("plain")} and sequence = 1`],
  ["notices_have_their_order", "update history set order_shown = null"],
  ["history_sequence", `delete from history where order_id = ${order("plain")} and revision = 1`],
  ["one_payable_attempt", `update attempts set holds_slot = true where order_id = ${order("plain")}`],
  [
    "one_payable_attempt",
    `drop index one_payable_attempt_an_order; update attempts set order_id = ${order("open")} where holds_slot`,
  ],
  ["attempt_matches_payments", `update attempts set status = 'succeeded' where order_id = ${order("slow")}`],
  ["attempt_matches_payments", `update attempts set status = 'failed' where order_id = ${order("plain")}`],
  ["modes_never_mix", setOrder("plain", "mode = 'live'")],
  ["ledger_has_payments", setLine("plain", "payment", MORE)],
  ["ledger_has_payments", "delete from ledger where kind = 'payment_reversal'"],
  ["ledger_has_surcharges", `update payments set surcharge_minor = 5 where id = ${payment("plain")}`],
  ["ledger_has_fees", setLine("plain", "fee", MORE)],
  ["ledger_has_fees", "update disputes set fee_minor = 1"],
  ["ledger_has_refunds", setLine("refunded", "refund", "debit = credit, credit = debit")],
  ["ledger_has_refunds", "update refunds set posted_minor = 0"],
  ["ledger_has_disputes", setLine("disputed", "dispute", MORE)],
  ["ledger_has_suspense", "update ledger set credit = 'sales' where credit = 'suspense'"],
  ["ledger_has_credits", setLine("overshot", "credit", MORE)],
  ["ledger_has_write_offs", setLine("plain", "fee", "kind = 'write_off', debit = 'write_offs', credit = 'sales'")],
  ["ledger_has_top_ups", setOrder("top-up", "topped_up_minor = 1")],
  ["balances_match_ledger", `update balances set ${MORE}`],
  ["balances_match_ledger", "delete from balances"],
  ["ledger_lines_fit", setLine("plain", "payment", "debit = 'cash'")],
  ["ledger_lines_fit", setLine("plain", "fee", "mode = 'live'")],
  ["ledger_sequence", setLine("plain", "fee", "sequence = 7")],
  ["ledger_has_payouts", "update payouts set status = 'failed'"],
  ["ledger_has_payouts", `update ledger set ${MORE} where kind = 'payout'`],
  ["ledger_has_differences", "update payouts set difference_minor = 0"],
  ["ledger_has_deposits", "insert into payout_arrivals select id, 'line', 'main', 1, now(), false from payouts"],
  ["ledger_has_payout_lines", "delete from ledger where kind = 'reserve'"],
  ["payouts_match_arrivals", "update payouts set status = 'arrived'"],
  ["payout_lines_whole", "delete from payout_lines where number = 2"],
  ["ledger_causes_exist", `delete from events where order_id = ${order("plain")}`],
  ["ledger_causes_exist", "update ledger set actor = null"],
  ["one_payment_a_reference", "drop index one_payment_a_reference; update payments set reference = 'same'"],
  ["refunds_match_operations", "delete from operations where kind = 'refund'"],
  ["refunds_match_operations", "update operations set status = 'unknown', due_at = now()"],
  ["unfinished_work_is_due", `update attempts set due_at = null where order_id = ${order("slow")}`],
  ["unfinished_work_is_due", `update payments set due_at = null where id = ${payment("refunding")}`],
  ["unfinished_work_is_due", `update payments set due_at = null where id = ${payment("disputed")}`],
  ["unfinished_work_is_due", setOrder("expiring", "due_at = null")],
  ["unfinished_work_is_due", "update notices set status = 'withheld' where type = 'order.confirmed'"],
  ["failed_events_have_cases", "update events set status = 'failed', due_at = null"],
  ["parked_notices_have_cases", "update notices set status = 'parked' where type = 'order.paid'"],
  ["odd_money_has_cases", dropCase("unmatched_payment")],
  ["odd_money_has_cases", dropCase("wrong_currency")],
  ["odd_money_has_cases", dropCase("paid_after_cancel")],
  ["odd_money_has_cases", dropCase("short_payment")],
  ["odd_money_has_cases", dropCase("dispute_open")],
  ["odd_money_has_cases", "update cases set status = 'resolved' where kind = 'surplus_payment'"],
  ["odd_money_has_cases", "update refunds set amount_minor = 10001"],
  ["odd_money_has_cases", "update balances set amount_minor = -1"],
  ["statements_keep_their_balance", "delete from statement_lines where status = 'unmatched'"],
  ["matches_explain_their_line", "update statement_lines set status = 'matched'"],
  ["matches_explain_their_line", "update statement_matches set amount_minor = 1"],
  ["bank_agrees_with_statements", `delete from ledger where payment_id = ${payment("transferred")}`],
  ["invoice_series_whole", "delete from invoices where place = 2"],
  ["invoice_series_whole", "update invoices set number = 'INV-000001' where place = 2"],
  ["invoice_series_whole", "update invoices set issued_at = 'epoch' where place = 2"],
  ["invoices_add_up", "update invoices set tax_minor = 0"],
  ["invoices_add_up", "update invoices set lines = replace(lines::text, '1999', '1998')::json"],
  ["invoice_tax_fits_rate", `update invoices set taxes = replace(taxes::text, ':119,', ':120,')::json`],
  ["invoices_match_orders", `delete from invoices where order_id = ${order("plain")}`],
  ["invoices_match_orders", `update invoices set order_id = ${order("plain")} where order_id = ${order("spent")}`],
  ["invoices_match_orders", `update invoices set total_minor = 1 where order_id = ${order("plain")}`],
  ["tax_slots_match_invoices", "update tax_slots set tax_minor = 0"],
  ["periods_match_orders", "delete from membership_periods"],
  ["periods_are_billed_once", "update membership_periods set ends_at = ends_at + interval '1 day'"],
  ["memberships_are_due", "update memberships set due_at = null"],
  ["access_matches_money", "delete from grants"],
  ["access_notices_alternate", "update notices set type = 'access.ended' where type = 'access.started'"],
  ["access_ends_are_due", "update access set due_at = null"],
  ["purchases_count_once", "update purchase_transactions set id = 'same'"],
  ["purchase_orders_are_paid", "delete from purchase_transactions"],
  [
    "purchases_serve_one_customer",
    "update purchase_transactions set id = 'same'; update purchases set account_id = position",
  ],
  ["access_matches_purchases", "delete from grants"],
  ["access_matches_purchases", "update purchases set state = 'revoked'"],
  ["purchases_are_due", "update purchases set due_at = null"],
  ["guarding_indexes", "drop index one_payment_a_reference"],
  ["guarding_triggers", "alter table ledger disable trigger ledger_is_append_only"],
  ["guarding_triggers", "drop trigger sums_never_change on orders"],
  ["guarding_constraints", "alter table orders drop constraint confirmed_needs_money_or_terms"],
];

/** Gives what one invariant finds after damage that is then rolled back. As in a careless restore, triggers are off. */
async function damager(world: World) {
  const client = new pg.Client(world.database);
  await client.connect();
  onTestFinished(() => client.end());
  return async (sql: string, invariant: string) => {
    await client.query(`begin; set local search_path = paidonce; set local session_replication_role = replica; ${sql}`);
    const { rows } = await client.query(String(INVARIANTS.find(({ name }) => name === invariant)?.brokenBy));
    await client.query("rollback");
    return rows;
  };
}

test("the audit is quiet on every healthy flow, and each kind of damage breaks its invariant", async () => {
  const world = await busyShop();
  expect(await world.payments.audit()).toEqual({ ok: true, checked: INVARIANTS.length, violations: [] });
  expect(new Set(DAMAGE.map(([name]) => name))).toEqual(new Set(INVARIANTS.map(({ name }) => name)));

  const foundAfter = await damager(world);
  for (const [name, sql] of DAMAGE) expect.soft((await foundAfter(sql, name))[0]?.id, sql).toBeTypeOf("string");
});

test("a violation counts all its rows and names the first twenty", async () => {
  const world = await createWorld({ providers: ["stripe"], audit: false });
  const orders = await Promise.all(Array.from({ length: 25 }, () => world.order()));
  await world.sql("update paidonce.orders set paid_minor = 7");

  const { ok, violations } = await world.payments.audit();
  const first = orders.map(({ id }) => id).sort();
  expect(ok).toBe(false);
  expect(violations).toEqual([
    {
      invariant: "order_paid_sum",
      description: expect.stringContaining("paid sum"),
      count: 25,
      rows: first.slice(0, 20).map((id) => ({ id, currency: orders[0].currency, storedMinor: 7, expectedMinor: 0 })),
    },
  ]);
});

test("the audit finds nothing half done while payments and refunds are being written", async () => {
  const world = await createWorld({ providers: ["stripe"] });
  let trading = true;
  const trade = Promise.all(
    Array.from({ length: 8 }, async () => {
      const { order } = await world.checkout();
      const [{ id }] = (await world.payments.orders.refresh(order.id)).payments;
      await world.payments.refunds.create({ key: id, paymentId: id, amountMinor: 300 });
      await world.settle();
    }),
  ).finally(() => {
    trading = false;
  });
  while (trading) expect((await world.payments.audit()).violations).toEqual([]);
  await trade;
});
