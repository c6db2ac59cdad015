-- An inquiry is a bank's question about a payment. It takes no money, so the payment can still be refunded.

-- One that was stored as a chargeback is put right by its next look-up, which an open dispute has daily.
alter table paidonce.disputes
  add column inquiry boolean not null default false,
  add constraint an_inquiry_takes_nothing check (not inquiry or (withdrawn_minor = 0 and status <> 'lost'));

create or replace function paidonce.check_refund_request() returns trigger language plpgsql as $$
declare
  left_minor bigint;
begin
  select amount_minor - credited_minor into left_minor from paidonce.payments where id = new.payment_id for no key update;
  left_minor := left_minor
    - (select coalesce(sum(amount_minor), 0) from paidonce.refunds where payment_id = new.payment_id and status <> 'failed')
    - (select coalesce(sum(amount_minor), 0) from paidonce.disputes
       where payment_id = new.payment_id and status <> 'won' and not inquiry);
  if left_minor < 0 then
    raise check_violation using message = 'a refund may not exceed what is left of its payment', constraint = tg_name;
  end if;
  return null;
end $$;

-- Part-paid orders that have expired are looked at again, so that each gets its case.
update paidonce.orders set due_at = expires_at
where status = 'pending' and paid_minor > 0 and expires_at is not null and due_at is null;

-- So are memberships whose renewal is clearing, which keep their access meanwhile.
update paidonce.memberships m set due_at = least(m.due_at, a.status_at)
from paidonce.membership_periods p join paidonce.attempts a on a.order_id = p.order_id
where p.membership_id = m.id and a.status = 'processing';
