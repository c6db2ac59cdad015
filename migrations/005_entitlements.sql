-- Access, and the memberships and purchases that give it.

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
create index memberships_by_status on paidonce.memberships (status, position) where status <> 'active';

-- The periods that were billed. A trial has no row, nor has a period that downtime skipped.
create table paidonce.membership_periods (
  membership_id text collate "C" not null references paidonce.memberships,
  number integer not null,
  order_id text collate "C" not null unique references paidonce.orders,
  starts_at timestamptz not null,
  ends_at timestamptz not null check (ends_at > starts_at),
  constraint one_order_a_period primary key (membership_id, number)
);

-- What a store or a provider sold, and renews by itself, as it was last fetched. One row has one customer.
create table paidonce.purchases (
  id text collate "C" primary key,
  position bigint generated always as identity unique,
  account_id integer not null references paidonce.accounts,
  reference text collate "C" not null,
  environment text not null check (environment in ('test', 'live')),
  store text not null,
  relayed boolean not null,
  kind text not null check (kind in ('subscription', 'one_off')),
  product_id text not null,
  state text not null check (state in ('pending', 'active', 'grace', 'on_hold', 'expired', 'revoked')),
  -- False for a sandbox purchase that a live account does not allow.
  honoured boolean not null,
  customer_id text,
  -- Whom the store last named. Only a change in that moves the purchase, so that an operator's choice stands.
  named_customer_id text,
  entitlements json not null,
  access_until timestamptz,
  renews boolean not null,
  -- The id that the older purchase has or will have, so that a late message about it revives nothing.
  replaces text collate "C",
  acknowledge_by timestamptz,
  oddities json not null,
  details jsonb not null,
  stamp bigint not null,
  created_at timestamptz not null,
  changed_at timestamptz not null,
  due_at timestamptz,
  lease bigint,
  leased_until timestamptz,
  tries integer not null default 0
) with (fillfactor = 80);
create index purchases_by_reference on paidonce.purchases (account_id, md5(reference));
create index purchases_by_customer on paidonce.purchases (customer_id, position);
create index purchases_replacing on paidonce.purchases (replaces) where replaces is not null;
create index purchases_due on paidonce.purchases (account_id, due_at) where due_at is not null;

-- Each charge or free period, as one account reports it. Two accounts that report the same one share its order.
create table paidonce.purchase_transactions (
  purchase_id text collate "C" not null references paidonce.purchases,
  id text collate "C" not null,
  at timestamptz not null,
  order_id text collate "C" references paidonce.orders,
  -- Since when its price has been unknown.
  unpriced_at timestamptz,
  -- What this account last said. Only a change in it is applied, so that two accounts can't undo each other.
  refunded_minor bigint not null check (refunded_minor >= 0),
  primary key (purchase_id, id)
);
create index purchase_transactions_by_id on paidonce.purchase_transactions (id);
create index purchase_transactions_by_time on paidonce.purchase_transactions (at);

-- UUIDs that stand for customers, for a store that carries nothing else.
create table paidonce.account_tokens (
  token text collate "C" primary key,
  customer_id text not null
);
