import { timestamp } from "../database/table.ts";
import type { Engine } from "../engine/engine.ts";
import type { QueueWorker } from "../engine/worker.ts";
import { DAY } from "../platform/time.ts";
import { dailyRound } from "./rounds.ts";

const BATCH = 1000;

// Ids rise with time and pruned bodies are gone, so a round starts among the oldest that are left.
const PRUNE = `
  with batch as materialized (
    select b.event_id as id, e.status, e.received_at <= ${timestamp("$2")} as expired
    from (select event_id from paidonce.event_bodies where event_id > $1 order by event_id limit ${BATCH}) b
    join paidonce.events e on e.id = b.event_id
  ), pruned as (
    delete from paidonce.event_bodies
    where event_id = any(array(select id from batch where expired and status not in ('received', 'failed'))))
  select max(id)::text as cursor from batch having count(*) = ${BATCH} and bool_or(expired)`;

/** Removes the payloads of finished events that are older than `payloadDays`. */
export function pruningWorker(engine: Engine): QueueWorker {
  const { db, clock, settings } = engine;
  return dailyRound(engine, "payloads", async (after) => {
    const [row] = await db.query<{ cursor: string }>(PRUNE, [after ?? 0, clock.now() - settings.payloadDays * DAY]);
    return row?.cursor ?? null;
  });
}

/** SQL for an event `e` whose payload neither a worker nor a person is waiting on. */
export const DONE_WITH = `(e.status <> 'received' and (e.status <> 'failed' or not exists (
  select from paidonce.cases c where c.status = 'open' and c.kind = 'event_failed' and c.evidence ->> 'eventId' = e.id::text)))`;

/** What gives a person away in a payload. */
export interface Traces {
  /** Emails, and the providers' own ids for the person and their cards. */
  words: string[];
  customerId: string | null;
}

/** A payload can be a megabyte, so few are held at once. */
const READ_BATCH = 200;

const STRAYS = `
  with batch as materialized (
    select event_id as id from paidonce.event_bodies where event_id > $1 order by event_id limit ${READ_BATCH})
  select e.id, ${DONE_WITH} as "doneWith",
    case when not exists (select from paidonce.orders where id = e.order_id and coalesce(customer_email, buyer_email) is not null)
      then (select body from paidonce.event_bodies where event_id = e.id) end as body,
    e.order_id is null and (e.message::jsonb #> '{subject,purchase,customerIds}' ? $2 or exists (
      select from paidonce.purchases p where p.customer_id = $2 and p.account_id = e.account_id
        and p.reference = e.message #>> '{subject,purchase,reference}')) as "aboutPurchase"
  from batch join paidonce.events e using (id) order by e.id`;

interface Candidate {
  id: number;
  doneWith: boolean;
  body: Buffer | null;
  aboutPurchase: boolean | null;
}

/** Matches a whole word in any case, as JSON or a form would spell it. */
function patternFor(words: string[]): RegExp | null {
  const asJson = (word: string): string =>
    word.replace(/[^ -~]/g, (letter) => `\\u${letter.charCodeAt(0).toString(16).padStart(4, "0")}`);
  const spellings = new Set(words.flatMap((word) => [word, asJson(word), encodeURIComponent(word)]));
  const choices = [...spellings].map((word) => word.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&"));
  return choices.length > 0 ? new RegExp(`(?<![\\w.-])(?:${choices.join("|")})(?!\\.?[\\w-])`, "i") : null;
}

/**
 * Removes the payloads that name a person where no order's email leads to them: word of a new card, say, or of an
 * email that was typed only on the provider's page. Having no index, it reads all such payloads.
 */
export async function removeStrayPayloads(
  { db }: Engine,
  { words, customerId }: Traces,
): Promise<{ removed: number; kept: number }> {
  const pattern = patternFor(words);
  const counts = { removed: 0, kept: 0 };
  for (let after: number | undefined = 0; after !== undefined; ) {
    const rows: Candidate[] = await db.query<Candidate>(STRAYS, [after, customerId]);
    const theirs = rows.filter(({ body, aboutPurchase }) => aboutPurchase || (body && pattern?.test(body.toString())));
    const ids = theirs.filter(({ doneWith }) => doneWith).map(({ id }) => id);
    if (ids.length > 0) await db.query("delete from paidonce.event_bodies where event_id = any($1)", [ids]);
    counts.removed += ids.length;
    counts.kept += theirs.length - ids.length;
    after = rows[READ_BATCH - 1]?.id;
  }
  return counts;
}
