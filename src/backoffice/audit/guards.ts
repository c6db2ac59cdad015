import type { Invariant } from "./invariant.ts";

/** SQL for those of `names`, each `table.name`, that `presentSql` does not list as a table's oid and a name. */
function missing(names: string[], presentSql: string): string {
  return `
    select unnest(array['${names.join("', '")}']) as id
    except
    select relname || '.' || guard.name from (${presentSql}) as guard(owner, name)
    join pg_class on pg_class.oid = guard.owner where relnamespace = 'paidonce'::regnamespace`;
}

/** A restore or a bulk load can leave these off, and nothing else would show it until money had gone wrong. */
export const GUARD_INVARIANTS: Invariant[] = [
  {
    name: "guarding_indexes",
    description: "The unique indexes that stop anything from happening twice are present and valid.",
    brokenBy: missing(
      [
        "orders.orders_pkey",
        "orders.orders_key_key",
        "attempts.one_payable_attempt_an_order",
        "attempts.attempts_by_checkout",
        "payments.payments_pkey",
        "payments.one_payment_a_reference",
        "refunds.refunds_pkey",
        "refunds.refunds_payment_id_reference_key",
        "disputes.disputes_payment_id_reference_key",
        "operations.operations_pkey",
        "ledger.ledger_by_payment",
        "ledger.ledger_by_other_subject",
        "history.history_pkey",
        "events.one_original_a_message",
        "notices.notices_pkey",
        "notices.notices_stream_destination_sequence_key",
        "notices.one_ship_notice_an_order",
        "cases.cases_pkey",
        "memberships.memberships_key_key",
        "membership_periods.one_order_a_period",
        "grants.grants_pkey",
        "invoices.invoices_pkey",
        "invoices.one_document_a_place",
        "purchases.purchases_pkey",
        "statement_lines.statement_lines_pkey",
        "statement_matches.one_line_a_payment_or_refund",
        "memberships.memberships_pkey",
        "membership_periods.one_order_a_period",
      ],
      "select indrelid, relname from pg_index join pg_class on oid = indexrelid where indisunique and indisvalid",
    ),
  },
  {
    name: "guarding_triggers",
    description: "The triggers that keep the ledger append-only and states moving forward are present and enabled.",
    brokenBy: missing(
      [
        "ledger.ledger_is_append_only",
        "ledger.late_rows_reopen_slots",
        "ledger.late_rows_top_up_days",
        "invoices.documents_never_change",
        "invoices.documents_follow_on",
        "invoices.documents_are_summed",
        "payments.payments_stay",
        "payments.sums_never_change",
        "orders.sums_never_change",
        "statement_lines.sums_never_change",
        "payments.matched_payments_stand",
        "orders.orders_move_forward",
        "attempts.success_is_final",
        "refunds.refund_fits_its_payment",
      ],
      "select tgrelid, tgname from pg_trigger where tgenabled in ('O', 'A')",
    ),
  },
  {
    name: "guarding_constraints",
    description: "The constraints that repeat the money rules are present and validated.",
    brokenBy: missing(
      [
        "orders.confirmed_needs_money_or_terms",
        "ledger.a_payment_posts_once",
        "operations.unfinished_operation_is_due",
        "events.unfinished_event_is_due",
        "notices.pending_notice_is_due",
        "attempts.attempts_order_id_fkey",
        "payments.payments_order_id_fkey",
        "refunds.refunds_payment_id_fkey",
        "disputes.disputes_payment_id_fkey",
      ],
      "select conrelid, conname from pg_constraint where convalidated",
    ),
  },
];
