-- Providers differ in how long a call may take, so each send keeps its own deadline.
alter table paidonce.operations add deadline timestamptz;
update paidonce.operations set deadline = sent_at + interval '20 seconds' where status = 'sent';
