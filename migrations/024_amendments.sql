alter table paidonce.refunds
  -- Copies of the order's lines that it gives back, each with its place and the quantity.
  add lines json,
  add metadata json,
  -- The first refund of a request that was spread over several payments.
  add part_of text collate "C";
