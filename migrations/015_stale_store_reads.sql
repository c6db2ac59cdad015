-- What it takes to tell a store's stale answer from a real step back.

-- Set after an answer that may have been stale: the time by which the store will have caught up.
alter table paidonce.purchases add column recheck_at timestamptz;

-- When `refunded_minor` last rose, and when it last fell.
alter table paidonce.purchase_transactions add column refunded_at timestamptz, add column reversed_at timestamptz;

update paidonce.purchase_transactions t set refunded_at = r.refunded_at, reversed_at = r.reversed_at
from (
  select p.order_id,
    max(r.status_at) filter (where r.status = 'succeeded') as refunded_at,
    max(r.status_at) filter (where r.status = 'failed') as reversed_at
  from paidonce.refunds r join paidonce.payments p on p.id = r.payment_id
  where p.indicative group by p.order_id
) r
where r.order_id = t.order_id;
