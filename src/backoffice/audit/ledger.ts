import { disagreeing, gapsIn, type Invariant } from "./invariant.ts";

/** SQL for the ledger lines that `where` picks, counted up where `plus` holds and otherwise down. */
function booked(key: string, where: string, plus: string): string {
  return `select ${key}, currency, case when ${plus} then amount_minor else -amount_minor end from paidonce.ledger where ${where}`;
}

const touching = (account: string): string => `'${account}' in (debit, credit)`;

const REFUNDS = "paidonce.refunds r join paidonce.payments p on p.id = r.payment_id";

const HOLDINGS = "array['provider', 'bank', 'cash', 'customer_balance']";

export const LEDGER_INVARIANTS: Invariant[] = [
  {
    name: "ledger_has_payments",
    description: "Each payment is in the ledger once, at its amount, and a reversed one is taken out again.",
    brokenBy: disagreeing(
      booked("payment_id", "kind in ('payment', 'payment_reversal')", "credit in ('sales', 'suspense')"),
      "select id, currency, amount_minor from paidonce.payments where reversed_at is null",
    ),
  },
  {
    name: "ledger_has_surcharges",
    description: "The ledger has each payment's surcharge.",
    brokenBy: disagreeing(
      booked("payment_id", touching("surcharges"), "credit = 'surcharges'"),
      "select id, currency, surcharge_minor from paidonce.payments where surcharge_minor <> 0",
    ),
  },
  {
    name: "ledger_has_fees",
    description: "The ledger has the fee of each payment, refund and dispute.",
    brokenBy: disagreeing(
      booked("coalesce(subject_id, payment_id)", `payment_id is not null and ${touching("fees")}`, "debit = 'fees'"),
      ["payments", "refunds", "disputes"]
        .map((table) => `select id, fee_currency, fee_minor from paidonce.${table} where fee_minor is not null`)
        .join(" union all "),
    ),
  },
  {
    name: "ledger_has_refunds",
    description: "The ledger has each refund that succeeded, once, and nothing of one that is pending or failed.",
    brokenBy: `${disagreeing(
      booked("subject_id", "kind = 'refund'", "debit in ('refunds', 'suspense')"),
      `select r.id, p.currency, r.amount_minor from ${REFUNDS} where r.status = 'succeeded'`,
    )}
      union
      select r.id, p.currency, r.posted_minor, r.amount_minor * (r.status = 'succeeded')::int from ${REFUNDS}
      where r.posted_minor <> r.amount_minor * (r.status = 'succeeded')::int`,
  },
  {
    name: "ledger_has_disputes",
    description: "The ledger has what the provider withdrew for each dispute.",
    brokenBy: disagreeing(
      booked("subject_id", touching("disputes"), "debit = 'disputes'"),
      "select d.id, p.currency, d.withdrawn_minor from paidonce.disputes d join paidonce.payments p on p.id = d.payment_id",
    ),
  },
  {
    name: "ledger_has_suspense",
    description: "Suspense holds the payments that have no order, less their refunds, and nothing else.",
    brokenBy: disagreeing(
      booked("payment_id", touching("suspense"), "credit = 'suspense'"),
      `select id, currency, amount_minor from paidonce.payments where order_id is null
       union all select p.id, p.currency, -r.amount_minor from ${REFUNDS} where p.order_id is null and r.status = 'succeeded'`,
    ),
  },
  {
    name: "ledger_has_credits",
    description: "The ledger has what each payment gave to its customer's balance.",
    brokenBy: disagreeing(
      booked("payment_id", "kind = 'credit'", "credit = 'customer_balance'"),
      "select id, currency, credited_minor from paidonce.payments where credited_minor <> 0",
    ),
  },
  {
    name: "ledger_has_write_offs",
    description: "The ledger has each shortfall that was written off, unless its payment was reversed.",
    brokenBy: disagreeing(
      booked("payment_id", touching("write_offs"), "debit = 'write_offs'"),
      "select id, currency, written_off_minor from paidonce.payments where written_off_minor <> 0 and reversed_at is null",
    ),
  },
  {
    name: "ledger_has_top_ups",
    description: "The ledger has what each top-up put in its customer's balance.",
    brokenBy: disagreeing(
      booked(
        "(select order_id from paidonce.payments where id = payment_id)",
        "kind = 'top_up'",
        "credit = 'customer_balance'",
      ),
      "select id, currency, topped_up_minor from paidonce.orders where topped_up_minor <> 0",
    ),
  },
  {
    name: "balances_match_ledger",
    description: "A customer's balance is the sum of their ledger lines.",
    brokenBy: disagreeing(
      "select mode || ' ' || customer_id, currency, amount_minor from paidonce.balances",
      booked("mode || ' ' || customer_id", touching("customer_balance"), "credit = 'customer_balance'"),
    ),
  },
  {
    name: "ledger_lines_fit",
    description:
      "A ledger line is in its payment's mode and account, and moves money between accounts that suit its subject and kind.",
    brokenBy: `
      select coalesce(l.payment_id, l.subject_id) as id, l.sequence, l.kind, l.debit, l.credit from paidonce.ledger l
      left join paidonce.payments p on p.id = l.payment_id
      left join (values
        ('payment', 'payment', ${HOLDINGS}, array['sales', 'suspense']),
        ('payment', 'payment_reversal', ${HOLDINGS}, array['sales']),
        ('payment', 'surcharge', ${HOLDINGS}, array['surcharges']),
        ('payment', 'refund', ${HOLDINGS}, array['refunds', 'suspense']),
        ('payment', 'fee', array['provider'], array['fees']),
        ('payment', 'dispute', array['provider'], array['disputes']),
        ('payment', 'assignment', array['suspense'], array['sales', 'refunds']),
        ('payment', 'top_up', array['customer_balance'], array['sales']),
        ('payment', 'write_off', array['write_offs'], array['sales']),
        ('payment', 'credit', array['customer_balance'], array['sales']),
        ('payout', 'payout', array['provider'], array['in_transit']),
        ('payout', 'fee', array['provider'], array['fees']),
        ('payout', 'tax', array['provider'], array['tax']),
        ('payout', 'reserve', array['provider'], array['reserves']),
        ('payout', 'conversion', array['provider'], array['conversions']),
        ('payout', 'other_system', array['provider'], array['other_systems']),
        ('payout', 'adjustment', array['provider'], array['adjustments']),
        ('payout', 'difference', array['provider'], array['unexplained']),
        ('payout', 'bank_difference', array['in_transit'], array['unexplained']),
        ('statement_line', 'deposit', array['in_transit'], array['bank']),
        ('provider_charge', 'fee', array['provider'], array['fees'])
      ) as sides(subject_kind, kind, one, other) on sides.subject_kind = l.subject_kind and sides.kind = l.kind
      where l.mode <> p.mode
        or l.payment_id is not null and l.account_id is distinct from p.account_id
          and not exists (select from paidonce.accounts where id = p.account_id and l.account_id = any(mended_from))
        or l.payment_id is null and 'provider' in (l.debit, l.credit)
          and not exists (select from paidonce.accounts where id = l.account_id and mode = l.mode)
        or (l.debit = any(one) and l.credit = any(other) or l.credit = any(one) and l.debit = any(other)) is not true
        or l.kind = 'payment' and l.debit <> case p.source when 'bank_transfer' then 'bank'
          when 'cash_on_delivery' then 'cash' when 'balance' then 'customer_balance' else 'provider' end`,
  },
  {
    name: "ledger_sequence",
    description: "Each subject's ledger lines are numbered from 1 with none missing.",
    brokenBy: gapsIn(
      `select id, entry_count from paidonce.payments
       union all select subject_id, count(*) from paidonce.ledger where payment_id is null group by subject_id`,
      "select coalesce(payment_id, subject_id), sequence from paidonce.ledger",
    ),
  },
  {
    name: "ledger_causes_exist",
    description: "A ledger line that an event or an operator caused names that event, or that person.",
    brokenBy: `
      select coalesce(l.payment_id, l.subject_id) as id, l.sequence, l.cause, l.event_id as "eventId" from paidonce.ledger l
      left join paidonce.events e on e.id = l.event_id
      where (l.cause = 'event' or l.event_id is not null) and e.id is null or l.cause = 'operator' and l.actor is null`,
  },
  {
    name: "one_payment_a_reference",
    description: "No provider's or bank's reference is recorded as two payments.",
    brokenBy: `
      select min(id) as id, reference, count(*) as payments from paidonce.payments where reversed_at is null
      group by reference, account_id, source, mode having count(*) > 1`,
  },
];
