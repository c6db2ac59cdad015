// A year's statement of a busy account, imported through the CLI so that its peak memory is its own.
import { deepStrictEqual } from "node:assert";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import pLimit from "p-limit";
import { transferReference } from "../../src/core/rules/transfer-references.ts";
import { formatAmount } from "../../src/platform/money/amounts.ts";
import { query } from "../contenders.ts";
import { daysAgo } from "./features.ts";
import { type CommandRun, runCommand, type Site } from "./site.ts";

interface Row {
  day: string;
  amountMinor: number;
  text: string;
}

export interface Statement {
  path: string;
  /** How many of its lines are of each kind. */
  mix: { paying: number; recorded: number; payouts: number; other: number };
}

/** Spreads `count` things over the past year. */
const dayOf = (index: number, count: number): string => daysAgo(364 - Math.floor((index * 363) / count));

const TYPINGS: ((reference: string) => string)[] = [
  (reference) => reference,
  (reference) => reference.toLowerCase(),
  (reference) => reference.replace(/.{4}/g, "$& "),
];

const quoting = (orderId: string, index: number): string =>
  `SEPA credit transfer from buyer ${index} ${TYPINGS[index % TYPINGS.length]?.(transferReference(orderId))}`;

function waitingOrders({ library }: Site, count: number): Promise<Row[]> {
  return pLimit(8).map(Array.from({ length: count }), async (_, index) => {
    const [amountMinor, customer] = [1000 + (index % 9000), { email: `buyer-${index}@example.com` }];
    const { id } = await library.orders.create({ key: `transfer-${index}`, amountMinor, currency: "EUR", customer });
    return { day: dayOf(index, count), amountMinor, text: quoting(id, index) };
  });
}

const RECORDED = `
  select order_id as id, amount_minor::int as "amountMinor", to_char(paid_at, 'YYYY-MM-DD') as day
  from paidonce.payments where source = 'bank_transfer' and currency = 'EUR' order by paid_at`;

const DAILY_PAYOUTS = `
  insert into paidonce.payouts (id, account_id, mode, source, reference, status, amount_minor, currency, fee_minor, arrived_minor,
    difference_minor, bank_difference_minor, lines, line_count, bank_references, created_at, expected_at, recorded_at, read_at)
  select 'po_' || left(md5(n::text), 24), a.id, 'test', 'provider', 'po_' || md5(n::text), 'in_transit', 5000000 + n * 137, 'EUR',
    0, 0, 0, 0, 'none', 0, '[]', at, at, now(), now()
  from paidonce.accounts a, generate_series(2, 364) n, lateral (select now() - n * interval '1 day' as at) day
  where a.provider = 'stripe'
  returning amount_minor::int as "amountMinor", to_char(expected_at, 'YYYY-MM-DD') as day, 'STRIPE PAYOUT' as text`;

/** Half of the lines pay waiting orders. Up to a quarter are transfers that are recorded already. */
export async function writeStatement(site: Site, lines: number): Promise<Statement> {
  const paying = await waitingOrders(site, Math.round(lines / 2));
  const recorded = (await query<Row & { id: string }>(site.databaseUrl, `${RECORDED} limit ${lines >> 2}`)).map(
    ({ id, ...row }, index) => ({ ...row, text: quoting(id, index) }),
  );
  const payouts = await query<Row>(site.databaseUrl, DAILY_PAYOUTS);
  const length = lines - paying.length - recorded.length - payouts.length;
  const other = Array.from({ length }, (_, index) => ({
    day: dayOf(index, length),
    amountMinor: (index % 3 === 0 ? 1 : -1) * (20_000 + (index % 7000)),
    text: `Supplier ${index % 500}, invoice ${index}`,
  }));
  await query(site.databaseUrl, "vacuum analyze paidonce.orders, paidonce.payouts");

  let balanceMinor = 0;
  const rows = [paying, recorded, payouts, other]
    .flat()
    .sort((a, b) => a.day.localeCompare(b.day))
    .map(({ day, amountMinor, text }) => {
      balanceMinor += amountMinor;
      return `${day},"${text}",${formatAmount(amountMinor, "EUR")},${formatAmount(balanceMinor, "EUR")}`;
    });
  const path = join(site.folder, "statement.csv");
  writeFileSync(path, ["Date,Description,Amount,Balance", ...rows].join("\n"));
  return { path, mix: { paying: paying.length, recorded: recorded.length, payouts: payouts.length, other: length } };
}

const OUTCOME = `
  select (select count(*)::int from paidonce.orders where key like 'transfer-%' and paid_minor = amount_minor) as paying,
    (select count(*)::int from paidonce.statement_matches where kind = 'payment' and not made_payment) as recorded,
    (select count(*)::int from paidonce.payouts where status = 'arrived') as payouts,
    (select count(*)::int from paidonce.statement_lines where status = 'unmatched') as other`;

/** Imports it, and throws unless it added that many lines and each ended as what it is. */
export async function importStatement(site: Site, { path, mix }: Statement, added: number): Promise<CommandRun> {
  const run = await runCommand(site, ["statements", "import", path, "--bank", "main", "--json"]);
  deepStrictEqual(JSON.parse(run.tail).added, added);
  deepStrictEqual(await query(site.databaseUrl, OUTCOME), [mix]);
  return run;
}
