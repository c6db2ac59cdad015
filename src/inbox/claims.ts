import { attemptOfSubject } from "../core/settlement/subjects.ts";
import { Queue } from "../platform/database/queue.ts";
import { instant } from "../platform/database/table.ts";
import type { ClaimedEvent } from "./verdicts.ts";

const ORIGINAL = `paidonce.events original
  where original.key = t.key and original.account_id = t.account_id and not original.repeat`;

/** What a `ClaimedEvent` has besides its lease, from the row `t`. */
export const CLAIMED_FIELDS = `t.type, t.message, t.repeat, ${instant("t.received_at")} as "receivedAt", ${instant("t.doubted_at")} as "doubtedAt",
  ${attemptOfSubject("t.account_id", "t.message -> 'subject'")} as asked,
  t.repeat and t.key_is_signed and t.tries = 1 and coalesce((
    select original.status in ('ok', 'not_applicable') from ${ORIGINAL}), false) as "provenRepeat",
  case when t.repeat then (select original.id from ${ORIGINAL} and original.status = 'failed') end as "failedOriginalId"`;

// It takes no more events once they come to 4 MB, as the whole batch is held in memory.
export const QUEUE = new Queue<ClaimedEvent>(
  `
  update paidonce.events t
  set lease = (select nextval('paidonce.stamps')), leased_until = $1::timestamptz + interval '20 s', tries = t.tries + 1
  where t.id = any(array(
    select id from (select id, sum(bytes) over (rows unbounded preceding) - bytes as bytes_before from (
      select t.id, octet_length(t.message::text) as bytes from paidonce.events t
      where t.due_at <= $1 and (t.leased_until is null or t.leased_until <= $1) and t.account_id = $3
      order by t.due_at limit $2 for no key update skip locked) due) summed
    where bytes_before < 4 * 1024 * 1024))
  returning t.id, t.lease, t.tries, ${CLAIMED_FIELDS}`,
  "bigint",
);

export const ONE = new Queue<ClaimedEvent>(
  `
  update paidonce.events t
  set lease = (select nextval('paidonce.stamps')), leased_until = $1::timestamptz + interval '20 s', tries = t.tries + 1
  where t.id = any(array(
    select t.id from paidonce.events t
    where t.due_at <= $1 and (t.leased_until is null or t.leased_until <= $1) and t.id = $3
    order by t.due_at limit $2 for no key update skip locked))
  returning t.id, t.lease, t.tries, ${CLAIMED_FIELDS}`,
  "bigint",
);
