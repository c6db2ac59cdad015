-- What the payments report needs beside the ledger. Like the ledger, both are dated by when we learnt it.
create table paidonce.declines (
  attempt_id text collate "C" not null,
  account_id integer not null,
  mode text not null,
  currency text not null,
  method text not null,
  recorded_at timestamptz not null
);
create index declines_by_time on paidonce.declines (recorded_at);

-- A payment's fee or method that was not known when the payment was recorded.
create table paidonce.late_facts (
  payment_id text collate "C" not null,
  fact text not null check (fact in ('fee', 'method')),
  method text not null,
  learnt_at timestamptz not null,
  primary key (payment_id, fact)
);
create index late_facts_by_time on paidonce.late_facts (learnt_at);

-- The report's figures for each finished half hour. They are a cache: see docs/reports.md for how to rebuild them.
create table paidonce.report_slots (
  slot timestamptz not null,
  -- Earlier than `slot` where a late fact corrects that slot. Only a period that holds both counts the row.
  about_slot timestamptz not null,
  account_id integer,
  method text collate "C" not null,
  currency text collate "C" not null,
  mode text collate "C" not null,
  indicative boolean not null,
  payments bigint not null,
  gross_minor bigint not null,
  surcharges_minor bigint not null,
  refunds_minor bigint not null,
  disputes_minor bigint not null,
  known_fees_minor bigint not null,
  foreign_fees_minor bigint not null,
  fees_unknown bigint not null,
  fees_in_other_currency bigint not null,
  suspense_minor bigint not null,
  to_balance_minor bigint not null,
  from_balance_minor bigint not null,
  failed_attempts bigint not null
);
create index report_slots_by_time on paidonce.report_slots (slot);

create table paidonce.report_progress (
  id text primary key default 'slots' check (id = 'slots'),
  -- Every slot before this is in `report_slots`.
  sealed_to timestamptz,
  due_at timestamptz not null default 'epoch',
  lease bigint,
  leased_until timestamptz,
  tries integer not null default 0
);
insert into paidonce.report_progress default values;
