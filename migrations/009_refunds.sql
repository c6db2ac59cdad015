-- Providers differ in how long a call may take, so each send keeps its own deadline.
alter table paidonce.operations add deadline timestamptz;
update paidonce.operations set deadline = sent_at + interval '20 seconds' where status = 'sent';

-- A failed refund keeps which later refunds make it good, so what a buyer is owed never depends on their order.
alter table paidonce.refunds
  add replacements json not null default '[]',
  add purpose text,
  add returned_before_minor bigint,
  add withdrawn boolean not null default false;

-- Until now a replacement named nothing. A refund made after another had failed was taken as one, and still is.
-- One made before the failure was known was for something else.
do $$
declare
  failed record;
  later record;
  parts jsonb;
  room bigint;
  part bigint;
begin
  create temporary table free_refunds on commit drop as
    select id, payment_id, position, created_at, amount_minor as free_minor from paidonce.refunds
    where payment_id in (select payment_id from paidonce.refunds where status = 'failed');
  create index on free_refunds (payment_id);
  for failed in select * from paidonce.refunds where status = 'failed' order by position loop
    parts := '[]';
    room := failed.amount_minor;
    for later in
      select * from free_refunds
      where payment_id = failed.payment_id and position > failed.position and created_at >= failed.status_at and free_minor > 0
      order by position
    loop
      exit when room = 0;
      part := least(room, later.free_minor);
      parts := parts || jsonb_build_object('refundId', later.id, 'amountMinor', part, 'named', true);
      room := room - part;
      update free_refunds set free_minor = free_minor - part where id = later.id;
    end loop;
    update paidonce.refunds set replacements = parts::json where id = failed.id;
    -- The order is looked at again, so that a debt which had no case gets one.
    update paidonce.orders set due_at = least(due_at, failed.status_at)
    where room > 0 and id = (select order_id from paidonce.payments where id = failed.payment_id);
  end loop;
end $$;

alter table paidonce.payments
  -- When a second whole payment goes back by itself.
  add refund_at timestamptz,
  -- For bank and cash: the reference without its letter case and separators.
  add reference_key text collate "C";

-- Where one transfer was recorded twice under two spellings, both stay, and the first stands for them.
update paidonce.payments p set reference_key = first.key from (
  select distinct on (key, mode) id, key from (
    select id, mode, position, regexp_replace(regexp_replace(lower(normalize(reference collate "default", nfkc)),
      '(?<=[0-9])[\s_./-]+(?=[0-9])', '|', 'g'), '[\s_./-]+', '', 'g') as key
    from paidonce.payments where source in ('bank_transfer', 'cash_on_delivery') and reversed_at is null) typed
  order by key, mode, position) first
where p.id = first.id;
create unique index one_payment_a_reference_however_spelt on paidonce.payments (reference_key, mode)
  where reference_key is not null and reversed_at is null;
