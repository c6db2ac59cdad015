import type { Account } from "../../core/engine/accounts.ts";
import type { Engine } from "../../core/engine/engine.ts";
import { clearCase, findCase, opening } from "../../core/records/cases.ts";
import { changeRecord } from "../../core/records/change.ts";
import { caseId, type Problem } from "../../core/rules/cases.ts";
import { within } from "../../core/totals/figures.ts";
import { timestamp } from "../../platform/database/table.ts";
import { describeAmount, formatAmount, sumOf } from "../../platform/money/amounts.ts";
import { DAY, type Instant } from "../../platform/time.ts";
import type { Details } from "../../providers/contract/snapshot.ts";
import { AGREED_MINOR, RATES, ratesOf } from "../reports/agreed-fees.ts";
import { intervalOf } from "../reports/periods.ts";
import { reading } from "../reports/report.ts";

/** Providers round in their own ways, and some round the fee and its tax apart. */
const ROUNDING_MINOR = 1;

/** The case counts them all, and names the worst. The report's payments have every one. */
const PAYMENTS_NAMED_MAX = 50;

/** Most fees that come late have come by then, and a rate that was just added or corrected reaches this far back. */
const LOOK_BACK_MS = 35 * DAY;

const monthOf = (time: string): string => `to_char(${time} at time zone $4, 'YYYY-MM')`;

/** The months that have payments in the window, fees that were learnt in it, or an open case. */
const MONTHS = `
  select ${monthOf("paid_at")} as month from paidonce.payments where account_id = $1 and ${within("paid_at", "$2", "$3")}
  union select ${monthOf("p.paid_at")} from paidonce.ledger l join paidonce.payments p on p.id = l.payment_id
    where l.kind = 'fee' and p.account_id = $1 and l.posted_at >= ${timestamp("$5")} and p.paid_at < ${timestamp("$2")}
  union select evidence ->> 'month' from paidonce.cases where status = 'open' and kind = 'fee_mismatch' and account_id = $1
  order by 1`;

// A fee in another currency is left out: only the provider knows the exchange rate that it used.
const OVERCHARGED = `${RATES}, over as materialized (
    select *, "feeMinor" - "agreedMinor" as excess_minor from (
      select id, reference, currency, fee_minor as "feeMinor", ${AGREED_MINOR} as "agreedMinor" from paidonce.payments p
      where account_id = $2 and ${within("paid_at", "$3", "$4")} and fee_currency = currency offset 0) compared
    where "feeMinor" > "agreedMinor" + ${ROUNDING_MINOR})
  select currency, count(*) as payments, sum(excess_minor)::bigint as "claimMinor", (
    select json_agg(worst) from (
      select id, reference, "feeMinor", "agreedMinor" from over where currency = o.currency
      order by excess_minor desc, id limit ${PAYMENTS_NAMED_MAX}) worst) as worst
  from over o group by currency order by currency`;

interface Claim {
  currency: string;
  payments: number;
  claimMinor: number;
  worst: { id: string; reference: string; feeMinor: number; agreedMinor: number }[];
}

/** Compares the account's fees with its agreed rates, and keeps one case for each month that was overcharged. */
export async function reviewFees(engine: Engine, account: Account, from: Instant, to: Instant): Promise<void> {
  // A process that lacks the rates can't tell that a case's cause has gone.
  const rates = ratesOf(engine, [account]);
  if (!rates) return;
  const { timeZone } = engine.settings.console;
  const months = await reading(engine, (tx) =>
    tx.query<{ month: string }>(MONTHS, [account.id, Math.min(from, to - LOOK_BACK_MS), to, timeZone, from]),
  );
  for (const { month } of months) {
    const days = Temporal.PlainYearMonth.from(month).daysInMonth;
    const whole = intervalOf({ from: `${month}-01`, to: `${month}-${days}`, timeZone });
    const claims = await reading(engine, (tx) =>
      tx.query<Claim>(OVERCHARGED, [rates, account.id, whole.from, whole.to]),
    );
    const name = { kind: "fee_mismatch", about: `${account.id} ${month}` } as const;
    if (claims.length === 0) await clearCase(engine, name);
    else await keepCase(engine, { ...name, accountId: account.id, ...describe(account, month, claims) });
  }
}

function describe({ name }: Account, month: string, claims: Claim[]): Pick<Problem, "summary" | "evidence"> {
  const payments = sumOf(claims, (claim) => claim.payments);
  const claim = claims.map(({ claimMinor, currency }) => describeAmount(claimMinor, currency)).join(" and ");
  const [only] = claims.length === 1 ? claims : [];
  const sums: Details = only ? { claimMinor: only.claimMinor, currency: only.currency } : { claim };
  const named = claims.flatMap(({ currency, worst }) =>
    worst.map(
      ({ id, reference, feeMinor, agreedMinor }) =>
        `${reference} (${id}): charged ${describeAmount(feeMinor, currency)}, agreed ${formatAmount(agreedMinor, currency)}`,
    ),
  );
  return {
    summary: `In ${month}, "${name}" charged ${claim} more than the agreed rates on ${payments} payment${payments === 1 ? "" : "s"}, so claim it from the provider.`,
    evidence: { month, ...sums, payments, overcharged: named.join("\n") },
  };
}

/** A dismissal covers the payments that the case then had. One more opens it again. */
async function keepCase(engine: Engine, problem: Problem): Promise<void> {
  const id = caseId(engine.ids, problem);
  const stored = await findCase(engine.db, id);
  if (stored?.status === "open" && stored.summary === problem.summary) return;
  const { key, cause, rule } = opening({ id, ...problem }, problem);
  await changeRecord(engine, key, cause, (draft) => {
    const row = draft.cases.find((each) => each.id === id);
    if (row && Number(problem.evidence.payments) > Number(row.evidence.payments)) row.decided = false;
    rule(draft);
  });
}
