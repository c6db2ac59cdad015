alter table paidonce.attempts
  -- Until a look-up with a later stamp is applied, the attempt may have been paid without our knowing.
  add unanswered_stamp bigint not null default 0,
  -- When the buyer last came back in a way that may follow a payment.
  add returned_at timestamptz,
  -- How many declines it had when the buyer was last sent to it. Null if they never were.
  add declines_when_sent integer,
  -- Look-ups that reading the order's page or status asked for. They have a ration of their own.
  add checks integer not null default 0,
  add checked_at timestamptz;

-- Nothing says whether these buyers were sent to their checkouts, so assume that they were.
update paidonce.attempts set declines_when_sent = 0 where holds_slot and action is not null;

-- Keyed hashes of what names an erased person, by which a payload that comes later is recognised.
create table paidonce.erased_traces (hash text collate "C" primary key);

-- Payloads that name an erased person, and go as soon as their event is done with.
create table paidonce.payloads_to_erase (event_id bigint primary key);

-- For a round that never starts over: the last key that it has ever done.
alter table paidonce.rounds add reached bigint not null default 0;
insert into paidonce.rounds (id, reached) select 'late_payloads', coalesce(max(event_id), 0) from paidonce.event_bodies;

-- When a person ended access that the store's answer left running.
alter table paidonce.purchases add access_ended_at timestamptz;
