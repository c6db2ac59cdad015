-- Customers' cards and balances, and the erasing of their personal data.

create table paidonce.provider_customers (
  customer_id text not null,
  account_id integer not null,
  -- Null until the provider has answered the request that holds the claim.
  provider_id text,
  claimed_until timestamptz not null,
  primary key (customer_id, account_id)
);

create table paidonce.cards (
  id text collate "C" primary key,
  position bigint generated always as identity,
  customer_id text not null,
  account_id integer not null,
  attempt_id text not null,
  token text not null,
  details json not null,
  brand text,
  last4 text,
  expiry_month integer,
  expiry_year integer,
  -- The words that the buyer agreed to, and when.
  consent text not null,
  consent_at timestamptz not null,
  created_at timestamptz not null,
  removed_at timestamptz,
  -- Due while the provider has still to be told of the removal.
  due_at timestamptz,
  lease bigint,
  leased_until timestamptz,
  tries integer not null default 0
);
create index cards_by_customer on paidonce.cards (customer_id);
create index cards_due on paidonce.cards (account_id, due_at) where due_at is not null;

-- The sum of each customer's ledger lines. Only taking back a top-up may leave it negative.
create table paidonce.balances (
  customer_id text not null,
  mode text not null,
  currency text not null,
  amount_minor bigint not null,
  primary key (customer_id, mode, currency)
);

-- Orders whose buyer's personal data was erased. Whatever reaches one later is erased again.
create table paidonce.erased_orders (
  order_id text collate "C" primary key references paidonce.orders,
  -- The order's revision when it was last erased.
  revision integer not null
);

-- Daily walks over a table in the order of its key, so that they need no index or column there.
create table paidonce.rounds (
  id text primary key,
  -- The last key that was done. Null between rounds.
  cursor text,
  due_at timestamptz not null default 'epoch',
  lease bigint,
  leased_until timestamptz,
  tries integer not null default 0
);
insert into paidonce.rounds (id) values ('payloads'), ('erasures');
