import { disagreeing, gapsIn, type Invariant } from "./invariant.ts";

/** SQL for what each payout's entries of some kinds have debited to an account, less what they have credited. */
function debited(kinds: string, account: string): string {
  return `select subject_id, currency, case when debit = '${account}' then amount_minor else -amount_minor end
    from paidonce.ledger where subject_kind = 'payout' and kind in (${kinds})`;
}

export const PAYOUT_INVARIANTS: Invariant[] = [
  {
    name: "ledger_has_payouts",
    description: "Each payout has left its provider's balance once, at its amount, and a failed one has gone back.",
    brokenBy: disagreeing(
      debited("'payout'", "in_transit"),
      "select id, currency, amount_minor from paidonce.payouts where status <> 'failed'",
    ),
  },
  {
    name: "ledger_has_differences",
    description: "The account for unexplained money holds each payout's differences, and nothing else.",
    brokenBy: disagreeing(
      debited("'difference', 'bank_difference'", "unexplained"),
      "select id, currency, -difference_minor - bank_difference_minor from paidonce.payouts",
    ),
  },
  {
    name: "ledger_has_deposits",
    description: "The ledger has put in the bank what each statement line brought of payouts.",
    brokenBy: disagreeing(
      `select subject_id, currency, case when debit = 'bank' then amount_minor else -amount_minor end
       from paidonce.ledger where kind = 'deposit'`,
      `select a.statement_line_id, o.currency, a.amount_minor from paidonce.payout_arrivals a
       join paidonce.payouts o on o.id = a.payout_id`,
    ),
  },
  {
    name: "ledger_has_payout_lines",
    description: "The ledger has each payout's reserves and adjustments, as its lines give them.",
    brokenBy: disagreeing(
      `select subject_id || ' ' || kind, currency, case when debit = 'provider' then amount_minor else -amount_minor end
       from paidonce.ledger where subject_kind = 'payout' and kind in ('reserve', 'adjustment')`,
      `select o.id || ' ' || l.kind, o.currency, l.amount_minor from paidonce.payout_lines l
       join paidonce.payouts o on o.id = l.payout_id where l.kind in ('reserve', 'adjustment')`,
    ),
  },
  {
    name: "payouts_match_arrivals",
    description:
      "A payout has arrived only when statements have shown all of it, or a person has said that no more is coming.",
    brokenBy: `
      select o.id, o.status, o.arrived_minor as "arrivedMinor" from paidonce.payouts o
      left join (select payout_id, sum(amount_minor) as shown, bool_or(is_last) as ended from paidonce.payout_arrivals group by 1) a
        on a.payout_id = o.id
      where o.arrived_minor <> coalesce(a.shown, 0)
        or o.status <> 'failed' and (o.status = 'arrived') <> (o.arrived_minor = o.amount_minor or a.ended is true)
        or o.bank_difference_minor <> case o.status when 'arrived' then o.arrived_minor - o.amount_minor else 0 end`,
  },
  {
    name: "payout_lines_whole",
    description: "Each payout's lines are numbered from 1 with none missing.",
    brokenBy: gapsIn(
      "select id, line_count from paidonce.payouts",
      "select payout_id, number from paidonce.payout_lines",
    ),
  },
];
