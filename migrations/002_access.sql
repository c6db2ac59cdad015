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
