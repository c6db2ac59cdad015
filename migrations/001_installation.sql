-- This installation and its accounts.
-- Throughout, money is bigint minor units. Tables with `due_at`, `lease`, `leased_until` and `tries` are also work queues.

-- Puts look-ups that overlap in order, and fences leases.
create sequence paidonce.stamps;

create table paidonce.installation (
  one_row boolean primary key default true check (one_row),
  -- Starts every id that a provider carries for us.
  prefix text not null,
  -- Ids and pay links derive from it, so they come out the same after a restore.
  secret text not null,
  -- While set, nothing that moves money or tells the shop leaves.
  paused_at timestamptz,
  -- When the last pause ended. A refund from before then may be one of ours that a restore lost.
  resumed_at timestamptz,
  created_at timestamptz not null
);

create table paidonce.accounts (
  id integer generated always as identity primary key,
  name text not null,
  provider text not null,
  mode text not null check (mode in ('test', 'live')),
  merchant_id text,
  -- Keyed hashes of every credential that the account has had.
  fingerprints text[] not null,
  last_webhook_at timestamptz,
  credentials_refused_at timestamptz,
  -- Reconciliation has covered everything up to here.
  reconciled_to timestamptz,
  created_at timestamptz not null,
  unique (provider, mode, merchant_id)
);

-- Unlogged, because it is written before provider calls and is worth nothing after a crash.
create unlogged table paidonce.rate_limits (
  account_id integer primary key,
  free_at_ms double precision not null,
  granted integer not null,
  -- The end of the provider's latest Retry-After.
  quiet_until_ms double precision not null default 0
) with (fillfactor = 10);
