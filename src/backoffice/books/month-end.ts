import { z } from "zod";
import type { Engine } from "../../core/engine/engine.ts";
import type { LedgerKind } from "../../core/rules/record.ts";
import type { MonthEnd, MonthEndRow } from "../../core/shapes/month-end.ts";
import { within } from "../../core/totals/figures.ts";
import { LEDGER_START, type LedgerSum, ledgerSums } from "../../core/totals/ledger-days.ts";
import { instant } from "../../platform/database/table.ts";
import { validate } from "../../platform/errors.ts";
import { sumOf } from "../../platform/money/amounts.ts";
import { type Instant, isoTime } from "../../platform/time.ts";
import { intervalOf, intervalQuery } from "../reports/periods.ts";
import { reading, unknownFees } from "../reports/report.ts";
import { sidesOf } from "./sides.ts";

export const monthEndQuery = z.strictObject({
  ...intervalQuery,
  /** The default is the shop's own, `console.timeZone`. */
  timeZone: intervalQuery.timeZone.unwrap().optional(),
});

/** In the order that money passes through them. */
const HOLDINGS = ["provider", "reserves", "in_transit", "bank", "cash", "unexplained"] as const;

const COLUMN_OF: Partial<Record<LedgerKind, keyof MonthEndRow & `${string}Minor`>> = {
  payment: "takingsMinor",
  payment_reversal: "takingsMinor",
  surcharge: "takingsMinor",
  refund: "refundsMinor",
  dispute: "disputesMinor",
  fee: "feesMinor",
  payout: "payoutsMinor",
  deposit: "depositsMinor",
};

const LAST_READINGS = `
  select distinct on (account_id, currency) account_id as "accountId", currency, a.mode, false as indicative,
    amount_minor as "amountMinor", ${instant("read_at")} as "readAt"
  from paidonce.provider_balances join paidonce.accounts a on a.id = account_id
  where ${within("read_at", "$1", "$2")} order by account_id, currency, read_at desc`;

type Owner = Pick<LedgerSum, "accountId" | "currency" | "mode" | "indicative">;

/** The first and last dates of a month such as `2027-01`. */
export function datesOfMonth(text: string): { from: string; to: string } {
  const month = z.string().regex(/^\d{4}-(0[1-9]|1[0-2])$/, "must be a month such as 2027-01");
  const { daysInMonth } = Temporal.PlainYearMonth.from(validate(z.object({ month }), { month: text }).month);
  return { from: `${text}-01`, to: `${text}-${daysInMonth}` };
}

export async function monthEnd(engine: Engine, query: z.input<typeof monthEndQuery>): Promise<MonthEnd> {
  const { timeZone = engine.settings.console.timeZone, ...bounds } = validate(monthEndQuery, query);
  const { from, to } = intervalOf({ ...bounds, timeZone });
  const rows = new Map<string, MonthEndRow>();

  function rowFor(ledgerAccount: MonthEndRow["ledgerAccount"], name: string | null, owner: Owner): MonthEndRow {
    const { currency, mode, indicative } = owner;
    const key = [mode, currency, indicative, HOLDINGS.indexOf(ledgerAccount), name].join(" ");
    const row = rows.get(key) ?? emptyRow({ ledgerAccount, name, currency, mode, indicative });
    rows.set(key, row);
    return row;
  }
  const providerRow = (owner: Owner): MonthEndRow => rowFor("provider", engine.accounts.nameOf(owner.accountId), owner);
  const movesIn = (sums: LedgerSum[]): { row: MonthEndRow; kind: LedgerKind; amountMinor: number }[] =>
    sums.flatMap((sum) =>
      sidesOf(engine, sum).flatMap(({ ledgerAccount, name, amountMinor }) => {
        const holding = HOLDINGS.find((each) => each === ledgerAccount);
        return holding ? { row: rowFor(holding, name, sum), kind: sum.kind, amountMinor } : [];
      }),
    );

  await reading(engine, async (tx) => {
    await engine.accounts.reread(tx);
    const sumLedger = await ledgerSums(tx);
    for (const { row, amountMinor } of movesIn(await sumLedger(LEDGER_START, from))) {
      row.openingMinor += amountMinor;
      row.closingMinor += amountMinor;
    }
    for (const { row, kind, amountMinor } of movesIn(await sumLedger(from, to))) {
      row[COLUMN_OF[kind] ?? "otherMinor"] += amountMinor;
      if (!COLUMN_OF[kind]) row.other[kind] = (row.other[kind] ?? 0) + amountMinor;
      row.closingMinor += amountMinor;
    }
    for (const { count, ...owner } of await unknownFees(tx, { from, to })) providerRow(owner).feesUnknown += count;
    const readings = await tx.query<Owner & { amountMinor: number; readAt: Instant }>(LAST_READINGS, [from, to]);
    for (const { amountMinor, readAt, ...owner } of readings) {
      const row = providerRow(owner);
      const since = movesIn(await sumLedger(readAt + 1, to)).filter((move) => move.row === row);
      const ledgerMinor = row.closingMinor - sumOf(since, (move) => move.amountMinor);
      const differenceMinor = amountMinor - ledgerMinor;
      row.providerBalance = { readAt: isoTime(readAt), amountMinor, ledgerMinor, differenceMinor };
    }
  });
  const data = [...rows]
    .sort(([a], [b]) => (a < b ? -1 : 1))
    .map(([, row]) => row)
    .filter(hasMoney);
  return { from: isoTime(from), to: isoTime(to), timeZone, data };
}

function emptyRow(key: Pick<MonthEndRow, "ledgerAccount" | "name" | "currency" | "mode" | "indicative">): MonthEndRow {
  return {
    ...key,
    openingMinor: 0,
    takingsMinor: 0,
    refundsMinor: 0,
    disputesMinor: 0,
    feesMinor: 0,
    payoutsMinor: 0,
    depositsMinor: 0,
    otherMinor: 0,
    other: {},
    closingMinor: 0,
    feesUnknown: 0,
    providerBalance: null,
  };
}

function hasMoney({ other, providerBalance, ...row }: MonthEndRow): boolean {
  const figures = [...Object.values(row), ...Object.values(other), providerBalance?.amountMinor];
  return figures.some((figure) => typeof figure === "number" && figure !== 0);
}
