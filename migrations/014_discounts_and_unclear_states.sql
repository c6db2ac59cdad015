-- What a provider took off the price at its checkout, by an offer that the shop set up there.
alter table paidonce.payments add column discount_minor bigint not null default 0 check (discount_minor >= 0);

-- What the provider last said, where we could not tell what it means.
alter table paidonce.refunds add column unclear text;
alter table paidonce.disputes add column unclear text;

-- A person found that nothing was paid, while the provider's answer was unclear.
alter table paidonce.attempts add column written_off boolean not null default false;
