-- Where notices go besides the shop. It is kept here so that every process writes them, whatever its own settings.
create table paidonce.destinations (
  name text primary key,
  -- The types of notice that it wants.
  types jsonb not null,
  -- Its notices wait until then, and go out together.
  quiet_until timestamptz
);

-- The buyer's payment was under way at some time, whatever became of it.
alter table paidonce.attempts add tried boolean not null default false;
-- The buyer came back from it to hear the outcome.
alter table paidonce.attempts add returned boolean not null default false;
