alter table paidonce.memberships
  -- `amount_minor` is the price of each of `quantity` seats, for `interval_count` intervals.
  add quantity integer not null default 1 check (quantity >= 1),
  add interval_count integer not null default 1 check (interval_count >= 1),
  add intro json,
  add sku text,
  add tax_percent text,
  add allow_duplicate boolean not null default false,
  -- What later periods cost less. It is negative for a sum that was too small to charge by itself.
  add credit_minor bigint not null default 0,
  add backing json not null default '[]',
  add scheduled_change json,
  add pending_change json;

-- Each request to change a plan, so that a repeat of its key does nothing.
create table paidonce.membership_changes (
  id text collate "C" primary key,
  membership_id text collate "C" not null references paidonce.memberships,
  -- A digest of what was asked for.
  request text not null,
  -- The order that asks for the difference.
  order_id text collate "C" unique references paidonce.orders,
  created_at timestamptz not null
);

-- A change of interval cuts its period short, even in the instant that the period began.
alter table paidonce.membership_periods
  drop constraint membership_periods_check,
  add constraint period_runs_forward check (ends_at >= starts_at) not valid;
