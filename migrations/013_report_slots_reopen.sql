-- A row that is dated inside a half hour which is already summed would be missing from the report.
-- That happens only when a clock has been wrong. The sums from there on are dropped, and the worker makes them again.
create function paidonce.reopen_report_slots() returns trigger language plpgsql as $$
declare
  earliest timestamptz;
begin
  case tg_table_name
    -- An import corrects the sums itself.
    when 'ledger' then select min(posted_at) into earliest from added where cause <> 'import';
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

create trigger late_rows_reopen_slots after insert on paidonce.ledger
  referencing new table as added for each statement execute function paidonce.reopen_report_slots();
create trigger late_rows_reopen_slots after insert on paidonce.declines
  referencing new table as added for each statement execute function paidonce.reopen_report_slots();
create trigger late_rows_reopen_slots after insert on paidonce.late_facts
  referencing new table as added for each statement execute function paidonce.reopen_report_slots();

-- Sums that were made before these triggers may lack such rows.
update paidonce.report_progress set sealed_to = null, due_at = 'epoch', lease = null, leased_until = null;
delete from paidonce.report_slots;
