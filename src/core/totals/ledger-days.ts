import type { Sql } from "../../platform/database/database.ts";
import { instant } from "../../platform/database/table.ts";
import { DAY, type Instant } from "../../platform/time.ts";
import type { LedgerRow } from "../rules/record.ts";
import { within } from "./figures.ts";

/** All the entries that are alike in these fields. */
export interface LedgerSum
  extends Pick<LedgerRow, "accountId" | "currency" | "mode" | "kind" | "debit" | "credit" | "amountMinor"> {
  bank: string | null;
  indicative: boolean;
}

const KEY = "account_id, bank, currency, mode, indicative, kind, debit, credit";

// A payment that `mend` has moved counts in its new account, although its old entries can't be changed to say so.
const ENTRIES = `(
  select l.posted_at, coalesce(p.account_id, l.account_id) as account_id, l.bank, l.currency, l.mode,
    coalesce(p.indicative, false) as indicative, l.kind, l.debit, l.credit, l.amount_minor
  from paidonce.ledger l left join paidonce.payments p on p.id = l.payment_id) entries`;

const dayOf = (time: string): string => `date_bin('1 day', ${time}, 'epoch')`;

const SUMMED_TO = `(select coalesce(${dayOf("sealed_to")}, '-infinity') from paidonce.report_progress)`;

/** A `with` clause for the statement that moves `sealed_to` on to `time`. It drops what was left from before a reopening. */
export function sumDaysUpTo(time: string): string {
  return `with dropped as (delete from paidonce.ledger_days where day >= ${SUMMED_TO}),
    summed as (
      insert into paidonce.ledger_days (day, ${KEY}, amount_minor)
      select ${dayOf("posted_at")}, ${KEY}, sum(amount_minor) from ${ENTRIES}
      where posted_at >= ${SUMMED_TO} and posted_at < ${dayOf(time)} group by 1, ${KEY})`;
}

/** The whole days from `$2` to `$3` come from their sums, and the ends from `$1` and up to `$4` from the ledger. */
const SUMS = `
  select account_id as "accountId", bank, currency, mode, indicative, kind, debit, credit, sum(amount_minor) as "amountMinor"
  from (
    select ${KEY}, amount_minor from paidonce.ledger_days where ${within("day", "$2", "$3")}
    union all select ${KEY}, amount_minor from ${ENTRIES} where ${within("posted_at", "$1", "$2")}
    union all select ${KEY}, amount_minor from ${ENTRIES} where ${within("posted_at", "$3", "$4")}) parts
  group by ${KEY} order by ${KEY}`;

/** Every entry is dated between these. */
export const LEDGER_START: Instant = Date.UTC(1900, 0);
export const LEDGER_END: Instant = Date.UTC(9999, 0);

export type SumLedger = (from: Instant, to: Instant) => Promise<LedgerSum[]>;

/** Gives a way to sum the ledger over any interval. `tx` must read from one snapshot. */
export async function ledgerSums(tx: Sql): Promise<SumLedger> {
  const sealedTo = await readSealedTo(tx);
  return (from, to) => {
    const firstDay = Math.min(Math.ceil(from / DAY) * DAY, to);
    const lastDay = Math.max(Math.floor(Math.min(to, sealedTo) / DAY) * DAY, firstDay);
    return tx.query<LedgerSum>(SUMS, [from, firstDay, lastDay, to]);
  };
}

/** Stored sums hold for everything before this. */
export async function readSealedTo(tx: Sql): Promise<Instant> {
  const [progress] = await tx.query<{ sealedTo: Instant | null }>(
    `select ${instant("sealed_to")} as "sealedTo" from paidonce.report_progress`,
  );
  return progress?.sealedTo ?? -Infinity;
}
