-- An order and all that hangs from it.
-- The constraints and triggers repeat the rules in src/core/rules, so that a bug there fails loudly and writes nothing.

create table paidonce.orders (
  id text collate "C" primary key,
  position bigint generated always as identity unique,
  key text collate "C" not null unique,
  mode text not null check (mode in ('test', 'live')),
  kind text not null,
  status text not null check (status in ('pending', 'paid', 'confirmed', 'cancelled', 'refunded')),
  amount_minor bigint not null check (amount_minor >= 0),
  currency text not null,
  due_minor bigint not null check (due_minor between 0 and amount_minor),
  paid_minor bigint not null,
  refunded_minor bigint not null,
  refunding_minor bigint not null,
  disputed_minor bigint not null,
  reserved_minor bigint not null,
  credited_minor bigint not null,
  topped_up_minor bigint not null,
  customer_id text,
  customer_email text,
  buyer_email text,
  reference text,
  description text,
  lines json,
  return_url text,
  metadata json,
  confirmation text not null,
  awaits_check boolean not null,
  refusal text,
  terms text,
  shippable boolean not null,
  shipment_held boolean not null,
  expires_at timestamptz,
  created_at timestamptz not null,
  paid_at timestamptz,
  confirmed_at timestamptz,
  cancelled_at timestamptz,
  cancel_reason text,
  revision integer not null,
  notice_count integer not null,
  due_at timestamptz,
  lease bigint,
  leased_until timestamptz,
  tries integer not null default 0,
  constraint confirmed_needs_money_or_terms check (status <> 'confirmed' or paid_at is not null or terms is not null)
) with (fillfactor = 80);
create index orders_due on paidonce.orders (due_at) where due_at is not null;
create index orders_by_reference on paidonce.orders (reference, position) where reference is not null;
create index orders_by_customer on paidonce.orders (customer_id, position) where customer_id is not null;
create index orders_by_email on paidonce.orders (lower(coalesce(customer_email, buyer_email)), position)
  where coalesce(customer_email, buyer_email) is not null;
-- Indexes for lists leave out the usual status, whose pages any recent rows fill.
create index orders_by_status on paidonce.orders (status, position) where status <> 'confirmed';
create index orders_maybe_owed on paidonce.orders (position)
  where status = 'confirmed' and (paid_at is null or due_minor > paid_minor - credited_minor);

create table paidonce.attempts (
  id text collate "C" primary key,
  position bigint generated always as identity,
  order_id text collate "C" not null references paidonce.orders,
  account_id integer not null,
  kind text not null,
  status text not null check (status in ('open', 'processing', 'failed', 'abandoned', 'succeeded')),
  amount_minor bigint not null check (amount_minor >= 0),
  currency text not null,
  payable boolean not null,
  holds_slot boolean not null,
  checkout_id text collate "C",
  action json,
  details jsonb not null,
  declines json not null,
  -- How many declines it had at its last `charge.declined` notice.
  declines_told integer,
  -- The buyer's payment was under way at some time, whatever became of it.
  tried boolean not null default false,
  -- The buyer came back from it to hear the outcome.
  returned boolean not null default false,
  oddities json not null,
  reserve boolean not null,
  reservation json,
  card_consent text,
  card_id text,
  stamp bigint not null,
  created_at timestamptz not null,
  status_at timestamptz not null,
  looked_at timestamptz,
  close_at timestamptz not null,
  close_tried_at timestamptz,
  ended_at timestamptz,
  overdue_at timestamptz,
  -- Look-ups that a browser asked for, which are rationed.
  prompts integer not null default 0,
  prompted_at timestamptz,
  due_at timestamptz,
  lease bigint,
  leased_until timestamptz,
  tries integer not null default 0
) with (fillfactor = 90);
create index attempts_by_order on paidonce.attempts (order_id);
create unique index one_payable_attempt_an_order on paidonce.attempts (order_id) where holds_slot;
create unique index attempts_by_checkout on paidonce.attempts (checkout_id, account_id) where checkout_id is not null;
create index attempts_due on paidonce.attempts (account_id, due_at) where due_at is not null;
create index attempts_by_reservation on paidonce.attempts ((reservation ->> 'reference')) where reservation is not null;

