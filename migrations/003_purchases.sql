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
