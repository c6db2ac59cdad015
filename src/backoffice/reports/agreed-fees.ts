import type { Account } from "../../core/engine/accounts.ts";
import type { Engine } from "../../core/engine/engine.ts";
import type { RowKey } from "../../core/shapes/reports.ts";
import { providerOf, within } from "../../core/totals/figures.ts";
import type { Sql } from "../../platform/database/database.ts";
import { timestamp } from "../../platform/database/table.ts";
import type { Interval } from "./periods.ts";

/** The accounts' rates as the parameter that `RATES` reads. Null if they have none. */
export function ratesOf({ accounts, settings }: Engine, of: Account[] = accounts.all): string | null {
  const { timeZone } = settings.console;
  const rates = of.flatMap(({ id: accountId, adapter }) =>
    (adapter.fees ?? []).map(({ from, ...rate }) => ({
      ...rate,
      accountId,
      fit: (rate.method?.split(":").length ?? 0) * 2 + (rate.currency ? 1 : 0),
      from: from ? Temporal.PlainDate.from(from).toZonedDateTime(timeZone).epochMilliseconds : 0,
    })),
  );
  return rates.length > 0 ? JSON.stringify(rates) : null;
}

/** Starts a statement whose first parameter is `ratesOf`. */
export const RATES = `
  with rates as materialized (
    select *, ${timestamp('"from"')} as starts_at from json_to_recordset($1) as r(
      "accountId" integer, method text, currency text, percent numeric, "fixedMinor" bigint, "capMinor" bigint,
      "taxPercent" numeric, "from" float8, fit integer))`;

/**
 * The agreed fee of the payment `p`, or null if it has no rate. PostgreSQL's `numeric` multiplies exactly, so the one
 * rounding is the last. A payment whose method or scheme is not known yet has no rate while that could change it.
 */
export const AGREED_MINOR = `(
  select case when method is null or p.method ->> 'type' = method or p.method ->> 'brand' is not null then round(
    least((p.amount_minor + p.surcharge_minor) * percent * 0.01 + coalesce("fixedMinor", 0), "capMinor")
      * (1 + coalesce("taxPercent", 0) * 0.01))::bigint end
  from rates where "accountId" = p.account_id and not p.indicative and starts_at <= p.paid_at
    and (currency is null or currency = p.currency)
    and (method is null or p.method ->> 'type' is null or split_part(method, ':', 1) = p.method ->> 'type'
      and split_part(method, ':', 2) in ('', coalesce(p.method ->> 'brand', split_part(method, ':', 2))))
  order by fit desc, starts_at desc limit 1)`;

// Payments fall in the same rows as they do in the report: by their first entry, and their method at the period's end.
const BY_ROW = `${RATES}
  select period, ${providerOf("account_id")} as provider, method, currency, mode,
    sum(payments)::bigint as payments, sum(agreed_minor)::bigint as "agreedMinor"
  from (
    select period, account_id, method, currency, mode, count(agreed_minor) as payments, sum(agreed_minor) as agreed_minor from (
      select s.period, l.account_id, coalesce(late.method, l.method) as method, l.currency, l.mode, ${AGREED_MINOR} as agreed_minor
      from json_to_recordset($2) as s(period integer, "from" float8, "to" float8)
      cross join lateral (select * from paidonce.ledger where ${within("posted_at", 's."from"', 's."to"')}
        and kind = 'payment' and account_id in (select "accountId" from rates) offset 0) l
      join paidonce.payments p on p.id = l.payment_id
      left join paidonce.late_facts late
        on late.payment_id = p.id and late.fact = 'method' and late.learnt_at < ${timestamp('s."to"')}
      offset 0) each_payment
    group by 1, 2, 3, 4, 5) each_account
  group by 1, 2, 3, 4, 5`;

type Row = RowKey & { period: number; payments: number };

/** Gives the function that tells a report row's agreed fees. They are null unless each of its payments has a rate. */
export async function agreedByRow(engine: Engine, tx: Sql, periods: Interval[]): Promise<(row: Row) => number | null> {
  const rates = ratesOf(engine);
  if (!rates) return () => null;
  const nameOf = ({ period, provider, method, currency, mode, payments }: Row): string =>
    JSON.stringify([period, provider, method, currency, mode, payments]);
  const rows = await tx.query<Row & { agreedMinor: number | null }>(BY_ROW, [
    rates,
    JSON.stringify(periods.map(({ from, to }, period) => ({ period, from, to }))),
  ]);
  const sums = new Map(rows.map((row) => [nameOf(row), row.agreedMinor]));
  return (row) => (row.indicative ? null : (sums.get(nameOf(row)) ?? null));
}

const BY_PAYMENT = `${RATES} select id, ${AGREED_MINOR} as "agreedMinor" from paidonce.payments p where id = any($2)`;

/** Each payment's agreed fee, by its id. */
export async function agreedByPayment(engine: Engine, ids: string[]): Promise<Map<string, number | null>> {
  const rates = ratesOf(engine);
  const rows = rates ? await engine.db.query<{ id: string; agreedMinor: number | null }>(BY_PAYMENT, [rates, ids]) : [];
  return new Map(rows.map(({ id, agreedMinor }) => [id, agreedMinor]));
}
