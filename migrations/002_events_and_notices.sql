-- What comes in from providers, and what goes out to the shop and to people.

create sequence paidonce.event_ids;

-- The gateway log: every verified delivery.
create table paidonce.events (
  id bigint primary key,
  account_id integer not null,
  key text collate "C" not null,
  key_is_signed boolean not null,
  repeat boolean not null,
  type text not null,
  -- The subject, claim and mode that the message named.
  message json not null,
  status text not null default 'received' check (status in ('received', 'ok', 'not_applicable', 'duplicated', 'failed')),
  detail text,
  order_id text collate "C",
  received_at timestamptz not null,
  looked_up_at timestamptz,
  doubted_at timestamptz,
  finished_at timestamptz,
  due_at timestamptz,
  lease bigint,
  leased_until timestamptz,
  tries integer not null default 0,
  constraint unfinished_event_is_due check ((status = 'received') = (due_at is not null))
) with (fillfactor = 70);
create unique index one_original_a_message on paidonce.events (key, account_id) where not repeat;
create index events_due on paidonce.events (account_id, due_at) where due_at is not null;
create index events_by_order on paidonce.events (order_id) where order_id is not null;
create index events_failed on paidonce.events (id) where status = 'failed';
create index events_by_account on paidonce.events (account_id, id);
create index events_passed_over on paidonce.events (status, id, account_id) where status in ('not_applicable', 'duplicated');

-- Apart from the log, whose rows are rewritten as they are worked on and outlive their bodies.
create table paidonce.event_bodies (
  event_id bigint primary key,
  body bytea not null
);
do $$ begin
  alter table paidonce.event_bodies alter body set compression lz4;
exception when feature_not_supported then null; -- This server was built without lz4, and keeps its default.
end $$;

create table paidonce.webhook_refusals (
  account_id integer not null,
  minute timestamptz not null,
  reason text not null,
  count integer not null,
  last_at timestamptz not null,
  primary key (account_id, minute, reason)
);

create table paidonce.notices (
  id text collate "C" primary key,
  position bigint generated always as identity unique,
  destination text not null,
  -- Notices of one stream and destination go out in sequence. It is the order's id, where there is an order.
  stream text collate "C" not null,
  sequence integer not null,
  type text not null,
  body text not null,
  -- The row of `history` whose order belongs in the body.
  revision integer,
  status text not null default 'pending' check (status in ('pending', 'delivered', 'parked', 'withheld')),
  last_error text,
  created_at timestamptz not null,
  -- Set in the same transaction as the handler's own rows.
  committed_at timestamptz,
  handled_at timestamptz,
  delivered_at timestamptz,
  due_at timestamptz,
  lease bigint,
  leased_until timestamptz,
  tries integer not null default 0,
  unique (stream, destination, sequence),
  constraint pending_notice_is_due check ((status = 'pending') = (due_at is not null))
) with (fillfactor = 70);
create unique index one_ship_notice_an_order on paidonce.notices (stream, destination) where type = 'order.confirmed';
create index notices_due on paidonce.notices (destination, due_at) where due_at is not null;
create index notices_stuck on paidonce.notices (status, position) where status in ('parked', 'withheld');
create index notices_by_type on paidonce.notices (type, position) where type not in ('order.paid', 'order.confirmed');

-- Where notices go besides the shop. It is kept here so that every process writes them, whatever its own settings.
create table paidonce.destinations (
  name text primary key,
  -- The types of notice that it wants.
  types jsonb not null,
  -- Its notices wait until then, and go out together.
  quiet_until timestamptz
);
