-- Customers' own details, and the links to their pages.

-- A customer has a row only once the shop has given a detail. Erasing deletes it.
create table paidonce.customers (
  id text primary key,
  name text,
  address text,
  tax_id text,
  email text,
  -- Mail about an order from before this time goes to `email`, whatever address the order has.
  email_changed_at timestamptz
);
create index customers_by_email on paidonce.customers (lower(email));

-- Only a hash is kept, so that neither a backup nor a reader of the database can open a page.
create table paidonce.customer_links (
  hash text collate "C" primary key,
  customer_id text not null,
  -- The membership whose mail carried it.
  membership_id text collate "C",
  return_url text,
  expires_at timestamptz not null
);
create index customer_links_by_customer on paidonce.customer_links (customer_id);
create index customer_links_by_expiry on paidonce.customer_links (expires_at);

alter table paidonce.orders add locale text;

alter table paidonce.memberships add locale text, add told json, add card_setup_id text collate "C";
create index memberships_by_card_setup on paidonce.memberships (card_setup_id) where card_setup_id is not null;

-- Each is looked at once, which sets the time of its next warning.
update paidonce.memberships set due_at = 'epoch' where ended_at is null;
