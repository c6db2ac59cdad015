import { slotOf } from "../../core/totals/figures.ts";
import { disagreeing, type Invariant } from "./invariant.ts";

const HELD = "('provider', 'bank', 'cash')";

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
];
