-- What the shop's banks say, and what each of their lines is.

-- What has been learnt of each bank account in the `banks` setting.
create table paidonce.banks (
  name text collate "C" primary key,
  currency text not null,
  -- As its files write it, which differs by format.
  account_numbers text[] not null,
  -- What a person said where a file could be read in more than one way.
  answers jsonb not null
);

create table paidonce.statement_lines (
  id text collate "C" primary key,
  position bigint generated always as identity unique,
  bank text collate "C" not null references paidonce.banks,
  booked_on date not null,
  value_on date,
  amount_minor bigint not null,
  currency text not null,
  text text not null,
  -- The orders whose references its text quotes.
  order_ids text[] not null,
  -- A digest of its text in each format that has shown it, and one of the bank's id. They outlast an erasure.
  fingerprints text[] not null,
  entry text,
  -- `itemised`: the total of a batch, which a later file gave as one line for each transfer. No sum counts it.
  status text not null check (status in ('unmatched', 'matched', 'ignored', 'itemised')),
  -- Counts its matches and undos. Only a line at 0 is matched automatically.
  revision integer not null,
  imported_at timestamptz not null
) with (fillfactor = 80);
create index statement_lines_by_day on paidonce.statement_lines (bank, booked_on, position);
create index statement_lines_in_order on paidonce.statement_lines (booked_on, position);
create index statement_lines_unmatched on paidonce.statement_lines (amount_minor, booked_on) where status = 'unmatched';
create index statement_lines_to_match on paidonce.statement_lines (booked_on, position) where status = 'unmatched' and revision = 0;
create index statement_lines_by_order on paidonce.statement_lines using gin (order_ids);

create trigger sums_never_change before update of amount_minor, currency, booked_on on paidonce.statement_lines
  for each statement execute function paidonce.refuse('the amount and date of a statement line never change');

-- What one statement says of its account. A file can hold several.
create table paidonce.statements (
  id text collate "C" primary key,
  position bigint generated always as identity,
  bank text collate "C" not null references paidonce.banks,
  from_on date not null,
  to_on date not null,
  opening_minor bigint,
  closing_minor bigint,
  -- The sum of its lines, and of those on its last day.
  lines_minor bigint not null,
  last_day_minor bigint not null,
  line_ids text[] not null,
  actor text,
  imported_at timestamptz not null
);
create index statements_by_day on paidonce.statements (bank, to_on);

-- A line, or one part of a split line, and what it is.
create table paidonce.statement_matches (
  line_id text collate "C" not null references paidonce.statement_lines,
  -- The revision that the match gave the line.
  revision integer not null,
  number integer not null,
  kind text not null check (kind in ('payout', 'payment', 'refund', 'ignored')),
  target_id text collate "C" check ((target_id is null) = (kind = 'ignored')),
  order_id text collate "C",
  amount_minor bigint not null,
  -- The match recorded its payment, so undoing it reverses that.
  made_payment boolean not null,
  reason text not null,
  actor text,
  matched_at timestamptz not null,
  undone_at timestamptz,
  undone_by text,
  primary key (line_id, revision, number)
);
create unique index one_line_a_payment_or_refund on paidonce.statement_matches (target_id)
  where undone_at is null and kind in ('payment', 'refund');
create index statement_matches_by_order on paidonce.statement_matches (order_id) where order_id is not null;

create function paidonce.check_reversal() returns trigger language plpgsql as $$
begin
  if exists (
    select from paidonce.statement_matches where target_id = new.id and undone_at is null and kind in ('payment', 'refund')
  ) then
    raise check_violation using message = 'a payment that is matched to a statement line stands', constraint = tg_name;
  end if;
  return new;
end $$;

create trigger matched_payments_stand before update of reversed_at on paidonce.payments for each row
  when (old.reversed_at is null and new.reversed_at is not null) execute function paidonce.check_reversal();

create index bank_payments_by_amount on paidonce.payments (amount_minor, paid_at) where source = 'bank_transfer';
create index bank_refunds_by_amount on paidonce.refunds (amount_minor, created_at) where paid_from = 'bank';

-- A file that an operator is previewing in the console.
create unlogged table paidonce.statement_uploads (
  id text collate "C" primary key,
  bank text not null,
  file bytea not null,
  uploaded_at timestamptz not null
);
