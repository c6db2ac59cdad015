import { expect, test } from "vitest";
import { LEDGER } from "../../../src/core/records/tables.ts";
import { post } from "../../../src/core/rules/ledger.ts";
import { DAY, HOUR } from "../../../src/platform/time.ts";
import { createWorld } from "../../support/world.ts";
import { ALWAYS, expectRowsToOpen, readCsv } from "./support.ts";

const FEE = { kind: "fee", debit: "fees", credit: "provider", amountMinor: 250 };
const PAYOUT = { kind: "payout", debit: "in_transit", credit: "provider", amountMinor: 9000 };
const DEPOSIT = { kind: "deposit", debit: "bank", credit: "in_transit", amountMinor: 9000 };

/** A shop with one paid order, whose half hour is summed already, and a way to post into that half hour. */
async function openShop() {
  // The payouts and lines that these entries name don't exist, which the audit would report.
  const world = await createWorld({ providers: ["stripe"], audit: false });
  await world.paidOrder();
  const [paid] = await world.sql(`select ${LEDGER.fields} from paidonce.ledger where kind = 'payment'`);
  await world.pass(3 * HOUR, HOUR);
  const subject = (subjectKind, id, more = {}) => {
    const { currency, mode, accountId } = paid;
    return { subjectKind, id, entryCount: 0, currency, mode, accountId, ...more };
  };
  const write = (postings) => {
    const draft = { now: Number(paid.postedAt), cause: { cause: "engine" }, added: { ledger: [] } };
    for (const [about, posting] of postings) post(draft, about, posting);
    return world.sql(LEDGER.insert("$1"), [JSON.stringify(draft.added.ledger)]);
  };
  const journal = async () => (await readCsv(await world.payments.reports.journalCsv(ALWAYS))).records;
  const faults = async () =>
    (await world.payments.audit()).violations
      .filter(({ invariant }) => !/^(ledger_has_(payouts|deposits|payout_lines)|bank_agrees)/.test(invariant))
      .map(({ invariant, rows }) => [invariant, rows.map(({ id }) => id)]);
  return { world, subject, write, journal, faults };
}

test("entries with no payment are in the journal, pass the audit and leave the payments report alone", async () => {
  const { world, subject, write, journal, faults } = await openShop();
  const state = async () => ({
    report: (await world.payments.reports.payments(ALWAYS)).data,
    slots: await world.sql("select * from paidonce.report_slots"),
  });
  const before = await state();
  const ofPayment = await journal();
  const payout = subject("payout", "po_1");
  await write([
    [payout, PAYOUT],
    [payout, { ...FEE, amountMinor: -50 }],
    [subject("statement_line", "stl_1", { accountId: null }), DEPOSIT],
    [subject("provider_charge", "chg_1"), FEE],
  ]);

  expect(before.slots).not.toEqual([]);
  expect(await state()).toEqual(before);
  await expectRowsToOpen(world, before.report);
  expect(await faults()).toEqual([]);

  const { payment = [], ...others } = Object.groupBy(await journal(), (line) => line.subject);
  expect(payment).toEqual(ofPayment);
  expect(payment.map((line) => line.subject_id)).toEqual(payment.map((line) => line.payment_id));
  const none = { payment_id: "", order_id: "", refund_or_dispute_id: "", method: "none", indicative: "no" };
  expect(others).toMatchObject({
    payout: [
      { ...none, subject_id: "po_1", line: "1", debit: "in_transit", amount: "90.00", provider: "stripe" },
      { ...none, subject_id: "po_1", line: "2", debit: "provider", credit: "fees", amount: "0.50" },
    ],
    statement_line: [{ ...none, subject_id: "stl_1", debit: "bank", provider: "direct" }],
    provider_charge: [{ ...none, subject_id: "chg_1", debit: "fees", amount: "2.50" }],
  });

  await world.sql("delete from paidonce.report_slots");
  await world.sql("update paidonce.report_progress set sealed_to = null");
  expect((await state()).report).toEqual(before.report);
  await world.pass(DAY, DAY);
  expect(await state()).toEqual(before);
});

test("the journal has each entry once when a page ends among entries with no payment", async () => {
  const { subject, write, journal } = await openShop();
  const { length } = await journal();
  // Their ids sort on both sides of the payment's, and three entries each put the end of a page inside a subject.
  const charges = Array.from({ length: 1400 }, (_, n) => subject("provider_charge", `${n % 2 ? "a" : "Z"}z_${n}`));
  charges.push(subject("provider_charge", "zz"));
  await write(charges.flatMap((charge) => Array(3).fill([charge, FEE])));

  const lines = (await journal()).map((line) => `${line.subject_id} ${line.line}`);
  expect([lines.length, new Set(lines).size]).toEqual([length + 4203, length + 4203]);
});

test("the database refuses an entry that is posted twice or names no subject", async () => {
  const { subject, write } = await openShop();
  await write([[subject("payout", "po_1"), PAYOUT]]);

  await expect(write([[subject("payout", "po_1"), PAYOUT]])).rejects.toThrow("ledger_by_other_subject");
  for (const wrong of [subject("payout", null), subject("payment", "pay_1"), subject("rent", "r_1")])
    await expect(write([[wrong, FEE]])).rejects.toThrow("an_entry_names_its_subject");
});

test("the audit names a subject whose entries don't suit it, or skip a number", async () => {
  const { subject, write, faults } = await openShop();
  await write([
    [subject("provider_charge", "a"), PAYOUT],
    [subject("payout", "b"), { ...PAYOUT, debit: "bank" }],
    [subject("payout", "c", { mode: "live" }), PAYOUT],
    [subject("payout", "d", { entryCount: 1 }), PAYOUT],
  ]);

  expect(await faults()).toEqual([
    ["ledger_lines_fit", ["a", "b", "c"]],
    ["ledger_sequence", ["d"]],
  ]);
});
