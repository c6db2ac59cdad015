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
