-- The shop's bank account, on an entry that moves money into or out of one.
alter table paidonce.ledger add column bank text;

alter table paidonce.accounts add column payouts_read_to timestamptz;
alter table paidonce.reconciliations add column payouts json;

create table paidonce.payouts (
  id text collate "C" primary key,
  position bigint generated always as identity unique,
  account_id integer not null references paidonce.accounts,
  mode text not null,
  -- `statement`: an operator recorded it from its statement line, whose id is then the reference.
  source text not null check (source in ('provider', 'statement')),
  reference text collate "C" not null,
  status text not null check (status in ('in_transit', 'arrived', 'failed')),
  -- What the bank should receive. Negative where the provider debits it.
  amount_minor bigint not null,
  currency text not null,
  fee_minor bigint not null,
  -- The sum of its arrivals.
  arrived_minor bigint not null,
  -- Its amount less what its lines and our records come to.
  difference_minor bigint not null,
  -- What the bank received less its amount, once a person has said that no more is coming.
  bank_difference_minor bigint not null,
  -- How much of it the stored lines describe.
  lines text not null check (lines in ('all', 'payments', 'later', 'none')),
  line_count integer not null,
  bank_references jsonb not null,
  descriptor text,
  failure_reason text,
  created_at timestamptz not null,
  expected_at timestamptz not null,
  arrived_at timestamptz,
  failed_at timestamptz,
  recorded_at timestamptz not null,
  -- When the latest reading of it began, and of its lines. One that began earlier is passed over.
  read_at timestamptz not null,
  lines_read_at timestamptz,
  unique (account_id, reference)
);
create index payouts_by_time on paidonce.payouts (account_id, created_at);
create index payouts_in_transit on paidonce.payouts (currency, amount_minor) where status = 'in_transit';

create table paidonce.payout_lines (
  payout_id text collate "C" not null,
  number integer not null,
  kind text not null,
  amount_minor bigint not null,
  fee_minor bigint,
  reference text collate "C",
  payment_reference text collate "C",
  checkout_id text collate "C",
  description text,
  -- Our payment, and its refund or dispute if the line is about one.
  payment_id text collate "C",
  subject_id text collate "C",
  -- The provider deducted it without listing it, and it was filled in from our records.
  inferred boolean not null default false,
  primary key (payout_id, number)
);
create index payout_lines_by_payment on paidonce.payout_lines (payment_id) where payment_id is not null;

-- Lines wait here until the last page has come, so that a payout never shows half of them.
create unlogged table paidonce.payout_lines_read (
  reading text collate "C" not null,
  first_number integer not null,
  lines json not null,
  read_at timestamptz not null,
  primary key (reading, first_number)
);

-- A statement line, or the part of one, that brought a payout or took it back.
create table paidonce.payout_arrivals (
  payout_id text collate "C" not null references paidonce.payouts,
  statement_line_id text collate "C" not null,
  bank text not null,
  amount_minor bigint not null,
  booked_at timestamptz not null,
  -- A person said that no more is coming.
  is_last boolean not null,
  primary key (payout_id, statement_line_id)
);
create index payout_arrivals_by_line on paidonce.payout_arrivals (statement_line_id);

-- The provider's own figure for what it holds, each time that reconciliation asked.
create table paidonce.provider_balances (
  account_id integer not null references paidonce.accounts,
  currency text not null,
  read_at timestamptz not null,
  amount_minor bigint not null,
  primary key (account_id, currency, read_at)
);
