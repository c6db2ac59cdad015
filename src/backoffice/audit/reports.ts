import { slotOf } from "../../core/totals/figures.ts";
import { disagreeing, type Invariant } from "./invariant.ts";

const HELD = "('provider', 'bank', 'cash')";

const SUMMED_TO = "(select date_bin('1 day', sealed_to, 'epoch') from paidonce.report_progress)";

export const REPORT_INVARIANTS: Invariant[] = [
  {
    name: "report_slots_match_ledger",
    description: "The report's sums for each finished half hour come to what the ledger shows for its payments.",
    brokenBy: disagreeing(
      `select slot::text, currency, gross_minor + surcharges_minor - refunds_minor - disputes_minor - known_fees_minor
       from paidonce.report_slots`,
      `select ${slotOf("posted_at")}::text, currency,
         amount_minor * ((debit in ${HELD})::int - (credit in ${HELD})::int)
       from paidonce.ledger where payment_id is not null and posted_at < (select sealed_to from paidonce.report_progress)`,
    ),
  },
  {
    name: "ledger_days_match_ledger",
    description: "Month end's sums for each finished day come to what the ledger shows.",
    brokenBy: disagreeing(
      `select concat_ws(' ', day, mode, debit, credit), currency, amount_minor from paidonce.ledger_days where day < ${SUMMED_TO}`,
      `select concat_ws(' ', day, mode, debit, credit), currency, amount_minor from (
         select date_bin('1 day', posted_at, 'epoch') as day, mode, debit, credit, currency, sum(amount_minor) as amount_minor
         from paidonce.ledger where posted_at < ${SUMMED_TO} group by 1, 2, 3, 4, 5) days`,
    ),
  },
];
