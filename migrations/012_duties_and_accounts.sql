-- What the shop's processes must agree on, kept where a process with other settings can see it.

-- What some process of the shop does: a handler, a type for `notify`, a check, an account. Those that have it sign in
-- each minute. The others leave its work alone, and notice when nobody has signed in.
create table paidonce.duties (
  id text collate "C" primary key,
  -- For `notify`, a keyed hash of the address.
  address text,
  -- A process that has it is due to sign in.
  due_at timestamptz not null default 'epoch',
  -- From then on, a process that lacks it may look in.
  watch_at timestamptz not null default 'epoch',
  -- When such a process first found it unattended.
  missed_at timestamptz,
  missing boolean not null default false,
  -- Until then a process with no workers has it in its settings, so it can't be dropped.
  held_until timestamptz not null default 'epoch',
  lease bigint,
  leased_until timestamptz,
  tries integer not null default 0
) with (fillfactor = 30);

-- What the stored data shows of the processes that ran before, so that the first to start needn't be the fullest.
insert into paidonce.duties (id)
select 'account:' || id from paidonce.accounts
union select 'send:' || name from paidonce.destinations where types <> '[]'
union select 'on:' || type from (select * from paidonce.notices order by position desc limit 1000) recent
  where committed_at is not null
union select 'confirm:' || confirmation from (
  select confirmation from paidonce.orders where kind = 'sale' order by position desc limit 1) latest
  where confirmation <> 'automatic';
update paidonce.duties set due_at = coalesce((select max(greatest(created_at, paid_at)) + interval '1 second' from paidonce.orders), due_at)
where id like 'confirm:%';

-- Orders now follow the shop's present way of confirming. Those that an earlier change stranded get a case, and don't ship unasked.
update paidonce.orders set refusal = 'it was still waiting when `confirm` was changed', awaits_check = false, due_at = created_at
where confirmation <> 'automatic' and refusal is null and kind in ('sale', 'top_up', 'membership')
  and (status = 'paid' or status = 'pending' and reserved_minor > 0)
  and 'confirm:' || confirmation not in (select id from paidonce.duties);

-- The missing duty that a pending notice is set aside for. Later notices of its stream go on without it.
alter table paidonce.notices add column waits_for text collate "C";
create index notices_set_aside on paidonce.notices (waits_for) where waits_for is not null;

create index orders_awaiting_confirmation on paidonce.orders (confirmation)
  where confirmation <> 'automatic' and refusal is null and kind in ('sale', 'top_up', 'membership')
    and (status = 'paid' or status = 'pending' and reserved_minor > 0);

alter table paidonce.installation
  -- A `live` shop refuses to run on test keys alone, and a `staging` copy of one refuses live keys.
  add column stage text not null default 'test' check (stage in ('test', 'live', 'staging'));
update paidonce.installation set stage = 'live' where exists (select from paidonce.accounts where mode = 'live');

alter table paidonce.accounts
  -- Accounts whose payments this one's key was shown not to see.
  add column proven_apart integer[] not null default '{}',
  -- Accounts that `paidonce mend` took payments from. Their earlier ledger lines still name those.
  add column mended_from integer[] not null default '{}';

-- Each charge of a saved card first looks here for one that a restore has lost.
create index payments_in_suspense on paidonce.payments ((details ->> 'carriedAttemptId')) where order_id is null;
