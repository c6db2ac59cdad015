-- What support staff need: whose a case is, who asked for a refund, and how outages stand.

alter table paidonce.cases add assignee text, add snoozed_until timestamptz;
create index cases_by_kind on paidonce.cases (kind, position);

alter table paidonce.refunds add requested_by text;
update paidonce.refunds r set requested_by = (
  select h.actor from paidonce.payments p join paidonce.history h on h.order_id = p.order_id
  where p.id = r.payment_id and h.at = r.created_at and h.steps::text like '%A refund of %' order by h.revision limit 1)
where origin <> 'provider';

alter table paidonce.accounts
  -- Calls to the provider have been failing since then. Null once one has been answered.
  add failing_since timestamptz,
  add failed_at timestamptz,
  add failure text;

-- Orders as people remember them. A worker fills this in batches, because indexes on `orders` would slow every payment.
create table paidonce.search_orders (
  -- The order's.
  position bigint primary key,
  -- Orders are searched a block at a time, newest first, so that a common word costs no more than a rare one.
  block integer not null,
  created_at timestamptz not null,
  amount_minor bigint not null,
  -- Any part of this can be searched for.
  text text collate "C" not null,
  -- These match only whole.
  tags text[] collate "C" not null,
  -- Hashes of the tags, and of every three letters of the text. They need no extension, which a role may not be able to add.
  keys integer[] not null
);
create index search_by_keys on paidonce.search_orders using gin (keys) with (gin_pending_list_limit = 256);
create index search_by_time on paidonce.search_orders (block, created_at);

-- Orders that have changed since the worker saw them. With no index, adding a row costs next to nothing.
create table paidonce.search_queue (position bigint not null) with (autovacuum_vacuum_scale_factor = 0, autovacuum_vacuum_threshold = 5000);
insert into paidonce.search_queue select position from paidonce.orders order by position desc;

create function paidonce.queue_orders_for_search() returns trigger language plpgsql as $$
begin
  insert into paidonce.search_queue select position from changed;
  return null;
end $$;

create trigger new_orders_are_searchable after insert on paidonce.orders referencing new table as changed
  for each statement execute function paidonce.queue_orders_for_search();
create trigger changed_orders_are_searchable after update on paidonce.orders referencing new table as changed
  for each statement execute function paidonce.queue_orders_for_search();

create function paidonce.queue_customer_for_search() returns trigger language plpgsql as $$
begin
  insert into paidonce.search_queue select position from paidonce.orders where customer_id = coalesce(new.id, old.id);
  return null;
end $$;

create trigger names_are_searchable after insert or update of name, email or delete on paidonce.customers
  for each row execute function paidonce.queue_customer_for_search();

-- Chores of the whole shop have no account.
alter table paidonce.chores alter account_id drop not null;
insert into paidonce.chores (id, name, due_at) values ('search', 'search', 'epoch');
