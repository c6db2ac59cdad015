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
  expires_at timestamptz not null
);
create index customer_links_by_customer on paidonce.customer_links (customer_id);
create index customer_links_by_expiry on paidonce.customer_links (expires_at);
