-- Invoices and credit notes.

-- The shop's `invoices` setting, so that every process follows it. Whoever issues documents holds this row's lock.
create table paidonce.invoicing (
  id text primary key default 'invoices' check (id = 'invoices'),
  -- Null while invoices are off.
  settings json,
  -- When they were last turned on or off.
  switched_at timestamptz,
  -- Names the server's run and the table's file when a document was last issued. No restore leaves both as they were.
  issued_in text,
  -- Part of every number since the last restore, so that none repeats a number which the restore lost.
  restore_mark text,
  restored_at timestamptz,
  due_at timestamptz not null default 'epoch',
  lease bigint,
  leased_until timestamptz,
  tries integer not null default 0
) with (fillfactor = 10);
insert into paidonce.invoicing default values;

-- Orders that have changed, and may need a document. Settling only ever adds a row, so it waits for nobody.
create table paidonce.invoice_queue (
  id bigint generated always as identity primary key,
  order_id text collate "C" not null,
  -- This change made the sale. An order that was sold while invoices were off never has such a row.
  sold boolean not null,
  queued_at timestamptz not null,
  -- Set after a failure.
  retry_at timestamptz
);
create index invoice_queue_by_order on paidonce.invoice_queue (order_id);

create table paidonce.invoices (
  id text collate "C" primary key,
  position bigint generated always as identity unique,
  kind text not null check (kind in ('invoice', 'credit_note')),
  mode text not null check (mode in ('test', 'live')),
  -- Counts the documents of its kind and mode from 1.
  place bigint not null check (place > 0),
  number text not null,
  reason text not null,
  order_id text collate "C" not null,
  -- Tells whether the order's price or lines have changed since.
  order_version text not null,
  payment_id text collate "C",
  refund_id text collate "C",
  -- The invoice that a credit note reduces.
  invoice_id text collate "C" check ((invoice_id is not null) = (kind = 'credit_note')),
  currency text not null,
  total_minor bigint not null check (total_minor > 0),
  tax_minor bigint not null,
  taxes json not null,
  lines json not null,
  -- The seller, the buyer, and whatever else the document says.
  particulars json not null,
  issued_at timestamptz not null,
  constraint one_document_a_place unique (place, kind, mode)
);
create index invoices_by_order on paidonce.invoices (order_id);
create index invoices_by_time on paidonce.invoices (issued_at, position);

create trigger documents_never_change before update or delete or truncate on paidonce.invoices
  for each statement execute function paidonce.refuse('an issued document never changes: issue a credit note');

create function paidonce.check_new_documents() returns trigger language plpgsql as $$
begin
  if exists (
    select from (select kind, mode, min(place) as first, max(place) as last, count(*) from added group by kind, mode) run
    where last - first + 1 <> count or first > 1 and (
      select true from paidonce.invoices where (place, kind, mode) = (first - 1, run.kind, run.mode)) is null
  ) then
    raise check_violation using message = 'the numbers of documents may have no gap', constraint = tg_name;
  end if;
  if exists (
    select from added where kind = 'credit_note' and 0 > (
      select sum(case when d.id = added.invoice_id then d.total_minor when d.invoice_id = added.invoice_id then -d.total_minor end)
      from paidonce.invoices d where d.order_id = added.order_id)
  ) then
    raise check_violation using message = 'credit notes may not exceed their invoice', constraint = tg_name;
  end if;
  return null;
end $$;

create trigger documents_follow_on after insert on paidonce.invoices referencing new table as added
  for each statement execute function paidonce.check_new_documents();

-- The documents' sums for each half hour, which the report reads. Only the one issuer writes here, so nobody waits.
create table paidonce.tax_slots (
  slot timestamptz not null,
  mode text not null,
  currency text not null,
  tax_percent text,
  kind text not null,
  reason text not null,
  documents bigint not null,
  total_minor bigint not null,
  tax_minor bigint not null,
  constraint one_tax_sum_a_slot unique nulls not distinct (slot, mode, currency, tax_percent, kind, reason)
) with (fillfactor = 50);

create function paidonce.sum_new_documents() returns trigger language plpgsql as $$
begin
  insert into paidonce.tax_slots as t
  select date_bin('30 minutes', issued_at, 'epoch'), mode, currency, "taxPercent", kind, reason,
    count(*), sum("totalMinor"), sum("taxMinor")
  from added, json_to_recordset(taxes) as rate("taxPercent" text, "totalMinor" bigint, "taxMinor" bigint)
  group by 1, 2, 3, 4, 5, 6
  on conflict on constraint one_tax_sum_a_slot do update set documents = t.documents + excluded.documents,
    total_minor = t.total_minor + excluded.total_minor, tax_minor = t.tax_minor + excluded.tax_minor;
  return null;
end $$;

create trigger documents_are_summed after insert on paidonce.invoices referencing new table as added
  for each statement execute function paidonce.sum_new_documents();
