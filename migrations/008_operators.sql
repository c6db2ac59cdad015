-- What people do, and the console's own records.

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
