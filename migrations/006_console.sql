-- What people asked for, where no ledger line or change to an order keeps their name.
create table paidonce.actions (
  position bigint generated always as identity primary key,
  at timestamptz not null,
  actor text not null,
  text text not null,
  subject_id text collate "C",
  order_id text collate "C"
);
create index actions_by_subject on paidonce.actions (subject_id, position);
create index actions_by_order on paidonce.actions (order_id) where order_id is not null;

-- Tries at a password in the current minute. Names share a fixed number of buckets, so strangers can't grow it.
create unlogged table paidonce.sign_in_tries (
  bucket text primary key,
  minute bigint not null,
  count integer not null
) with (fillfactor = 30);

-- Console forms that were sent, so that each does its work once.
create table paidonce.console_forms (
  key text collate "C" primary key,
  -- Of the operator, the action and what they typed.
  digest text not null,
  -- Null while the work is under way.
  outcome json,
  sent_at timestamptz not null
);
create index console_forms_by_time on paidonce.console_forms (sent_at);

-- Search and lists. Those on a status leave out the usual one, whose pages any recent rows fill.
create index orders_by_email on paidonce.orders (lower(coalesce(customer_email, buyer_email)), position)
  where coalesce(customer_email, buyer_email) is not null;
create index orders_by_status on paidonce.orders (status, position) where status <> 'confirmed';
create index orders_maybe_owed on paidonce.orders (position)
  where status = 'confirmed' and (paid_at is null or due_minor > paid_minor - credited_minor);
create index attempts_by_reservation on paidonce.attempts ((reservation ->> 'reference')) where reservation is not null;
create index payments_reversed on paidonce.payments (reference) where reversed_at is not null;
create index refunds_in_order on paidonce.refunds (position);
create index refunds_by_status on paidonce.refunds (status, position) where status <> 'succeeded';
create index refunds_by_reference on paidonce.refunds (reference) where reference is not null;
create index disputes_by_reference on paidonce.disputes (reference);
create index events_by_account on paidonce.events (account_id, id);
create index events_passed_over on paidonce.events (status, id, account_id) where status in ('not_applicable', 'duplicated');
create index notices_stuck on paidonce.notices (status, position) where status in ('parked', 'withheld');
create index notices_by_type on paidonce.notices (type, position) where type not in ('order.paid', 'order.confirmed');
create index memberships_by_status on paidonce.memberships (status, position) where status <> 'active';