create table paidonce.payments (
  id text collate "C" primary key,
  position bigint generated always as identity,
  -- Null while the payment is in suspense.
  order_id text collate "C" references paidonce.orders,
  attempt_id text collate "C",
  source text not null check (source in ('provider', 'bank_transfer', 'cash_on_delivery', 'balance')),
  account_id integer check ((account_id is not null) = (source = 'provider')),
  mode text not null,
  reference text collate "C" not null,
  amount_minor bigint not null check (amount_minor >= 0),
  currency text not null,
  surcharge_minor bigint not null,
  surplus_minor bigint not null,
  -- A store's word for what the buyer paid, which is not what the shop will be paid.
  indicative boolean not null default false,
  credited_minor bigint not null,
  fee_minor bigint,
  fee_currency text,
  method json,
  details jsonb not null,
  oddities json not null,
  found_by text not null,
  entry_count integer not null,
  stamp bigint not null,
  paid_at timestamptz not null,
  recorded_at timestamptz not null,
  reversed_at timestamptz,
  due_at timestamptz,
  lease bigint,
  leased_until timestamptz,
  tries integer not null default 0
);
create unique index one_payment_a_reference on paidonce.payments (reference, coalesce(account_id, 0), source, mode)
  where reversed_at is null;
create index payments_by_order on paidonce.payments (order_id) where order_id is not null;
create index payments_by_time on paidonce.payments (paid_at);
create index payments_due on paidonce.payments (account_id, due_at) where due_at is not null;
create index payments_reversed on paidonce.payments (reference) where reversed_at is not null;

create table paidonce.refunds (
  id text collate "C" primary key,
  position bigint generated always as identity,
  payment_id text collate "C" not null references paidonce.payments,
  origin text not null check (origin in ('requested', 'provider', 'by_hand')),
  paid_from text not null,
  reference text collate "C",
  status text not null check (status in ('pending', 'succeeded', 'failed')),
  amount_minor bigint not null check (amount_minor >= 0),
  posted_minor bigint not null,
  fee_minor bigint,
  fee_currency text,
  reason text,
  failure_reason text,
  -- Found at the provider after a restore, so it may be one that the shop asked for and will ask for again.
  maybe_ours boolean not null,
  changes integer not null,
  stamp bigint not null,
  created_at timestamptz not null,
  status_at timestamptz not null,
  unique (payment_id, reference)
);
create index refunds_by_time on paidonce.refunds (created_at);
create index refunds_in_order on paidonce.refunds (position);
create index refunds_by_status on paidonce.refunds (status, position) where status <> 'succeeded';
create index refunds_by_reference on paidonce.refunds (reference) where reference is not null;

create table paidonce.disputes (
  id text collate "C" primary key,
  position bigint generated always as identity,
  payment_id text collate "C" not null references paidonce.payments,
  reference text collate "C" not null,
  status text not null check (status in ('open', 'won', 'lost')),
  amount_minor bigint not null check (amount_minor >= 0),
  withdrawn_minor bigint not null,
  fee_minor bigint,
  fee_currency text,
  reason text,
  respond_by timestamptz,
  changes integer not null,
  stamp bigint not null,
  created_at timestamptz not null,
  status_at timestamptz not null,
  unique (payment_id, reference)
);
create index disputes_by_reference on paidonce.disputes (reference);

create table paidonce.operations (
  id text collate "C" primary key,
  position bigint generated always as identity,
  kind text not null check (kind in ('refund', 'charge', 'capture', 'release')),
  status text not null check (status in ('planned', 'sent', 'succeeded', 'refused', 'unknown')),
  account_id integer not null,
  order_id text collate "C" references paidonce.orders,
  attempt_id text collate "C",
  payment_id text collate "C",
  amount_minor bigint not null check (amount_minor >= 0),
  currency text not null,
  releases_rest boolean not null,
  sends integer not null,
  may_resend boolean not null,
  problem text,
  created_at timestamptz not null,
  first_sent_at timestamptz,
  sent_at timestamptz,
  escalate_at timestamptz,
  due_at timestamptz,
  lease bigint,
  leased_until timestamptz,
  tries integer not null default 0,
  constraint unfinished_operation_is_due check (status in ('succeeded', 'refused') or due_at is not null)
);
create index operations_by_order on paidonce.operations (order_id) where order_id is not null;
create index operations_in_suspense on paidonce.operations (payment_id) where order_id is null;
create index operations_due on paidonce.operations (account_id, due_at) where due_at is not null;

