-- Pay links and console sessions that can be ended.

-- Null until the links are first rotated. It is apart from `secret`, from which ids derive and which never changes.
alter table paidonce.installation
  add column link_secret text,
  add column links_rotated_at timestamptz;

-- A console cookie is good only while its row is here.
create table paidonce.console_sessions (
  -- Of the id in the cookie, so that a backup holds no session.
  digest text collate "C" primary key,
  ends_at timestamptz not null
);
