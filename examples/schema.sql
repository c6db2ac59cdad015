-- The shop's own tables. Shipments have no unique key, to show that the handlers need none.
create table shipments (order_id text not null);
create table baskets (id text primary key, total_minor integer not null, order_id text);
insert into baskets (id, total_minor) values ('basket-1', 4999);
