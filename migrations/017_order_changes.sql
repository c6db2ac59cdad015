-- An order with many notices would be stored once for each, every copy longer than the last. So after its first few,
-- a revision keeps only how the order differs from the one shown before it. Rows that hold a whole order stay as they are.
alter table paidonce.history add column order_changes json;
