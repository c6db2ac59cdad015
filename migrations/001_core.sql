-- Money is bigint minor units. Tables with `due_at`, `lease`, `leased_until` and `tries` are also work queues.
-- The constraints repeat the rules in src/rules, so that a bug there fails loudly and writes nothing.

-- Orders look-ups that overlap, and fences leases.
create sequence paidonce.stamps;

create table paidonce.installation (
  one_row boolean primary key default true check (one_row),
  -- Starts every id that a provider carries for us.
  prefix text not null,
  -- Ids and pay links derive from it, so they come out the same after a restore.
  secret text not null,
  -- While set, nothing that moves money or tells the shop leaves.
  paused_at timestamptz,
  created_at timestamptz not null
);

create table paidonce.accounts (
  id integer generated always as identity primary key,
  name text not null,
  provider text not null,
  mode text not null check (mode in ('test', 'live')),
  merchant_id text,
  -- Keyed hashes of every credential that the account has had.
  fingerprints text[] not null,
  last_webhook_at timestamptz,
  credentials_refused_at timestamptz,
  -- Reconciliation has covered everything up to here.
  reconciled_to timestamptz,
  created_at timestamptz not null,
  unique (provider, mode, merchant_id)
);

-- Unlogged, because it is written before provider calls and is worth nothing after a crash.
create unlogged table paidonce.rate_limits (
  account_id integer primary key,
  free_at_ms double precision not null,
  granted integer not null,
  -- The end of the provider's latest Retry-After.
  quiet_until_ms double precision not null default 0
) with (fillfactor = 10);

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

-- The gateway log: every verified delivery.
create sequence paidonce.event_ids;
create table paidonce.events (
  id bigint primary key,
  account_id integer not null,
  key text collate "C" not null,
  key_is_signed boolean not null,
  repeat boolean not null,
  type text not null,
  -- The subject, claim and mode that the message named.
  message json not null,
  status text not null default 'received' check (status in ('received', 'ok', 'not_applicable', 'duplicated', 'failed')),
  detail text,
  order_id text collate "C",
  received_at timestamptz not null,
  looked_up_at timestamptz,
  doubted_at timestamptz,
  finished_at timestamptz,
  due_at timestamptz,
  lease bigint,
  leased_until timestamptz,
  tries integer not null default 0,
  constraint unfinished_event_is_due check ((status = 'received') = (due_at is not null))
) with (fillfactor = 70);
create unique index one_original_a_message on paidonce.events (key, account_id) where not repeat;
create index events_due on paidonce.events (account_id, due_at) where due_at is not null;
create index events_by_order on paidonce.events (order_id) where order_id is not null;
create index events_failed on paidonce.events (id) where status = 'failed';

-- Apart from the log, whose rows are rewritten as they are worked on and outlive their bodies.
create table paidonce.event_bodies (
  event_id bigint primary key,
  body bytea not null
);
do $$ begin
  alter table paidonce.event_bodies alter body set compression lz4;
exception when feature_not_supported then null; -- This server was built without lz4, and keeps its default.
end $$;

create table paidonce.webhook_refusals (
  account_id integer not null,
  minute timestamptz not null,
  reason text not null,
  count integer not null,
  last_at timestamptz not null,
  primary key (account_id, minute, reason)
);

create table paidonce.notices (
  id text collate "C" primary key,
  position bigint generated always as identity unique,
  destination text not null,
  -- Notices of one stream and destination go out in sequence. It is the order's id, where there is an order.
  stream text collate "C" not null,
  sequence integer not null,
  type text not null,
  body text not null,
  -- The row of `history` whose order belongs in the body.
  revision integer,
  status text not null default 'pending' check (status in ('pending', 'delivered', 'parked', 'withheld')),
  last_error text,
  created_at timestamptz not null,
  -- Set in the same transaction as the handler's own rows.
  committed_at timestamptz,
  handled_at timestamptz,
  delivered_at timestamptz,
  due_at timestamptz,
  lease bigint,
  leased_until timestamptz,
  tries integer not null default 0,
  unique (stream, destination, sequence),
  constraint pending_notice_is_due check ((status = 'pending') = (due_at is not null))
) with (fillfactor = 70);
create unique index one_ship_notice_an_order on paidonce.notices (stream, destination) where type = 'order.confirmed';
create index notices_due on paidonce.notices (destination, due_at) where due_at is not null;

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

-- Recurring work, one row for each account and chore.
create table paidonce.chores (
  id text primary key,
  account_id integer not null,
  name text not null,
  due_at timestamptz not null,
  lease bigint,
  leased_until timestamptz,
  tries integer not null default 0
);

-- Each reading of an account's lists.
-- Orders whose buyer's personal data was erased. Whatever reaches one later is erased again.
create table paidonce.erased_orders (
  order_id text collate "C" primary key references paidonce.orders,
  -- The order's revision when it was last erased.
  revision integer not null
);

-- Daily walks over a table in the order of its key, so that they need no index or column there.
create table paidonce.rounds (
  id text primary key,
  -- The last key that was done. Null between rounds.
  cursor text,
  due_at timestamptz not null default 'epoch',
  lease bigint,
  leased_until timestamptz,
  tries integer not null default 0
);
insert into paidonce.rounds (id) values ('payloads'), ('erasures');

create table paidonce.reconciliations (
  id bigint generated always as identity primary key,
  account_id integer not null,
  kind text not null check (kind in ('reconciliation', 'import')),
  window_from timestamptz not null,
  window_to timestamptz not null,
  dry_run boolean not null,
  status text not null check (status in ('running', 'succeeded', 'failed')),
  counts json not null,
  findings json not null,
  error text,
  started_at timestamptz not null,
  -- Moved on by each page, so that a run whose process died can be told from a long one.
  alive_at timestamptz not null,
  finished_at timestamptz
);
create index reconciliations_running on paidonce.reconciliations (account_id) where status = 'running';

-- What a running reconciliation has seen, kept here so that its memory stays flat.
create table paidonce.reconciliation_seen (
  run_id bigint not null,
  kind text not null,
  reference text collate "C" not null,
  primary key (run_id, kind, reference)
);

create table paidonce.provider_customers (
  customer_id text not null,
  account_id integer not null,
  -- Null until the provider has answered the request that holds the claim.
  provider_id text,
  claimed_until timestamptz not null,
  primary key (customer_id, account_id)
);

create table paidonce.cards (
  id text collate "C" primary key,
  position bigint generated always as identity,
  customer_id text not null,
  account_id integer not null,
  attempt_id text not null,
  token text not null,
  details json not null,
  brand text,
  last4 text,
  expiry_month integer,
  expiry_year integer,
  -- The words that the buyer agreed to, and when.
  consent text not null,
  consent_at timestamptz not null,
  created_at timestamptz not null,
  removed_at timestamptz,
  -- Due while the provider has still to be told of the removal.
  due_at timestamptz,
  lease bigint,
  leased_until timestamptz,
  tries integer not null default 0
);
create index cards_by_customer on paidonce.cards (customer_id);
create index cards_due on paidonce.cards (account_id, due_at) where due_at is not null;

-- The sum of each customer's ledger lines. Only taking back a top-up may leave it negative.
create table paidonce.balances (
  customer_id text not null,
  mode text not null,
  currency text not null,
  amount_minor bigint not null,
  primary key (customer_id, mode, currency)
);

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
