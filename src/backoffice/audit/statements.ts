import { disagreeing, type Invariant } from "./invariant.ts";

const STANDING = `
  paidonce.statement_matches m join paidonce.statement_lines l on l.id = m.line_id and m.undone_at is null`;

export const STATEMENT_INVARIANTS: Invariant[] = [
  {
    name: "statements_keep_their_balance",
    description:
      "The lines that we hold of a statement lead from the bank's opening balance to its closing one, wherever they did in its file.",
    brokenBy: `
      select s.id, s.bank, s.to_on as "to", s.closing_minor as "bankMinor",
        coalesce(s.closing_minor, 0) - s.lines_minor + coalesce(held.amount_minor, 0) as "ourMinor"
      from paidonce.statements s left join (
        select listed.id, sum(l.amount_minor) as amount_minor
        from (select id, bank, unnest(line_ids) as line_id from paidonce.statements) listed
        join paidonce.statement_lines l on l.id = listed.line_id and l.bank = listed.bank group by listed.id
      ) held using (id)
      where s.lines_minor <> coalesce(held.amount_minor, 0)`,
  },
  {
    name: "matches_explain_their_line",
    description: "The parts of a matched or ignored statement line add up to it, and any other line has none.",
    brokenBy: disagreeing(
      `select l.id, l.currency, m.amount_minor from ${STANDING}`,
      "select id, currency, amount_minor from paidonce.statement_lines where status in ('matched', 'ignored')",
    ),
  },
  {
    name: "bank_agrees_with_statements",
    description:
      "For each matched transfer, refund and deposit, the ledger's bank account moved by what the bank shows.",
    brokenBy: disagreeing(
      `select coalesce(subject_id, payment_id), currency, case when debit = 'bank' then amount_minor else -amount_minor end
       from paidonce.ledger where 'bank' in (debit, credit) and subject_kind = 'statement_line'
       union all
       select m.target_id, e.currency, case when debit = 'bank' then e.amount_minor else -e.amount_minor end
       from paidonce.ledger e join paidonce.statement_matches m on m.target_id = coalesce(e.subject_id, e.payment_id)
       where 'bank' in (debit, credit) and m.undone_at is null and m.kind in ('payment', 'refund')`,
      `select case when m.kind = 'payout' then l.id else m.target_id end, l.currency, m.amount_minor
       from ${STANDING} where m.kind <> 'ignored'`,
    ),
  },
];
