alter table paidonce.payments
  -- The shop's bank account that a transfer reached, where that is known.
  add bank text,
  -- The shortfall that was forgiven when this payment left its order a little short.
  add written_off_minor bigint not null default 0;

alter table paidonce.report_slots add written_off_minor bigint not null default 0;

-- When the buyer last said that they would pay by bank transfer.
alter table paidonce.orders add transfer_chosen_at timestamptz;
