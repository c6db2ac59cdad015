-- The ledger's sums for each finished day (UTC), so that a balance reads thousands of rows and not millions.
-- They are a cache, which holds for the days that ended by `report_progress.sealed_to`. Rows of one day add up.
create table paidonce.ledger_days (
  day timestamptz not null,
  account_id integer,
  bank text,
  currency text not null,
  mode text not null,
  indicative boolean not null,
  kind text not null,
  debit text not null,
  credit text not null,
  amount_minor bigint not null
);
create index ledger_days_by_time on paidonce.ledger_days (day);

-- Imports, payouts and deposits are dated in the past, often in a day that is summed already.
create function paidonce.top_up_ledger_days() returns trigger language plpgsql as $$
declare
  earliest timestamptz := (select min(posted_at) from added);
  summed_to timestamptz;
begin
  if earliest is null or earliest > clock_timestamp() - interval '30 minutes'
    and not exists (select from paidonce.report_progress where id = 'slots' and sealed_to > earliest) then
    return null;
  end if;
  -- The lock holds off sealing until the commit, so each entry is counted by one of the two, and never by both.
  select date_bin('1 day', sealed_to, 'epoch') into summed_to from paidonce.report_progress where id = 'slots' for share;
  insert into paidonce.ledger_days
  select date_bin('1 day', l.posted_at, 'epoch'), coalesce(p.account_id, l.account_id), l.bank, l.currency, l.mode,
    coalesce(p.indicative, false), l.kind, l.debit, l.credit, sum(l.amount_minor)
  from added l left join lateral (select * from paidonce.payments where id = l.payment_id offset 0) p on true
  where l.posted_at < summed_to group by 1, 2, 3, 4, 5, 6, 7, 8, 9;
  return null;
end $$;

-- Triggers fire in the order of their names, and this one must see how far `late_rows_reopen_slots` has gone back.
create trigger late_rows_top_up_days after insert on paidonce.ledger
  referencing new table as added for each statement execute function paidonce.top_up_ledger_days();

-- The worker sums the history again, and this time its days too.
update paidonce.report_progress set sealed_to = null, due_at = 'epoch', lease = null, leased_until = null;
delete from paidonce.report_slots;