-- One row moves one sum from `credit` to `debit`, so an unbalanced posting can't be written.
create table paidonce.ledger (
  payment_id text collate "C" not null,
  sequence integer not null,
  kind text not null,
  debit text not null,
  credit text not null check (credit <> debit),
  amount_minor bigint not null check (amount_minor > 0),
  currency text not null,
  mode text not null,
  account_id integer,
  method text not null,
  -- The refund or dispute, if the line is about one.
  subject_id text,
  customer_id text,
  cause text not null,
  event_id bigint,
  actor text,
  posted_at timestamptz not null,
  primary key (payment_id, sequence),
  constraint a_payment_posts_once check (kind <> 'payment' or sequence = 1)
);
create index ledger_by_time on paidonce.ledger (posted_at);
create index ledger_by_report_row on paidonce.ledger (currency, method, posted_at);

-- What changed about an order, and why.
create table paidonce.history (
  order_id text collate "C" not null,
  revision integer not null,
  at timestamptz not null,
  cause text not null,
  event_id bigint,
  actor text,
  steps json not null,
  -- The order as this revision's notices show it. Kept once, apart from their rows, which every delivery rewrites.
  order_shown json,
  primary key (order_id, revision)
) with (toast_tuple_target = 4000);

create table paidonce.cases (
  id text collate "C" primary key,
  position bigint generated always as identity unique,
  kind text not null,
  status text not null check (status in ('open', 'resolved')),
  order_id text collate "C",
  payment_id text collate "C",
  account_id integer,
  summary text not null,
  evidence json not null,
  -- Who did what, and when.
  actions json not null,
  -- A person's decision stands. A case that closed by itself opens again when its cause returns.
  decided boolean not null,
  openings integer not null,
  opened_at timestamptz not null,
  resolved_at timestamptz
);
create index cases_by_order on paidonce.cases (order_id) where order_id is not null;
create index cases_in_suspense on paidonce.cases (payment_id) where order_id is null;
create index cases_open on paidonce.cases (position) where status = 'open';

create function paidonce.refuse() returns trigger language plpgsql as $$
begin
  raise check_violation using message = tg_argv[0], constraint = tg_name;
end $$;

create trigger ledger_is_append_only before update or delete or truncate on paidonce.ledger
  for each statement execute function paidonce.refuse('the ledger is append-only: post a reversing entry');

create trigger payments_stay before delete or truncate on paidonce.payments
  for each statement execute function paidonce.refuse('a payment is never deleted');

create trigger sums_never_change before update of amount_minor, currency on paidonce.payments
  for each statement execute function paidonce.refuse('the amount of a payment never changes');

create trigger sums_never_change before update of amount_minor, currency on paidonce.orders
  for each statement execute function paidonce.refuse('the amount of an order never changes');

-- Leaving `cancelled` is a case's remedy, which clears `cancelled_at` on purpose.
create trigger orders_move_forward before update on paidonce.orders for each row
  when (old.status <> new.status and not (
    old.status = 'pending'
    or old.status = 'paid' and (new.status in ('confirmed', 'refunded') or new.status = 'cancelled' and new.paid_minor < new.due_minor)
    or old.status = 'confirmed' and (new.status = 'refunded' or new.status = 'cancelled' and new.paid_minor = 0)
    or old.status = 'cancelled' and new.cancelled_at is null))
  execute function paidonce.refuse('an order only moves forward');

create trigger success_is_final before update on paidonce.attempts for each row
  when (old.status = 'succeeded' and new.status <> 'succeeded')
  execute function paidonce.refuse('a successful attempt stays successful');

-- Binds only what we ask for. Whatever a provider says has happened can be recorded.
create function paidonce.check_refund_request() returns trigger language plpgsql as $$
declare
  left_minor bigint;
begin
  select amount_minor - credited_minor into left_minor from paidonce.payments where id = new.payment_id for no key update;
  left_minor := left_minor
    - (select coalesce(sum(amount_minor), 0) from paidonce.refunds where payment_id = new.payment_id and status <> 'failed')
    - (select coalesce(sum(amount_minor), 0) from paidonce.disputes where payment_id = new.payment_id and status <> 'won');
  if left_minor < 0 then
    raise check_violation using message = 'a refund may not exceed what is left of its payment', constraint = tg_name;
  end if;
  return null;
end $$;

create trigger refund_fits_its_payment after insert on paidonce.refunds for each row
  when (new.origin <> 'provider') execute function paidonce.check_refund_request();
