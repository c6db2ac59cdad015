alter table paidonce.refunds
  -- Copies of the order's lines that it gives back, each with its place and the quantity.
  add lines json,
  add metadata json,
  -- The first refund of a request that was spread over several payments.
  add part_of text collate "C";

alter table paidonce.orders add amendments json;

create or replace trigger sums_never_change before update of amount_minor, currency on paidonce.orders for each row
  when (new.currency <> old.currency or old.confirmed_at is not null
    or new.amendments::text is not distinct from old.amendments::text)
  execute function paidonce.refuse('the amount of an order never changes, except by an amendment before it ships');

-- Leaving `cancelled` is a case's remedy, which clears `cancelled_at` on purpose.
create or replace trigger orders_move_forward before update on paidonce.orders for each row
  when (old.status <> new.status and not (
    old.status = 'pending'
    or old.status = 'paid' and (new.status in ('confirmed', 'refunded') or new.status = 'cancelled' and new.paid_minor < new.due_minor
      or new.status = 'pending' and new.amendments::text is distinct from old.amendments::text)
    or old.status = 'confirmed' and (new.status = 'refunded' or new.status = 'cancelled' and new.paid_minor = 0)
    or old.status = 'cancelled' and new.cancelled_at is null))
  execute function paidonce.refuse('an order only moves forward');
