-- Health checks, reconciliations and imports.

-- Recurring work, one row for each account and chore.
create table paidonce.chores (
  id text primary key,
  account_id integer not null,
  name text not null,
  due_at timestamptz not null,
  lease bigint,
  leased_until timestamptz,
  tries integer not null default 0
);

-- Each reading of an account's lists.
create table paidonce.reconciliations (
  id bigint generated always as identity primary key,
  account_id integer not null,
  kind text not null check (kind in ('reconciliation', 'import')),
  window_from timestamptz not null,
  window_to timestamptz not null,
  dry_run boolean not null,
  status text not null check (status in ('running', 'succeeded', 'failed')),
  counts json not null,
  findings json not null,
  error text,
  started_at timestamptz not null,
  -- Moved on by each page, so that a run whose process died can be told from a long one.
  alive_at timestamptz not null,
  finished_at timestamptz
);
create index reconciliations_running on paidonce.reconciliations (account_id) where status = 'running';

-- What a running reconciliation has seen, kept here so that its memory stays flat.
create table paidonce.reconciliation_seen (
  run_id bigint not null,
  kind text not null,
  reference text collate "C" not null,
  primary key (run_id, kind, reference)
);
