-- An entry's subject is a payment, a payout, a statement line, or a charge of the provider's that belongs to no payment.
-- A payment is named by `payment_id`, and `subject_id` may then narrow the entry to one of its refunds or disputes.
-- Any other subject is named by `subject_id`. Each subject numbers its own entries from 1.
--
-- No row is rewritten. The default lives in the catalog, the old rows meet the check by construction, and the only work
-- that grows with the table is to build the indexes: a primary key can't have an empty column.
alter table paidonce.ledger drop constraint ledger_pkey;

alter table paidonce.ledger
  alter column payment_id drop not null,
  add column subject_kind text not null default 'payment',
  add constraint an_entry_names_its_subject check (
    subject_kind = 'payment' and payment_id is not null
    or subject_kind in ('payout', 'statement_line', 'provider_charge') and payment_id is null and subject_id is not null
  ) not valid;

create unique index ledger_by_payment on paidonce.ledger (payment_id, sequence);
create unique index ledger_by_other_subject on paidonce.ledger (subject_id, sequence) where payment_id is null;

-- The payments report sums only the entries of payments, so no other entry reopens its half hours, whatever its date.
create or replace function paidonce.reopen_report_slots() returns trigger language plpgsql as $$
declare
  earliest timestamptz;
begin
  case tg_table_name
    -- An import corrects the sums itself.
    when 'ledger' then select min(posted_at) into earliest from added where cause <> 'import' and payment_id is not null;
    when 'declines' then select min(recorded_at) into earliest from added;
    else select min(learnt_at) into earliest from added;
  end case;
  if earliest is null then
    return null;
  end if;
  if not exists (select from paidonce.report_progress where id = 'slots' and sealed_to > earliest) then
    if earliest > clock_timestamp() - interval '30 minutes' then
      return null;
    end if;
    -- Its half hour may be being summed right now. Wait for that, or else hold it off until the commit.
    perform from paidonce.report_progress where id = 'slots' for share;
  end if;
  earliest := date_bin('30 minutes', earliest, 'epoch');
  update paidonce.report_progress set sealed_to = earliest, due_at = 'epoch' where id = 'slots' and sealed_to > earliest;
  if found then
    delete from paidonce.report_slots where slot >= earliest;
  end if;
  return null;
end $$;
