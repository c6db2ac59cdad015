-- What one purchase, subscription or membership lets a customer use. Its key has no customer, so it can't serve two.
create table paidonce.grants (
  source text collate "C" not null,
  source_id text collate "C" not null,
  mode text not null check (mode in ('test', 'live')),
  name text collate "C" not null,
  customer_id text not null,
  -- Null for good.
  until timestamptz,
  leeway_ms bigint not null check (leeway_ms >= 0),
  primary key (source, source_id, mode, name)
);
create index grants_by_customer on paidonce.grants (customer_id);

-- What the shop has been told of each customer's access. It is due when that will next stop being true.
create table paidonce.access (
  id text primary key,
  told json not null default '[]',
  notice_count integer not null default 0,
  due_at timestamptz,
  lease bigint,
  leased_until timestamptz,
  tries integer not null default 0
);
create index access_due on paidonce.access (due_at) where due_at is not null;

create table paidonce.memberships (
  id text collate "C" primary key,
  position bigint generated always as identity unique,
  key text collate "C" not null unique,
  -- The terms as they were first asked for, which a repeat of the key is compared with.
  request json not null,
  mode text not null check (mode in ('test', 'live')),
  customer_id text not null,
  customer_email text,
  entitlement text not null,
  description text,
  return_url text,
  metadata json,
  amount_minor bigint not null check (amount_minor >= 0),
  currency text not null,
  interval text not null check (interval in ('week', 'month', 'year')),
  time_zone text not null,
  grace_days integer not null check (grace_days >= 0),
  card_id text collate "C" references paidonce.cards,
  card_saved_by text,
  status text not null,
  starts_at timestamptz not null,
  -- The period numbered `anchor_number` starts at `anchor_at`, and every later date is counted from there.
  anchor_at timestamptz not null,
  anchor_number integer not null,
  period json,
  next_try_at timestamptz,
  cancel_at_period_end boolean not null,
  paused_at timestamptz,
  ended_at timestamptz,
  end_reason text,
  notice_count integer not null,
  created_at timestamptz not null,
  due_at timestamptz,
  lease bigint,
  leased_until timestamptz,
  tries integer not null default 0,
  constraint ended_membership_says_why check ((status = 'ended') = (ended_at is not null and end_reason is not null))
) with (fillfactor = 80);
create index memberships_by_customer on paidonce.memberships (customer_id, position);
create index memberships_due on paidonce.memberships (due_at) where due_at is not null;

-- The periods that were billed. A trial has no row, nor has a period that downtime skipped.
create table paidonce.membership_periods (
  membership_id text collate "C" not null references paidonce.memberships,
  number integer not null,
  order_id text collate "C" not null unique references paidonce.orders,
  starts_at timestamptz not null,
  ends_at timestamptz not null check (ends_at > starts_at),
  constraint one_order_a_period primary key (membership_id, number)
);
